package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// plannedChange is a change to a FleetCluster's Secret, with what the operator would observe before it.
type plannedChange struct {
	result   *report.Cluster
	secret   string
	operator Operator
	observed registration.Observation
	// needsEverySet is whether the guard judges something else than the whole plan has evaluated.
	needsEverySet bool
}

func (c plannedChange) arrives() bool { return c.observed.Own() == nil }

func (c plannedChange) waitsAlready() bool { return c.observed.FleetCluster.Status.Removal != nil }

// noteChange is called once a FleetCluster's Secret is planned.
func (o observation) noteChange(result *report.Cluster, operator Operator, secret string) {
	change := plannedChange{result: result, secret: secret, operator: operator, observed: o.Observation}
	change.needsEverySet = o.Deleting() || o.Phase() == registration.PhaseDraining || change.waitsAlready()
	o.argo.changes = append(o.argo.changes, change)
}

// mayRemove is false if a change is known to be no removal.
func (a *argoCD) mayRemove(change plannedChange) bool {
	mayLose := len(a.losses.ofAny)+len(a.losses.ofCluster[change.secret]) > 0
	return mayLose || change.needsEverySet || change.observed.Applications.Hidden != nil
}

// planHolds says which removals would wait for approval, and what the guard cannot hold.
func (r *run) planHolds(ctx context.Context) error {
	for _, argo := range r.argoCDs {
		if err := r.planHoldsIn(ctx, argo); err != nil {
			return err
		}
		if err := r.reportUnguarded(ctx, argo); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) planHoldsIn(ctx context.Context, argo *argoCD) error {
	if len(argo.changes) == 0 {
		return nil
	}
	if err := r.observeApplications(ctx, argo); err != nil {
		return err
	}
	if !slices.ContainsFunc(argo.changes, argo.mayRemove) {
		return nil
	}
	if _, err := r.guardedSetsOf(ctx, argo); err != nil {
		return err
	}
	past, err := r.historyOf(ctx, argo.namespace, argo.changes[0].operator.Rules.Budget)
	if err != nil {
		return err
	}
	costly := argo.costlySets()
	judged := argo.sets.without(costly)
	var outcomes []outcome
	for _, applied := range argo.orders() {
		outcomes = append(outcomes, rehearse(argo, judged, past, applied))
	}
	for _, change := range argo.changes {
		change.reportHold(outcomes)
	}
	for _, set := range costly {
		r.reportCostly(set)
	}
	if outcomes[0].usesBudget {
		r.report.Notes = append(r.report.Notes, past.notes...)
	}
	return nil
}

// reportHold claims a hold only if it comes about in whichever order the manifests are applied.
func (c plannedChange) reportHold(outcomes []outcome) {
	states := sets.New[v1alpha1.RemovalState]()
	for _, each := range outcomes {
		states.Insert(each.held[c.result])
	}
	if states.Has("") {
		if len(states) > 1 {
			addClause(&c.result.Note, "whether the guard holds this depends on the order in which the manifests are applied")
		}
		return
	}

	var reasons []string
	for _, state := range sets.List(states) {
		reasons = append(reasons, whyHeld(state, c.operator.Rules.Budget.Limit))
	}
	c.result.Held = "the operator would hold this until 'fleetcluster approve', as " + strings.Join(reasons, ", or as ")
	if c.observed.Deleting() || states.Has(v1alpha1.RemovalStateOverBudget) && outcomes[0].countsDeletion {
		// Only dialling would tell.
		addClause(&c.result.Held, "the deletion of a destroyed cluster neither waits nor counts")
	}
}

func whyHeld(state v1alpha1.RemovalState, limit budget.Limit) string {
	switch state {
	case v1alpha1.RemovalStateProtected:
		return "the cluster is protected"
	case v1alpha1.RemovalStateOtherProtected:
		return "it takes from another cluster, which is protected"
	default:
		return "more clusters have a removal than --removal-budget=" + limit.String() + " allows"
	}
}

// observeApplications gives each change what its operator would see of the live Applications.
func (r *run) observeApplications(ctx context.Context, argo *argoCD) error {
	settings, err := r.settingsOf(ctx, argo.namespace)
	if err != nil {
		return err
	}
	isPattern := func(namespace string) bool { return !applications.IsLiteral(namespace) }
	servesByPattern := slices.ContainsFunc(settings.OtherNamespaces, isPattern)
	for i, change := range argo.changes {
		view := &argo.changes[i].observed.Applications
		if change.observed.Deleting() {
			view.ArgoCD = settings.ArgoCD
			view.Targeting, err = r.strandedBy(ctx, settings, change.observed.Current)
			if err != nil {
				return err
			}
		}
		if servesByPattern && !change.operator.WatchNamespaces.ClusterWide() {
			view.Hidden = errors.New("under --watch-namespace, the operator cannot see the namespaces of a pattern")
		}
	}
	return nil
}

// strandedBy returns the live Applications that lose their cluster with a Secret, as far as they may be listed.
func (r *run) strandedBy(ctx context.Context, argoCD settings, secret *corev1.Secret) ([]applications.Targeting, error) {
	cluster := applications.Destination{Name: clustersecret.Name(secret), Server: clustersecret.Server(secret)}
	view, err := r.before.targeting(ctx, argoCD, cluster)
	if view.Hidden != nil {
		note := fmt.Sprintf("a deletion is a removal if any Application targets the cluster; to see that, %v", view.Hidden)
		r.report.Notes = append(r.report.Notes, note)
	}
	return view.Targeting, err
}

// orders returns the extremes, as far as they can differ. In the first, all that makes room comes first.
func (a *argoCD) orders() []order {
	arrivals := slices.DeleteFunc(slices.Clone(a.changes), func(c plannedChange) bool { return !c.arrives() })
	forward := slices.Concat(arrivals, slices.DeleteFunc(slices.Clone(a.changes), plannedChange.arrives))
	orders := []order{{changes: forward}}
	if a.losses.coupled || len(arrivals) > 0 || slices.ContainsFunc(a.changes, plannedChange.waitsAlready) {
		backward := slices.Clone(forward)
		slices.Reverse(backward)
		orders = append(orders, order{changes: backward})
	}
	if len(a.losses.changed)+len(a.changedByHand()) > 0 {
		for _, first := range orders {
			orders = append(orders, order{changes: first.changes, othersLast: true})
		}
	}
	return orders
}

// changedByHand names the Secrets that the manifests change themselves, and the operator does not.
func (a *argoCD) changedByHand() []string {
	names := sets.KeySet(a.before).Union(sets.KeySet(a.after))
	for _, change := range a.changes {
		names.Delete(change.secret)
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(names)), func(name string) bool {
		return a.before[name] == a.after[name]
	})
}
