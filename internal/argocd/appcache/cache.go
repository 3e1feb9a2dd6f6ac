// Package appcache follows Argo CD's Applications, ApplicationSets and settings, and keeps of each only what decisions read.
package appcache

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
)

// firstListPatience bounds how long the first lists may delay all other work.
const firstListPatience = 30 * time.Second

// Cache holds the Applications of every namespace that the operator may see.
type Cache struct {
	hub     rest.Interface
	options Options
	wake    func(types.NamespacedName)

	mu sync.Mutex
	// ctx ends the informers.
	ctx context.Context
	// scopes is by namespace, with "" for the whole hub. The namespaces share one index, as ancestry crosses them.
	scopes   map[string]scope
	index    *applications.Index
	settings map[string]settingsInformers
	watchers informers.Watchers[watchKey]
	// setWatchers have asked for Sets, and inClusterWatchers for InClusterDisabled.
	setWatchers, inClusterWatchers sets.Set[types.NamespacedName]
}

// Options say where to look.
type Options struct {
	ArgoCDNamespaces []string
	// ClusterWide is whether to watch the whole hub, in place of the namespaces that Argo CD may serve.
	ClusterWide bool
}

// watchKey is an object, or half of a destination.
type watchKey struct {
	object      applications.Ref
	destination applications.Destination
}

// New returns a Cache, which is empty until Start. It calls wake for a FleetCluster whose last View has changed.
func New(hub corev1client.CoreV1Interface, options Options, wake func(types.NamespacedName)) *Cache {
	return &Cache{
		hub: hub.RESTClient(), options: options, wake: wake,
		scopes: map[string]scope{}, index: applications.NewIndex(), settings: map[string]settingsInformers{},
		setWatchers: sets.New[types.NamespacedName](), inClusterWatchers: sets.New[types.NamespacedName](),
	}
}

// Start begins to fill the Cache, which then follows the hub until ctx ends.
func (c *Cache) Start(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ctx = ctx
	namespaces := c.options.ArgoCDNamespaces
	if c.options.ClusterWide {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		c.scope(namespace).refresh(time.Time{})
	}
}

// WaitForSync returns once the first lists have ended, however they did, or have taken too long.
func (c *Cache) WaitForSync(ctx context.Context) error {
	c.mu.Lock()
	var lists []*listing
	for _, scope := range c.scopes {
		lists = append(lists, scope.refresh(time.Time{})...)
	}
	c.mu.Unlock()
	await(ctx, lists, firstListPatience)
	return nil
}

// Query asks which Applications of one Argo CD target some clusters.
type Query struct {
	ArgoCD   string
	Clusters []applications.Destination
	// NotBefore is set if a cluster may have left Argo CD then. The answer is no older, and is confirmed live.
	NotBefore time.Time
}

// View answers a query. From now on, the FleetCluster is woken when the answer changes.
func (c *Cache) View(ctx context.Context, fc types.NamespacedName, query Query) applications.View {
	c.mu.Lock()
	c.watchers.Watch(fc, watchKeys(nil, query.Clusters...)) // A watch that ends from here on wakes it.
	c.mu.Unlock()
	sight := c.look(ctx, query)
	view := applications.View{ArgoCD: sight.settings.ArgoCD, Err: sight.err, Hidden: sight.hidden, AwaitsList: sight.awaitsList}
	if view.Err != nil || sight.absent {
		return view
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.index.NeedsSettings(query.ArgoCD, query.Clusters...) {
		view.Hidden = cmp.Or(view.Hidden, sight.settingsErr)
	}
	var read []applications.Ref
	view.Targeting, read = c.index.Targeting(sight.settings, query.Clusters...)
	c.watchers.Watch(fc, watchKeys(read, query.Clusters...))
	return view
}

// Forget stops waking a FleetCluster.
func (c *Cache) Forget(fc types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers.Watch(fc, nil)
}

func (c *Cache) wakeAll() {
	for fc := range c.setWatchers.Union(c.inClusterWatchers).Insert(slices.Collect(c.watchers.All())...) {
		c.wake(fc)
	}
}

// wakeWatchersOf is given what Index.Put or Index.Delete returned.
func (c *Cache) wakeWatchersOf(changed []*applications.Object) {
	if len(changed) == 0 {
		return
	}
	if kind := changed[0].Kind; kind == applications.KindAppProject || kind == applications.KindConfigMap {
		c.wakeAll()
		return
	}
	c.wakeSetWatchers()
	for _, object := range changed {
		for _, key := range watchKeys(append([]applications.Ref{object.Ref}, object.Children...), object.Destination) {
			for _, fc := range c.watchers.Of(key) {
				c.wake(fc)
			}
		}
	}
}

func watchKeys(objects []applications.Ref, destinations ...applications.Destination) []watchKey {
	var keys []watchKey
	for _, object := range objects {
		keys = append(keys, watchKey{object: object})
	}
	for _, destination := range destinations {
		for _, half := range destination.Halves() {
			keys = append(keys, watchKey{destination: half})
		}
	}
	return keys
}
