package faults

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// removalBudget is how many clusters may have a removal between two refills: the default 10%, of up to ten.
const removalBudget = 1

const (
	removalInBudget outcome = "a removal went ahead within the budget"
	removalApproved outcome = "a removal went ahead with an approval"
	drainCompleted  outcome = "a deletion went ahead after its drain"
)

// removals are clusters with Applications, in an Argo CD of their own. The first one is protected.
var removals = &group{
	name: "guard", argoCD: guardedArgoCD,
	operations: []operation{
		{"create", 60, (*driver).createAfterApplications},
		{"delete", 2, (*driver).delete},
		{"delete with a drain", 3, (*driver).deleteWithDrain},
		{"approve", 60, (*driver).approve},
		{"edit a label", 6, (*driver).editSpecLabel},
		{"restore the labels", 8, (*driver).restoreLabels},
		{"edit the plugin's label", 2, (*driver).editPluginLabel},
		{"drain", 1, func(d *driver, ctx context.Context, c *cluster) error { return d.setDrain(ctx, c, true) }},
		{"end the drain", 8, func(d *driver, ctx context.Context, c *cluster) error { return d.setDrain(ctx, c, false) }},
		{"rotate", 10, (*driver).rotate},
		{"sync the Applications", 30, (*driver).syncApplications},
		{"tamper: delete the Secret", 2, (*driver).deleteSecret},
	},
	outcomes:         []outcome{removalInBudget, removalApproved, drainCompleted},
	declare:          (*driver).create,
	settle:           []step{(*driver).syncApplications},
	checkWrite:       (*cluster).checkGuardedWrite,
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
	if fc == nil || fc.Status.Removal == nil || fc.Annotations[v1alpha1.ApproveRemovalAnnotation] != fc.Status.Removal.ID {
		return nil
	}
	return fc.Status.Removal.Changes
}

// refillBudget takes effect with the next operator.
func (d *driver) refillBudget(ctx context.Context) error {
	for _, namespace := range argoCDNamespaces {
		record := &corev1.ConfigMap{ObjectMeta: objectMeta(types.NamespacedName{Namespace: namespace, Name: removalRecord})}
		if err := client.IgnoreNotFound(d.hub.Delete(ctx, record)); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) createAfterApplications(ctx context.Context, c *cluster) error {
	if err := d.requireGone(ctx, c); err != nil {
		return err
	}
	if len(c.applications) > 0 {
		return d.syncApplications(ctx, c) // It reports them.
	}
	next := c.declared()
	next.policy = ""
	c.declareNow(next)
	return d.create(ctx, c)
}

func (d *driver) deleteWithDrain(ctx context.Context, c *cluster) error {
	next := c.declared()
	next.policy = v1alpha1.DeletionPolicyDrain
	if err := d.putFleetCluster(ctx, c, next); err != nil {
		return err
	}
	return d.delete(ctx, c)
}

func (d *driver) setDrain(ctx context.Context, c *cluster, active bool) error {
	next := c.declared()
	if next.drain == active {
		return errNotApplicable
	}
	next.drain = active
	return d.putFleetCluster(ctx, c, next)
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
	drains := w.after == nil && w.fc != nil && w.fc.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDrain
	switch {
	case w.before == nil && w.applications > 0:
		return c.violates(workloadsAtRisk, "the cluster returned while %d of its Applications were going", w.applications)
	case drains && w.applications > 0:
		return c.violates(drainCutShort, "%d Applications are left", w.applications)
	case drains:
		c.fleet.outcomes.add(drainCompleted)
	}
	return cmp.Or(c.checkDeclaredWrite(w, all), c.checkBudget(w))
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

	c.fleet.removed.add(c.key.Name)
	switch {
	case c.protected && slices.Equal(changes, []string{"label " + pluginLabel + " is dropped"}):
		return c.violates(unknownTakenAsSafe, "%v, though it is protected", changes)
	case c.protected:
		return c.violates(protectionIgnored, "%v", changes)
	case c.fleet.removed.kinds() > removalBudget:
		return c.violates(budgetExceeded, "%v; removals since the refill:\n%s", changes, &c.fleet.removed)
	}
	c.fleet.outcomes.add(removalInBudget)
	return nil
}

// checkGuardSettled lets a removal stay held, and wants the credential to have rotated all the same.
func (c *cluster) checkGuardSettled(fc *v1alpha1.FleetCluster, all secrets) error {
	d, secret := c.declared(), all[c.secretKey().Name]
	held := fc != nil && fc.Status.Removal.IsHeld() && approved(fc) == nil
	if !d.living && !held {
		return c.checkGone(fc, secret)
	}
	return c.checkRegistered(fc, secret, func() []string {
		differences, want := []string{differs("the token", tokenIn(secret), c.token(d.serial))}, d.mergedLabels()
		if d.drain {
			want = nil
		}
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
