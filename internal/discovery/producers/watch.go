package producers

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// firstListTimeout is how long a set says nothing of a first list that has neither arrived nor failed.
const firstListTimeout = 15 * time.Second

// ErrListing is for a first list that is under way. Its end wakes the set.
var ErrListing = errors.New("the objects are being listed")

// Watch follows the objects of one generation of a set.
type Watch struct {
	hub      Hub
	set      *discovery.Set
	resource Resource
	// informers has one for each namespace that is listed.
	informers []*informer
	// deletions pass on to the set's next Watch.
	deletions *deletions
	// lookups has a discovery.Lookup for each lookupKey.
	lookups *cache.Expiring

	wake func()
	ctx  context.Context
	stop context.CancelFunc
}

// informer retries by itself. It remembers why it has to, for the set's status.
type informer struct {
	toolscache.SharedIndexInformer
	// failure is nil once a watch has been opened, and until a request fails.
	failure atomic.Pointer[error]
	// late is whether the first list has taken firstListTimeout.
	late atomic.Bool
}

// View is what is known of a set's objects.
type View struct {
	Clusters  []discovery.Cluster
	Deletions map[discovery.ObjectRef]discovery.Deletion
}

// View fails unless it can show all of the set's objects.
func (w *Watch) View() (View, error) {
	if err := w.check(); err != nil {
		return View{}, err
	}
	var view View
	for _, each := range w.informers {
		for _, cached := range each.GetStore().List() {
			view.Clusters = append(view.Clusters, cached.(*entry).clusters...)
		}
	}
	view.Deletions = w.deletions.current()
	return view, nil
}

func (w *Watch) check() error {
	for _, each := range w.informers {
		failure := each.failure.Load()
		if failure == nil {
			continue
		}
		if apierrors.IsNotFound(*failure) {
			w.stop() // The kind may come back in another version, which the set's next Watch finds.
		}
		return w.explain(*failure)
	}
	for _, each := range w.informers {
		switch {
		case each.HasSynced():
		case each.late.Load():
			return fmt.Errorf("the first list of %s has not arrived within %s", w.resource.GroupResource(), firstListTimeout)
		default:
			return ErrListing
		}
	}
	return nil
}

func (w *Watch) explain(failure error) error {
	resource := w.resource.GroupResource()
	switch {
	case apierrors.IsNotFound(failure):
		return kindNotFound(w.set)
	case apierrors.IsForbidden(failure):
		return problem.New(v1alpha1.ReasonRequestFailed, "the operator may not list and watch %s; "+
			"grant that with the chart's producers values, or with config/producers", resource)
	case apierrors.IsTooManyRequests(failure):
		return fmt.Errorf("the hub throttles the operator's list of %s (HTTP 429), which is retried", resource)
	default:
		return fmt.Errorf("watching %s: %w", resource, failure)
	}
}

func (w *Watch) serves(set *discovery.Set) bool {
	return w.set.UID == set.UID && w.set.Generation == set.Generation && w.ctx.Err() == nil
}

func (w *Watch) has(index, value string) bool {
	for _, each := range w.informers {
		keys, _ := each.GetIndexer().IndexKeys(index, value) // It fails only for an unknown index.
		if len(keys) > 0 {
			return true
		}
	}
	return false
}

func (w *Watch) start(namespaces []string) {
	for _, namespace := range namespaces {
		started := w.newInformer(namespace)
		w.informers = append(w.informers, started)
		go started.RunWithContext(w.ctx)
		go w.awaitFirstList(started)
	}
}

func (w *Watch) newInformer(namespace string) *informer {
	i := &informer{}
	upstream, example := w.hub.listWatch(w.set, w.resource, namespace)
	lw := &toolscache.ListWatch{
		ListWithContextFunc: upstream.ListWithContext,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			opened, err := upstream.WatchWithContext(ctx, options)
			w.noteWatch(i, err)
			return opened, err
		},
	}
	i.SharedIndexInformer = informers.Paged(lw, example, entryIndexers(), dropManagedFields)
	// These fail only once the informer runs.
	_ = i.SetTransform(toEntry(w.set))
	_ = i.SetWatchErrorHandler(func(_ *toolscache.Reflector, err error) { w.noteFailure(i, err) })
	_, _ = i.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    w.onAdd,
		UpdateFunc: w.onUpdate,
		DeleteFunc: w.onDelete,
	})
	return i
}

func (w *Watch) awaitFirstList(i *informer) {
	timeout := time.AfterFunc(firstListTimeout, func() {
		i.late.Store(true)
		w.wake()
	})
	defer timeout.Stop()
	if toolscache.WaitFor(w.ctx, "", i.HasSyncedChecker()) {
		w.wake()
	}
}

// noteWatch is given the result of each attempt to open a watch.
func (w *Watch) noteWatch(i *informer, err error) {
	// An informer streams its list through a watch, and tells no error handler when that is throttled.
	if apierrors.IsTooManyRequests(err) && !i.HasSynced() {
		w.noteFailure(i, err)
	}
	if err != nil {
		return
	}
	if ended := i.failure.Swap(nil); ended != nil {
		w.wake()
	}
}

func (w *Watch) noteFailure(i *informer, err error) {
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		return // The informer only has to list again.
	}
	i.failure.Store(&err)
	w.wake()
}

func (w *Watch) onAdd(added any) {
	for _, cluster := range added.(*entry).clusters {
		w.deletions.forget(cluster.Object)
	}
	w.wake()
}

func (w *Watch) onUpdate(before, after any) {
	if !reflect.DeepEqual(before.(*entry).clusters, after.(*entry).clusters) {
		w.wake()
	}
}

// onDelete takes no note of an object that a new list no longer has: nobody saw how that went.
func (w *Watch) onDelete(last any) {
	if deleted, seen := last.(*entry); seen {
		for _, cluster := range deleted.clusters {
			w.deletions.note(cluster)
		}
	}
	w.wake()
}
