package appcache

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// Forget stops waking a FleetCluster for changes to its last View.
func (c *Cache) Forget(fc types.NamespacedName) {
	c.watchers.watchView(fc, nil)
}

// StopWatchingSets stops waking a FleetCluster for changes to ApplicationSets, and to Argo CD's settings.
func (c *Cache) StopWatchingSets(fc types.NamespacedName) {
	c.watchers.stopWatchingSets(fc)
}

// NarrowToSets is for a FleetCluster whose judgement only has to follow the ApplicationSets, and the Applications that
// some of them generate. A whole fleet can wait like that, and no other Application wakes it.
func (c *Cache) NarrowToSets(fc types.NamespacedName, generators []applications.Ref) {
	c.watchers.narrowToSets(fc, generators)
}

// ClusterChanged is told when a cluster Secret changes in a way that generators see. That can make another cluster's
// change harmless.
func (c *Cache) ClusterChanged() {
	if !c.watchers.anyOfSets() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for applicationSet := range c.index.All(applications.KindApplicationSet, "") {
		if applicationSet.Set.CouplesClusters() {
			c.wakeEach(c.watchers.ofSets())
			return
		}
	}
}

// wakeWatchersOf is given objects of one kind, in the versions before and after they changed.
func (c *Cache) wakeWatchersOf(changed []*applications.Object) {
	if len(changed) == 0 {
		return
	}
	if configuresArgoCD(changed[0].Kind) {
		c.wakeEach(c.watchers.all())
		return
	}
	c.wakeEach(c.watchers.ofSets())
	for _, object := range changed {
		c.wakeEach(c.watchers.ofObject(object))
		objects := append([]applications.Ref{object.Ref}, object.Children...)
		c.wakeEach(c.watchers.ofViews(watchKeys(objects, object.Destination)))
	}
}

func (c *Cache) wakeEach(fleetClusters sets.Set[types.NamespacedName]) {
	for fc := range fleetClusters {
		c.wake(fc)
	}
}

func configuresArgoCD(kind applications.Kind) bool {
	return kind == applications.KindAppProject || kind == applications.KindConfigMap
}
