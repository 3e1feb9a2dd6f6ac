package status

import (
	"io"
	"slices"
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Result is a Report or a Detail.
type Result interface {
	// HasProblem reports whether --check fails.
	HasProblem() bool
	// NeedsPermission reports whether it would fail however long one waited, as the user may not read enough.
	NeedsPermission() bool
	// BlockedBy tells of a held removal or a failed update by which it would fail until a person acts, or is empty.
	BlockedBy() string
	// Lacking says in one line what is not as it should be.
	Lacking() string
	// AllWarnings returns those that the text leaves out.
	AllWarnings() []string
	WriteText(out io.Writer, now time.Time) error
}

// AllWarnings returns the Warnings.
func (r Report) AllWarnings() []string { return r.Warnings }

// AllWarnings returns the Warnings.
func (d Detail) AllWarnings() []string { return d.Warnings }

// HasProblem reports whether anything is not healthy, a cluster was abandoned, or none is there that should be.
// A cluster that others manage is no problem.
func (r Report) HasProblem() bool { return r.Lacking() != "" }

// NeedsPermission reports whether the user may not read all that it takes to judge some cluster.
func (r Report) NeedsPermission() bool {
	return hasReason(r.Problems, reasonForbidden) || slices.ContainsFunc(r.Clusters, Cluster.NeedsPermission)
}

// BlockedBy is that of the first cluster that has one.
func (r Report) BlockedBy() string {
	for _, cluster := range r.Clusters {
		if cluster.blockedBy != "" {
			return cluster.blockedBy
		}
	}
	return ""
}

// Lacking has the worst problem, or is empty.
func (r Report) Lacking() string {
	abandoned := slices.IndexFunc(r.Unmanaged, func(u Unmanaged) bool { return u.Origin == Abandoned })
	rolling := slices.IndexFunc(r.Rollouts, func(rollout Rollout) bool { return rollout.Waiting > 0 })
	failing := slices.IndexFunc(r.Sets, func(set Set) bool { return len(untold(set.Problems, toldByCluster)) > 0 })
	switch {
	case len(r.Problems) > 0:
		return r.Problems[0].Message
	case failing >= 0:
		set := r.Sets[failing]
		return "FleetClusterSet " + set.key() + ": " + untold(set.Problems, toldByCluster)[0].Message
	case len(r.Clusters) == 0 && r.expectsClusters:
		return "no FleetCluster matches"
	case rolling >= 0 && r.Clusters[0].waitsForUpdate():
		return r.Rollouts[rolling].line()
	case slices.ContainsFunc(r.Clusters, Cluster.HasProblem):
		return r.summary() + "; " + r.Clusters[0].Lacking()
	case abandoned >= 0:
		return r.Unmanaged[abandoned].Message
	default:
		return ""
	}
}

// HasProblem reports whether it is not healthy.
func (c Cluster) HasProblem() bool { return c.State != Healthy }

// NeedsPermission reports whether the user may not read all that it takes to judge it.
func (c Cluster) NeedsPermission() bool { return hasReason(c.Problems, reasonForbidden) }

// waitsForUpdate is true if that is its first problem, of which the rollout's line says more.
func (c Cluster) waitsForUpdate() bool {
	return len(c.Problems) > 0 && c.Problems[0].Reason == v1alpha1.ReasonUpdatePending
}

// BlockedBy is empty unless its Applications were asked for.
func (c Cluster) BlockedBy() string { return c.blockedBy }

// Lacking has its first problem, or is empty.
func (c Cluster) Lacking() string {
	if len(c.Problems) == 0 {
		return ""
	}
	return c.key() + ": " + c.Problems[0].Message
}
