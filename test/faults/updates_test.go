package faults

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// versionLabel comes from the shared defaults, and is the targetRevision of each cluster's Application.
const versionLabel = "workloads.web"

var defaultsKey = types.NamespacedName{Namespace: namespaces[0], Name: "defaults"}

const (
	rolledUnattended  outcome = "a good update reached every cluster unattended"
	budgetFilled      outcome = "as many updates were in flight as the budget allows"
	updateHeld        outcome = "a bad update held the rest"
	heldUntilApproved outcome = "a rollout went on after an approval"
	heldUntilWell     outcome = "a rollout went on after a recovery"
	badUpdateReverted outcome = "a bad update was reverted"
	rotatedPastUpdate outcome = "a credential passed an update that waited"
)

// updates are clusters that share one line, which gives a workload's version.
var updates = &group{
	name: "updates", argoCD: orderedArgoCD, namespace: defaultsKey.Namespace, sets: []string{versionLabel},
	operations: []operation{
		{"create", 120, (*driver).create},
		{"delete", 1, unlessSteered((*driver).deleteUpdated)},
		{"approve", 120, (*driver).approve},
		{"release a version", 400, (*driver).releaseAtRest},
		{"release a version during a rollout", 2, unlessSteered((*driver).release)},
		{"revert a bad version", 60, asRemedy(badUpdateReverted, (*driver).revertFailure)},
		{"revert any version", 1, unlessSteered((*driver).revert)},
		{"approve a bad result", 60, asRemedy(heldUntilApproved, (*driver).approveFailure)},
		{"rotate", 40, (*driver).rotate},
		{"degrade an Application", 2, unlessSteered((*driver).degrade)},
		{"recover", 60, asRemedy(heldUntilWell, (*driver).recoverFailure)},
		{"tamper: delete the Secret", 1, unlessSteered((*driver).deleteUpdatedSecret)},
	},
	outcomes: []outcome{rolledUnattended, budgetFilled, updateHeld, heldUntilApproved, heldUntilWell, badUpdateReverted, rotatedPastUpdate},
	declare:  (*driver).createWithDefaults,
	settle: []step{
		(*driver).approve, (*driver).deploy, (*driver).recoverApplications, (*driver).approveLastingFailure,
	},
	checkWrite:       (*cluster).checkUpdateWrite,
	checkSteadyState: (*cluster).checkUpdatesSettled,
}

func revisionIn(secret *corev1.Secret) targetRevision {
	if secret == nil {
		return ""
	}
	return targetRevision(secret.Labels[versionLabel])
}

func (d *driver) createWithDefaults(ctx context.Context, c *cluster) error {
	if err := d.putDefaults(ctx, firstRevision); err != nil {
		return err
	}
	first := c.declared()
	first.labels, first.defaults = [origins]map[string]string{}, defaultsKey.Name
	c.declareNow(first)
	return d.create(ctx, c)
}

func (d *driver) putDefaults(ctx context.Context, revision targetRevision) error {
	file := fmt.Sprintf("workloads: {web: %s}", revision)
	return d.put(ctx, &corev1.ConfigMap{ObjectMeta: objectMeta(defaultsKey), Data: map[string]string{"all.yaml": file}}, intact)
}

// reports are the statuses of the FleetClusters, as they were at some moment of a span.
type reports struct {
	span
	of map[*cluster]*v1alpha1.FleetClusterStatus
}

// readReports tells the model what the operator has said that it knows.
func (d *driver) readReports(ctx context.Context, f *fleet) (reports, error) {
	began := time.Now()
	var list v1alpha1.FleetClusterList
	if err := d.hub.List(ctx, &list, client.InNamespace(defaultsKey.Namespace)); err != nil {
		return reports{}, err
	}
	reported := reports{span{began, time.Now()}, map[*cluster]*v1alpha1.FleetClusterStatus{}}
	for _, fc := range list.Items {
		if c := f.named(fc.Name); len(c.deployments) > 0 && fc.DeletionTimestamp == nil {
			reported.of[c] = &fc.Status
		}
	}
	f.rollout.noteReports(reported)
	return reported, nil
}

