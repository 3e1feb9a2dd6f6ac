package controllers

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"fleetcluster.dev/fleetcluster/internal/registration"
)

// decide makes the decision. Most need nothing more than was observed. A change that ApplicationSets can see needs
// a judgement: that is added to the observation, if it comes in time, and the decision is made anew.
func (r *reconciler) decide(ctx context.Context, o registration.Observation) (registration.Observation, registration.Decision) {
	key := o.FleetCluster.Key()
	d := r.rules.Decide(o)
	if d.IsJudged() {
		r.judge.Forget(key)
		return o, d
	}
	o.Statuses, o.StatusesErr = r.applications.Statuses(ctx, key, r.argoCDOf(o.FleetCluster))
	o.Judgements = r.judge.Judge(ctx, o, r.fleetObserver(ctx, o))
	return o, r.rules.Decide(o)
}

// follow has the FleetCluster woken by the Applications that a decision waits for, and by no others if it can do without.
func (r *reconciler) follow(o registration.Observation, d registration.Decision) {
	key := o.FleetCluster.Key()
	r.applications.Follow(key, d.Followed, o.Statuses)
	if !d.DependsOnApplications() {
		r.applications.NarrowToSets(key, d.AwaitedSets)
	}
}

func logDecision(ctx context.Context, d registration.Decision) {
	log := ctrl.LoggerFrom(ctx).V(1)
	log.Info("Decided", "phase", d.Phase, "action", d.Action, "removeFinalizer", d.RemoveFinalizer, "recheckAt", d.RecheckAt)
	for _, hold := range d.Holds {
		log.Info("Holding", "part", hold.Part, "reason", hold.Reason, "message", hold.Message)
	}
}
