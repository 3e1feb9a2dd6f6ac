package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argoproj/argo-cd/v2/applicationset/controllers"
	"github.com/argoproj/argo-cd/v2/applicationset/metrics"
	"github.com/argoproj/argo-cd/v2/applicationset/utils"
	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubefake "k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

// reconcile runs the ApplicationSet controller once, and returns the Applications that it leaves.
func reconcile(r request) (response, error) {
	server, err := newAPIServer(r)
	if err != nil {
		return response{}, err
	}
	controller := controllers.ApplicationSetReconciler{
		Client:          server,
		Scheme:          server.Scheme(),
		Recorder:        &record.FakeRecorder{},
		Generators:      generatorsFor(r),
		Renderer:        &utils.Render{},
		Policy:          v1alpha1.ApplicationsSyncPolicySync,
		ArgoCDNamespace: r.Set.Namespace,
		Metrics:         metrics.NewFakeAppsetMetrics(server),
		KubeClientset:   kubefake.NewSimpleClientset(&corev1.SecretList{Items: r.Secrets}),
	}
	ctx := context.Background()
	key := client.ObjectKeyFromObject(&r.Set)
	_, err = controller.Reconcile(ctx, ctrl.Request{NamespacedName: key})
	if err != nil && !errors.Is(err, errInvalidName) {
		return response{}, err
	}

	var set v1alpha1.ApplicationSet
	var left v1alpha1.ApplicationList
	if err := errors.Join(server.Get(ctx, key, &set), server.List(ctx, &left)); err != nil {
		return response{}, err
	}
	isDeleted := func(a v1alpha1.Application) bool { return a.DeletionTimestamp != nil }
	return response{Applications: slices.DeleteFunc(left.Items, isDeleted), Conditions: set.Status.Conditions}, nil
}

// apiServer is the fake client, with the check of a name that the real server makes for a custom resource.
type apiServer struct{ client.WithWatch }

var errInvalidName = errors.New("invalid name")

func (s apiServer) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if len(validation.NameIsDNSSubdomain(object.GetName(), false)) > 0 {
		return fmt.Errorf("%w %q", errInvalidName, object.GetName())
	}
	return s.WithWatch.Create(ctx, object, options...)
}

func newAPIServer(r request) (apiServer, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return apiServer{}, err
	}
	project := &v1alpha1.AppProject{ObjectMeta: metav1.ObjectMeta{Namespace: r.Set.Namespace, Name: "default"}}
	ownedBySet := func(client.Object) []string { return []string{r.Set.Name} }
	return apiServer{fake.NewClientBuilder().
		WithScheme(scheme).
		WithObjects(&r.Set, project).
		WithLists(&v1alpha1.ApplicationList{Items: r.Live}).
		WithStatusSubresource(&r.Set).
		WithIndex(&v1alpha1.Application{}, ".metadata.controller", ownedBySet).
		Build()}, nil
}
