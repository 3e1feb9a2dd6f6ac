package controllers

import (
	"context"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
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
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/producers"
	"fleetcluster.dev/fleetcluster/internal/remote"
)

const (
	setControllerName = "fleetclusterset"
	// settleTime gathers the events of many clusters into one reconcile of their set.
	settleTime = 250 * time.Millisecond
	// concurrentSets is small, as each set writes several FleetClusters at a time.
	concurrentSets = 4
)

// setupSets adds the FleetClusterSet controller, unless the hub has an earlier release's CRDs or RBAC.
func setupSets(ctx context.Context, mgr ctrl.Manager, flags options.Controller, _ *remote.Monitor) error {
	if err := checkSetsListable(ctx, mgr.GetAPIReader(), flags.WatchNamespaces); areSetsAbsent(err) {
		mgr.GetLogger().Info("FleetClusterSets are off; to use them, apply this version's CRDs and RBAC, and restart the operator", "cause", err.Error())
		return nil
	} else if err != nil {
		return err
	}
	hub, err := producers.NewHub(mgr.GetConfig())
	if err != nil {
		return err
	}
	queue := priorityqueue.New[ctrl.Request](setControllerName)
	wake := func(set types.NamespacedName) { queue.AddAfter(ctrl.Request{NamespacedName: set}, settleTime) }
	r := &setReconciler{
		flags: flags, hub: mgr.GetClient(), events: mgr.GetEventRecorder(setControllerName),
		watches: producers.NewWatches(ctx, hub, flags.WatchNamespaces, wake),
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

func areSetsAbsent(err error) bool {
	return meta.IsNoMatchError(err) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err)
}

// startupBackoff lasts about 25 seconds.
var startupBackoff = wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Steps: 10}

// checkSetsListable succeeds if the sets of any watched namespace can be listed.
func checkSetsListable(ctx context.Context, live client.Reader, watched options.WatchNamespaces) (err error) {
	for _, namespace := range watched.ToList() {
		// One failed request must not stop the operator from starting.
		if err = retry.OnError(startupBackoff, func(err error) bool { return ctx.Err() == nil && !areSetsAbsent(err) }, func() error {
			return live.List(ctx, &v1alpha1.FleetClusterSetList{}, client.InNamespace(namespace), client.Limit(1))
		}); !areSetsAbsent(err) {
			break
		}
	}
	return err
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
