package controllers

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// errPending means that a pass needs the result of an errand, whose end will bring another pass.
var errPending = problem.New(v1alpha1.ReasonConnecting, "waiting for the cluster to answer")

// errandTimeout bounds all the requests of one run.
const errandTimeout = 2 * time.Minute

// errands runs work that dials fleet clusters, away from the workers, so that a cluster which hangs holds up no other.
// A FleetCluster has at most one errand of a kind. It is woken when there is a result that it has not seen.
type errands[R comparable] struct {
	ctx   context.Context
	slots chan struct{}
	wake  func(types.NamespacedName)

	mu      sync.Mutex
	current map[types.NamespacedName]*errand[R]
}

// job describes an errand.
type job[R comparable] struct {
	// subject identifies what is asked. A job with another subject replaces the errand.
	subject fingerprint
	run     func(context.Context) R
	// every repeats the job. Zero runs it once.
	every time.Duration
}

// progress is how far an errand has come.
type progress[R comparable] struct {
	result R
	// ended is when result came, and zero until then.
	ended time.Time
	// awaited is since when the FleetCluster has been without a result, across replaced errands.
	awaited time.Time
}

func (p progress[R]) done() bool { return !p.ended.IsZero() }

type errand[R comparable] struct {
	progress[R]
	job[R]
	cancel context.CancelFunc
	timer  *time.Timer
}

func newErrands[R comparable](ctx context.Context, concurrency int, wake func(types.NamespacedName)) *errands[R] {
	return &errands[R]{ctx: ctx, slots: make(chan struct{}, concurrency), wake: wake, current: map[types.NamespacedName]*errand[R]{}}
}

// ask returns the progress of a FleetCluster's errand, which it starts unless one with that subject exists.
func (e *errands[R]) ask(fc types.NamespacedName, job job[R]) progress[R] {
	e.mu.Lock()
	defer e.mu.Unlock()
	old := e.current[fc]
	if old != nil && old.subject == job.subject {
		return old.progress
	}
	ctx, cancel := context.WithCancel(e.ctx)
	next := &errand[R]{job: job, cancel: cancel, progress: progress[R]{awaited: time.Now()}}
	if old != nil {
		if old.stop(); !old.done() {
			next.awaited = old.awaited
		}
	}
	e.current[fc] = next
	next.timer = time.AfterFunc(0, func() { e.perform(ctx, fc, next) })
	return next.progress
}

// latest returns the progress of a FleetCluster's errand, whatever its subject.
func (e *errands[R]) latest(fc types.NamespacedName) progress[R] {
	e.mu.Lock()
	defer e.mu.Unlock()
	if current := e.current[fc]; current != nil {
		return current.progress
	}
	return progress[R]{}
}

// drop ends a FleetCluster's errand and forgets its result.
func (e *errands[R]) drop(fc types.NamespacedName) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if current := e.current[fc]; current != nil {
		current.stop()
		delete(e.current, fc)
	}
}

func (e *errands[R]) perform(ctx context.Context, fc types.NamespacedName, errand *errand[R]) {
	select {
	case e.slots <- struct{}{}:
	case <-ctx.Done():
		return
	}
	bounded, cancel := context.WithTimeout(ctx, errandTimeout)
	result := errand.run(bounded)
	cancel()
	<-e.slots

	e.mu.Lock()
	defer e.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	if !errand.done() || result != errand.result {
		e.wake(fc)
	}
	errand.result, errand.ended = result, time.Now()
	if errand.every > 0 {
		errand.timer.Reset(wait.Jitter(errand.every, 0.1))
	}
}

func (e *errand[R]) stop() {
	e.cancel()
	e.timer.Stop()
}

// fingerprint stands for a value that may hold credentials.
type fingerprint [sha256.Size]byte

func fingerprintOf[T any](value T) fingerprint {
	encoded, _ := json.Marshal(value) // Callers pass plain data.
	return sha256.Sum256(encoded)
}
