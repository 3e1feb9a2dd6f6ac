package status

import "slices"

// State is the worst that can be said of a cluster or a set.
type State string

// The states of a cluster, worst first.
const (
	// RemovalPending means that a removal goes ahead unless a person stops it. No other state has a deadline.
	RemovalPending State = "RemovalPending"
	// Failed means that an update of this cluster has turned out badly.
	Failed State = "Failed"
	// Held means that a removal, an update, or a wait that has stalled, needs approval.
	Held State = "Held"
	// Expired and LockedOut mean that Argo CD cannot log in: its credential has expired, or the cluster rejects it.
	Expired   State = "Expired"
	LockedOut State = "LockedOut"
	// Unregistered means that Argo CD has no Secret for the cluster.
	Unregistered State = "Unregistered"
	// Unreachable means that the last probe failed in another way.
	Unreachable State = "Unreachable"
	// Expiring means that the credential should have been renewed by now.
	Expiring State = "Expiring"
	// NotReady means that Argo CD is left with the last good Secret, or that the set reports a problem.
	NotReady State = "NotReady"
	// Pending means that the operator has not reported on what is declared.
	Pending State = "Pending"
	// Draining and Drained mean that the labels are off on purpose, and that Applications have yet to go, or have gone.
	Draining State = "Draining"
	Drained  State = "Drained"
	// Suspended means that the operator was told to write nothing.
	Suspended State = "Suspended"
	// Unsettled means that what is declared is still on its way to workloads that are well, or is not known to have arrived.
	Unsettled State = "Unsettled"
	// Healthy means that nothing is wrong.
	Healthy State = "Healthy"
)

// Failing is the state of a set that is not Ready, unless it is only Held. A set can also be Pending or Healthy.
const Failing State = "Failing"

var worstFirst = []State{
	Failing, RemovalPending, Failed, Held, Expired, LockedOut, Unregistered, Unreachable, Expiring, NotReady, Pending,
	Draining, Drained, Suspended, Unsettled, Healthy,
}

func (s State) rank() int { return slices.Index(worstFirst, s) }
