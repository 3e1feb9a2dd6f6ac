package faults

import (
	"cmp"
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	removalInBudget outcome = "a removal went ahead within the budget"
	removalApproved outcome = "a removal went ahead with an approval"
)

// removals are clusters with Applications, in an Argo CD of their own. The first one is protected.
var removals = &group{
	name: "guard", argoCD: guardedArgoCD,
	operations: []operation{
		{"create", 60, (*driver).createAfterApplications},
		{"delete", 2, (*driver).delete},
		{"delete with a drain", 3, (*driver).deleteWithDrain},
		{"approve", 60, (*driver).approve},
		{"approve a wait", 40, (*driver).approveWait},
		{"reject", 60, (*driver).reject},
		{"edit keepLabels", 3, (*driver).editKeepLabels},
		{"edit a label", 6, (*driver).editSpecLabel},
		{"restore the labels", 8, (*driver).restoreLabels},
		{"edit the plugin's label", 2, (*driver).editPluginLabel},
		{"drain", 1, func(d *driver, ctx context.Context, c *cluster) error { return d.setDrain(ctx, c, true) }},
		{"end the drain", 8, func(d *driver, ctx context.Context, c *cluster) error { return d.setDrain(ctx, c, false) }},
		{"rotate", 10, (*driver).rotate},
		{"sync the Applications", 30, (*driver).syncUnlessApprovalIsSought},
		{"tamper: delete the Secret", 3, (*driver).deleteSecret},
	},
	outcomes: []outcome{
		removalInBudget, removalApproved, windowEnded, drainCompleted, drainKeptLabel,
		deletionRejected, orphanTakenBack, waitOutlasted, waitEnded, waitApproved,
	},
	declare:          (*driver).createWithKeepLabels,
	settle:           []step{(*driver).awaitStall, (*driver).syncApplications},
	checkWrite:       (*cluster).checkGuardedWrite,
	noteStatus:       (*cluster).noteWait,
	checkSteadyState: (*cluster).checkGuardSettled,
}

// approve does what "fleetcluster approve" does.
func (d *driver) approve(ctx context.Context, c *cluster) error {
	fc := &v1alpha1.FleetCluster{}
	if err := d.hub.Get(ctx, c.key, fc); err != nil {
		return cmp.Or(client.IgnoreNotFound(err), errNotApplicable)
	}
	if !fc.Status.Removal.IsHeld() || approved(fc) != nil {
		return errNotApplicable
	}
	metav1.SetMetaDataAnnotation(&fc.ObjectMeta, v1alpha1.ApproveRemovalAnnotation, fc.Status.Removal.ID)
	return client.IgnoreNotFound(d.hub.Update(ctx, fc))
}

// approved returns the changes that a FleetCluster has an approval for.
func approved(fc *v1alpha1.FleetCluster) []string {
	if fc == nil || fc.Status.Removal == nil || !slices.Contains(fc.Approved(), fc.Status.Removal.ID) {
		return nil
	}
	return fc.Status.Removal.Changes
}

func (d *driver) createAfterApplications(ctx context.Context, c *cluster) error {
	if err := d.requireGone(ctx, c); err != nil {
		return err
	}
	if len(c.applications) > 0 && !c.orphaned {
		return d.syncApplications(ctx, c) // It reports them.
	}
	c.wait = waitState{}
	next := c.declared()
	next.policy = ""
	c.declareNow(next)
	return d.create(ctx, c)
}

func (d *driver) restoreLabels(ctx context.Context, c *cluster) error {
	next := c.declared()
	for _, key := range selectedLabels {
		next.labels[inSpec][key] = "on"
	}
	if maps.Equal(next.labels[inSpec], c.declared().labels[inSpec]) {
		return errNotApplicable
	}
	return d.putFleetCluster(ctx, c, next)
}

func (d *driver) editPluginLabel(ctx context.Context, c *cluster) error {
	return d.toggleLabel(ctx, c, inSpec, pluginLabel)
}

func (c *cluster) checkGuardedWrite(w write, all secrets) error {
	if w.before == nil {
		if err := c.checkWaitOver(w.wait, w.applications); err != nil {
			return err
		}
	}
	return cmp.Or(c.checkDrain(w), c.checkDeclaredWrite(w, all), c.checkOrphaning(w), c.checkBudget(w))
}

// checkBudget counts the clusters that had a removal which no approval names.
func (c *cluster) checkBudget(w write) error {
	const unregistered, drained = "the cluster is unregistered", "the cluster is drained"
	var changes []string
	for _, key := range append(slices.Clone(selectedLabels), pluginLabel) {
		if w.before != nil && w.after != nil && w.before.Labels[key] != "" && w.after.Labels[key] == "" {
			changes = append(changes, "label "+key+" is dropped")
		}
	}
	if w.after == nil {
		changes = []string{unregistered}
	}
	if len(changes) == 0 {
		return nil
	}
	approval := approved(w.fc)
	changes = slices.DeleteFunc(changes, func(change string) bool {
		return slices.Contains(approval, change) || change != unregistered && slices.Contains(approval, drained)
	})
	if len(changes) == 0 {
		c.fleet.outcomes.add(removalApproved)
		return nil
	}

	var inStatus *v1alpha1.Removal
	if w.fc != nil {
		inStatus = w.fc.Status.Removal
	}
	spent := w.span
	switch {
	case c.protected && slices.Equal(changes, []string{"label " + pluginLabel + " is dropped"}):
		return c.violates(unknownTakenAsSafe, "%v, though it is protected", changes)
	case c.protected:
		return c.violates(protectionIgnored, "%v", changes)
	case inStatus.IsHeld() && approval == nil:
		return c.violates(holdEndedByTime, "%v, while %v was held", changes, inStatus.Changes)
	case inStatus != nil && !inStatus.IsOutstanding():
		spent.began = inStatus.Since.Time // A deletion spends the budget once, before its drain.
	}
	return c.fleet.windows.check(removal{c, spent})
}

// checkGuardSettled lets a removal stay held, and wants the credential to have rotated all the same.
func (c *cluster) checkGuardSettled(fc *v1alpha1.FleetCluster, all secrets) error {
	d, secret := c.declared(), all[c.secretKey().Name]
	held := fc != nil && fc.Status.Removal.IsHeld() && approved(fc) == nil
	if !d.living && !held {
		return c.checkGone(fc, secret)
	}
	return c.checkRegistered(fc, secret, func() []string {
		differences, want := []string{differs("the token", tokenIn(secret), c.token(d.serial))}, d.wantedLabels()
		if held {
			return append(differences, reasonDifference(fc, v1alpha1.ConditionReady, v1alpha1.ReasonRemovalHeld),
				differs("whether the hold keeps anything back", !d.living || labelDifference(secret, want) != "", true))
		}
		if d.drain {
			differences = append(differences, reasonDifference(fc, v1alpha1.ConditionDrained, v1alpha1.ReasonDrained))
		}
		return append(differences, labelDifference(secret, want), reasonDifference(fc, v1alpha1.ConditionReady, v1alpha1.ReasonReconciled))
	})
}
