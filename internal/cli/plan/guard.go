package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// guardedChange is a change to the Secret of a FleetCluster, which the operator's guard gets to judge.
type guardedChange struct {
	result    *Cluster
	budget    budget.Budget
	protected bool
	// wasHeld is whether a removal there is held for the budget already.
	wasHeld bool
}

// noteChange is called once a FleetCluster's Secret is planned. fc is as it would be, or as it was if it is deleted.
func (a *argoCD) noteChange(result *Cluster, operator Operator, fc *v1alpha1.FleetCluster, secret string) {
	before := a.before[secret]
	o := registration.Observation{FleetCluster: fc, Current: before}
	if before == nil || result.Action == ActionNone || o.Expendable() {
		return
	}
	a.guarded = append(a.guarded, guardedChange{
		result: result, budget: operator.Rules.Budget,
		protected: o.Protected(),
		wasHeld:   fc.Status.Removal != nil && fc.Status.Removal.State == v1alpha1.RemovalStateOverBudget,
	})
}

func (c guardedChange) isRemoval() bool {
	return c.result.strands || slices.ContainsFunc(c.result.ApplicationSets, func(set SetEffect) bool {
		return set.Unknown != "" || slices.ContainsFunc(set.changes, func(change impact.ApplicationChange) bool { return change.IsRemoval(c.protected) })
	})
}

// planHolds says which removals would wait for approval, by putting them to the operator's own budget.
func (r *run) planHolds(ctx context.Context) error {
	const approve = "the operator would hold this until 'fleetcluster approve', as "
	for _, argo := range r.argoCDs {
		var ledger *budget.Ledger
		var counted []guardedChange
		clusters := clustersecret.CountGuarded(slices.Collect(maps.Values(argo.before)))
		for _, change := range argo.guarded {
			switch {
			case !change.isRemoval():
			case change.protected:
				change.result.Held = approve + "the cluster is protected"
			case change.budget.Limit.IsSet():
				if ledger == nil {
					var err error
					if ledger, err = r.ledger(ctx, argo.namespace, change.budget, clusters); err != nil {
						return err
					}
				}
				ledger.Request(change.result.FleetCluster, budget.Request{Change: "planned", Held: change.wasHeld}, clusters, r.now)
				counted = append(counted, change)
			}
		}
		for _, change := range counted {
			if ledger.Verdict(change.result.FleetCluster).Held {
				change.result.Held = approve + "more clusters have a removal than --removal-budget=" + change.budget.Limit.String() + " allows"
			}
		}
	}
	return nil
}

// ledger returns an Argo CD's budget as it stands: what is recorded, and what waits on the FleetClusters that were read.
func (r *run) ledger(ctx context.Context, argoCD string, b budget.Budget, clusters int) (*budget.Ledger, error) {
	var recorded map[string]time.Time
	if r.tree == nil {
		var err error
		if recorded, err = guard.Recorded(ctx, r.before, argoCD); apierrors.IsForbidden(err) {
			r.report.Notes = append(r.report.Notes, fmt.Sprintf("recent removals count against the budget too; to include them, "+
				"grant the permission to get ConfigMap %s/%s", argoCD, guard.ConfigMap))
		} else if err != nil {
			return nil, err
		}
	}
	ledger := budget.NewLedger(b, recorded)
	for key, fc := range r.live {
		if request, counts := registration.BudgetRequest(fc.Status.Removal); counts && cmp.Or(fc.Status.ArgoCDSecretRef, &v1alpha1.ArgoCDSecretReference{}).Namespace == argoCD {
			ledger.Request(key.String(), request, clusters, r.now)
		}
	}
	return ledger, nil
}

// fleetOf returns an Argo CD with the manifests' sets, for a drain to tell which labels have to stay.
func (r *run) fleetOf(ctx context.Context, argo *argoCD) (func() registration.Fleet, error) {
	settings, err := r.settingsOf(ctx, argo.namespace)
	if err != nil {
		return nil, err
	}
	existing, err := r.before.sets(ctx, settings)
	view := applications.SetsView{ArgoCD: settings.behaviour}
	for _, key := range keysOf(existing.sets, r.input.sets) {
		set, exists := existing.sets[key]
		if manifest := r.input.sets[key]; manifest != nil {
			set.Set = manifest.Set
		}
		if exists || settings.Serves(key.Namespace) {
			view.Sets = append(view.Sets, set)
		}
	}
	return func() registration.Fleet {
		return registration.Fleet{SetsView: view, Clusters: slices.Collect(maps.Values(argo.after))}
	}, err
}
