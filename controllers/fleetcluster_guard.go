package controllers

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// observeFleet leaves it to the decision to ask for the ApplicationSets, which few decisions need.
func (r *reconciler) observeFleet(ctx context.Context, argoCD string, o *registration.Observation) {
	key, now := o.FleetCluster.Key(), o.Now
	o.Verdict = r.guard.Verdict(argoCD, key)
	o.Fleet = func() registration.Fleet {
		return registration.Fleet{SetsView: r.applications.Sets(ctx, key, argoCD, now), Clusters: r.secrets.Clusters(argoCD)}
	}
}

// writeWithoutRemoval leaves a removal that could not be recorded pending, so that rotation and repair go on.
func (r *reconciler) writeWithoutRemoval(ctx context.Context, s *scope, why error) error {
	s.observed.Verdict = budget.Verdict{}
	if err := r.decide(ctx, s); err != nil {
		return err
	}
	s.decision.Hold(registration.PartNone, why)
	return r.write(ctx, s)
}

// refundIfFailed gives the budget back if it is certain that the write was not stored.
func (r *reconciler) refundIfFailed(ctx context.Context, s *scope, failure error) {
	if failure == nil || s.decision.RecordRemoval == "" {
		return
	}
	refused := problem.IsDenied(failure) || errors.Is(failure, problem.ErrOutdated)
	if !refused && (s.observed.Current == nil || !r.secrets.IsUnchanged(ctx, s.observed.Current)) {
		return
	}
	if err := r.guard.Refund(ctx, s.argoCD, s.fc.Key()); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "A restart would count a removal that was not carried out")
	}
}

// countRemoval tells the budget of the removal that waits. If that changes its verdict, the decision is made again.
func (r *reconciler) countRemoval(ctx context.Context, s *scope) error {
	if s.decision.RecordRemoval != "" || s.argoCD == "" {
		return nil
	}
	request, counts := registration.BudgetRequest(s.decision.Removal)
	if !counts || !r.inputs.Rules.Budget.Limit.IsSet() {
		r.guard.Withdraw(s.fc.Key())
		return nil
	}
	verdict, err := r.guard.Request(ctx, s.argoCD, s.fc.Key(), request, s.observed.Now)
	s.decision.Hold(registration.PartNone, err)
	if err == nil && verdict != s.observed.Verdict && s.observed.CurrentErr == nil && (verdict.Held != request.Held || verdict.Allows(request.Change, s.observed.Now)) {
		return problem.ErrOutdated
	}
	return nil
}
