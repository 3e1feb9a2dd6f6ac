package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

// add makes an entry in the report, which is left out if it ends up saying nothing.
func (r *run) add(cluster Cluster) *Cluster {
	cluster.Action = cmp.Or(cluster.Action, ActionNone)
	r.clusters = append(r.clusters, &cluster)
	return &cluster
}

// reportEffect files what a set does under the clusters that it concerns.
// deletes is false if its policy keeps Applications.
func (r *run) reportEffect(argo *argoCD, set string, effect impact.Effect, deletes bool) {
	entryFor := func(ref impact.ClusterRef) *SetEffect {
		effects := &r.report.ApplicationSets
		if ref != (impact.ClusterRef{}) {
			if argo.reported[ref.Secret] == nil {
				argo.reported[ref.Secret] = r.add(Cluster{Name: ref.Name})
			}
			effects = &argo.reported[ref.Secret].ApplicationSets
		}
		if n := len(*effects); n == 0 || (*effects)[n-1].Name != set {
			*effects = append(*effects, SetEffect{Name: set})
		}
		return &(*effects)[len(*effects)-1]
	}
	for _, change := range effect.Applications {
		entryFor(change.Cluster).add(change, deletes)
	}
	for _, unknown := range effect.Unknown {
		if unknown.Cluster == (impact.ClusterRef{}) {
			r.report.Unknown = append(r.report.Unknown, fmt.Sprintf("cannot evaluate ApplicationSet %s: %s", set, unknown.Why))
		} else {
			addClause(&entryFor(unknown.Cluster).Unknown, unknown.Why)
		}
	}
}

func (e *SetEffect) add(change impact.ApplicationChange, deletes bool) {
	switch change.Action {
	case impact.Added:
		e.Joined = append(e.Joined, change.Name)
	case impact.Deleted:
		e.Left = append(e.Left, change.Name)
		addClause(&e.Spared, change.Spared)
		if !deletes {
			change.Action = ApplicationKept
		}
	}
	e.DeletesWorkloads = e.DeletesWorkloads || change.DeletesWorkloads
	if e.DeletesWorkloads {
		e.Spared = ""
	}
	var fields []string
	for _, field := range change.Fields {
		fields = append(fields, field.Path)
	}
	e.Applications = append(e.Applications, ApplicationChange{
		Name:             change.Name,
		Action:           change.Action,
		Fields:           fields,
		DeletesWorkloads: change.DeletesWorkloads,
		Spared:           change.Spared,
		Note:             change.Note,
	})
}

func addClause(text *string, clause string) {
	if !strings.Contains(*text, clause) {
		*text = strings.TrimPrefix(*text+"; "+clause, "; ")
	}
}

func (r *run) finish() Report {
	report := r.report
	report.Unknown = distinct(report.Unknown)
	report.Notes = distinct(report.Notes)
	report.Clusters = []Cluster{}
	report.Summary.count(report.ApplicationSets)
	for _, cluster := range r.clusters {
		if cluster.isAffected() || cluster.Refusal+cluster.Unknown+cluster.Note != "" || len(cluster.Omissions) > 0 {
			report.Clusters = append(report.Clusters, *cluster)
		}
		if cluster.Action != ActionNone {
			report.Summary.ClustersChanged++
		}
		report.Summary.count(cluster.ApplicationSets)
	}
	report.Verdict = verdictOf(report)
	return report
}

func (c Cluster) isAffected() bool { return c.Action != ActionNone || len(c.ApplicationSets) > 0 }

func verdictOf(report Report) Verdict {
	effects := slices.Clone(report.ApplicationSets)
	for _, cluster := range report.Clusters {
		effects = append(effects, cluster.ApplicationSets...)
	}
	switch {
	case slices.ContainsFunc(report.Clusters, func(c Cluster) bool { return c.Refusal != "" }):
		return VerdictRefused
	case slices.ContainsFunc(effects, func(e SetEffect) bool { return e.DeletesWorkloads }):
		return VerdictDeletesWorkloads
	case len(report.Unknown) > 0,
		slices.ContainsFunc(report.Clusters, func(c Cluster) bool { return c.Unknown != "" }),
		slices.ContainsFunc(effects, func(e SetEffect) bool { return e.Unknown != "" }):
		return VerdictUnknown
	case len(effects) > 0, slices.ContainsFunc(report.Clusters, Cluster.isAffected):
		return VerdictChanges
	default:
		return VerdictNoChange
	}
}

// count adds the Applications of some ApplicationSets.
func (s *Summary) count(effects []SetEffect) {
	for _, effect := range effects {
		for _, application := range effect.Applications {
			switch application.Action {
			case impact.Added:
				s.ApplicationsAdded++
			case impact.Updated:
				s.ApplicationsUpdated++
			case impact.Deleted:
				s.ApplicationsDeleted++
			}
		}
	}
}
