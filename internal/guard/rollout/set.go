package rollout

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/third_party/forked/golang/btree"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// set is the rollout of one ApplicationSet. It keeps its counts up to date, so that each cluster costs the same in a fleet of any size.
type set struct {
	members map[string]*member
	since   time.Time
	// changes are those that have been asked for since then.
	changes  sets.Set[string]
	accepted []v1alpha1.UpdateResult
	// limit is the budget, in clusters.
	limit     int
	gathering bool

	// queues have the requests without a turn, by Health.
	queues [HealthUnknown + 1]*btree.BTree[*request]
	// failures are by cluster. abandoned are those whose cluster has gone, or has lost its status.
	failures, abandoned map[string]*v1alpha1.UpdateFailure

	// These count the members for which isActive, waits, isStored and isWell are true, and those that ask to revert.
	active, waiting, stored, well, reverts int
	// inFlight counts the checked updates, and failedInFlight those of them that have failed.
	inFlight, failedInFlight int
	// waitingWith and inFlightWith count the same by change.
	waitingWith, inFlightWith map[string]int
	// superseded counts, by change, the checked ones behind which a further change waits. They are not in inFlight.
	superseded    map[string]int
	allSuperseded int
	// uncheckedInFlight and unchecked count those that can show nothing good, while they last and after.
	uncheckedInFlight, unchecked int
	// settled counts those that have settled well since the rollout began. The other two do so by change.
	settled                       int
	settledWith, settledOutOfTurn map[string]int
}

func newSet(since time.Time) *set {
	s := &set{
		members:      map[string]*member{},
		failures:     map[string]*v1alpha1.UpdateFailure{},
		abandoned:    map[string]*v1alpha1.UpdateFailure{},
		superseded:   map[string]int{},
		waitingWith:  map[string]int{},
		inFlightWith: map[string]int{},
	}
	const degree = 8
	for health := range s.queues {
		s.queues[health] = btree.New(degree, (*request).isBefore)
	}
	s.begin(since)
	return s
}

// begin forgets all that earlier updates have shown.
func (s *set) begin(since time.Time) {
	s.since = since.Truncate(time.Microsecond) // As status stores it.
	s.changes = sets.New[string]()
	s.accepted = nil
	s.settled = 0
	s.settledWith = map[string]int{}
	s.settledOutOfTurn = map[string]int{}
	s.unchecked = 0
}

func (s *set) add(m *member) {
	s.members[m.name] = m
	s.count(m, 1)
	if m.isQueued() {
		s.queues[m.request.Health].ReplaceOrInsert(m.request)
	}
	if failure := m.update.Failure(); failure != nil {
		s.failures[m.name] = failure
	}
}

func (s *set) remove(m *member) {
	delete(s.members, m.name)
	s.count(m, -1)
	if m.isQueued() {
		s.queues[m.request.Health].Delete(m.request)
	}
	delete(s.failures, m.name)
}

func (s *set) count(m *member, step int) {
	stepIf := func(counter *int, condition bool) {
		if condition {
			*counter += step
		}
	}
	stepIf(&s.active, m.isActive())
	stepIf(&s.well, m.isWell())
	stepIf(&s.stored, m.isStored)
	stepIf(&s.reverts, m.request != nil && m.request.Reverts)
	if m.waits() {
		s.waiting += step
		s.waitingWith[m.update.Waiting.Change] += step
	}

	started := m.update.Started
	switch {
	case m.isInFlight() && !m.isChecked():
		stepIf(&s.uncheckedInFlight, !m.isSuperseded() && !m.showsNothing())
	case m.isSuperseded():
		s.superseded[started.Change] += step
		s.allSuperseded += step
	case m.isInFlight():
		s.inFlight += step
		s.inFlightWith[m.change()] += step
		stepIf(&s.failedInFlight, m.update.Failure() != nil)
	case started == nil || started.Failure != nil || !started.RolloutSince.Time.Equal(s.since):
	case started.State == v1alpha1.UpdateStateUnchecked:
		stepIf(&s.unchecked, !started.OutOfTurn)
	case started.OutOfTurn:
		s.settledOutOfTurn[started.Change] += step
	default:
		s.settled += step
		s.settledWith[started.Change] += step
	}
}

// hasResult reports whether some update has shown something, which must not be taken to speak for a later change.
func (s *set) hasResult() bool {
	return s.settled+s.unchecked+len(s.settledOutOfTurn)+len(s.accepted)+len(s.failures) > 0
}

// settledFor counts the good results that speak for a request.
func (s *set) settledFor(r *request) int {
	return s.settled + s.settledOutOfTurn[r.Change]
}
