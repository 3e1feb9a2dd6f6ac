package controllers

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

const (
	// indexInputs indexes FleetClusters by all that they refer to.
	indexInputs = "inputs"
	// maxKeptInputs bounds the memory for FleetClusters that wait for a check, as a whole fleet does after a restart.
	maxKeptInputs = 256
)

const (
	kindSecret    = "Secret"
	kindConfigMap = "ConfigMap"
	kindNamespace = "Namespace"
)

// inputsOf are the inputs of one version of a FleetCluster.
type inputsOf struct {
	resourceVersion string
	registration.Inputs
}

// readInputs reads live. While a check is pending, and once more for its result, it returns the inputs that are being checked,
// unless a watch has told of a change to them or to the FleetCluster.
func (r *reconciler) readInputs(ctx context.Context, fc *v1alpha1.FleetCluster) registration.Inputs {
	if !r.mayKeepInputs(ctx, fc) {
		r.keptInputs.Forget(fc.Key())
		return r.inputs.Read(ctx, fc)
	}
	readLive := func() (inputsOf, error) { return inputsOf{fc.ResourceVersion, r.inputs.Read(ctx, fc)}, nil }
	in, _ := r.keptInputs.Get(fc.Key(), readLive) // Each input has its own error.
	if in.resourceVersion != fc.ResourceVersion {
		r.keptInputs.Forget(fc.Key())
		in, _ = r.keptInputs.Get(fc.Key(), readLive)
	}
	return in.Inputs
}

// mayKeepInputs is false while a change waits, as a revert must stop that even if the watch lags.
// It is also false until the spec is cached, since the cache's index tells whose input has changed.
func (r *reconciler) mayKeepInputs(ctx context.Context, fc *v1alpha1.FleetCluster) bool {
	hasWaitingChange := fc.Status.Removal != nil || len(fc.Status.WaitingKeys) > 0 || fc.Status.Waves != nil && len(fc.Status.Waves.HeldBack) > 0
	return !hasWaitingChange && r.fleetClusters.CachesSpecOf(ctx, fc)
}

func inputID(kind string, key client.ObjectKey) string {
	return kind + "/" + key.String()
}

func inputIDs(object client.Object) []string {
	fc := object.(*v1alpha1.FleetCluster)
	var ids []string
	for _, key := range fc.SecretKeys() {
		ids = append(ids, inputID(kindSecret, key))
		if key.Namespace != fc.Namespace {
			ids = append(ids, inputID(kindNamespace, client.ObjectKey{Name: key.Namespace}))
		}
	}
	for _, key := range fc.ConfigMapKeys() {
		ids = append(ids, inputID(kindConfigMap, key))
	}
	return ids
}

// watchInputs queues a FleetCluster when one of its inputs or the consent of a Namespace may have changed.
func (r *reconciler) watchInputs(fleetClusters cache.Cache, secrets, configMaps *informers.Changes) source.SyncingSource {
	users := inputUsers{fleetClusters: fleetClusters, keptInputs: &r.keptInputs}
	secrets.Subscribe(users.waking(kindSecret, r.queue.wakeToRotate, r.queue.wake))
	configMaps.Subscribe(users.waking(kindConfigMap, r.queue.wake, r.queue.wake))
	watches := []source.SyncingSource{watchChanges(secrets), watchChanges(configMaps)}
	if r.inputs.WatchNamespaces.ClusterWide() {
		watches = append(watches, watchNamespaces(fleetClusters, users.waking(kindNamespace, r.queue.wake, r.queue.wake)))
	}
	return syncingSource{
		// The index is added here, not at set-up, where it would start the informer before the election.
		Func: func(ctx context.Context, queue requestQueue) error {
			err := fleetClusters.IndexField(ctx, &v1alpha1.FleetCluster{}, indexInputs, inputIDs)
			for _, each := range watches {
				err = errors.Join(err, each.Start(ctx, queue))
			}
			return err
		},
		waitForSync: func(ctx context.Context) (err error) {
			for _, each := range watches {
				err = errors.Join(err, each.WaitForSync(ctx))
			}
			return err
		},
	}
}

func watchChanges(changes *informers.Changes) source.SyncingSource {
	start := func(ctx context.Context, _ requestQueue) error {
		changes.Start(ctx)
		return nil
	}
	return syncingSource{Func: start, waitForSync: changes.WaitForSync}
}

// watchNamespaces uses the informer that sets need for their labels.
func watchNamespaces(cache cache.Cache, users informers.ChangeHandler) source.SyncingSource {
	return source.Kind[client.Object](cache, metadataOf(kindNamespace), handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, _ requestQueue) {
			// The first list is no news: every FleetCluster is reconciled once it is in, and reads its inputs live.
			if !e.IsInInitialList {
				users.Changed(ctx, client.ObjectKeyFromObject(e.Object), watch.Added)
			}
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, _ requestQueue) {
			users.Changed(ctx, client.ObjectKeyFromObject(e.ObjectNew), watch.Modified)
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, _ requestQueue) {
			users.Changed(ctx, client.ObjectKeyFromObject(e.Object), watch.Deleted)
		},
	})
}

// inputUsers finds the FleetClusters that refer to an object.
type inputUsers struct {
	fleetClusters client.Reader
	keptInputs    *informers.Reads[inputsOf]
}

// waking calls onChange for the users of an object that has changed, and onGap for those of one that may have.
func (u inputUsers) waking(kind string, onChange, onGap func(types.NamespacedName)) informers.ChangeHandler {
	return informers.ChangeHandler{
		Changed: func(ctx context.Context, input types.NamespacedName, _ watch.EventType) {
			for _, fc := range u.list(ctx, client.MatchingFields{indexInputs: inputID(kind, input)}) {
				u.keptInputs.Forget(fc.Key())
				onChange(fc.Key())
			}
		},
		Missed: func(ctx context.Context, namespace string) {
			u.keptInputs.ForgetAll()
			for _, fc := range u.list(ctx) {
				if refersTo(&fc, kind, namespace) {
					onGap(fc.Key())
				}
			}
		},
	}
}

func (u inputUsers) list(ctx context.Context, options ...client.ListOption) []v1alpha1.FleetCluster {
	var users v1alpha1.FleetClusterList
	if err := u.fleetClusters.List(ctx, &users, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the FleetClusters that use an input")
	}
	return users.Items
}

// refersTo reports whether a FleetCluster has an input of some kind in a namespace, or in any for "".
func refersTo(fc *v1alpha1.FleetCluster, kind, namespace string) bool {
	prefix := kind + "/"
	if namespace != "" {
		prefix += namespace + "/"
	}
	return slices.ContainsFunc(inputIDs(fc), func(id string) bool { return strings.HasPrefix(id, prefix) })
}
