package remote

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/semaphore"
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
	slots *semaphore.Weighted
	// wake is called when a FleetCluster has a result that it has not seen.
	wake func(types.NamespacedName)

	mu      sync.Mutex
	current map[types.NamespacedName]*job[Q, R]
}

type job[Q check.Request, R comparable] struct {
	request Q
	result  check.Result[R]
	timer   *time.Timer
	// cancel ends the present run, and is nil between runs.
	cancel context.CancelFunc
	// finished is when the last run ended, and next when the timer fires. Both are zero during a run.
	finished, next time.Time
	// again is whether a run was asked for since the last one began.
	again bool
	// backoff is the pause before the next retry, or zero before the first.
	backoff time.Duration
}

func newJobs[Q check.Request, R comparable](ctx context.Context, concurrency int64, wake func(types.NamespacedName),
	run func(context.Context, types.NamespacedName, Q, R) (R, time.Duration),
) *jobs[Q, R] {
	return &jobs[Q, R]{
		ctx:     ctx,
		run:     run,
		slots:   semaphore.NewWeighted(concurrency),
		wake:    wake,
		current: map[types.NamespacedName]*job[Q, R]{},
	}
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
		if old.cancel != nil {
			old.cancel()
		}
		old.timer.Stop()
		delete(j.current, fc)
		if !old.result.Done {
			pendingSince = old.result.PendingSince
		}
	}
	if request == nil {
		return
	}
	pending := check.Result[R]{Subject: (*request).Subject(), PendingSince: pendingSince}
	next := &job[Q, R]{request: *request, result: pending}
	next.timer = time.AfterFunc(0, func() { j.perform(fc, next) })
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

// isPending reports whether the FleetCluster has a job that has not ended its first run.
func (j *jobs[Q, R]) isPending(fc types.NamespacedName) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	current := j.current[fc]
	return current != nil && !current.result.Done
}

// rerun makes a job run at once or, if it is running, again as soon as that has ended.
func (j *jobs[Q, R]) rerun(fc types.NamespacedName) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if current := j.current[fc]; current != nil {
		current.again = true
		current.runAfter(0)
	}
}

// retry brings a job's next run forward, to a pause after its last one. The pause grows each time, until resetBackoff.
func (j *jobs[Q, R]) retry(fc types.NamespacedName, firstPause time.Duration) {
	j.mu.Lock()
	defer j.mu.Unlock()
	current := j.current[fc]
	if current == nil {
		return
	}
	pause := max(firstPause, current.backoff)
	sooner := current.runAfter(pause)
	if sooner {
		current.backoff = min(backoffFactor*pause, maxBackoff)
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
	next := j.finished.Add(pause)
	if !next.Before(j.next) {
		return false
	}
	stopped := j.timer.Stop()
	if stopped {
		j.schedule(next)
	}
	return stopped
}

func (j *job[Q, R]) schedule(next time.Time) {
	j.next = next
	j.timer.Reset(time.Until(next))
}

func (j *jobs[Q, R]) perform(fc types.NamespacedName, job *job[Q, R]) {
	ctx, stop := j.runContext(fc, job)
	defer stop()
	if ctx.Err() != nil {
		return
	}
	if err := j.slots.Acquire(ctx, 1); err != nil {
		return
	}
	request, previous := j.begin(job)
	log := logr.FromContextOrDiscard(ctx).WithValues("FleetCluster", fc)
	bounded, cancel := context.WithTimeout(logr.NewContext(ctx, log), jobTimeout)
	value, pause := j.run(bounded, fc, request, previous.Value)
	cancel()
	j.slots.Release(1)

	stored := j.finish(ctx, job, value, pause)
	if stored && (!previous.Done || value != previous.Value) {
		j.wake(fc)
	}
}

// runContext ends when the job is stopped, which it may have been already.
func (j *jobs[Q, R]) runContext(fc types.NamespacedName, job *job[Q, R]) (context.Context, context.CancelFunc) {
	j.mu.Lock()
	defer j.mu.Unlock()
	ctx, cancel := context.WithCancel(j.ctx)
	job.cancel = cancel
	if j.current[fc] != job {
		cancel()
	}
	return ctx, cancel
}

func (j *jobs[Q, R]) begin(job *job[Q, R]) (Q, check.Result[R]) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if job.result.PendingSince.IsZero() { // The wait for a slot is no silence of the cluster's.
		job.result.PendingSince = time.Now()
	}
	job.finished = time.Time{}
	job.next = time.Time{}
	job.again = false
	return job.request, job.result
}

// finish stores a result and schedules the next run, unless the job has been stopped.
func (j *jobs[Q, R]) finish(ctx context.Context, job *job[Q, R], value R, pause time.Duration) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if ctx.Err() != nil {
		return false
	}
	job.cancel = nil
	job.result.Done = true
	job.result.Value = value
	job.finished = time.Now()
	switch {
	case job.again:
		job.schedule(job.finished)
	case pause > 0:
		job.schedule(job.finished.Add(pause))
	}
	return true
}
