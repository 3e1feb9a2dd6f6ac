package appcache

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

const (
	// listPatience is how long after a list began a worker still waits for it.
	listPatience = 500 * time.Millisecond
	// reuse is how long a failure, or the absence of a CRD, is believed.
	reuse = time.Second
	// staleGrace is how much longer that may stand in for the next list, while it is under way.
	staleGrace = 10 * time.Second
)

// informer keeps one collection in an index. Unlike a stock informer it does not retry by itself, but when it is next
// asked. So a CRD that is absent costs no request while nothing is happening.
// Its fields are guarded by the Cache's lock.
type informer struct {
	collection
	cache *Cache
	index *applications.Index

	// last is the latest list that has ended, and running the one under way. Either can be nil.
	last, running *listing
	// started is whether any list has begun.
	started bool
	// watching is whether the index has followed the hub since last.
	watching bool
	progress progress
}

type listing struct {
	began, ended    time.Time
	done            chan struct{}
	isFirst, absent bool
	err             error
	// changed has the objects that the watch has shown while the list is under way. It is nil unless a watch has begun.
	changed sets.Set[applications.Ref]
	// watchEnded is whether that watch has failed.
	watchEnded bool
}

// wakes reports whether its success wakes all that wait. That of a list whose CRD is absent would only bring the next one.
func (l *listing) wakes() bool { return l.isFirst || l.changed != nil }

// refresh starts a list if the index is older than notBefore or than is reasonable, and returns the one under way, if any.
func (i *informer) refresh(notBefore time.Time) *listing {
	if i.watching || i.running != nil {
		return i.running
	}
	if last := i.last; last != nil && time.Since(last.ended) < reuse && (last.err != nil || !last.began.Before(notBefore)) {
		return nil
	}
	i.running = &listing{began: time.Now(), done: make(chan struct{}), isFirst: !i.started}
	go i.run(i.cache.ctx, i.running)
	i.started = true
	return i.running
}

// err returns why the index cannot be trusted to be as new as notBefore, or nil.
func (i *informer) err(notBefore time.Time) error {
	switch {
	case i.watching:
		return nil
	case i.last == nil || time.Since(i.last.ended) > reuse+staleGrace:
		return applications.ErrPending
	case i.last.err == nil && i.last.began.Before(notBefore):
		return applications.ErrPending
	default:
		return i.last.err
	}
}

// run lists, and watches for as long as it can. The watch begins as soon as the list's version is known:
// by the end of a long list, the API server may have dropped what has happened since.
func (i *informer) run(ctx context.Context, current *listing) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var following sync.WaitGroup
	objects, resourceVersion, err := i.list(ctx, current.isFirst, func(resourceVersion string) error {
		events, err := i.startWatch(ctx, resourceVersion)
		if err != nil {
			return fmt.Errorf("watching %s: %w", i.resource(), err)
		}
		i.cache.mu.Lock()
		defer i.cache.mu.Unlock()
		current.changed, i.progress.version, i.progress.lastEvent = sets.New[applications.Ref](), resourceVersion, time.Now()
		following.Go(func() { i.follow(events, current) })
		return nil
	})
	if err != nil || resourceVersion == "" {
		stop()
		following.Wait()
	}

	i.cache.mu.Lock()
	if err == nil || apierrors.IsForbidden(err) { // What we may no longer see would otherwise never go.
		i.replace(objects, current)
	}
	current.ended, current.err, current.absent = time.Now(), err, err == nil && resourceVersion == ""
	i.last, i.running, i.watching = current, nil, current.changed != nil && !current.watchEnded
	close(current.done)
	if current.isFirst || current.wakes() && err == nil {
		i.cache.wakeAll()
	}
	i.cache.mu.Unlock()
	following.Wait()
}

// startWatch fails if the first request does. A later failure closes the channel: from then on we know nothing.
func (i *informer) startWatch(ctx context.Context, resourceVersion string) (<-chan watch.Event, error) {
	ctx, stop := context.WithCancel(ctx)
	started := make(chan error, 1)
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, resourceVersion, &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			watcher, err := i.watch(ctx, options)
			select {
			case started <- err:
			default:
			}
			if err != nil {
				stop()
				return watch.NewEmptyWatch(), nil //nolint:nilerr // The RetryWatcher would only log it.
			}
			return watcher, nil
		},
	})
	if err == nil {
		err = <-started
	}
	if err != nil {
		stop()
		return nil, err
	}
	return watcher.ResultChan(), nil
}

func (i *informer) follow(events <-chan watch.Event, from *listing) {
	for event := range events {
		changed, ok := event.Object.(*item)
		if !ok {
			break // The resource version is too old.
		}
		i.cache.mu.Lock()
		i.progress.version, i.progress.lastEvent = changed.ResourceVersion, time.Now()
		if i.running == from {
			from.changed.Insert(changed.object.Ref)
		}
		if event.Type == watch.Deleted {
			i.progress.deletions++
			i.cache.wakeWatchersOf(i.index.Delete(changed.object.Ref))
		} else {
			i.cache.wakeWatchersOf(i.index.Put(changed.object))
		}
		i.cache.mu.Unlock()
	}

	i.cache.mu.Lock()
	defer i.cache.mu.Unlock()
	if from.watchEnded = true; i.last == from {
		i.watching, i.last = false, nil
		i.cache.wakeAll()
	}
}

// replace leaves alone what the watch has shown, which is newer than the list.
func (i *informer) replace(objects []*applications.Object, from *listing) {
	listed := make(map[applications.Ref]bool, len(objects))
	for _, object := range objects {
		if listed[object.Ref] = true; !from.changed.Has(object.Ref) {
			i.cache.wakeWatchersOf(i.index.Put(object))
		}
	}
	for object := range i.index.All(i.kind, i.namespace) {
		if !listed[object.Ref] && !from.changed.Has(object.Ref) {
			i.cache.wakeWatchersOf(i.index.Delete(object.Ref))
		}
	}
}
