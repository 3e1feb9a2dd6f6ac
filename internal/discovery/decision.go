package discovery

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Observation is all that a set's decision depends on.
type Observation struct {
	// Clusters is complete: a list that fails leads to no decision.
	Clusters []Cluster
	// Deletions are those that a watch has shown.
	Deletions map[ObjectRef]Deletion
	// FleetClusters has the set's own, and any other that has the name which one of Clusters should have.
	FleetClusters map[types.NamespacedName]*v1alpha1.FleetCluster
	// Namespaces has the labels of each of Set.NamespacesToRead that exists and that the operator serves.
	Namespaces map[string]labels.Set
	// Secrets has each Cluster.AwaitedSecret that exists. It may lack that of a cluster which has its FleetCluster.
	Secrets sets.Set[types.NamespacedName]
	// TokensAndPasswords has those of each FleetCluster's source. It may lack those of one with no new value to write.
	TokensAndPasswords map[types.NamespacedName][]string
	// FailedReads is by FleetCluster, for the reads behind Secrets and TokensAndPasswords. Those are not written.
	FailedReads map[types.NamespacedName]error
	// Evidence is about the FleetClusters that Set.Missing returns. One that has none is left alone.
	Evidence map[types.NamespacedName]Evidence
}

// Decision is what to do about one set. It has at most one write or deletion for each FleetCluster.
type Decision struct {
	Writes   []Write
	Deletes  []Delete
	Problems []v1alpha1.ClusterProblem
	// Stalled is whether one of the Problems needs a person.
	Stalled bool
	Waits   []Wait
	// Found and Ready count objects.
	Found, Ready int32
	// RecheckAt is when time alone may change the decision. Zero is never.
	RecheckAt time.Time
}

// Write is a FleetCluster as it should be.
type Write struct {
	*v1alpha1.FleetCluster
	// Current is nil if it is to be created.
	Current *v1alpha1.FleetCluster
	// Undone names the fields in which it undoes someone's edit.
	Undone []string
	// HasNewValues is whether it brings a value of labelsFrom or annotationsFrom that the FleetCluster does not have.
	HasNewValues bool
}

// Delete is a FleetCluster whose object and cluster have both gone.
type Delete struct {
	// Write says on it that its object has gone, which the guard must see before the deletion. It may say so already.
	Write
	Object ObjectRef
}

// outcome is one FleetCluster's part of a Decision.
type outcome struct {
	write  *Write
	delete *Delete
	wait   *Wait
	// problem may be several that are joined.
	problem   error
	ready     bool
	recheckAt time.Time
}

// despite returns what is left of an outcome if a read that it depends on has failed.
func (o outcome) despite(failedRead error) outcome {
	if failedRead == nil {
		return o
	}
	return outcome{problem: errors.Join(o.problem, failedRead), ready: o.ready}
}

func (d *Decision) add(fc types.NamespacedName, o outcome) {
	if o.write != nil {
		d.Writes = append(d.Writes, *o.write)
	}
	if o.delete != nil {
		d.Deletes = append(d.Deletes, *o.delete)
	}
	for _, each := range problem.Split(o.problem) {
		d.Problems = append(d.Problems, ProblemWith(fc, each))
		d.Stalled = d.Stalled || needsPerson(each)
	}
	if o.ready {
		d.Ready++
	}
	if o.wait != nil {
		d.Waits = append(d.Waits, *o.wait)
	}
	d.RecheckAt = Earliest(d.RecheckAt, o.recheckAt)
}

// After returns the decision with a problem for each FleetCluster whose write or deletion has failed.
func (d Decision) After(failures map[types.NamespacedName]error) Decision {
	d.Problems = slices.Clip(d.Problems)
	for _, fc := range slices.SortedFunc(maps.Keys(failures), byName) {
		d.add(fc, outcome{problem: failures[fc]})
	}
	return d
}

// ProblemWith returns an error as a set's status shows it.
func ProblemWith(fc types.NamespacedName, err error) v1alpha1.ClusterProblem {
	return v1alpha1.ClusterProblem{Cluster: fc.String(), Reason: reasonOf(err), Message: err.Error()}
}

func reasonOf(err error) string {
	return cmp.Or(problem.Reason(err), v1alpha1.ReasonRequestFailed)
}

// Earliest takes the zero time for never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
