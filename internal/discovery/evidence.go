package discovery

import (
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// ConfirmWithin is how long the sight of an object's deletion counts as evidence, from when it first does.
const ConfirmWithin = time.Minute

// Deletion is an object as it was when a watch showed it go.
type Deletion struct {
	Cluster
	At time.Time
}

// Outlived reports whether the cluster was said to live on. That evidence does not expire.
func (d Deletion) Outlived() bool { return d.outlives }

// Missing is one of a set's FleetClusters whose object the set no longer sees.
type Missing struct {
	FleetCluster *v1alpha1.FleetCluster
	Object       ObjectRef
	// Deletion is nil unless a watch showed the object go, which it also does when an object stops matching.
	Deletion *Deletion
	// outlives is whether the object last said that the cluster stays if it goes.
	outlives bool
}

// ExistedAt returns a time at which the object existed.
func (m Missing) ExistedAt() time.Time {
	if m.Deletion != nil {
		return m.Deletion.Created
	}
	return m.FleetCluster.CreationTimestamp.Time
}

// Fate is what a live read shows of an object that a set no longer selects.
type Fate int

// The fates of an object.
const (
	// FateExists is for one that is only unselected, or is back.
	FateExists Fate = iota
	// FateDeleted is for one that has gone while its kind has stayed.
	FateDeleted
	// FateCRDDeleting and FateCRDReplaced are for one that may have gone with its CRD, which says nothing of its cluster.
	FateCRDDeleting
	FateCRDReplaced
	// FateCRDUnknown is for one that has gone, of a kind whose CRD the operator cannot read.
	FateCRDUnknown
)

// Lookup is the result of a live read of a missing object.
type Lookup struct {
	// Fate means nothing if there is an Err.
	Fate Fate
	Err  error
	// Expires is when the object is to be read again.
	Expires time.Time
}

// Evidence is what has been found out about a missing object and its cluster.
type Evidence struct {
	Lookup
	Probing  bool
	Liveness check.Liveness
	// GoneAfter is --gone-after.
	GoneAfter time.Duration
	Now       time.Time
}
