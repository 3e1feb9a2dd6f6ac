package registration

import (
	"cmp"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// permitDeletion asks the guard whether the Secret may go, after a drain if the policy asks for one.
func (c *cluster) permitDeletion(f *Findings, policy v1alpha1.DeletionPolicy) permission {
	if !c.secretStands() || !c.guarded() || c.destroyed() {
		return permission{granted: true}
	}
	p := proposal{unregisters: true, drains: policy == v1alpha1.DeletionPolicyDrain}
	if p.drains {
		p.keepLabels = c.keepLabels()
	}
	last := c.FleetCluster.Status.Removal
	// To give up a drain that was allowed needs no second approval, but to add one does.
	wasAllowed := hasKind(last, v1alpha1.RemovalKindUnregister) && last.State == v1alpha1.RemovalStateAllowed
	if wasAllowed && (!p.drains || hasKind(last, v1alpha1.RemovalKindDrain)) {
		return permission{granted: true, removal: last}
	}

	p.cost = c.costOfDeletion(f, p.drains)
	switch {
	case !f.IsJudged(), c.cannotJudgeAgainYet(f, p.cost.Unseen):
		return c.awaitJudgement(f, PartExistence)
	case p.cost.IsHarmless():
		return permission{granted: true}
	case last == nil && c.awaitsProbe():
		f.hold(PartExistence, problem.New(v1alpha1.ReasonRemovalPending, "waiting for a probe, to see whether the cluster has been destroyed"))
		return permission{}
	default:
		return c.permit(f, PartExistence, p)
	}
}

// costOfDeletion is that of the drain, if there is one, and then of the Secret's going.
func (c *cluster) costOfDeletion(f *Findings, drains bool) removal.Cost {
	var cost removal.Cost
	if drains {
		drain, _ := c.judgeChange(f, c.own, c.withoutLabels(f, c.own).draft.Secret)
		cost = drain.Cost
	}
	going, _ := c.judgeChange(f, c.own, nil)
	cost = cost.Then(going.Cost)
	if c.expendable() {
		return cost
	}

	var targeting []string
	for _, app := range c.targeting(c.leaving()) {
		targeting = append(targeting, app.Name)
	}
	cost.Unseen = cmp.Or(cost.Unseen, c.unseenApplications())
	return cost.Stranding(targeting)
}

// awaitsProbe reports whether a probe that is under way may show the cluster to be destroyed. Its end brings another reconcile.
func (c *cluster) awaitsProbe() bool {
	unprobed := c.Checks.Liveness == check.LivenessPending || c.Checks.Liveness == check.LivenessNotProbed
	isSilent := clustersecret.IsCluster(c.own) && c.known.SilentSince != nil
	return c.Checks.Probing && unprobed && isSilent && c.droppedByProducer()
}
