package appcache

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
)

// watchers are the FleetClusters that have asked for a View, for Sets, for statuses, or whether the hub is disabled.
// They have a lock of their own: every rotation unsubscribes, and must not wait while the index is busy with a list or a judgement.
type watchers struct {
	mu       sync.Mutex
	views    informers.Watchers[watchKey]
	statuses informers.Watchers[string]
	// sets are woken by any object. setsAlone are woken by ApplicationSets, and by the Applications in generated.
	sets, setsAlone sets.Set[types.NamespacedName]
	generated       informers.Watchers[applications.Ref]
	inCluster       sets.Set[types.NamespacedName]
}

func newWatchers() *watchers {
	return &watchers{
		sets:      sets.New[types.NamespacedName](),
		setsAlone: sets.New[types.NamespacedName](),
		inCluster: sets.New[types.NamespacedName](),
	}
}

func (w *watchers) watchStatuses(fc types.NamespacedName, ids []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.statuses.Watch(fc, ids)
}

func (w *watchers) ofStatus(id string) sets.Set[types.NamespacedName] {
	w.mu.Lock()
	defer w.mu.Unlock()
	return sets.New(w.statuses.Of(id)...)
}

// narrowToSets leaves alone a FleetCluster that does not watch the sets.
func (w *watchers) narrowToSets(fc types.NamespacedName, generators []applications.Ref) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sets.Has(fc) {
		w.sets.Delete(fc)
		w.setsAlone.Insert(fc)
		w.generated.Watch(fc, generators)
	}
}

// ofObject returns those in setsAlone that a change to an object concerns.
func (w *watchers) ofObject(object *applications.Object) sets.Set[types.NamespacedName] {
	w.mu.Lock()
	defer w.mu.Unlock()
	if object.Kind == applications.KindApplicationSet {
		return w.setsAlone.Clone()
	}
	concerned := sets.New[types.NamespacedName]()
	for _, parent := range object.Parents {
		concerned.Insert(w.generated.Of(parent)...)
	}
	return concerned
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
	w.setsAlone.Delete(fc)
	w.generated.Watch(fc, nil)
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
	return w.sets.Union(w.setsAlone).Union(w.inCluster).Insert(slices.Collect(w.views.All())...)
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
