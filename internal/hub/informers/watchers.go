package informers

import (
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// Watchers remembers what each FleetCluster's last decision depended on, so that a change wakes only those that it
// concerns. The zero value is empty. It has no lock of its own.
type Watchers[K comparable] struct {
	byKey     map[K][]types.NamespacedName
	byWatcher map[types.NamespacedName][]K
}

// Watch replaces the keys that a FleetCluster depends on.
func (w *Watchers[K]) Watch(fc types.NamespacedName, keys []K) {
	if w.byKey == nil {
		w.byKey = map[K][]types.NamespacedName{}
		w.byWatcher = map[types.NamespacedName][]K{}
	}
	w.forget(fc)
	if len(keys) == 0 {
		return
	}
	w.byWatcher[fc] = keys
	for _, key := range keys {
		w.byKey[key] = append(w.byKey[key], fc)
	}
}

func (w *Watchers[K]) forget(fc types.NamespacedName) {
	for _, key := range w.byWatcher[fc] {
		w.byKey[key] = slices.DeleteFunc(w.byKey[key], func(watcher types.NamespacedName) bool { return watcher == fc })
		if len(w.byKey[key]) == 0 {
			delete(w.byKey, key)
		}
	}
	delete(w.byWatcher, fc)
}

// Of returns the FleetClusters that depend on a key. The slice is good until the next Watch.
func (w *Watchers[K]) Of(key K) []types.NamespacedName { return w.byKey[key] }

// All returns the FleetClusters that depend on anything.
func (w *Watchers[K]) All() iter.Seq[types.NamespacedName] { return maps.Keys(w.byWatcher) }
