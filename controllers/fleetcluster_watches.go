package controllers

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// declarationChanged passes all changes to a FleetCluster but those that we make ourselves.
var declarationChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before := e.ObjectOld.(*v1alpha1.FleetCluster)
	after := e.ObjectNew.(*v1alpha1.FleetCluster)
	annotated := func(key string) bool { return before.Annotations[key] != after.Annotations[key] }

	edited := before.UID != after.UID || before.Generation != after.Generation || !maps.Equal(before.Labels, after.Labels)
	lostFinalizer := slices.Contains(before.Finalizers, v1alpha1.Finalizer) && !slices.Contains(after.Finalizers, v1alpha1.Finalizer)
	lostStatus := len(after.Status.Conditions) < len(before.Status.Conditions)
	return edited || lostFinalizer || lostStatus || annotated(v1alpha1.ApproveRemovalAnnotation) || annotated(v1alpha1.ObjectGoneAnnotation)
}}

// syncingSource starts watches only once this replica leads. Start does not block: the controller waits in WaitForSync.
type syncingSource struct {
	source.Func
	waitForSync func(context.Context) error
}

func (s syncingSource) WaitForSync(ctx context.Context) error { return s.waitForSync(ctx) }

type requestQueue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// watchSecrets queues the FleetClusters that a Secret in an Argo CD namespace names, or conflicts with.
func (r *reconciler) watchSecrets() source.SyncingSource {
	enqueue := func(queue requestQueue, secret *corev1.Secret, isNew bool) {
		for key := range sets.New(r.secrets.Notice(secret)...) {
			if r.inputs.WatchNamespaces.Has(key.Namespace) && (!isNew || !r.secrets.WasExpected(key, secret)) {
				queue.Add(ctrl.Request{NamespacedName: key})
			}
		}
	}
	concerned := handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, queue requestQueue) {
			enqueue(queue, e.Object.(*corev1.Secret), true)
			r.clusterChanged()
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, queue requestQueue) {
			enqueue(queue, e.Object.(*corev1.Secret), false)
			r.clusterChanged()
		},
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, queue requestQueue) {
			before := e.ObjectOld.(*corev1.Secret)
			after := e.ObjectNew.(*corev1.Secret)
			enqueue(queue, before, false)
			enqueue(queue, after, false)
			if clustersecret.Changes(before, after).BeyondConfig() {
				r.clusterChanged()
			}
		},
	}
	return syncingSource{
		Func: func(ctx context.Context, queue requestQueue) (err error) {
			for _, informer := range r.secrets.Start(ctx) {
				err = errors.Join(err, (&source.Informer{Informer: informer, Handler: concerned}).Start(ctx, queue))
			}
			return err
		},
		waitForSync: r.secrets.WaitForSync,
	}
}

// clusterChanged is told of a change to one cluster that can alter the judgement of another's.
func (r *reconciler) clusterChanged() {
	r.clustersVersion.Add(1)
	r.applications.ClusterChanged()
}

// watchApplications starts the cache, which queues by itself the FleetClusters that wait for an Application.
func (r *reconciler) watchApplications() source.SyncingSource {
	return syncingSource{
		Func: func(ctx context.Context, _ requestQueue) error {
			r.applications.Start(ctrl.LoggerInto(ctx, ctrl.LoggerFrom(ctx).WithName("applications")))
			return nil
		},
		waitForSync: r.applications.WaitForSync,
	}
}
