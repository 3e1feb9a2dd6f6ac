package informers

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
)

// backoff has a low cap, as FleetClusters wait for what it retries. That of client-go is up to a minute.
var backoff = wait.Backoff{
	Duration: 100 * time.Millisecond,
	Factor:   2,
	Jitter:   0.5,
	Cap:      5 * time.Second,
	Steps:    math.MaxInt32,
}

// RetryDelay returns the pauses between the tries of something that keeps failing.
func RetryDelay() wait.DelayFunc {
	const reset = 2 * time.Minute
	return backoff.DelayWithReset(clock.RealClock{}, reset)
}

// reconnecting tries to open a watch until the back-off reaches its cap. Left to itself, a reflector lists everything
// again after a single 500 or 503.
func reconnecting(open toolscache.WatchFuncWithContext) toolscache.WatchFuncWithContext {
	return func(ctx context.Context, options metav1.ListOptions) (watcher watch.Interface, err error) {
		if options.SendInitialEvents != nil {
			return open(ctx, options) // This is a list, and the reflector has another way to get it.
		}
		gaveUp := wait.ExponentialBackoffWithContext(ctx, backoff, func(ctx context.Context) (bool, error) {
			watcher, err = open(ctx, options)
			return err == nil || isRefusal(err), nil
		})
		return watcher, cmp.Or(err, gaveUp)
	}
}

func isRefusal(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && status.Status().Code < http.StatusInternalServerError
}
