package rollout

import (
	"maps"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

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

// holderOf returns what holds a request, which can be nil. A revert is held only where the same revert has turned out badly.
func (s *set) holderOf(r *request) *v1alpha1.UpdateFailure {
	if r == nil || !r.Reverts {
		return s.heldBy()
	}
	for _, cluster := range slices.Sorted(maps.Keys(s.failures)) {
		started := s.members[cluster].update.Started
		isOfTheRevert := started.Change == r.Change && !started.FollowsFailure
		if isOfTheRevert && slices.ContainsFunc(started.Failure.Results, s.isUnaccepted) {
			return started.Failure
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

func (s *set) acceptApproved(ids []string) {
	for _, failure := range s.allFailures() {
		if slices.Contains(ids, failure.ID) {
			s.accept(failure.Results)
		}
	}
}

// othersWait reports whether the failure on a cluster holds any other.
func (s *set) othersWait(cluster string) bool {
	m := s.members[cluster]
	others := s.waiting
	if m.waits() {
		others--
	}
	if m.update.Started.Reverts {
		others -= s.waitingWith[m.update.Started.Change]
	}
	return others > 0
}

// mayRecover is false of a prune, and where the cluster has gone or has been reverted.
func (s *set) mayRecover(failure *v1alpha1.UpdateFailure) bool {
	if failure.HasPruned() || s.failures[failure.Cluster] == nil {
		return false
	}
	return !s.members[failure.Cluster].update.Started.RevertsFailure()
}
