package producers

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"

	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/options"
)

// Watches has a Watch for each set, so that a kind is watched only while a set names it.
type Watches struct {
	ctx   context.Context
	hub   Hub
	flags options.Controller
	wake  func(set types.NamespacedName)

	mu    sync.RWMutex
	bySet map[types.NamespacedName]*Watch
}

// NewWatches returns Watches that run until ctx ends. They call wake for a set whose View has changed.
func NewWatches(ctx context.Context, hub Hub, flags options.Controller, wake func(types.NamespacedName)) *Watches {
	return &Watches{ctx: ctx, hub: hub, flags: flags, wake: wake, bySet: map[types.NamespacedName]*Watch{}}
}

// Of returns a set's Watch, and starts it if need be. Only one call for a set may be under way.
func (w *Watches) Of(set *discovery.Set) (*Watch, error) {
	previous := w.get(set.Key())
	if previous != nil && previous.serves(set) {
		return previous, nil
	}
	seen := newDeletions(w.flags.GoneAfter)
	if previous != nil {
		previous.stop()
		seen = previous.deletions
	}

	resource, err := w.hub.Resolve(set)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(w.ctx)
	watch := &Watch{
		hub:       w.hub,
		set:       set,
		resource:  resource,
		deletions: seen,
		lookups:   cache.NewExpiring(),
		wake:      func() { w.wake(set.Key()) },
		ctx:       ctx,
		stop:      stop,
	}
	// Whoever asks which sets want an object waits for this, so that none is missed while a set starts.
	w.mu.Lock()
	defer w.mu.Unlock()
	watch.start(resource.Namespaces(set, w.flags.WatchNamespaces))
	w.bySet[set.Key()] = watch
	return watch, nil
}

func (w *Watches) get(set types.NamespacedName) *Watch {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.bySet[set]
}

// Stop ends a set's Watch, and forgets what it saw.
func (w *Watches) Stop(set types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if watch := w.bySet[set]; watch != nil {
		watch.stop()
	}
	delete(w.bySet, set)
}

// Wanting returns the sets that have an object which stands for a FleetCluster.
func (w *Watches) Wanting(fleetCluster types.NamespacedName) []types.NamespacedName {
	return w.setsWith(byFleetCluster, fleetCluster)
}

// Awaiting returns the sets that have a cluster whose AwaitedSecret this is.
func (w *Watches) Awaiting(secret types.NamespacedName) []types.NamespacedName {
	return w.setsWith(byAwaitedSecret, secret)
}

func (w *Watches) setsWith(index string, value types.NamespacedName) []types.NamespacedName {
	w.mu.RLock()
	defer w.mu.RUnlock()
	var sets []types.NamespacedName
	for set, watch := range w.bySet {
		if watch.has(index, value.String()) {
			sets = append(sets, set)
		}
	}
	return sets
}
