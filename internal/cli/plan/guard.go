package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// plannedChange is a change to a FleetCluster's Secret, with what the operator would observe before it.
type plannedChange struct {
	result   *Cluster
	rules    registration.Rules
	observed registration.Observation
}

// plannedRemoval is a change that the operator's own decision takes for a removal.
type plannedRemoval struct {
	result  *Cluster
	removal *v1alpha1.Removal
	budget  budget.Budget
}

// losingSet is an ApplicationSet from which the plan may take something. onlyByPruning counts on protected clusters alone.
type losingSet struct {
	before, after *generate.Set
	onlyByPruning bool
}

// noteChange is called once a FleetCluster's Secret is planned.
func (o observation) noteChange(result *Cluster, operator Operator) {
	if result.Action != ActionNone {
		o.argo.changes = append(o.argo.changes, plannedChange{result: result, rules: operator.Rules, observed: o.Observation})
	}
}

// noteEffect is called for each ApplicationSet, with what the whole plan does to it.
func (a *argoCD) noteEffect(before, after *generate.Set, effect impact.Effect) {
	loses := func(protected bool) bool {
		isRemoval := func(change impact.ApplicationChange) bool { return change.IsRemoval(protected) }
		return len(effect.Unknown) > 0 || slices.ContainsFunc(effect.Applications, isRemoval)
	}
	if loses(true) {
		a.losing = append(a.losing, losingSet{before: before, after: after, onlyByPruning: !loses(false)})
	}
}

// planHolds says which removals would wait for approval.
func (r *run) planHolds(ctx context.Context) error {
	for _, argo := range r.argoCDs {
		removals, err := r.removalsIn(ctx, argo)
		if err != nil {
			return err
		}
		ledger, err := r.ledgerAfter(ctx, argo, removals)
		if err != nil {
			return err
		}
		for _, planned := range removals {
			state := planned.removal.State
			if ledger != nil && ledger.Standing(planned.result.FleetCluster).OverBudget {
				state = v1alpha1.RemovalStateOverBudget
			}
			planned.result.Held = whyHeld(state, planned.budget.Limit)
		}
	}
	return nil
}

// removalsIn puts each change to the operator's decision. It evaluates again only the sets that lose something.
func (r *run) removalsIn(ctx context.Context, argo *argoCD) ([]plannedRemoval, error) {
	if len(argo.changes) == 0 {
		return nil, nil
	}
	fleet, err := r.fleetOf(ctx, argo)
	if err != nil {
		return nil, err
	}
	losing := argo.losingSets()
	fleet.Sets = slices.DeleteFunc(slices.Clone(fleet.Sets), func(set impact.LiveSet) bool { return !losing.Has(set.Set) })
	var removals []plannedRemoval
	for _, change := range argo.changes {
		if asked := change.rules.PreviewIn(fleet, change.observed).Removal; asked != nil {
			removals = append(removals, plannedRemoval{result: change.result, removal: asked, budget: change.rules.Budget})
		}
	}
	return removals, nil
}

func (a *argoCD) losingSets() sets.Set[*generate.Set] {
	secrets := slices.AppendSeq(slices.Collect(maps.Values(a.before)), maps.Values(a.after))
	anyProtected := slices.ContainsFunc(secrets, clustersecret.IsProtected)
	losing := sets.New[*generate.Set]()
	for _, set := range a.losing {
		if anyProtected || !set.onlyByPruning {
			losing.Insert(set.before, set.after)
		}
	}
	return losing
}

func whyHeld(state v1alpha1.RemovalState, limit budget.Limit) string {
	const held = "the operator would hold this until 'fleetcluster approve', as "
	switch state {
	case v1alpha1.RemovalStateProtected:
		return held + "the cluster is protected"
	case v1alpha1.RemovalStateOtherProtected:
		return held + "it takes from another cluster, which is protected"
	case v1alpha1.RemovalStateOverBudget:
		return held + "more clusters have a removal than --removal-budget=" + limit.String() + " allows"
	default:
		return ""
	}
}

// ledgerAfter puts the planned removals to an Argo CD's budget. It returns nil if none counts against that.
func (r *run) ledgerAfter(ctx context.Context, argo *argoCD, removals []plannedRemoval) (*budget.Ledger, error) {
	var ledger *budget.Ledger
	for _, planned := range removals {
		request, counts := registration.BudgetRequest(planned.removal)
		if !counts || !planned.budget.Limit.IsSet() {
			continue
		}
		if ledger == nil {
			spent, err := r.spent(ctx, argo.namespace)
			if err != nil {
				return nil, err
			}
			ledger = budget.NewLedger(planned.budget, spent)
			r.requestWaiting(ledger, argo)
		}
		ledger.Request(planned.result.FleetCluster, request, argo.guarded, r.now)
	}
	return ledger, nil
}

// spent returns an Argo CD's recent removals, as far as they can be seen.
func (r *run) spent(ctx context.Context, argoCD string) (map[string]time.Time, error) {
	if r.tree != nil {
		return nil, nil
	}
	spent, err := guard.Spent(ctx, r.before, argoCD)
	if apierrors.IsForbidden(err) {
		r.report.Notes = append(r.report.Notes, fmt.Sprintf("recent removals count against the budget too; to include them, "+
			"grant the permission to get ConfigMap %s/%s", argoCD, guard.ConfigMap))
		return nil, nil
	}
	return spent, err
}

// requestWaiting counts the removals that wait on the FleetClusters that were read.
func (r *run) requestWaiting(ledger *budget.Ledger, argo *argoCD) {
	for key, fc := range r.live {
		request, counts := registration.BudgetRequest(fc.Status.Removal)
		ref := fc.Status.ArgoCDSecretRef
		if counts && ref != nil && ref.Namespace == argo.namespace {
			ledger.Request(key.String(), request, argo.guarded, r.now)
		}
	}
}
