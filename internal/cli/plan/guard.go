package plan

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// plannedRemoval is a change that the operator's own decision takes for a removal.
type plannedRemoval struct {
	result  *Cluster
	removal *v1alpha1.Removal
	budget  budget.Budget
}

// noteRemoval is called once a FleetCluster's Secret is planned. removal is nil for a harmless change.
func (a *argoCD) noteRemoval(result *Cluster, operator Operator, removal *v1alpha1.Removal) {
	if removal != nil && result.Action != ActionNone {
		a.removals = append(a.removals, plannedRemoval{result: result, removal: removal, budget: operator.Rules.Budget})
	}
}

// planHolds says which removals would wait for approval.
func (r *run) planHolds(ctx context.Context) error {
	for _, argo := range r.argoCDs {
		ledger, err := r.ledgerAfter(ctx, argo)
		if err != nil {
			return err
		}
		for _, planned := range argo.removals {
			state := planned.removal.State
			if ledger != nil && ledger.Standing(planned.result.FleetCluster).OverBudget {
				state = v1alpha1.RemovalStateOverBudget
			}
			planned.result.Held = whyHeld(state, planned.budget.Limit)
		}
	}
	return nil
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
func (r *run) ledgerAfter(ctx context.Context, argo *argoCD) (*budget.Ledger, error) {
	var ledger *budget.Ledger
	for _, planned := range argo.removals {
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

// fleetOf returns an Argo CD as the operator will see it once the manifests' ApplicationSets are applied.
func (r *run) fleetOf(ctx context.Context, argo *argoCD) (removal.Fleet, error) {
	if argo.fleet != nil {
		return *argo.fleet, nil
	}
	settings, err := r.settingsOf(ctx, argo.namespace)
	if err != nil {
		return removal.Fleet{}, err
	}
	existing, err := r.before.sets(ctx, settings)
	if err != nil {
		return removal.Fleet{}, err
	}
	view := applications.SetsView{ArgoCD: settings.behaviour}
	for _, key := range keysOf(existing.sets, r.input.sets) {
		set, exists := existing.sets[key]
		if manifest := r.input.sets[key]; manifest != nil && !manifest.Equal(set.Set) {
			set = impact.NewLiveSet(manifest.Set, nil) // Its live Applications are those of the set as it was.
		}
		if exists || settings.Serves(key.Namespace) {
			view.Sets = append(view.Sets, set)
		}
	}
	argo.fleet = &removal.Fleet{SetsView: view, Clusters: plannedClusters{argo}}
	return *argo.fleet, nil
}
