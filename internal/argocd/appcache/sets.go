package appcache

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// Sets returns an Argo CD's ApplicationSets, no older than notBefore. From now on, the FleetCluster is woken by
// all that could make a change harmless.
func (c *Cache) Sets(ctx context.Context, fc types.NamespacedName, argoCD string, notBefore time.Time) applications.SetsView {
	c.mu.Lock()
	c.setWatchers.Insert(fc)
	c.mu.Unlock()
	sight := c.look(ctx, Query{ArgoCD: argoCD, NotBefore: notBefore})
	view := applications.SetsView{ArgoCD: sight.settings.ArgoCD, Err: sight.err, Hidden: cmp.Or(sight.hidden, sight.settingsErr)}
	if view.Err != nil || sight.absent {
		return view
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	view.Sets = c.index.Sets(sight.settings)
	return view
}

// ForgetSets stops waking a FleetCluster for changes to ApplicationSets, and to Argo CD's settings.
func (c *Cache) ForgetSets(fc types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.setWatchers.Delete(fc)
	c.inClusterWatchers.Delete(fc)
}

// ClusterChanged is told when a cluster Secret changes in a way that generators see. That can make another cluster's change harmless.
func (c *Cache) ClusterChanged() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.setWatchers) == 0 {
		return
	}
	for set := range c.index.All(applications.KindApplicationSet, "") {
		if set.Set.CouplesClusters() {
			c.wakeSetWatchers()
			return
		}
	}
}

func (c *Cache) wakeSetWatchers() {
	for fc := range c.setWatchers {
		c.wake(fc)
	}
}