// failureOn returns a FleetCluster that is held by a bad update, or where one has gone wrong.
func (d *driver) failureOn(ctx context.Context, c *cluster) (*v1alpha1.FleetCluster, error) {
	fc, err := d.living(ctx, c)
	if err != nil {
		return nil, err
	}
	if len(fc.Status.Failures()) == 0 {
		return nil, errNotApplicable
	}
	_, err = d.readReports(ctx, c.fleet)
	return fc, err
}

func (d *driver) approveFailure(ctx context.Context, c *cluster) error {
	return d.approveFailureIf(ctx, c, func(v1alpha1.UpdateFailure) bool { return true })
}

// approveLastingFailure approves only what neither a recovery nor a revert will end, so that those must end the rest.
func (d *driver) approveLastingFailure(ctx context.Context, c *cluster) error {
	return d.approveFailureIf(ctx, c, func(failure v1alpha1.UpdateFailure) bool {
		return c.fleet.rollout.needsApproval(c, failure)
	})
}

// approveFailureIf does what "fleetcluster approve" does.
func (d *driver) approveFailureIf(ctx context.Context, c *cluster, approves func(v1alpha1.UpdateFailure) bool) error {
	fc, err := d.failureOn(ctx, c)
	if err != nil {
		return err
	}
	failures := fc.Status.Failures()
	i := slices.IndexFunc(failures, approves)
	if i < 0 || fc.Annotations[v1alpha1.ApproveRemovalAnnotation] == failures[i].ID {
		return errNotApplicable
	}
	c.fleet.rollout.noteApproval(failures[i])
	metav1.SetMetaDataAnnotation(&fc.ObjectMeta, v1alpha1.ApproveRemovalAnnotation, failures[i].ID)
	return d.hub.Update(ctx, fc)
}

func (d *driver) deleteUpdated(ctx context.Context, c *cluster) error {
	c.fleet.rollout.noteLoss(c)
	return d.delete(ctx, c)
}

func (d *driver) deleteUpdatedSecret(ctx context.Context, c *cluster) error {
	c.fleet.rollout.noteLoss(c)
	return d.deleteSecret(ctx, c)
}

func (c *cluster) checkUpdateWrite(w write, all secrets) error {
	if w.rotates() && !w.isUpdate() && w.fc != nil && len(w.fc.Status.WaitingKeys) > 0 {
		c.fleet.outcomes.add(rotatedPastUpdate)
	}
	if w.after != nil && revisionIn(w.after) == "" {
		return c.violates(labelLost, "%s, in version %s", versionLabel, w.after.ResourceVersion)
	}
	return cmp.Or(c.checkDeclaredWrite(w, all), c.fleet.rollout.checkWrite(c, w))
}

func (w write) isUpdate() bool {
	return w.before != nil && w.after != nil && revisionIn(w.before) != revisionIn(w.after)
}

func (c *cluster) checkUpdatesSettled(fc *v1alpha1.FleetCluster, all secrets) error {
	d, secret := c.declared(), all[c.secretKey().Name]
	if !d.living {
		return c.checkGone(fc, secret)
	}
	return c.checkRegistered(fc, secret, func() []string {
		return []string{
			differs("the token", tokenIn(secret), c.token(d.serial)), differs("the version", revisionIn(secret), c.fleet.rollout.revision()),
			reasonDifference(fc, v1alpha1.ConditionReady, v1alpha1.ReasonReconciled),
			reasonDifference(fc, v1alpha1.ConditionReachable, v1alpha1.ReasonAuthenticated),
			differs("status.updates", describeUpdates(&fc.Status), ""),
		}
	})
}

// describeUpdates returns what a status says of its cluster's part in the rollout, or "".
func describeUpdates(status *v1alpha1.FleetClusterStatus) string {
	var text string
	for _, update := range status.Updates {
		text += fmt.Sprintf("[since=%s waiting=%t turn=%t", update.RolloutSince.Format(historyTime), update.Waiting != nil, update.Turn() != nil)
		if started := update.Started; started != nil {
			text += fmt.Sprintf(" %s outOfTurn=%t repairs=%t", started.State, started.OutOfTurn, started.Repairs)
		}
		text += fmt.Sprintf(" failures=%v accepted=%v]", status.Failures(), update.Accepted)
	}
	return text
}
