package controllers

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery/producers"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/remote"
)

const (
	setControllerName = "fleetclusterset"
	// settleTime gathers the events of many clusters into one reconcile of their set.
	settleTime = 250 * time.Millisecond
	// concurrentSets is small, as each set writes several FleetClusters at a time.
	concurrentSets = 4
)

// setupSets adds the FleetClusterSet controller.
func setupSets(ctx context.Context, mgr ctrl.Manager, flags options.Controller, monitor *remote.Monitor) error {
	hub, err := producers.NewHub(mgr.GetConfig())
	if err != nil {
		return err
	}
	queue := priorityqueue.New[ctrl.Request](setControllerName)
	wake := func(set types.NamespacedName) { queue.AddAfter(ctrl.Request{NamespacedName: set}, settleTime) }
	r := &setReconciler{
		flags: flags, hub: mgr.GetClient(), events: mgr.GetEventRecorder(setControllerName),
		watches: producers.NewWatches(ctx, hub, flags, wake), monitor: monitor,
	}

	b := ctrl.NewControllerManagedBy(mgr).
		Named(setControllerName).
		For(&v1alpha1.FleetClusterSet{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		// A reconcile may have compared its result with a status that the cache had yet to replace.
		Watches(&v1alpha1.FleetClusterSet{}, handler.Funcs{
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ requestQueue) {
				wake(client.ObjectKeyFromObject(e.ObjectNew))
			},
		}).
		Watches(&v1alpha1.FleetCluster{}, r.wakeSets(wake)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: concurrentSets,
			NewQueue:                func(string, workqueue.TypedRateLimiter[ctrl.Request]) requestQueue { return queue },
		})
	if flags.WatchNamespaces.ClusterWide() {
		b.Watches(metadataOf(kindNamespace), r.wakeSets(wake), builder.WithPredicates(predicate.Funcs{
			UpdateFunc: func(e event.UpdateEvent) bool { return !maps.Equal(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels()) },
		}))
	}
	return b.Complete(r)
}

// wakeSets wakes every set that can reach an object's namespace: a FleetCluster may be in the way of a set that it is not of.
func (r *setReconciler) wakeSets(wake func(types.NamespacedName)) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		var sets v1alpha1.FleetClusterSetList
		if err := r.hub.List(ctx, &sets, client.UnsafeDisableDeepCopy); err != nil {
			return nil // The sets are not cached yet, and each is reconciled once they are.
		}
		for i := range sets.Items {
			if set := &sets.Items[i]; set.Spec.NamespaceSelector != nil || set.Namespace == object.GetNamespace() {
				wake(set.Key())
			}
		}
		return nil
	})
}
