package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// clients is how many plain clients make the floor.
const clients = 8

type bench struct {
	options
	results

	hub      *testenv.ControlPlane
	client   client.WithWatch
	remote   *remote
	operator *testenv.Operator
	argoCD   *observer
}

func (b *bench) setUp(ctx context.Context) (err error) {
	if _, err := testenv.BuildOperator(ctx); err != nil {
		return err
	}
	b.hub, err = testenv.Start(ctx, testenv.Options{})
	if err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), b.hub.Install(ctx)); err != nil {
		return err
	}
	b.remote, err = startRemote(ctx)
	if err != nil {
		return err
	}
	b.client, err = client.NewWithWatch(b.hub.Config, client.Options{Scheme: scheme})
	return err
}

func (b *bench) tearDown() error {
	var errs []error
	if b.operator != nil {
		errs = append(errs, b.operator.Stop())
	}
	if b.remote != nil {
		errs = append(errs, b.remote.Stop())
	}
	if b.hub != nil {
		errs = append(errs, b.hub.Stop())
	}
	return errors.Join(errs...)
}

func (b *bench) populate(ctx context.Context) error {
	if err := b.hub.InstallStandIns(ctx, testenv.ArgoCDCRDs...); err != nil {
		return err
	}
	if err := inOrder(ctx, b.observe, b.createApplications); err != nil {
		return err
	}
	if err := b.hub.CreateNamespace(ctx, "unrelated"); err != nil {
		return err
	}
	if err := inParallel(b.unrelated, func(i int) error { return b.createUnrelated(ctx, i) }); err != nil {
		return err
	}
	return inParallel(b.clusters, func(i int) error {
		return b.createCluster(ctx, b.source(i, rand.Text()), fleetCluster(i))
	})
}

// createCluster creates a namespace with a source, and with the object that declares or produces the cluster.
func (b *bench) createCluster(ctx context.Context, source *corev1.Secret, object client.Object) error {
	if err := b.hub.CreateNamespace(ctx, source.Namespace); err != nil {
		return err
	}
	if err := b.client.Create(ctx, source); err != nil {
		return err
	}
	return b.client.Create(ctx, object)
}

func (b *bench) createUnrelated(ctx context.Context, i int) error {
	meta := metav1.ObjectMeta{Namespace: "unrelated", Name: fmt.Sprint("other-", i)}
	payload := strings.Repeat(rand.Text()[:16], 20<<10/16)
	objects := []client.Object{&corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"payload": []byte(payload)}}}
	if b.applied {
		objects = append(objects, &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"payload": payload}})
	}
	for _, object := range objects {
		if b.applied {
			manifest, _ := json.Marshal(object) // API types always encode.
			object.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(manifest)})
		}
		if err := b.client.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func fleetCluster(i int) *v1alpha1.FleetCluster {
	name := fmt.Sprintf("cluster-%05d", i)
	return &v1alpha1.FleetCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: name, Labels: map[string]string{"env": "prod"}},
		Spec:       v1alpha1.FleetClusterSpec{SecretRef: &v1alpha1.SecretReference{Name: name}},
	}
}

func (b *bench) source(i int, token string) *corev1.Secret {
	fc := fleetCluster(i)
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: fc.Namespace, Name: fc.Name},
		Data:       map[string][]byte{kubeconfigKey: b.remote.kubeconfig(fc.Name, token)},
	}
}

func inOrder(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func inParallel(count int, work func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(clients)
	for i := range count {
		group.Go(func() error { return work(i) })
	}
	return group.Wait()
}
