package appcache

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

const (
	// quietTime is far longer than the gap between two events of a backlog.
	quietTime = 100 * time.Millisecond
	// confirmTimeout frees a worker from a request that hangs.
	confirmTimeout = 30 * time.Second
	// setsCountLifetime spares a commit to the whole fleet a request for each cluster. A set that is younger has deployed nothing.
	setsCountLifetime = time.Second
)

// confirmation is what an informer keeps in order to show that its watch is not behind.
type confirmation struct {
	progress
	// quiet fires once the watch has been quiet for quietTime.
	quiet *time.Timer
	// counted is when a live count last agreed with the watch, and crossChecked when a second watch did.
	counted, crossChecked time.Time
	// err is why the last try failed. It answers for all until retryDelay has passed.
	err        error
	retryDelay wait.DelayFunc
}

// progress is how far a watch has come.
type progress struct {
	version   string
	lastEvent time.Time
	deletions int
}

// caughtUp is certain of a watch that has reached the live resource version. But that version also counts writes to
// other kinds, and so may never be reached. Then the watch must be quiet, and have shown as many objects as there are.
func (p progress) caughtUp(liveVersion string, missing int, now time.Time) bool {
	return p.reached(liveVersion) || missing <= 0 && now.Sub(p.lastEvent) >= quietTime
}

func (p progress) reached(version string) bool {
	order, err := resourceversion.CompareResourceVersion(p.version, version)
	return err == nil && order >= 0
}

func (i *informer) noteEvent() {
	i.confirmation.lastEvent = time.Now()
	i.confirmation.quiet.Reset(quietTime)
	i.cache.progressed.Broadcast()
}

// confirm makes sure that the watches of an Argo CD's objects of some kinds are not behind what there was at notBefore:
// a miss in a cache proves nothing.
func (c *Cache) confirm(ctx context.Context, fc types.NamespacedName, argoCD string, notBefore time.Time, kinds ...applications.Kind) error {
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	c.mu.Lock()
	seen := c.look(ctx, fc, notBefore, func(s *sight) { s.seeArgoCD(argoCD) })
	c.mu.Unlock()
	if seen.err != nil {
		return seen.err
	}
	for _, informer := range seen.working {
		if !slices.Contains(kinds, informer.kind) {
			continue
		}
		err := informer.confirm(ctx, notBefore)
		if err != nil {
			informer.retryLater(fc, err)
			return err
		}
	}
	return nil
}

func (i *informer) confirm(ctx context.Context, notBefore time.Time) error {
	before := i.confirmationNow()
	if before.err != nil {
		return before.err
	}
	if i.kind == applications.KindApplicationSet && before.counted.After(notBefore) {
		return nil
	}
	began := time.Now()
	err := i.compareCount(ctx, before.deletions)
	if err != nil {
		return err
	}
	if i.kind == applications.KindApplication {
		return i.crossCheck(ctx, notBefore)
	}
	i.cache.mu.Lock()
	defer i.cache.mu.Unlock()
	i.confirmation.counted = began
	return nil
}

// compareCount gives the watch a moment to catch up with a live count.
func (i *informer) compareCount(ctx context.Context, deletionsBefore int) error {
	live, liveVersion, err := i.count(ctx)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	return i.awaitProgress(ctx, func(p progress) bool {
		shown := len(i.index.All(i.kind, i.namespace)) + p.deletions - deletionsBefore
		return p.caughtUp(liveVersion, live-shown, time.Now())
	})
}

// crossCheck finds a watch that has stalled in silence, and has missed as many deletions as creations. It opens a
// second one where the first stands: whatever that shows, the first must show too. One check serves all who ask about
// an earlier time.
func (i *informer) crossCheck(ctx context.Context, notBefore time.Time) error {
	before := i.confirmationNow()
	if before.crossChecked.After(notBefore) {
		return nil
	}
	began := time.Now()
	next, err := i.versionAfter(ctx, before.version)
	if err != nil {
		return err
	}
	err = i.awaitProgress(ctx, func(p progress) bool { return next == "" || p.reached(next) })
	if err != nil {
		return err
	}
	i.cache.mu.Lock()
	defer i.cache.mu.Unlock()
	i.confirmation.crossChecked = began
	return nil
}

// versionAfter returns the resource version of the first event after another, or "" if a new watch shows none.
func (c collection) versionAfter(ctx context.Context, version string) (string, error) {
	watcher, err := c.watch(ctx, metav1.ListOptions{ResourceVersion: version})
	if err != nil {
		return "", err
	}
	defer watcher.Stop()
	select {
	case event := <-watcher.ResultChan():
		// An error says only that the version is too old to watch from.
		if next, isObject := event.Object.(*item); isObject {
			return next.ResourceVersion, nil
		}
	case <-time.After(quietTime):
	}
	return "", nil
}

// retryLater wakes a FleetCluster once a confirmation that has failed is worth another try.
func (i *informer) retryLater(fc types.NamespacedName, err error) {
	i.cache.mu.Lock()
	defer i.cache.mu.Unlock()
	i.waiting.Insert(fc)
	if i.confirmation.err != nil {
		return
	}
	i.confirmation.err = err
	time.AfterFunc(i.confirmation.retryDelay(), func() {
		i.cache.mu.Lock()
		defer i.cache.mu.Unlock()
		i.confirmation.err = nil
		i.wakeWaiting()
	})
}

func (i *informer) confirmationNow() confirmation {
	i.cache.mu.Lock()
	defer i.cache.mu.Unlock()
	return i.confirmation
}

// awaitProgress returns ErrPending unless the watch soon meets a condition, which is tested under the lock.
func (i *informer) awaitProgress(ctx context.Context, met func(progress) bool) error {
	i.cache.mu.Lock()
	defer i.cache.mu.Unlock()
	inTime := i.cache.await(ctx, patience, func() bool { return met(i.confirmation.progress) })
	if !inTime {
		return applications.ErrPending
	}
	return nil
}
