package rollout

import (
	"slices"
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Cluster is what one FleetCluster tells the Ledger.
type Cluster struct {
	// Name is its namespace/name.
	Name string
	// Updates are as in its status.
	Updates []v1alpha1.Update
	// Requests are those of its waiting updates that could be written now.
	Requests []Request
	// IsUndecided is true while its change is being judged. It keeps its requests and its turns meanwhile.
	IsUndecided bool
	// Approved are the IDs in its annotation.
	Approved []string
	// IsPaused is true of one that may take no turn for a long time, as it is suspended or its labels cannot be read.
	IsPaused bool
}

// Request asks for a turn in the rollouts of all the ApplicationSets that one change alters.
type Request struct {
	Change string
	Sets   []string
	Rank   Rank
	Health Health
	// Reverts is whether it undoes one of the cluster's last updates. Their failure does not hold that.
	Reverts bool
	// IsExempt is true of the waves of a new cluster.
	IsExempt bool
}

// Rank is a cluster's place in the order.
type Rank int

// The ranks, in that order.
const (
	RankExpendable Rank = iota
	RankOrdinary
	RankProtected
)

// Health is how a cluster's Applications are before an update, and so how much the update can show there.
type Health int

// The healths, the best first.
const (
	// HealthWell is a reachable cluster whose Applications are all well.
	HealthWell Health = iota
	// HealthMixed is one where some are.
	HealthMixed
	// HealthUnwell is any other, if Argo CD reports on its Applications.
	HealthUnwell
	// HealthUnknown is one whose update cannot be followed at all.
	HealthUnknown
)

// isChecked reports whether the update can settle well, and so takes a place in flight.
func (h Health) isChecked() bool { return h <= HealthMixed }

// Turn is whether an update may be written.
type Turn int

// The turns.
const (
	NoTurn Turn = iota
	InTurn
	// OutOfTurn is for an update that need not wait for the others.
	OutOfTurn
)

// Standing is where a cluster stands in one rollout. It is zero if the cluster has no part in any.
type Standing struct {
	// Since is when the rollout began.
	Since    time.Time
	Accepted []v1alpha1.UpdateResult
	// Change is what the cluster has asked for, if it has, and Turn is the answer.
	Change string
	Turn   Turn
	// HeldBy is what holds that, and MayRecover is whether it ends once its Application is well again.
	HeldBy     *v1alpha1.UpdateFailure
	MayRecover bool
	// Gathering is true for the moment in which the first cluster is chosen.
	Gathering bool
	// OthersWait is whether a failure on this cluster holds any other. After a revert, those that only want the same do not count.
	OthersWait bool
	// HasWellCluster is whether some cluster in the rollout can show that an update is good.
	HasWellCluster bool
}

// Standings are by ApplicationSet.
type Standings map[string]Standing

// member is a cluster's part in one rollout.
type member struct {
	name   string
	update v1alpha1.Update
	// request is nil if nothing waits, or what waits cannot be written now. It is shared with the cluster's other members that it names.
	request *request
	// isStored is true of one that is known only from its status, until its cluster has been looked at.
	isStored bool
	isPaused bool
}

type request struct {
	Request
	cluster string
	turn    Turn
}

func (r *request) isBefore(other *request) bool {
	if r.Rank != other.Rank {
		return r.Rank < other.Rank
	}
	return r.cluster < other.cluster
}

func (r *request) is(other Request) bool {
	same := r.Change == other.Change && r.Rank == other.Rank && r.Health == other.Health
	return same && r.Reverts == other.Reverts && r.IsExempt == other.IsExempt && slices.Equal(r.Sets, other.Sets)
}

func (m *member) hasTurn() bool { return m.request != nil && m.request.turn != NoTurn }

func (m *member) isQueued() bool { return m.request != nil && m.request.turn == NoTurn }

// waits is false of a revert, which a failure does not hold.
func (m *member) waits() bool {
	return m.update.Waiting != nil && (m.request == nil || !m.request.Reverts)
}

// isActive reports whether the rollout has to go on for its sake.
func (m *member) isActive() bool {
	wantsTurn := m.update.Waiting != nil && (!m.isPaused || m.request != nil)
	return wantsTurn || m.update.HeldBy() != nil || m.update.IsInFlight() || m.update.Failure() != nil
}

// isWell reports whether it can show, or has shown, that an update is good.
func (m *member) isWell() bool {
	if m.request != nil {
		return m.request.Health.isChecked()
	}
	return (m.update.Turn() != nil || m.update.Started != nil) && m.isChecked()
}

// change returns that of the update which is in flight.
func (m *member) change() string {
	if m.hasTurn() || m.update.Turn() != nil {
		return m.update.Waiting.Change
	}
	return m.update.Started.Change
}

// isInFlight counts a turn that has been given, as its write can come at any moment.
func (m *member) isInFlight() bool { return m.hasTurn() || m.update.IsInFlight() }

// isChecked reports whether what is in flight can settle well.
func (m *member) isChecked() bool {
	started := m.update.Started
	switch {
	case started != nil && started.State == v1alpha1.UpdateStateInFlight && IsChecked(started.Applications):
		return true // A further change takes over what this has to show, though it finds the Applications unsettled.
	case m.hasTurn():
		return m.request.Health.isChecked()
	case m.update.Turn() != nil:
		return IsChecked(m.update.Turn().Applications)
	default:
		return IsChecked(started.Applications)
	}
}

// showsNothing reports whether an update that has its turn cannot be followed, so that no other gains by waiting for it.
func (m *member) showsNothing() bool { return m.hasTurn() && m.request.Health == HealthUnknown }

// isSuperseded reports whether a further change waits behind the one in flight.
func (m *member) isSuperseded() bool {
	return m.isQueued() && m.update.IsInFlight() && m.update.Turn() == nil
}
