package controllers

import (
	"context"
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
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
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// declarationChanged passes all changes to a FleetCluster but those that we make ourselves.
var declarationChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*v1alpha1.FleetCluster), e.ObjectNew.(*v1alpha1.FleetCluster)
	lostFinalizer := controllerutil.ContainsFinalizer(before, v1alpha1.Finalizer) && !controllerutil.ContainsFinalizer(after, v1alpha1.Finalizer)
	return before.UID != after.UID || before.Generation != after.Generation || !maps.Equal(before.Labels, after.Labels) ||
		before.Annotations[v1alpha1.ApproveRemovalAnnotation] != after.Annotations[v1alpha1.ApproveRemovalAnnotation] ||
		before.Annotations[v1alpha1.ObjectGoneAnnotation] != after.Annotations[v1alpha1.ObjectGoneAnnotation] ||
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

// syncingSource starts watches only once this replica leads. Start does not block: the controller waits in WaitForSync.
type syncingSource struct {
	source.Func
	waitForSync func(context.Context) error
}

func (s syncingSource) WaitForSync(ctx context.Context) error { return s.waitForSync(ctx) }

type requestQueue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// watchInputs queues a FleetCluster when its source, its inventory or the consent of a Namespace may have changed.
func watchInputs(cache cache.Cache, clusterWide bool) source.SyncingSource {
	kinds := []string{kindSecret, kindConfigMap}
	if clusterWide {
		kinds = append(kinds, kindNamespace)
	}
	var watches []source.SyncingSource
	for _, kind := range kinds {
		var input client.Object = metadataOf(kind)
		// The first list is no news: every FleetCluster is reconciled once it is in, and reads its inputs live.
		watches = append(watches, source.Kind(cache, input, handler.EnqueueRequestsFromMapFunc(usersOf(cache, kind)), predicate.Funcs{
			CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList },
		}))
	}
	return syncingSource{
		// The index is added here, not at set-up, where it would start the informer before the election.
		Func: func(ctx context.Context, queue requestQueue) error {
			err := cache.IndexField(ctx, &v1alpha1.FleetCluster{}, indexInputs, inputIDs)
			for _, watch := range watches {
				err = errors.Join(err, watch.Start(ctx, queue))
			}
			return err
		},
		waitForSync: func(ctx context.Context) (err error) {
			for _, watch := range watches {
				err = errors.Join(err, watch.WaitForSync(ctx))
			}
			return err
		},
	}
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

// watchSecrets queues the FleetClusters that a Secret in an Argo CD namespace names, or conflicts with.
func (r *reconciler) watchSecrets() source.SyncingSource {
	enqueue := func(queue requestQueue, object client.Object, isNew bool) {
		secret := object.(*corev1.Secret)
		for key := range sets.New(r.secrets.Notice(secret)...) {
			if r.inputs.WatchNamespaces.Has(key.Namespace) && (!isNew || !r.secrets.WasExpected(key, secret)) {
				queue.Add(ctrl.Request{NamespacedName: key})
			}
		}
	}
	concerned := handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, queue requestQueue) {
			enqueue(queue, e.Object, true)
			r.applications.ClusterChanged()
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, queue requestQueue) {
			enqueue(queue, e.Object, false)
			r.applications.ClusterChanged()
		},
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, queue requestQueue) {
			enqueue(queue, e.ObjectOld, false)
			enqueue(queue, e.ObjectNew, false)
			if clustersecret.ChangesMoreThanConfig(e.ObjectOld.(*corev1.Secret), e.ObjectNew.(*corev1.Secret)) {
				r.applications.ClusterChanged()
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
