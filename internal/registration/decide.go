package registration

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Decide returns what to do about a FleetCluster. It is a pure function, and changes nothing that it is given.
func (r Rules) Decide(o Observation) Decision {
	c := newCluster(r, o)
	f := &Findings{}

	var d Decision
	switch {
	case c.phase == PhaseLeaving:
		d = c.leave(f)
	case c.CurrentErr != nil:
		d = c.unchanged()
		f.hold(PartExistence, c.CurrentErr)
	default:
		d = c.stay(f)
	}
	f.hold(PartNone, c.BudgetErr)
	d.Updates, d.unwrittenUpdates = c.updates(f, d.rolled)

	d.Findings = *f
	c.redact(&d)
	d.Claims = slices.Concat(d.Claims, clustersecret.ClaimsOf(d.Secret), f.delayedClaims())
	if d.Requests.Rotation == nil {
		// No new connection waits any more.
		d.Connection.UnansweredSince = nil
		d.Connection.EditedAt = nil
	}
	return d
}

// stay decides about a FleetCluster that is not being deleted.
func (c *cluster) stay(f *Findings) Decision {
	d := c.maintain(f, c.FleetCluster.Status.Removal)
	if d.Action == ActionNone && !f.hasProblems() {
		retired := c.retireAccounts(f, d.Secret, d.Accounts)
		d.Accounts = retired.remaining
		d.Requests.AccountRemoval = retired.request
	}
	c.reportInCluster(f)
	d.Omissions = c.omissions(d.Secret)
	return d
}

// maintain brings the Secret as close to what is declared as the inputs, the checks and the guard permit.
// outstanding is the removal that has been asked for already, if any.
//
// The draft starts as a copy of the current Secret, and only a good input replaces a part of it.
// So a fault changes nothing, and equal meaning leaves equal bytes.
func (c *cluster) maintain(f *Findings, outstanding *v1alpha1.Removal) Decision {
	d := c.unchanged()
	d.Removal = outstanding

	// 1. The name, the labels and the annotations.
	metadata := c.declareMetadata()
	d.ForeignInventory = metadata.foreignInventory
	if err := c.validateArrival(metadata); err != nil {
		f.hold(PartExistence, err)
		return d
	}

	// 2. The server and the credential.
	conn := c.declareConnection(f, metadata.draft)
	d.Connection = conn.status
	d.Accounts = conn.accounts
	d.Requests = conn.requests
	f.hold(PartMetadata, metadata.err)
	// A new or adopted Secret has nothing of ours to keep, so it waits until nothing is wrong.
	if conn.draft == nil || c.own == nil && f.hasProblems() {
		return d
	}

	// 3. The labels that a drain takes off.
	drain := c.drain(f, conn.draft)
	if drain.uncertain && c.own == nil {
		f.hold(PartExistence, problem.New(v1alpha1.ReasonRemovalPending, "evaluating the ApplicationSets, to see which labels the drain keeps off"))
		return d
	}

	// 4. The labels that wait for an earlier wave.
	waves := c.holdBackWaves(f, drain.draft.Secret, metadata.err != nil)
	d.Waves = waves.status
	d.WorkloadsReady = waves.condition
	if waves.draft == nil {
		return d
	}

	// 5. What the guard lets through.
	guard := c.guard(f, guardInput{
		desired:          waves.draft,
		otherCluster:     conn.otherCluster,
		outstanding:      outstanding,
		labelsUncertain:  mayHideKeys(metadata.err, outstanding) || drain.uncertain || waves.uncertain,
		connectionIsKept: conn.isKept,
	})
	d.Removal = guard.removal
	d.SpendsBudget = guard.spendsBudget
	if guard.keepsConnection {
		d.Connection = c.statusWhileKept(conn.otherCluster)
	}
	if guard.draft == nil {
		return d
	}

	// 6. The updates that wait for their turn.
	d.rolled = c.roll(f, guard, metadata.err != nil)
	if d.rolled.keepsRemoval {
		d.Removal = waitingRemoval(guard)
		d.SpendsBudget = false
	}

	// 7. The labels that a drain leaves on until a later wave has gone.
	permitted := c.drainInReverse(f, d.rolled.draft, waves.draft)

	// 8. Whether the cluster is protected or expendable from now on.
	protection := c.protect(f, permitted, guard.removal != nil)
	d.UnprotectedSince = protection.unprotectedSince
	d.ExpendableSince = protection.expendableSince
	desired := protection.draft
	f.hold(PartMetadata, c.validateUnmoved(metadata.inputs, desired))

	// 9. A second Secret of the same cluster.
	d.Duplicate = c.syncDuplicate(f, duplicateInput{
		desired:              desired,
		inputs:               metadata.inputs,
		verified:             d.Connection.Verified,
		removalIsOutstanding: f.HoldsForRemoval() || guard.removal.IsOutstanding(),
	})

	// 10. The write.
	d.Action = c.actionFor(f, desired)
	if d.Action != ActionNone {
		d.Secret = desired
		c.endWait(f, desired)
	}
	d.Drained = c.drainedCondition(f, d.Secret, drain.draft.Secret)
	return d
}

// actionFor returns the write that turns the current Secret into the desired one.
func (c *cluster) actionFor(f *Findings, desired *corev1.Secret) Action {
	if c.Current == nil {
		return c.unlessSuspended(f, ActionCreate, "the cluster is not registered")
	}
	diff := clustersecret.Changes(c.Current, desired)
	if len(diff) == 0 {
		return ActionNone
	}
	return c.unlessSuspended(f, ActionUpdate, "the Argo CD Secret differs in "+strings.Join(diff.Fields(), ", "))
}

func (c *cluster) unlessSuspended(f *Findings, action Action, due string) Action {
	if !c.suspended() {
		return action
	}
	f.hold(PartExistence, problem.New(v1alpha1.ReasonSuspended, "%s; remove spec.suspend to let the operator write", due))
	return ActionNone
}

// reportInCluster stops no write: the labels are right, and count as soon as Argo CD allows the cluster again.
func (c *cluster) reportInCluster(f *Findings) {
	f.hold(PartNone, c.InClusterErr)
	if c.InClusterDisabled {
		f.hold(PartNone, problem.New(v1alpha1.ReasonInClusterDisabled,
			`Argo CD deploys nothing to its own cluster while ConfigMap %s has cluster.inClusterEnabled: "false"; remove that key`,
			applications.MainConfigMap))
	}
}
