package guard

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

const (
	// patience is how long a worker waits for a judgement. Nearly all take a fraction of that.
	patience = 250 * time.Millisecond
	// maxJudging bounds the CPU and the memory that judgements take together.
	maxJudging = 2
)

// Judge makes judgements away from the workers, so that a costly one delays no rotation.
type Judge struct {
	rules registration.Rules
	wake  func(types.NamespacedName)
	slots *semaphore.Weighted

	mu   sync.Mutex
	jobs map[types.NamespacedName]*job
	// overdue counts the jobs that are under way, and that their worker has stopped waiting for.
	overdue int
}

// job is the judging of one FleetCluster's change.
type job struct {
	cancel context.CancelFunc
	// done is closed once fleet and judgements are filled.
	done       chan struct{}
	fleet      removal.Fleet
	judgements removal.Judgements

	isDone, isOverdue bool
}

// NewJudge returns a Judge that calls wake for a FleetCluster whose judgements came too late for its reconcile.
func NewJudge(rules registration.Rules, wake func(types.NamespacedName)) *Judge {
	return &Judge{rules: rules, wake: wake, slots: semaphore.NewWeighted(maxJudging), jobs: map[types.NamespacedName]*job{}}
}

// Judge returns the judgements that a decision on an observation needs, or none if they take long.
// look returns the fleet as it is when it is called.
func (j *Judge) Judge(ctx context.Context, o registration.Observation, look func() removal.Fleet) removal.Judgements {
	key := o.FleetCluster.Key()
	last, underWay := j.last(key)
	if underWay {
		return removal.Judgements{}
	}
	if last != nil && j.stillAnswers(last, o, look()) {
		return last.judgements
	}

	next, worthWaiting := j.start(ctx, o, look)
	if worthWaiting {
		select {
		case <-next.done:
		case <-time.After(patience):
		}
	}
	return j.collect(key, next)
}

// Forget drops a FleetCluster's job, as its judgements are no longer needed.
func (j *Judge) Forget(key types.NamespacedName) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if job := j.jobs[key]; job != nil {
		job.cancel()
		delete(j.jobs, key)
	}
}

// IsBusy reports whether a job is under way that no worker waits for.
func (j *Judge) IsBusy() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.overdue > 0
}

// last returns a FleetCluster's job that ended late, or reports that one is under way.
// The job is kept, as an update takes several reconciles.
func (j *Judge) last(key types.NamespacedName) (finished *job, underWay bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	job := j.jobs[key]
	if job != nil && !job.isDone {
		return nil, true
	}
	return job, false
}

// stillAnswers is false if the cluster or the fleet has moved on since a job began.
func (j *Judge) stillAnswers(job *job, o registration.Observation, fleet removal.Fleet) bool {
	o.Judgements = job.judgements
	return job.judgements.StillHold(job.fleet, fleet) && j.rules.Decide(o).IsJudged()
}

// start begins a job. It is not worth waiting for while it may have to queue behind one that is overdue.
func (j *Judge) start(ctx context.Context, o registration.Observation, look func() removal.Fleet) (next *job, worthWaiting bool) {
	o.FleetCluster = o.FleetCluster.DeepCopy() // The worker goes on to write it.
	key := o.FleetCluster.Key()
	ctx, cancel := context.WithCancel(ctx)
	next = &job{cancel: cancel, done: make(chan struct{})}

	j.mu.Lock()
	defer j.mu.Unlock()
	j.jobs[key] = next
	go func() {
		defer j.finish(key, next)
		if j.slots.Acquire(ctx, 1) != nil {
			return
		}
		defer j.slots.Release(1)
		next.fleet = look()
		next.judgements = j.judge(ctx, o, next.fleet)
	}()
	return next, j.overdue < maxJudging
}

// judge takes a panic for a fleet that cannot be seen, so that one ApplicationSet cannot end the operator.
func (j *Judge) judge(ctx context.Context, o registration.Observation, fleet removal.Fleet) (judgements removal.Judgements) {
	defer func() {
		if cause := recover(); cause != nil {
			err := fmt.Errorf("evaluating the ApplicationSets: %v", cause)
			logr.FromContextOrDiscard(ctx).Error(err, "Observed a panic", "stack", string(debug.Stack()))
			judgements = j.rules.Judge(o, removal.Fleet{SetsView: applications.SetsView{Err: err}})
		}
	}()
	return j.rules.Judge(o, fleet)
}

func (j *Judge) finish(key types.NamespacedName, job *job) {
	j.mu.Lock()
	defer j.mu.Unlock()
	job.cancel()
	job.isDone = true
	close(job.done)
	if job.isOverdue {
		j.overdue--
		j.wake(key)
	}
}

// collect returns a job's judgements if it is done, and otherwise leaves them to the reconcile that its end brings.
func (j *Judge) collect(key types.NamespacedName, job *job) removal.Judgements {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !job.isDone {
		job.isOverdue = true
		j.overdue++
		return removal.Judgements{}
	}
	delete(j.jobs, key)
	return job.judgements
}
