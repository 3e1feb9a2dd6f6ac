// Package appcache follows Argo CD's Applications, ApplicationSets and settings, and keeps of each only what decisions
// read. It wakes a FleetCluster when an answer that it was given changes, so nothing needs to ask again on a timer.
package appcache

import (
	"cmp"
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

const (
	// firstListPatience bounds how long the first lists may delay all other work.
	firstListPatience = 30 * time.Second
	// patience bounds how long a worker waits for a list, or for a watch to catch up.
	patience = 500 * time.Millisecond
)

// Cache holds the Applications of every namespace that the operator may see.
type Cache struct {
	hub      rest.Interface
	options  Options
	wake     func(types.NamespacedName)
	watchers *watchers

	// mu guards all that follows, and the informers.
	mu sync.Mutex
	// progressed is signalled whenever an informer has news.
	progressed *sync.Cond
	// ctx ends the informers.
	ctx       context.Context
	informers map[collection]*informer
	// index has the Applications and ApplicationSets of all namespaces, as ancestry crosses them.
	index *applications.Index
}

// Options say where to look.
type Options struct {
	ArgoCDNamespaces []string
	// ClusterWide is whether to watch the whole hub, in place of the namespaces that Argo CD may serve.
	ClusterWide bool
}

// New returns a Cache, which is empty until Start.
func New(hub corev1client.CoreV1Interface, options Options, wake func(types.NamespacedName)) *Cache {
	c := &Cache{
		hub:       hub.RESTClient(),
		options:   options,
		wake:      wake,
		informers: map[collection]*informer{},
		index:     applications.NewIndex(),
		watchers:  newWatchers(),
	}
	c.progressed = sync.NewCond(&c.mu)
	return c
}

// Start begins to fill the Cache, which then follows the hub until ctx ends.
func (c *Cache) Start(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ctx = ctx
	namespaces := c.options.ArgoCDNamespaces
	if c.options.ClusterWide {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		c.informerFor(applications.KindApplication, namespace).start()
		c.informerFor(applications.KindApplicationSet, namespace).start()
	}
}

// WaitForSync returns once the first lists have ended, however they did, or have taken too long.
func (c *Cache) WaitForSync(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.await(ctx, firstListPatience, func() bool {
		for _, informer := range c.informers {
			if informer.isListing() {
				return false
			}
		}
		return true
	})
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
	var unconfirmed error
	if !query.NotBefore.IsZero() {
		unconfirmed = c.confirm(ctx, fc, query.ArgoCD, query.NotBefore, applications.KindApplication, applications.KindApplicationSet)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers.watchView(fc, watchKeys(nil, query.Clusters...))
	seen := c.look(ctx, fc, query.NotBefore, func(s *sight) { s.seeArgoCD(query.ArgoCD) })
	view := applications.View{ArgoCD: seen.settings.ArgoCD, Err: cmp.Or(unconfirmed, seen.err), Hidden: seen.hidden}
	if view.Err != nil || seen.absent {
		return view
	}
	if c.index.NeedsSettings(query.ArgoCD, query.Clusters...) {
		view.Hidden = cmp.Or(view.Hidden, seen.settingsErr)
	}
	var read []applications.Ref
	view.Targeting, read = c.index.Targeting(seen.settings, query.Clusters...)
	c.watchers.watchView(fc, watchKeys(read, query.Clusters...))
	return view
}

// Sets returns an Argo CD's ApplicationSets, and confirms live that none which existed around notBefore is missing.
// From now on, the FleetCluster is woken by all that could make a change harmless.
func (c *Cache) Sets(
	ctx context.Context, fc types.NamespacedName, argoCD string, notBefore time.Time,
) applications.SetsView {
	unconfirmed := c.confirm(ctx, fc, argoCD, notBefore.Add(-setsCountLifetime), applications.KindApplicationSet)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers.watchSets(fc)
	seen := c.look(ctx, fc, notBefore, func(s *sight) { s.seeArgoCD(argoCD) })
	view := applications.SetsView{
		ArgoCD: seen.settings.ArgoCD,
		Err:    cmp.Or(unconfirmed, seen.err),
		Hidden: cmp.Or(seen.hidden, seen.settingsErr),
	}
	if view.Err != nil || seen.absent {
		return view
	}
	view.Sets = c.index.Sets(seen.settings)
	return view
}

// InClusterDisabled reports whether an Argo CD refuses to deploy to its own cluster. From now on, the FleetCluster is
// woken when that changes.
func (c *Cache) InClusterDisabled(ctx context.Context, fc types.NamespacedName, argoCD string) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers.watchInCluster(fc)
	seen := c.look(ctx, fc, time.Time{}, func(s *sight) { s.seeMainConfigMap(argoCD) })
	return seen.settings.InClusterDisabled, seen.err
}

// await reports whether a condition was met in time. It must be called under the lock, which it yields while it waits.
func (c *Cache) await(ctx context.Context, limit time.Duration, met func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	stop := context.AfterFunc(ctx, c.signal)
	defer stop()
	for !met() {
		if ctx.Err() != nil {
			return false
		}
		c.progressed.Wait()
	}
	return true
}

// signal is for a timer. It takes the lock, so that one who is about to wait cannot miss it.
func (c *Cache) signal() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progressed.Broadcast()
}
