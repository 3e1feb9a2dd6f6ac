package rollout

import (
	"maps"
	"slices"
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

	// These count the members for which isActive, waits and isStored are true, and those that ask to revert.
	active, waiting, stored, reverts int
	// inFlight counts the checked updates, and failedInFlight those of them that have failed.
	inFlight, failedInFlight int
	// superseded counts, by change, the checked ones behind which a further change waits. They are not in inFlight.
	superseded map[string]int
	// uncheckedInFlight and unchecked count those that can show nothing good, while they last and after.
	uncheckedInFlight, unchecked int
	// settled counts those that have settled well since the rollout began. settledOutOfTurn does so by change.
	settled          int
	settledOutOfTurn map[string]int
}

func newSet(since time.Time) *set {
	s := &set{
		members:    map[string]*member{},
		failures:   map[string]*v1alpha1.UpdateFailure{},
		abandoned:  map[string]*v1alpha1.UpdateFailure{},
		superseded: map[string]int{},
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
	stepIf(&s.waiting, m.waits())
	stepIf(&s.stored, m.isStored)
	stepIf(&s.reverts, m.request != nil && m.request.Reverts)

	started := m.update.Started
	switch {
	case m.isInFlight() && !m.isChecked():
		stepIf(&s.uncheckedInFlight, !m.isSuperseded() && !m.showsNothing())
	case m.isSuperseded():
		s.superseded[started.Change] += step
	case m.isInFlight():
		s.inFlight += step
		stepIf(&s.failedInFlight, m.update.Failure() != nil)
	case started == nil || started.Failure != nil || !started.RolloutSince.Time.Equal(s.since):
	case started.State != v1alpha1.UpdateStateSettled:
		stepIf(&s.unchecked, !started.OutOfTurn)
	case started.OutOfTurn:
		s.settledOutOfTurn[started.Change] += step
	default:
		s.settled += step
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

func (s *set) allFailures() []*v1alpha1.UpdateFailure {
	var all []*v1alpha1.UpdateFailure
	for _, failures := range []map[string]*v1alpha1.UpdateFailure{s.failures, s.abandoned} {
		for _, cluster := range slices.Sorted(maps.Keys(failures)) {
			all = append(all, failures[cluster])
		}
	}
	return all
}

// heldBy returns a failure that nobody has accepted, or nil.
func (s *set) heldBy() *v1alpha1.UpdateFailure {
	for _, failure := range s.allFailures() {
		if slices.ContainsFunc(failure.Results, s.isUnaccepted) {
			return failure
		}
	}
	return nil
}

func (s *set) isUnaccepted(result v1alpha1.UpdateResult) bool {
	return !slices.Contains(s.accepted, result)
}

func (s *set) accept(results []v1alpha1.UpdateResult) {
	for _, result := range results {
		if s.isUnaccepted(result) {
			s.accepted = append(slices.Clip(s.accepted), result)
		}
	}
	maps.DeleteFunc(s.abandoned, func(_ string, failure *v1alpha1.UpdateFailure) bool {
		return !slices.ContainsFunc(failure.Results, s.isUnaccepted)
	})
}

// hasRoomFor reports whether a request could start, if nothing held it and it were next.
func (s *set) hasRoomFor(r *request) bool {
	inFlight := s.inFlight + s.superseded[r.Change]
	if r.Reverts {
		inFlight -= s.failedInFlight
	}
	settled := s.settledFor(r)
	switch {
	case s.gathering || s.stored > 0:
		return false
	case r.Health.isChecked():
		return inFlight < min(s.limit, 1+settled)
	case settled > 0:
		return true
	default: // No better cluster may have this update, and then one like this has to go first.
		return inFlight == 0 && (s.unchecked > 0 || s.uncheckedInFlight == 0)
	}
}

// isAloneInFlight reports whether a cluster that has a further change is the only one in flight. It then stays the first.
func (s *set) isAloneInFlight(cluster string) bool {
	m := s.members[cluster]
	if !m.isSuperseded() || !m.isChecked() || s.inFlight > 0 || s.stored > 0 || s.heldBy() != nil {
		return false
	}
	superseded := 0
	for _, count := range s.superseded {
		superseded += count
	}
	return superseded == 1
}
