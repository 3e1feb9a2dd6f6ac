package controllers

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// settleBudget puts a decision's removal to the budget, and spends that if the removal goes ahead within it.
// What the budget says is added to the observation, and the decision is made anew. The only error is problem.ErrOutdated.
func (r *reconciler) settleBudget(
	ctx context.Context, o registration.Observation, d registration.Decision,
) (registration.Observation, registration.Decision, error) {
	if !d.SpendsBudget {
		o.Standing, o.BudgetErr = r.syncBudget(ctx, o, d)
		if o.Standing != (budget.Standing{}) || o.BudgetErr != nil {
			o, d = r.decide(ctx, o)
		}
	}
	if !d.SpendsBudget {
		return o, d, nil
	}

	err := r.spendBudget(ctx, o)
	if err == nil || errors.Is(err, problem.ErrOutdated) {
		return o, d, err
	}
	// The removal stays pending, and rotation and repair go on.
	o.Standing = budget.Standing{}
	o.BudgetErr = err
	o, d = r.decide(ctx, o)
	return o, d, nil
}

// syncBudget enters an outstanding removal in the budget's ledger, and returns where it stands.
// One that has been approved, reverted or carried out leaves the ledger.
func (r *reconciler) syncBudget(ctx context.Context, o registration.Observation, d registration.Decision) (budget.Standing, error) {
	key := o.FleetCluster.Key()
	argoCD := r.argoCDOf(o.FleetCluster)
	request, counts := registration.BudgetRequest(d.Removal)
	if !counts || !r.rules.Budget.Limit.IsSet() || argoCD == "" {
		r.guard.Withdraw(key)
		return budget.Standing{}, nil
	}
	return r.guard.Request(ctx, argoCD, key, request, o.Now)
}

// spendBudget stores a removal before it is carried out, so that no restart refills the budget.
func (r *reconciler) spendBudget(ctx context.Context, o registration.Observation) error {
	fc := o.FleetCluster
	if err := r.fleetClusters.Confirm(ctx, fc); err != nil {
		return err
	}
	return r.guard.Spend(ctx, r.argoCDOf(fc), fc.Key(), o.Standing.Change, o.Now)
}

// refundBudget is for a removal whose write has failed. It does so only if it is certain that nothing was stored.
func (r *reconciler) refundBudget(ctx context.Context, o registration.Observation, failure error) {
	refused := problem.IsDenied(failure) || errors.Is(failure, problem.ErrOutdated)
	if !refused && (o.Current == nil || !r.secrets.IsUnchanged(ctx, o.Current)) {
		return
	}
	if err := r.guard.Refund(ctx, r.argoCDOf(o.FleetCluster), o.FleetCluster.Key()); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "A restart would count a removal that was not carried out")
	}
}
