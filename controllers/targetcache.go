package controllers

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"fleetcluster.dev/fleetcluster/internal/argocd"
)

// targetCache holds the Secrets of one Argo CD namespace. Each namespace has its own, and the manager does not wait
// for it, so that an Argo CD which we may not read stops neither the others nor the release of a finalizer.
type targetCache struct {
	cache.Cache
	namespace string
	informer  toolscache.SharedIndexInformer
	// forbidden is the API server's last refusal to list.
	forbidden atomic.Pointer[apierrors.StatusError]
}

// indexFleetCluster is the index of a targetCache by owner and adopter. Two others are named for a claimKind.
const indexFleetCluster = "fleetCluster"

func newTargetCache(ctx context.Context, mgr ctrl.Manager, namespace string) (*targetCache, error) {
	t := &targetCache{namespace: namespace}
	var err error
	t.Cache, err = cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient:                  mgr.GetHTTPClient(),
		Scheme:                      mgr.GetScheme(),
		Mapper:                      mgr.GetRESTMapper(),
		SyncPeriod:                  new(noResync),
		ReaderFailOnMissingInformer: true,
		DefaultNamespaces:           map[string]cache.Config{namespace: {}},
		DefaultTransform:            transform(trimTarget),
		DefaultWatchErrorHandler:    t.watchFailed,
		NewInformer: func(lw toolscache.ListerWatcher, object runtime.Object, _ time.Duration, _ toolscache.Indexers) toolscache.SharedIndexInformer {
			// The informer's own indexer is read, since it answers at once, synced or not, and copies nothing.
			t.informer = pagedInformer(lw, object, targetIndexers, trimTarget)
			return t.informer
		},
	})
	if err != nil {
		return nil, err
	}
	if _, err := t.GetInformer(ctx, &corev1.Secret{}); err != nil {
		return nil, err
	}
	return t, mgr.Add(t)
}

var targetIndexers = toolscache.Indexers{
	string(claimServer): indexClusters(argocd.Server),
	string(claimName):   indexClusters(argocd.Name),
	indexFleetCluster: func(object any) ([]string, error) {
		var keys []string
		for _, key := range fleetClustersNamedBy(object.(*corev1.Secret)) {
			keys = append(keys, key.String())
		}
		return keys, nil
	},
}

func indexClusters(field func(*corev1.Secret) string) toolscache.IndexFunc {
	return func(object any) ([]string, error) {
		if secret := object.(*corev1.Secret); argocd.IsCluster(secret) {
			return []string{field(secret)}, nil
		}
		return nil, nil
	}
}

// fleetClustersNamedBy returns a Secret's owner, and the FleetCluster that it is offered to.
func fleetClustersNamedBy(secret *corev1.Secret) []types.NamespacedName {
	var keys []types.NamespacedName
	if owner, ok := argocd.Owner(secret); ok {
		keys = append(keys, owner)
	}
	if adopter, ok := argocd.Adopter(secret); ok {
		keys = append(keys, adopter)
	}
	return keys
}

func (t *targetCache) watchFailed(ctx context.Context, reflector *toolscache.Reflector, err error) {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsForbidden(err) {
		t.forbidden.Store(status)
	}
	toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
}

// awaitFirstList returns once the cache is filled, or is known to be forbidden.
func (t *targetCache) awaitFirstList(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		return t.informer.HasSynced() || t.forbidden.Load() != nil, nil
	})
}

// err returns why the cache cannot be trusted, or nil.
func (t *targetCache) err() error {
	if t.informer.HasSynced() {
		return nil
	}
	return fmt.Errorf("listing the Secrets in %s: %w", t.namespace, t.forbidden.Load())
}

// naming returns the Secrets whose annotations name a FleetCluster.
func (t *targetCache) naming(fc types.NamespacedName) []*corev1.Secret {
	return t.byIndex(indexFleetCluster, fc.String())
}

// with returns the Secrets that have a claim.
func (t *targetCache) with(c claim) []*corev1.Secret {
	if c.kind != claimSecret {
		return t.byIndex(string(c.kind), c.value)
	}
	if object, exists, _ := t.informer.GetIndexer().GetByKey(t.namespace + "/" + c.value); exists {
		return []*corev1.Secret{object.(*corev1.Secret)}
	}
	return nil
}

func (t *targetCache) byIndex(index, value string) []*corev1.Secret {
	objects, _ := t.informer.GetIndexer().ByIndex(index, value) // It fails only for an unknown index.
	secrets := make([]*corev1.Secret, len(objects))
	for i, object := range objects {
		secrets[i] = object.(*corev1.Secret)
	}
	return secrets
}
