package main

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// measureFloor has plain clients do what no operator can leave out.
func (b *bench) measureFloor(ctx context.Context) (err error) {
	secrets := make([]*corev1.Secret, b.clusters)
	for i := range secrets {
		if secrets[i], err = finished(i, b.source(i, rand.Text())); err != nil {
			return err
		}
	}
	b.floorStart, err = b.timeStart(ctx, func(ctx context.Context) error {
		return inParallel(b.clusters, func(i int) error { return b.registerByHand(ctx, fleetCluster(i), secrets[i]) })
	})
	if err != nil {
		return err
	}
	return b.measureFloorRotations(ctx)
}

// measureFloorRotations gives the floor a watch of whole Secrets, so that it need not read a source that has changed.
func (b *bench) measureFloorRotations(ctx context.Context) error {
	secrets := b.hub.Clientset.CoreV1().Secrets(metav1.NamespaceAll)
	present, err := secrets.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	changes, err := secrets.Watch(ctx, metav1.ListOptions{
		ResourceVersion: present.ResourceVersion,
		FieldSelector:   "metadata.namespace!=" + testenv.ArgoCDNamespace,
	})
	if err != nil {
		return err
	}
	defer changes.Stop()
	b.floorRotation, err = b.medianRotation(func(i int) (time.Duration, error) { return b.rotateByHand(ctx, i, changes) })
	return err
}

func (b *bench) rotateByHand(ctx context.Context, i int, changes watch.Interface) (took time.Duration, _ error) {
	token := rotated + rand.Text()
	source := b.source(i, token)
	secret, err := finished(i, source)
	if err != nil {
		return 0, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		took, err = b.timeRotation(ctx, source, token)
		if err != nil {
			changes.Stop()
		}
		return err
	})
	group.Go(func() error {
		changed, isSecret := (<-changes.ResultChan()).Object.(*corev1.Secret)
		if !isSecret {
			return errors.New("the floor's watch of Secrets has ended")
		}
		if err := checkCredential(ctx, changed); err != nil {
			return err
		}
		return b.client.Update(ctx, secret)
	})
	err = group.Wait()
	return took, err
}

func (b *bench) registerByHand(ctx context.Context, fc *v1alpha1.FleetCluster, secret *corev1.Secret) error {
	var source corev1.Secret
	if err := errors.Join(
		b.client.Get(ctx, fc.Key(), &source),
		checkCredential(ctx, &source),
		b.client.Patch(ctx, fc, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": ["`+v1alpha1.Finalizer+`"]}}`))),
		b.client.Create(ctx, secret),
	); err != nil {
		return err
	}
	now := metav1.Now()
	fc.Status = v1alpha1.FleetClusterStatus{
		ObservedGeneration: fc.Generation, Name: fc.Name, Server: clustersecret.Server(secret), AuthType: v1alpha1.AuthTypeClientCertificate,
		ArgoCDSecretRef:     &v1alpha1.ArgoCDSecretReference{Namespace: secret.Namespace, Name: secret.Name, UID: secret.UID},
		CredentialsExpireAt: &now, LastRotationTime: &now,
		Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonReconciled, LastTransitionTime: now},
			{Type: v1alpha1.ConditionRegistered, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonSecretPresent, LastTransitionTime: now},
		},
	}
	return b.client.Status().Update(ctx, fc)
}

// finished returns the Secret that the operator makes of a source.
func finished(i int, source *corev1.Secret) (*corev1.Secret, error) {
	rules := registration.Rules{ArgoCDNamespaces: []string{testenv.ArgoCDNamespace}, AllowLoopbackServers: true}
	var in registration.Inputs
	in.Connection, _, in.ConnectionErr = rules.Connect(fleetCluster(i), source.Data)
	decision := rules.Preview(registration.Observation{FleetCluster: fleetCluster(i), Inputs: in, Now: time.Now()})
	return decision.Secret, decision.Err()
}

// reset leaves the FleetClusters as they were declared, with no Secret. No operator may be running.
func (b *bench) reset(ctx context.Context) error {
	return inParallel(b.clusters, func(i int) error {
		fc := fleetCluster(i)
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.ArgoCDNamespace, Name: clustersecret.SecretName(fc.Key())}}
		return errors.Join(
			b.client.Delete(ctx, secret),
			b.client.Delete(ctx, fc),
			b.client.Patch(ctx, fc, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))),
			b.client.Create(ctx, fleetCluster(i)),
		)
	})
}
