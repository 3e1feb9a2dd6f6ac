package secretstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
)

// cache holds the Secrets of one Argo CD namespace. Each has its own, so that one that we may not read stops no other.
type cache struct {
	namespace string
	informer  toolscache.SharedIndexInformer
	// forbidden is the API server's last refusal to list. refused is closed at the first.
	forbidden atomic.Pointer[apierrors.StatusError]
	refused   chan struct{}
	// guarded counts the Secrets that are clustersecret.IsGuarded, once counting has synced.
	guarded  atomic.Int64
	counting toolscache.ResourceEventHandlerRegistration
}

const (
	// indexFleetCluster indexes Secrets by owner and adopter.
	indexFleetCluster   = "fleetCluster"
	indexServer         = "server"
	indexNormalizedName = "normalizedName"
)

func newCache(secrets corev1client.SecretInterface, namespace string) *cache {
	c := &cache{namespace: namespace, refused: make(chan struct{})}
	c.informer = informers.Paged(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return secrets.List(ctx, options)
		},
		WatchFuncWithContext: secrets.Watch,
	}, &corev1.Secret{}, toolscache.Indexers{
		indexServer:         indexClusters(clustersecret.Server),
		indexNormalizedName: indexClusters(impact.NormalizedName),
		indexFleetCluster:   indexFleetClusters,
	}, trim)
	// Neither can fail before the informer has run.
	_ = c.informer.SetWatchErrorHandlerWithContext(c.watchFailed)
	c.counting, _ = c.informer.AddEventHandler(c.countGuarded())
	return c
}

// Start begins to fill the caches, and returns their informers.
func (s *Store) Start(ctx context.Context) []toolscache.SharedIndexInformer {
	var started []toolscache.SharedIndexInformer
	for _, cache := range s.caches {
		go cache.informer.RunWithContext(ctx)
		started = append(started, cache.informer)
	}
	return started
}

// WaitForSync returns once each cache is filled, or is known to be forbidden.
func (s *Store) WaitForSync(ctx context.Context) error {
	for _, cache := range s.caches {
		select {
		case <-cache.counting.HasSyncedChecker().Done():
		case <-cache.refused:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// trim keeps the data of cluster Secrets only. Any other is read live before it is written.
func trim(object runtime.Object) {
	secret, ok := object.(*corev1.Secret)
	if !ok {
		return
	}
	secret.ManagedFields = nil
	if !clustersecret.IsCluster(secret) {
		secret.Data = nil
		maps.DeleteFunc(secret.Annotations, func(key, _ string) bool { return !strings.HasPrefix(key, v1alpha1.Prefix) })
	}
}

func indexClusters(field func(*corev1.Secret) string) toolscache.IndexFunc {
	return func(object any) ([]string, error) {
		if secret := object.(*corev1.Secret); clustersecret.IsCluster(secret) {
			return []string{field(secret)}, nil
		}
		return nil, nil
	}
}

func indexFleetClusters(object any) ([]string, error) {
	var keys []string
	for _, key := range fleetClustersNamedBy(object.(*corev1.Secret)) {
		keys = append(keys, key.String())
	}
	return keys, nil
}

// fleetClustersNamedBy returns a Secret's owner, and the FleetCluster that it is offered to.
func fleetClustersNamedBy(secret *corev1.Secret) []types.NamespacedName {
	var keys []types.NamespacedName
	if owner, ok := clustersecret.Owner(secret); ok {
		keys = append(keys, owner)
	}
	if adopter, ok := clustersecret.Adopter(secret); ok {
		keys = append(keys, adopter)
	}
	return keys
}

func (c *cache) watchFailed(ctx context.Context, reflector *toolscache.Reflector, err error) {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsForbidden(err) {
		earlier := c.forbidden.Swap(status)
		if earlier == nil {
			close(c.refused)
		}
	}
	toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
}

// err returns why the cache cannot be trusted, or nil.
func (c *cache) err() error {
	if c.counting.HasSynced() {
		return nil
	}
	return fmt.Errorf("listing the Secrets in %s: %w", c.namespace, c.forbidden.Load())
}

// naming returns the Secrets whose annotations name a FleetCluster.
func (c *cache) naming(fc types.NamespacedName) []*corev1.Secret {
	return c.byIndex(indexFleetCluster, fc.String())
}

func (c *cache) claiming(claim clustersecret.Claim) []*corev1.Secret {
	switch claim.Kind {
	case clustersecret.ClaimServer:
		return c.WithServer(claim.Value)
	case clustersecret.ClaimName:
		return c.WithName(claim.Value)
	default:
		return c.named(claim.Value)
	}
}

func (c *cache) named(name string) []*corev1.Secret {
	if object, exists, _ := c.informer.GetIndexer().GetByKey(c.namespace + "/" + name); exists {
		return []*corev1.Secret{object.(*corev1.Secret)}
	}
	return nil
}

func (c *cache) byIndex(index, value string) []*corev1.Secret {
	objects, _ := c.informer.GetIndexer().ByIndex(index, value) // It fails only for an unknown index.
	secrets := make([]*corev1.Secret, len(objects))
	for i, object := range objects {
		secrets[i] = object.(*corev1.Secret)
	}
	return secrets
}
