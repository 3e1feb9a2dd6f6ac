package appcache

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

const (
	catchUpPoll = 10 * time.Millisecond
	// quietTime is far longer than the gap between two events of a backlog.
	quietTime = 100 * time.Millisecond
)

// progress is how far a watch has come.
type progress struct {
	version   string
	lastEvent time.Time
	deletions int
	// crossChecked is when a second watch last showed that this one had missed nothing.
	crossChecked time.Time
}

// caughtUp is certain of a watch that has reached the live resource version. But that version also counts writes to other
// kinds, and so may never be reached. Then the watch must be quiet, and have shown as many objects as there are.
func (p progress) caughtUp(liveVersion string, missing int, now time.Time) bool {
	return p.reached(liveVersion) || missing <= 0 && now.Sub(p.lastEvent) >= quietTime
}

func (p progress) reached(version string) bool {
	order, err := resourceversion.CompareResourceVersion(p.version, version)
	return err == nil && order >= 0
}

// confirm makes sure that the watch is not behind: a miss in a cache proves nothing.
func (i *informer) confirm(ctx context.Context) error {
	i.cache.mu.Lock()
	before := i.progress
	i.cache.mu.Unlock()
	live, liveVersion, err := i.count(ctx)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if !i.await(ctx, func() bool {
		shown := len(i.index.All(i.kind, i.namespace)) + i.progress.deletions - before.deletions
		return i.progress.caughtUp(liveVersion, live-shown, time.Now())
	}) {
		return applications.ErrPending
	}
	return nil
}

// crossCheck finds a watch that has stalled in silence, and has missed as many deletions as creations. It opens a second
// one where the first stands: whatever that shows, the first must show too. One check serves all who ask about an earlier time.
func (i *informer) crossCheck(ctx context.Context, notBefore time.Time) error {
	i.cache.mu.Lock()
	before := i.progress
	i.cache.mu.Unlock()
	if before.crossChecked.After(notBefore) {
		return nil
	}
	began := time.Now()
	second, err := i.watch(ctx, metav1.ListOptions{ResourceVersion: before.version})
	if err != nil {
		return fmt.Errorf("watching %s: %w", i.resource(), err)
	}
	defer second.Stop()

	select {
	case event := <-second.ResultChan():
		// An error says only that the version is too old to watch from.
		if missed, isObject := event.Object.(*item); isObject && !i.reaches(ctx, missed.ResourceVersion) {
			return applications.ErrPending
		}
	case <-time.After(quietTime):
	}
	i.cache.mu.Lock()
	defer i.cache.mu.Unlock()
	i.progress.crossChecked = began
	return nil
}

func (i *informer) reaches(ctx context.Context, version string) bool {
	return i.await(ctx, func() bool { return i.progress.reached(version) })
}

// await gives the watch a moment to meet a condition, which is tested under the lock.
func (i *informer) await(ctx context.Context, met func() bool) bool {
	return wait.PollUntilContextTimeout(ctx, catchUpPoll, listPatience, true, func(context.Context) (bool, error) {
		i.cache.mu.Lock()
		defer i.cache.mu.Unlock()
		return met(), nil
	}) == nil
}
