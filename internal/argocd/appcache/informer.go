package appcache

import (
	"context"
	"errors"
	"path"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
)

// informer has client-go's reflector keep one collection in an index, and knows whether that index can be trusted.
// The Cache's lock guards it.
type informer struct {
	collection
	cache *Cache
	index *applications.Index

	running bool
	// err is nil while the index follows the hub, and ErrPending, since pendingSince, while nothing says why not.
	err          error
	pendingSince time.Time
	absence      absence
	// waiting are the FleetClusters that were given an error of this informer.
	waiting sets.Set[types.NamespacedName]
	// listFailed is whether the last list did, and streaming whether the latest list came over the watch.
	listFailed, streaming bool

	confirmation confirmation
}

// absence has the times of the last request that found no CRD.
type absence struct {
	asked, answered time.Time
}

func (c *Cache) informerFor(kind applications.Kind, namespace string) *informer {
	return c.informerOf(collection{hub: c.hub, kind: kind, namespace: namespace})
}

func (c *Cache) configMapInformer(namespace, name string) *informer {
	return c.informerOf(collection{hub: c.hub, kind: applications.KindConfigMap, namespace: namespace, name: name})
}

func (c *Cache) informerOf(objects collection) *informer {
	if i, found := c.informers[objects]; found {
		return i
	}
	i := &informer{
		collection:   objects,
		cache:        c,
		index:        c.index,
		waiting:      sets.New[types.NamespacedName](),
		confirmation: confirmation{quiet: time.AfterFunc(quietTime, c.signal), retryDelay: informers.RetryDelay()},
	}
	if configuresArgoCD(objects.kind) {
		i.index = applications.NewIndex()
	}
	c.informers[objects] = i
	return i
}

// start does nothing if the informer runs already.
func (i *informer) start() {
	if i.running {
		return
	}
	i.running = true
	i.setPending()
	listWatch := &toolscache.ListWatch{ListWithContextFunc: i.listAndNote, WatchFuncWithContext: i.watchAndNote}
	name := path.Join(i.namespace, i.resource(), i.name)
	go informers.Reflect(i.cache.ctx, name, listWatch, &item{}, store{i}, i.watchEnded)
}

// listAndNote lists for the reflector, and notes how that went.
func (i *informer) listAndNote(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	i.cache.mu.Lock()
	if i.listFailed {
		options.ResourceVersion = "" // A live list comes in pages, so it cannot be too long for one request.
	}
	i.cache.mu.Unlock()

	list, err := i.list(ctx, options)

	i.cache.mu.Lock()
	defer i.cache.mu.Unlock()
	i.streaming = false
	i.listFailed = err != nil
	if err != nil {
		i.setFailed(err)
	}
	return list, err
}

// watchAndNote watches for the reflector, and notes how that went.
func (i *informer) watchAndNote(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	watcher, err := i.watch(ctx, options)

	i.cache.mu.Lock()
	defer i.cache.mu.Unlock()
	i.streaming = options.SendInitialEvents != nil
	switch {
	case i.streaming && !apierrors.IsTooManyRequests(err):
		// The list has yet to arrive. If it cannot be streamed, the reflector asks for a plain one.
	case err != nil:
		i.setFailed(err)
	default:
		i.setWorking()
	}
	return watcher, err
}

// watchEnded reports whether to stop until the next question, so that an idle fleet costs no request.
func (i *informer) watchEnded(began time.Time, err error) (stop bool) {
	i.cache.mu.Lock()
	defer i.cache.mu.Unlock()
	if i.err == nil {
		i.setPending()
	}
	switch {
	case apierrors.IsNotFound(err):
		i.replace(nil)
		i.absence = absence{asked: began, answered: time.Now()}
		i.running = false
		i.wakeWaiting()
	case apierrors.IsForbidden(err):
		i.replace(nil) // What we may no longer see would otherwise never go.
		i.running = len(i.cache.watchers.all()) > 0
	}
	return !i.running
}

func (i *informer) setPending() {
	i.err = applications.ErrPending
	i.pendingSince = time.Now()
}

func (i *informer) setWorking() {
	if i.err == nil {
		return
	}
	i.err = nil
	i.absence = absence{}
	i.noteEvent() // A backlog may follow.
	i.wakeWaiting()
}

func (i *informer) setFailed(err error) {
	switch {
	case i.err == nil:
		i.setPending() // One failed reconnect is not worth a report.
	case apierrors.IsNotFound(err):
		// An absent CRD is no failure.
	case err.Error() != i.err.Error():
		i.err = err
		i.cache.progressed.Broadcast()
		i.cache.wakeEach(i.cache.watchers.all())
	}
}

// wakeWaiting tells the workers that wait now, and the FleetClusters that were given an error, to look again.
func (i *informer) wakeWaiting() {
	i.cache.progressed.Broadcast()
	i.cache.wakeEach(i.waiting)
	clear(i.waiting)
}

func (i *informer) isListing() bool {
	return i.running && errors.Is(i.err, applications.ErrPending)
}

// isWorthWaitingFor counts from the start of the list, so that a long one holds up only the first workers that ask.
func (i *informer) isWorthWaitingFor() bool {
	return i.isListing() && time.Since(i.pendingSince) < patience
}
