package controllers

import (
	"context"
	"maps"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// declarationChanged passes all changes to a FleetCluster but those that we make ourselves.
var declarationChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*v1alpha1.FleetCluster), e.ObjectNew.(*v1alpha1.FleetCluster)
	lostFinalizer := controllerutil.ContainsFinalizer(before, v1alpha1.Finalizer) && !controllerutil.ContainsFinalizer(after, v1alpha1.Finalizer)
	return before.UID != after.UID || before.Generation != after.Generation || !maps.Equal(before.Labels, after.Labels) ||
		lostFinalizer || len(after.Status.Conditions) < len(before.Status.Conditions)
}}

// indexInputs indexes FleetClusters by all that they refer to.
const indexInputs = "inputs"

const (
	kindSecret    = "Secret"
	kindConfigMap = "ConfigMap"
	kindNamespace = "Namespace"
)

func inputID(kind string, key client.ObjectKey) string {
	return kind + "/" + key.String()
}

func inputIDs(object client.Object) []string {
	fc := object.(*v1alpha1.FleetCluster)
	var ids []string
	if key, ok := fc.SourceKey(); ok {
		ids = append(ids, inputID(kindSecret, key))
		if key.Namespace != fc.Namespace {
			ids = append(ids, inputID(kindNamespace, client.ObjectKey{Name: key.Namespace}))
		}
	}
	if key, ok := fc.InventoryKey(); ok {
		ids = append(ids, inputID(kindConfigMap, key))
	}
	return ids
}

// watchInputs queues a FleetCluster when its source, its inventory or the consent of a Namespace may have changed.
func watchInputs(cache cache.Cache, clusterWide bool) source.Source {
	kinds := []string{kindSecret, kindConfigMap}
	if clusterWide {
		kinds = append(kinds, kindNamespace)
	}
	// The index is added here, not at set-up, where it would start the informer before the election.
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		if err := cache.IndexField(ctx, &v1alpha1.FleetCluster{}, indexInputs, inputIDs); err != nil {
			return err
		}
		var synced errgroup.Group
		for _, kind := range kinds {
			var input client.Object = &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
			// The first list is no news: every FleetCluster gets a pass once it is in, and reads its inputs live.
			watch := source.Kind(cache, input, handler.EnqueueRequestsFromMapFunc(usersOf(cache, kind)), predicate.Funcs{
				CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList },
			})
			if err := watch.Start(ctx, queue); err != nil {
				return err
			}
			synced.Go(func() error { return watch.WaitForSync(ctx) })
		}
		return synced.Wait()
	})
}

func usersOf(cache client.Reader, kind string) handler.MapFunc {
	return func(ctx context.Context, input client.Object) []ctrl.Request {
		var users v1alpha1.FleetClusterList
		byInput := client.MatchingFields{indexInputs: inputID(kind, client.ObjectKeyFromObject(input))}
		if err := cache.List(ctx, &users, byInput, client.UnsafeDisableDeepCopy); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot find the FleetClusters that use an input", "kind", kind)
			return nil
		}
		requests := make([]ctrl.Request, len(users.Items))
		for i := range users.Items {
			requests[i].NamespacedName = users.Items[i].Key()
		}
		return requests
	}
}

// watchTargets queues the FleetClusters that a Secret in an Argo CD namespace names, or competes with.
func (r *reconciler) watchTargets(cache *targetCache) source.Source {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	enqueue := func(q queue, except client.ObjectKey, versions ...client.Object) {
		for _, version := range versions {
			secret := version.(*corev1.Secret)
			for _, key := range append(fleetClustersNamedBy(secret), r.claims.concerned(claimsOf(secret))...) {
				if key != except && r.inputs.Watches(key.Namespace) {
					q.Add(ctrl.Request{NamespacedName: key})
				}
			}
		}
	}
	concerned := handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) {
			enqueue(q, r.targets.echoes.take(e.Object.(*corev1.Secret)), e.Object)
		},
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			writer := r.targets.echoes.take(e.ObjectNew.(*corev1.Secret))
			if e.ObjectOld.GetUID() != e.ObjectNew.GetUID() {
				writer = client.ObjectKey{} // A new list has merged a deletion with a creation, which may not be ours.
			}
			enqueue(q, writer, e.ObjectOld, e.ObjectNew)
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) {
			enqueue(q, client.ObjectKey{}, e.Object)
		},
	}
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		if err := (&source.Informer{Informer: cache.informer, Handler: concerned}).Start(ctx, queue); err != nil {
			return err
		}
		return cache.awaitFirstList(ctx)
	})
}
