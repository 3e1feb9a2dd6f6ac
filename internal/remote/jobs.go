package remote

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

const (
	// jobTimeout bounds all the requests of one run.
	jobTimeout = 2 * time.Minute
	// Each retry waits backoffFactor times as long as the one before, up to maxBackoff.
	backoffFactor = 4
	maxBackoff    = 15 * time.Minute
)

// jobs runs one kind of request in the background, at most one for each FleetCluster.
type jobs[Q check.Request, R comparable] struct {
	ctx context.Context
	// run is given the job's previous result, and returns the next one and when to run again. Zero is never.
	run   func(ctx context.Context, fc types.NamespacedName, request Q, previous R) (R, time.Duration)
	slots chan struct{}
	// wake is called when a FleetCluster has a result that it has not seen.
	wake func(types.NamespacedName)

	mu      sync.Mutex
	current map[types.NamespacedName]*job[Q, R]
}

type job[Q check.Request, R comparable] struct {
	request Q
	result  check.Result[R]
	cancel  context.CancelFunc
	timer   *time.Timer
	// finished is when the last run ended, and next when the timer fires. Both are zero during a run.
	finished, next time.Time
	// backoff is the pause before the next retry, or zero before the first.
	backoff time.Duration
}

func newJobs[Q check.Request, R comparable](ctx context.Context, concurrency int, wake func(types.NamespacedName),
	run func(context.Context, types.NamespacedName, Q, R) (R, time.Duration),
) *jobs[Q, R] {
	return &jobs[Q, R]{ctx: ctx, run: run, slots: make(chan struct{}, concurrency), wake: wake, current: map[types.NamespacedName]*job[Q, R]{}}
}

// sync makes request the FleetCluster's job. A job with the same subject goes on, and nil stops it.
func (j *jobs[Q, R]) sync(fc types.NamespacedName, request *Q) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var pendingSince time.Time
	if old := j.current[fc]; old != nil {
		if request != nil && old.result.Subject == (*request).Subject() {
			old.request = *request
			return
		}
		old.cancel()
		old.timer.Stop()
		delete(j.current, fc)
		if !old.result.Done {
			pendingSince = old.result.PendingSince
		}
	}
	if request == nil {
		return
	}
	ctx, cancel := context.WithCancel(j.ctx)
	next := &job[Q, R]{request: *request, cancel: cancel, result: check.Result[R]{Subject: (*request).Subject(), PendingSince: pendingSince}}
	next.timer = time.AfterFunc(0, func() { j.perform(ctx, fc, next) })
	j.current[fc] = next
}

// latest returns the FleetCluster's request and how far it has come.
func (j *jobs[Q, R]) latest(fc types.NamespacedName) (request Q, result check.Result[R]) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if current := j.current[fc]; current != nil {
		return current.request, current.result
	}
	return request, result
}

// rerun brings a job's next run forward, to pause after its last one.
func (j *jobs[Q, R]) rerun(fc types.NamespacedName, pause time.Duration) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if current := j.current[fc]; current != nil {
		current.runAfter(pause)
	}
}

// retry is rerun with a pause that grows each time, until resetBackoff.
func (j *jobs[Q, R]) retry(fc types.NamespacedName, firstPause time.Duration) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if current := j.current[fc]; current != nil {
		if pause := max(firstPause, current.backoff); current.runAfter(pause) {
			current.backoff = min(backoffFactor*pause, maxBackoff)
		}
	}
}

func (j *jobs[Q, R]) resetBackoff(fc types.NamespacedName) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if current := j.current[fc]; current != nil {
		current.backoff = 0
	}
}

// runAfter reports whether it brought the next run forward.
func (j *job[Q, R]) runAfter(pause time.Duration) bool {
	sooner := j.finished.Add(pause).Before(j.next) && j.timer.Stop()
	if sooner {
		j.next = j.finished.Add(pause)
		j.timer.Reset(time.Until(j.next))
	}
	return sooner
}

func (j *jobs[Q, R]) perform(ctx context.Context, fc types.NamespacedName, job *job[Q, R]) {
	select {
	case j.slots <- struct{}{}:
	case <-ctx.Done():
		return
	}
	j.mu.Lock()
	if job.result.PendingSince.IsZero() { // The wait for a slot is no silence of the cluster's.
		job.result.PendingSince = time.Now()
	}
	request, previous := job.request, job.result
	job.finished, job.next = time.Time{}, time.Time{}
	j.mu.Unlock()

	bounded, cancel := context.WithTimeout(logr.NewContext(ctx, logr.FromContextOrDiscard(ctx).WithValues("FleetCluster", fc)), jobTimeout)
	value, pause := j.run(bounded, fc, request, previous.Value)
	cancel()
	<-j.slots

	j.mu.Lock()
	defer j.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	job.result.Done, job.result.Value, job.finished = true, value, time.Now()
	if pause > 0 {
		job.next = job.finished.Add(pause)
		job.timer.Reset(pause)
	}
	if !previous.Done || value != previous.Value {
		j.wake(fc)
	}
}
