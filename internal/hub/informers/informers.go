// Package informers is how the operator watches the hub: with client-go's informers and reflector, set up so that a
// list stays small and is seldom repeated. It also tells whom a change concerns, and when a cache lags.
package informers

import (
	"context"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
)

// pageSize bounds how many untrimmed objects are in memory at once.
const pageSize = 100

// Paged makes an informer that trims a list page by page. Where the API server cannot stream a list,
// a stock informer holds all of it before it trims anything.
func Paged(
	lw toolscache.ListerWatcher, example runtime.Object, indexers toolscache.Indexers, trim func(runtime.Object),
) toolscache.SharedIndexInformer {
	upstream := toolscache.ToListerWatcherWithContext(lw)
	pages := pager.ListPager{
		PageSize: pageSize,
		PageFn: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			page, err := upstream.ListWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			return page, meta.EachListItem(page, func(item runtime.Object) error {
				trim(item)
				return nil
			})
		},
	}
	informer := toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		// The informer's options are dropped: at its resource version 0, the API server ignores the limit.
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			list, _, err := pages.ListWithAlloc(ctx, metav1.ListOptions{})
			return list, err
		},
		WatchFuncWithContext: reconnecting(upstream.WatchWithContext),
	}, example, 0, indexers)
	_ = informer.SetTransform(Transform(trim)) // It fails only once the informer runs.
	return informer
}

// Reflect keeps a store of the caller's own in step with the hub, until ctx ends. Each time that a list and its watch
// are over, it calls ended, which can stop it.
//
// It runs the reflector that is inside every informer. An informer does not tell when its handlers have seen the whole
// of a second list, so a wait for Applications could end on half of one.
func Reflect(
	ctx context.Context, name string, lw *toolscache.ListWatch, example runtime.Object, store toolscache.ReflectorStore,
	ended func(began time.Time, err error) (stop bool),
) {
	reflector := toolscache.NewReflectorWithOptions(&toolscache.ListWatch{
		ListWithContextFunc:  lw.ListWithContext,
		WatchFuncWithContext: reconnecting(lw.WatchWithContext),
	}, example, store, toolscache.ReflectorOptions{Name: name, Backoff: new(backoff)})
	const immediately, sliding = true, true
	_ = RetryDelay().Until(ctx, immediately, sliding, func(ctx context.Context) (bool, error) { // Only ctx fails it.
		began := time.Now()
		err := reflector.ListAndWatchWithContext(ctx)
		return ended(began, err), nil
	})
}

// Transform trims each object that an informer is about to store.
func Transform(trim func(runtime.Object)) toolscache.TransformFunc {
	return func(item any) (any, error) {
		if object, ok := item.(runtime.Object); ok {
			trim(object)
		}
		return item, nil
	}
}

// EmptyWhileForbidden lets an informer start on a namespace that we may not read, as when it was deleted with its Role.
// Otherwise the manager would wait for it, and serve no other. The watch still fails, is logged, and is retried.
func EmptyWhileForbidden(lw toolscache.ListerWatcher) toolscache.ListerWatcher {
	upstream := toolscache.ToListerWatcherWithContext(lw)
	var listed atomic.Bool
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := upstream.ListWithContext(ctx, options)
			switch {
			case err == nil:
				listed.Store(true)
			case apierrors.IsForbidden(err) && !listed.Load(): // Later, an empty list would say that all was deleted.
				return &metav1.List{}, nil
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			watcher, err := upstream.WatchWithContext(ctx, options)
			if err == nil {
				listed.Store(true) // A server that streams lists is asked for no other.
			}
			return watcher, err
		},
	}
}
