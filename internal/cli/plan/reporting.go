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

// reportEffect files what a set does under the clusters that it concerns. deletes is false if its policy keeps Applications.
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
	if e.DeletesWorkloads = e.DeletesWorkloads || change.DeletesWorkloads; e.DeletesWorkloads {
		e.Spared = ""
	}
	e.Applications = append(e.Applications, ApplicationChange{
		Name: change.Name, Action: change.Action, Fields: change.Fields, DeletesWorkloads: change.DeletesWorkloads, Spared: change.Spared, Note: change.Note,
	})
}

func addClause(text *string, clause string) {
	if !strings.Contains(*text, clause) {
		*text = strings.TrimPrefix(*text+"; "+clause, "; ")
	}
}

func (r *run) finish() Report {
	report := r.report
	report.Clusters, report.Unknown, report.Notes = []Cluster{}, distinct(report.Unknown), distinct(report.Notes)
	refused, unknown, deletes := false, len(report.Unknown) > 0, report.Summary.count(report.ApplicationSets)
	changes := len(report.ApplicationSets) > 0
	for _, cluster := range r.clusters {
		affected := cluster.Action != ActionNone || len(cluster.ApplicationSets) > 0
		if affected || cluster.Refusal+cluster.Unknown+cluster.Note != "" || len(cluster.Omissions) > 0 {
			report.Clusters = append(report.Clusters, *cluster)
		}
		if cluster.Action != ActionNone {
			report.Summary.ClustersChanged++
		}
		refused, changes, deletes = refused || cluster.Refusal != "", changes || affected, report.Summary.count(cluster.ApplicationSets) || deletes
		unknown = unknown || cluster.Unknown != "" || slices.ContainsFunc(cluster.ApplicationSets, func(set SetEffect) bool { return set.Unknown != "" })
	}
	switch {
	case refused:
		report.Verdict = VerdictRefused
	case deletes:
		report.Verdict = VerdictDeletesWorkloads
	case unknown:
		report.Verdict = VerdictUnknown
	case changes:
		report.Verdict = VerdictChanges
	default:
		report.Verdict = VerdictNoChange
	}
	return report
}

// count adds the Applications of some sets.
func (s *Summary) count(sets []SetEffect) (deletesWorkloads bool) {
	for _, set := range sets {
		deletesWorkloads = deletesWorkloads || set.DeletesWorkloads
		for _, application := range set.Applications {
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
	return deletesWorkloads
}
