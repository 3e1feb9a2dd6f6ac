package status

import (
	"fmt"
	"io"
	"slices"
	"time"
)

// Result is a Report or a Detail.
type Result interface {
	// HasProblem reports whether --check fails.
	HasProblem() bool
	// NeedsPermission reports whether it would fail however long one waited, as the user may not read enough.
	NeedsPermission() bool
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

// HasProblem reports whether a cluster is not healthy, or was abandoned, or none is there that should be.
// One that others manage is no problem.
func (r Report) HasProblem() bool { return r.Lacking() != "" }

// NeedsPermission reports whether the user may not read all that it takes to judge some cluster.
func (r Report) NeedsPermission() bool {
	return slices.ContainsFunc(r.Clusters, Cluster.NeedsPermission)
}

// Lacking has the worst problem, or is empty.
func (r Report) Lacking() string {
	abandoned := slices.IndexFunc(r.Unmanaged, func(u Unmanaged) bool { return u.Origin == Abandoned })
	switch {
	case len(r.Clusters) == 0 && r.expectsClusters:
		return "no FleetCluster matches"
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
func (c Cluster) NeedsPermission() bool { return c.hasProblem(reasonForbidden) }

// Lacking has its first problem, or is empty.
func (c Cluster) Lacking() string {
	if len(c.Problems) == 0 {
		return ""
	}
	return fmt.Sprintf("%s/%s: %s", c.Namespace, c.Name, c.Problems[0].Message)
}
