package controllers

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// decide makes the decision. Most need nothing more than was observed. A change that ApplicationSets can see needs a
// judgement, and a removal needs the budget; each is added to the observation, and the decision is made anew.
func (r *reconciler) decide(ctx context.Context, o registration.Observation) (registration.Observation, registration.Decision, error) {
	key := o.FleetCluster.Key()
	d := r.rules.Decide(o)

	if d.IsJudged() {
		r.judge.Forget(key)
	} else {
		o.Judgements = r.judgeChange(ctx, o)
		d = r.rules.Decide(o)
	}

	if !d.SpendsBudget {
		o.Budget, o.BudgetErr = r.askBudget(ctx, o, d)
		if o.Budget != (budget.Standing{}) || o.BudgetErr != nil {
			d = r.rules.Decide(o)
		}
	}

	if d.SpendsBudget {
		err := r.spendBudget(ctx, o)
		if errors.Is(err, problem.ErrOutdated) {
			return o, d, err
		}
		if err != nil {
			// The removal stays pending, and rotation and repair go on.
			o.Budget = budget.Standing{}
			o.BudgetErr = err
			d = r.rules.Decide(o)
		}
	}

	logDecision(ctx, d)
	return o, d, nil
}

func (r *reconciler) judgeChange(ctx context.Context, o registration.Observation) removal.Judgements {
	key := o.FleetCluster.Key()
	argoCD := r.argoCDOf(o.FleetCluster)
	return r.judge.Judge(ctx, o, func() removal.Fleet { return r.observeFleet(ctx, key, argoCD, o.Now) })
}

// askBudget counts the removal that waits, and returns where it stands. Any other request of the FleetCluster ends.
func (r *reconciler) askBudget(ctx context.Context, o registration.Observation, d registration.Decision) (budget.Standing, error) {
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
	return r.guard.Spend(ctx, r.argoCDOf(fc), fc.Key(), o.Budget.Change, o.Now)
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

func logDecision(ctx context.Context, d registration.Decision) {
	log := ctrl.LoggerFrom(ctx).V(1)
	log.Info("Decided", "phase", d.Phase, "action", d.Action, "removeFinalizer", d.RemoveFinalizer, "recheckAt", d.RecheckAt)
	for _, hold := range d.Holds {
		log.Info("Holding", "part", hold.Part, "reason", hold.Reason, "message", hold.Message)
	}
}
