package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

// add makes an entry in the report, which is left out if it ends up saying nothing.
func (r *run) add(cluster report.Cluster) *report.Cluster {
	cluster.Action = cmp.Or(cluster.Action, report.ActionNone)
	r.clusters = append(r.clusters, &cluster)
	return &cluster
}

// registeredName returns a cluster's name in Argo CD before the change, or "". fc can be nil.
func registeredName(fc *v1alpha1.FleetCluster) string {
	if fc == nil || fc.Status.ArgoCDSecretRef == nil {
		return ""
	}
	return fc.Status.Name
}

// reportUnknown adds an open question that concerns no single cluster.
func (r *run) reportUnknown(format string, args ...any) {
	r.report.Unknown = append(r.report.Unknown, fmt.Sprintf(format, args...))
}

// reportNote adds a remark that does not bear on the verdict.
func (r *run) reportNote(format string, args ...any) {
	r.report.Notes = append(r.report.Notes, fmt.Sprintf(format, args...))
}

// reportEffect files what a set does under the clusters that it concerns.
// deletes is false if its policy keeps Applications.
func (r *run) reportEffect(argo *argoCD, of applicationSet, effect impact.Effect, deletes bool) {
	set := of.name
	ofSet := of.credentials()
	var last fieldsShown
	for _, change := range effect.Applications {
		if !slices.EqualFunc(change.Fields, last.fields, isSameField) { // Most of a set's updates are alike.
			last = show(r.credentials, ofSet, change.Fields)
		}
		application := applicationOf(change, deletes)
		application.Fields = last.paths
		application.Values = last.values
		isKnown := !change.Uncertain && !change.AtLeast
		application.Emptied = change.Emptied || isKnown && last.unresolved
		addApplication(r.entryFor(argo, change.Cluster, set), application)
	}
	for _, refusal := range effect.Refusals {
		entry := r.entryFor(argo, refusal.Cluster, set)
		entry.Invalid = append(entry.Invalid, report.InvalidApplication{Name: refusal.Application, Reason: refusal.Reason})
	}
	for _, unknown := range effect.Unknown {
		why := redact.Text(ofSet.Without(r.credentials.Without(unknown.Why))) // It can quote a template.
		switch {
		case unknown.Fails:
			addClause(&r.entryFor(argo, unknown.Cluster, set).Stops, why)
		case unknown.Cluster == (impact.ClusterRef{}):
			r.reportUnknown("cannot evaluate ApplicationSet %s: %s", set, why)
		default:
			addClause(&r.entryFor(argo, unknown.Cluster, set).Unknown, why)
		}
	}
}

// entryFor returns where the report has one set's effect on a cluster. The sets are reported one after another.
func (r *run) entryFor(argo *argoCD, cluster impact.ClusterRef, set string) *report.SetEffect {
	effects := &r.report.ApplicationSets
	if cluster != (impact.ClusterRef{}) {
		if argo.reported[cluster.Secret] == nil {
			argo.reported[cluster.Secret] = r.add(report.Cluster{Name: cluster.Name})
		}
		effects = &argo.reported[cluster.Secret].ApplicationSets
	}
	if n := len(*effects); n == 0 || (*effects)[n-1].Name != set {
		*effects = append(*effects, report.SetEffect{Name: set})
	}
	return &(*effects)[len(*effects)-1]
}

func applicationOf(change impact.ApplicationChange, deletes bool) report.ApplicationChange {
	application := report.ApplicationChange{
		Name:             change.Name,
		Action:           change.Action,
		DeletesWorkloads: change.DeletesWorkloads,
		Spared:           change.Spared,
		Note:             change.Note,
		MayPrune:         change.MayPrune,
		Uncertain:        change.Uncertain,
		MayBeDeleted:     change.Goes && change.Action == impact.Updated,
		AtLeast:          change.AtLeast,
		RenamedTo:        change.RenamedTo,
		RenamedFrom:      change.RenamedFrom,
	}
	if change.Action == impact.Deleted && !deletes {
		application.Action = report.ApplicationKept
	}
	return application
}

