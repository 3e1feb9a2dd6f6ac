package appcache

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// Forget stops waking a FleetCluster for changes to its last View.
func (c *Cache) Forget(fc types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.viewWatchers.Watch(fc, nil)
}

// StopWatchingSets stops waking a FleetCluster for changes to ApplicationSets, and to Argo CD's settings.
func (c *Cache) StopWatchingSets(fc types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.setsWatchers.Delete(fc)
	c.inClusterWatchers.Delete(fc)
}

// ClusterChanged is told when a cluster Secret changes in a way that generators see. That can make another cluster's
// change harmless.
func (c *Cache) ClusterChanged() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.setsWatchers) == 0 {
		return
	}
	for applicationSet := range c.index.All(applications.KindApplicationSet, "") {
		if applicationSet.Set.CouplesClusters() {
			c.wakeEach(c.setsWatchers)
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
		c.wakeEach(c.allWatchers())
		return
	}
	c.wakeEach(c.setsWatchers)
	for _, object := range changed {
		objects := append([]applications.Ref{object.Ref}, object.Children...)
		for _, key := range watchKeys(objects, object.Destination) {
			for _, fc := range c.viewWatchers.Of(key) {
				c.wake(fc)
			}
		}
	}
}

func (c *Cache) wakeEach(fleetClusters sets.Set[types.NamespacedName]) {
	for fc := range fleetClusters {
		c.wake(fc)
	}
}

func (c *Cache) allWatchers() sets.Set[types.NamespacedName] {
	all := c.setsWatchers.Union(c.inClusterWatchers)
	return all.Insert(slices.Collect(c.viewWatchers.All())...)
}

func configuresArgoCD(kind applications.Kind) bool {
	return kind == applications.KindAppProject || kind == applications.KindConfigMap
}

// watchKey is an object, or half of a destination.
type watchKey struct {
	object      applications.Ref
	destination applications.Destination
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
