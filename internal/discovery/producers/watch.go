package producers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"

	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/options"
)

// Watches follows each set's objects, for as long as the set names them, and keeps of each only what the set reads.
type Watches struct {
	hub        Hub
	namespaces options.WatchNamespaces
	// goneAfter is the longest that a deletion waits before it counts.
	goneAfter time.Duration
	// wake is called for a set whose objects have changed, or whose watch has failed.
	wake func(set types.NamespacedName)

	ctx   context.Context
	mu    sync.Mutex
	bySet map[types.NamespacedName]*setWatch
}

// NewWatches returns Watches that run until ctx ends.
func NewWatches(ctx context.Context, hub Hub, flags options.Controller, wake func(types.NamespacedName)) *Watches {
	return &Watches{hub: hub, namespaces: flags.WatchNamespaces, goneAfter: flags.GoneAfter, wake: wake, ctx: ctx, bySet: map[types.NamespacedName]*setWatch{}}
}

type setWatch struct {
	// deletions outlast the informers.
	deletions map[types.NamespacedName]discovery.Deletion
	current   *informers
}

// informers are those of one generation of a set.
type informers struct {
	uid        types.UID
	generation int64
	resource   Resource
	all        []toolscache.SharedIndexInformer
	stop       context.CancelFunc
	err        error
}

// entry is an object as it is cached.
type entry struct {
	metav1.ObjectMeta
	clusters []discovery.Cluster
}

// View is what is known of a set's objects.
type View struct {
	Resource Resource
	// Synced is false while the first list is under way. Nothing else is set then.
	Synced    bool
	Clusters  []discovery.Cluster
	Deletions map[types.NamespacedName]discovery.Deletion
}

// View starts a set's watch if need be. One that has failed is reported once, and started again at the next call.
// Only one call for a set may be under way.
func (w *Watches) View(set *discovery.Set) (View, error) {
	w.mu.Lock()
	if w.bySet[set.Key()] == nil {
		w.bySet[set.Key()] = &setWatch{deletions: map[types.NamespacedName]discovery.Deletion{}}
	}
	watch := w.bySet[set.Key()]
	current := watch.current
	var err error
	if current != nil && (current.err != nil || current.uid != set.UID || current.generation != set.Generation) {
		current.stop()
		if current.uid == set.UID && current.generation == set.Generation {
			err = current.err
		}
		current, watch.current = nil, nil
	}
	w.mu.Unlock()
	if err == nil && current == nil {
		current, err = w.start(set, watch)
	}
	if err != nil {
		return View{}, err
	}

	view := View{Resource: current.resource, Synced: true}
	for _, informer := range current.all {
		if !informer.HasSynced() {
			return View{}, nil
		}
		for _, cached := range informer.GetStore().List() {
			view.Clusters = append(view.Clusters, cached.(*entry).clusters...)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(watch.deletions, func(_ types.NamespacedName, d discovery.Deletion) bool {
		return !d.Outlived() && time.Since(d.At) > w.goneAfter+discovery.ConfirmWithin
	})
	view.Deletions = maps.Clone(watch.deletions)
	return view, nil
}

// Stop ends a set's watch.
func (w *Watches) Stop(set types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if watch := w.bySet[set]; watch != nil && watch.current != nil {
		watch.current.stop()
	}
	delete(w.bySet, set)
}

func (w *Watches) start(set *discovery.Set, watch *setWatch) (*informers, error) {
	resource, err := w.hub.Resolve(set)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(w.ctx)
	started := &informers{uid: set.UID, generation: set.Generation, resource: resource, stop: stop}
	for _, namespace := range resource.Namespaces(set, w.namespaces) {
		lw, example := w.hub.listWatch(set, resource, namespace)
		informer := toolscache.NewSharedIndexInformer(lw, example, 0, nil)
		// These fail only once the informer runs.
		_ = informer.SetTransform(trim(set))
		_ = informer.SetWatchErrorHandlerWithContext(func(_ context.Context, _ *toolscache.Reflector, err error) { w.fail(set, started, err) })
		_, _ = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc: func(added any) {
				for _, c := range added.(*entry).clusters {
					w.forgetDeletion(set.Key(), c.FleetCluster)
				}
				w.wake(set.Key())
			},
			UpdateFunc: func(before, after any) {
				if !reflect.DeepEqual(before.(*entry).clusters, after.(*entry).clusters) {
					w.wake(set.Key())
				}
			},
			DeleteFunc: func(last any) { w.noteDeletion(set, watch, last) },
		})
		started.all = append(started.all, informer)
	}
	w.mu.Lock()
	watch.current = started
	w.mu.Unlock()
	for _, informer := range started.all {
		go informer.RunWithContext(ctx)
		go func() {
			if toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
				w.wake(set.Key())
			}
		}()
	}
	return started, nil
}

func trim(set *discovery.Set) toolscache.TransformFunc {
	return func(item any) (any, error) {
		if _, done := item.(*entry); done {
			return item, nil
		}
		object, err := unstructuredOf(item)
		if err != nil {
			return nil, err
		}
		meta := metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), ResourceVersion: object.GetResourceVersion()}
		return &entry{ObjectMeta: meta, clusters: set.Read(object)}, nil
	}
}

// noteDeletion takes no note of an object that a new list no longer has: nobody saw how that went.
func (w *Watches) noteDeletion(set *discovery.Set, watch *setWatch, last any) {
	if seen, watched := last.(*entry); watched {
		w.mu.Lock()
		for _, c := range seen.clusters {
			watch.deletions[c.FleetCluster] = discovery.Deletion{Cluster: c, At: time.Now()}
		}
		w.mu.Unlock()
	}
	w.wake(set.Key())
}

func (w *Watches) forgetDeletion(set, fleetCluster types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if watch := w.bySet[set]; watch != nil {
		delete(watch.deletions, fleetCluster)
	}
}

func (w *Watches) fail(set *discovery.Set, failed *informers, err error) {
	switch resource := failed.resource.GroupResource(); {
	case apierrors.IsResourceExpired(err) || apierrors.IsGone(err):
		return // The informer lists again.
	case apierrors.IsNotFound(err):
		err = kindNotFound(set)
	case apierrors.IsForbidden(err):
		err = fmt.Errorf("the operator may not list and watch %s; grant that with the chart's producers values, or with config/producers", resource)
	default:
		err = fmt.Errorf("watching %s: %w", resource, err)
	}
	w.mu.Lock()
	failed.err = cmp.Or(failed.err, err) // Stopping fails the requests of the other namespaces.
	w.mu.Unlock()
	failed.stop()
	w.wake(set.Key())
}