// fieldsShown are the fields of an update, and how the report has them.
type fieldsShown struct {
	fields []impact.FieldChange
	paths  []string
	values []report.FieldChange
	// unresolved is whether some field now shows a key that its template does not find.
	unresolved bool
}

func show(known, ofSet redact.Known, fields []impact.FieldChange) fieldsShown {
	shown := fieldsShown{fields: fields}
	for _, field := range fields {
		value := shownField(known, ofSet, field)
		value.Before = withoutStandIns(value.Before)
		value.After = withoutStandIns(value.After)
		shown.paths = append(shown.paths, field.Path)
		shown.values = append(shown.values, value)
		shown.unresolved = shown.unresolved || becomesUnresolved(field)
	}
	return shown
}

func isSameField(a, b impact.FieldChange) bool {
	sameParameter := a.ParameterBefore == b.ParameterBefore && a.ParameterAfter == b.ParameterAfter
	return a.Path == b.Path && sameParameter && ptr.Equal(a.Before, b.Before) && ptr.Equal(a.After, b.After)
}

func addApplication(e *report.SetEffect, application report.ApplicationChange) {
	switch application.Action {
	case impact.Added:
		e.Joined = append(e.Joined, application.Name)
	case impact.Deleted, report.ApplicationKept:
		e.Left = append(e.Left, application.Name)
		addClause(&e.Spared, application.Spared)
	}
	e.DeletesWorkloads = e.DeletesWorkloads || application.DeletesWorkloads
	if e.DeletesWorkloads {
		e.Spared = ""
	}
	e.Applications = append(e.Applications, application)
}

func addClause(text *string, clause string) {
	if !strings.Contains(*text, clause) {
		*text = strings.TrimPrefix(*text+"; "+clause, "; ")
	}
}

func (r *run) finish() report.Report {
	r.learnCredentials()
	for _, namespace := range slices.Sorted(maps.Keys(r.argoCDs)) {
		r.reportLabels(r.argoCDs[namespace])
		reportRenames(r.argoCDs[namespace])
	}
	r.hideCredentials()
	r.report.Unknown = distinct(r.report.Unknown)
	r.report.Notes = distinct(r.report.Notes)
	r.report.Clusters = []report.Cluster{}
	for _, cluster := range r.clusters {
		if cluster.IsAffected() || cluster.Refusal+cluster.Unknown+cluster.Note != "" || len(cluster.Omissions) > 0 {
			r.report.Clusters = append(r.report.Clusters, *cluster)
		}
	}
	r.report.SumUp()
	return r.report
}

// reportLabels takes them from before the change, which is how a reviewer knows the clusters.
func (r *run) reportLabels(argo *argoCD) {
	secrets := maps.Clone(argo.after)
	maps.Copy(secrets, argo.before)
	for name, secret := range secrets {
		labels := r.credentials.Labels(secret.Labels)
		r.report.Fleet = append(r.report.Fleet, labels)
		if cluster := argo.reported[name]; cluster != nil {
			cluster.Labels = labels
		}
	}
}

// reportRenames finds the clusters that one FleetCluster unregisters and another registers.
func reportRenames(argo *argoCD) {
	for name, cluster := range argo.reported {
		if cluster.Action != report.ActionUnregister {
			continue
		}
		for _, secret := range (plannedClusters{argo}).WithServer(clustersecret.Server(argo.before[name])) {
			successor := argo.reported[secret.Name]
			if successor == nil || successor.Action != report.ActionRegister {
				continue
			}
			cluster.RenamedTo = cmp.Or(successor.FleetCluster, "Secret "+secret.Name)
			if successor.FleetCluster == "" { // The operator waits for the old Applications to go, and nothing else does.
				cluster.Unknown = "if the old Secret goes first, Argo CD deletes its Applications, and their workloads " +
					"once the new one is there; keep the Secret's name"
			}
		}
	}
}
