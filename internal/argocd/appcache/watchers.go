package appcache

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
)

// watchers are the FleetClusters that have asked for a View, for Sets, or whether the hub is disabled.
// They have a lock of their own: every rotation unsubscribes, and must not wait while the index is busy with a list or a judgement.
type watchers struct {
	mu        sync.Mutex
	views     informers.Watchers[watchKey]
	sets      sets.Set[types.NamespacedName]
	inCluster sets.Set[types.NamespacedName]
}

func newWatchers() *watchers {
	return &watchers{sets: sets.New[types.NamespacedName](), inCluster: sets.New[types.NamespacedName]()}
}

// watchView replaces the keys that a FleetCluster's View depends on.
func (w *watchers) watchView(fc types.NamespacedName, keys []watchKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.views.Watch(fc, keys)
}

func (w *watchers) watchSets(fc types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sets.Insert(fc)
}

func (w *watchers) watchInCluster(fc types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inCluster.Insert(fc)
}

func (w *watchers) stopWatchingSets(fc types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sets.Delete(fc)
	w.inCluster.Delete(fc)
}

func (w *watchers) ofViews(keys []watchKey) sets.Set[types.NamespacedName] {
	w.mu.Lock()
	defer w.mu.Unlock()
	concerned := sets.New[types.NamespacedName]()
	for _, key := range keys {
		concerned.Insert(w.views.Of(key)...)
	}
	return concerned
}

func (w *watchers) anyOfSets() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.sets) > 0
}

func (w *watchers) ofSets() sets.Set[types.NamespacedName] {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sets.Clone()
}

func (w *watchers) all() sets.Set[types.NamespacedName] {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sets.Union(w.inCluster).Insert(slices.Collect(w.views.All())...)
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
