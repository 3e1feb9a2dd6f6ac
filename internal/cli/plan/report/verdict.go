package report

import (
	"slices"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

// Verdict sums up a Report.
type Verdict string

// The verdicts.
const (
	VerdictNoChange         Verdict = "NoChange"
	VerdictChanges          Verdict = "Changes"
	VerdictRemoves          Verdict = "Removes"
	VerdictUnknown          Verdict = "Unknown"
	VerdictDeletesWorkloads Verdict = "DeletesWorkloads"
	VerdictRefused          Verdict = "Refused"
)

// verdictOf returns the gravest verdict that applies.
func verdictOf(report Report) Verdict {
	anyCluster := func(test func(Cluster) bool) bool { return slices.ContainsFunc(report.Clusters, test) }
	anyEffect := func(test func(SetEffect) bool) bool {
		return slices.ContainsFunc(report.ApplicationSets, test) ||
			anyCluster(func(c Cluster) bool { return slices.ContainsFunc(c.ApplicationSets, test) })
	}
	switch {
	case anyCluster(func(c Cluster) bool { return c.Refusal != "" }):
		return VerdictRefused
	case anyEffect(func(e SetEffect) bool { return e.DeletesWorkloads }):
		return VerdictDeletesWorkloads
	case len(report.Unknown) > 0,
		anyCluster(func(c Cluster) bool { return c.Unknown != "" }),
		anyEffect(func(e SetEffect) bool { return e.Unknown != "" }):
		return VerdictUnknown
	case anyCluster(func(c Cluster) bool { return c.Action == ActionUnregister }), anyEffect(SetEffect.removes):
		return VerdictRemoves
	case len(report.ChangedSets)+len(report.ApplicationSets) > 0, anyCluster(Cluster.IsAffected):
		return VerdictChanges
	default:
		return VerdictNoChange
	}
}

// IsAffected reports whether its Secret, how it is guarded, or any of its Applications changes.
func (c Cluster) IsAffected() bool {
	return c.Action != ActionNone || len(c.Fields)+len(c.ApplicationSets) > 0
}

func (e SetEffect) removes() bool {
	return e.Stops != "" || len(e.Invalid)+len(e.DroppedKeys) > 0 ||
		slices.ContainsFunc(e.Applications, func(a ApplicationChange) bool {
			return a.Action == impact.Deleted || a.MayBeDeleted || a.Emptied
		})
}
