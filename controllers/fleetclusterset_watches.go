package controllers

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/discovery/producers"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/remote"
)

const (
	fleetClusterSetController = "fleetclusterset"
	// indexFleetClusterSet indexes FleetClusters by the set that they belong to.
	indexFleetClusterSet = "fleetClusterSet"
	// batchDelay gathers the events of many clusters into one reconcile of their set, which renders them all.
	// Relabelling 100 of 300 objects in ten seconds took 36 reconciles with it, and 50 without.
	batchDelay = 250 * time.Millisecond
	// concurrentFleetClusterSets is small, as each set writes several FleetClusters at a time.
	concurrentFleetClusterSets = 4
)

// setupSets adds the FleetClusterSet controller. It lists all that wakes a set.
func setupSets(
	ctx context.Context, mgr ctrl.Manager, flags options.Controller, monitor *remote.Monitor, secrets *informers.Changes,
) error {
	hub, err := producers.NewHub(mgr.GetConfig())
	if err != nil {
		return err
	}
	queue := priorityqueue.New[ctrl.Request](fleetClusterSetController)
	wake := func(key types.NamespacedName) { queue.AddAfter(ctrl.Request{NamespacedName: key}, batchDelay) }
	r := &fleetClusterSetReconciler{
		flags:    flags,
		hub:      mgr.GetClient(),
		live:     mgr.GetAPIReader(),
		watches:  producers.NewWatches(ctx, hub, flags, wake),
		monitor:  monitor,
		events:   mgr.GetEventRecorder(fleetClusterSetController),
		metrics:  &setMetrics{},
		attempts: cache.NewExpiring(),

		knownSecrets: informers.Reads[bool]{Limit: maxKnownSecrets},
	}
	if err := metrics.Registry.Register(r.metrics); err != nil {
		return err
	}
	secrets.Subscribe(r.wakingForSecrets(wake))
	monitor.Subscribe(func(fc types.NamespacedName) {
		if key, awaits := r.setAwaitingProbeOf(ctx, fc); awaits {
			wake(key)
		}
	})
	// The index is added once this replica leads. At set-up, it would start the informer before the election.
	addIndex := source.Func(func(ctx context.Context, _ workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		return mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.FleetCluster{}, indexFleetClusterSet, fleetClusterSetIDs)
	})
	updated := predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }}

	b := ctrl.NewControllerManagedBy(mgr).
		Named(fleetClusterSetController).
		For(&v1alpha1.FleetClusterSet{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		// A reconcile may have compared its result with a status that the cache had yet to replace.
		Watches(&v1alpha1.FleetClusterSet{}, waking(wake, itself), builder.WithPredicates(updated)).
		Watches(&v1alpha1.FleetCluster{}, waking(wake, r.setsConcernedBy)).
		WatchesRawSource(syncingSource{Func: addIndex, waitForSync: secrets.WaitForSync}).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: concurrentFleetClusterSets,
			NewQueue: func(string, workqueue.TypedRateLimiter[ctrl.Request]) workqueue.TypedRateLimitingInterface[ctrl.Request] {
				return queue
			},
		})
	if flags.WatchNamespaces.ClusterWide() {
		relabelled := builder.WithPredicates(predicate.LabelChangedPredicate{})
		b.Watches(metadataOf(kindNamespace), waking(wake, r.setsSelectingNamespaces), relabelled)
	}
	return b.Complete(r)
}

// waking hands to wake the sets that an object concerns, as it was and as it is.
func waking(
	wake func(types.NamespacedName), concerned func(context.Context, client.Object) []types.NamespacedName,
) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		for _, key := range concerned(ctx, object) {
			wake(key)
		}
		return nil
	})
}

func itself(_ context.Context, object client.Object) []types.NamespacedName {
	return []types.NamespacedName{client.ObjectKeyFromObject(object)}
}

func fleetClusterSetIDs(fc client.Object) []string {
	if key, inSet := discovery.SetOf(fc); inSet {
		return []string{key.String()}
	}
	return nil
}

// setsConcernedBy returns a FleetCluster's own set, and those that it is in the way of.
func (r *fleetClusterSetReconciler) setsConcernedBy(_ context.Context, fc client.Object) []types.NamespacedName {
	keys := r.watches.Wanting(client.ObjectKeyFromObject(fc))
	if key, inSet := discovery.SetOf(fc); inSet {
		keys = append(keys, key)
	}
	return keys
}

// setAwaitingProbeOf returns a FleetCluster's set, which reads its probes only once no selected object stands for it.
func (r *fleetClusterSetReconciler) setAwaitingProbeOf(
	ctx context.Context, key types.NamespacedName,
) (types.NamespacedName, bool) {
	var fc v1alpha1.FleetCluster
	if err := r.hub.Get(ctx, key, &fc, client.UnsafeDisableDeepCopy); err != nil {
		return types.NamespacedName{}, false // It has gone, which wakes its set.
	}
	set, inSet := discovery.SetOf(&fc)
	return set, inSet && !slices.Contains(r.watches.Wanting(key), set)
}

func (r *fleetClusterSetReconciler) setsSelectingNamespaces(ctx context.Context, _ client.Object) []types.NamespacedName {
	var keys []types.NamespacedName
	for _, set := range r.cachedSets(ctx) {
		if set.Spec.NamespaceSelector != nil {
			keys = append(keys, set.Key())
		}
	}
	return keys
}

// cachedSets returns the cache's own objects, which must not be changed.
func (r *fleetClusterSetReconciler) cachedSets(ctx context.Context) []v1alpha1.FleetClusterSet {
	var all v1alpha1.FleetClusterSetList
	if err := r.hub.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil // The sets are not cached yet, and each is reconciled once they are.
	}
	return all.Items
}
