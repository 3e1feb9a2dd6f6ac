package faults

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	waitOutlasted outcome = "a wait for Applications went on past its limit"
	waitEnded     outcome = "a wait ended as its Applications went"
	waitApproved  outcome = "a wait ended by approval"
)

// waitState is what the test knows of a cluster's wait for its Applications.
type waitState struct {
	// stalled is whether status has told that it is past its limit. An approval is good until status tells of no wait.
	stalled, approved bool
}

func stalledWaits(fc *v1alpha1.FleetCluster) (ids []string) {
	for _, wait := range fc.Status.Waits {
		if wait.Stalled && (wait.Step == v1alpha1.WaitStepRegister || wait.Step == v1alpha1.WaitStepRemoveFinalizer) {
			ids = append(ids, wait.ID)
		}
	}
	return ids
}

// approveWait leaves the earlier IDs in the annotation, where they must approve nothing more.
func (d *driver) approveWait(ctx context.Context, c *cluster) error {
	fc := &v1alpha1.FleetCluster{}
	if err := d.hub.Get(ctx, c.key, fc); err != nil {
		return cmp.Or(client.IgnoreNotFound(err), errNotApplicable)
	}
	ids := slices.DeleteFunc(stalledWaits(fc), fc.IsApproved)
	if len(ids) == 0 {
		return errNotApplicable
	}
	metav1.SetMetaDataAnnotation(&fc.ObjectMeta, v1alpha1.ApproveRemovalAnnotation, strings.Join(append(fc.Approved(), ids...), ","))
	if err := d.hub.Update(ctx, fc); err != nil {
		return cmp.Or(client.IgnoreNotFound(err), errNotApplicable)
	}
	c.wait.approved = true
	return nil
}

// syncUnlessApprovalIsSought makes Argo CD slow until a wait has ended by approval. Left to chance, it would nearly always be first.
func (d *driver) syncUnlessApprovalIsSought(ctx context.Context, c *cluster) error {
	isWaitedFor := c.watched == nil && len(c.applications) > 0
	if isWaitedFor && c.fleet.outcomes.of(waitApproved) == 0 && d.rng.IntN(8) > 0 {
		return errNotApplicable
	}
	return d.syncApplications(ctx, c)
}

func (c *cluster) noteWait(fc *v1alpha1.FleetCluster) {
	switch {
	case len(stalledWaits(fc)) > 0:
		c.wait.stalled = true
		c.fleet.outcomes.add(waitOutlasted)
	case len(fc.Status.Waits) == 0 && fc.Status.WaitingSince == nil:
		c.wait = waitState{}
	}
}

// checkWaitOver is for the moment at which a cluster has returned, or its FleetCluster has gone.
func (c *cluster) checkWaitOver(wait waitState, applications []string) error {
	switch {
	case len(applications) > 0 && !wait.approved:
		return c.violates(workloadsAtRisk, "%v were still there", applications)
	case len(applications) > 0:
		c.fleet.outcomes.add(waitApproved)
	case wait.stalled && !wait.approved:
		c.fleet.outcomes.add(waitEnded)
	}
	return nil
}

// awaitStall keeps Argo CD still until a wait that nobody has ended asks for a person.
func (d *driver) awaitStall(ctx context.Context, c *cluster) error {
	if len(c.applications) == 0 || c.watched != nil {
		return errNotApplicable
	}
	fc := &v1alpha1.FleetCluster{}
	if err := d.hub.Get(ctx, c.key, fc); err != nil {
		return cmp.Or(client.IgnoreNotFound(err), errNotApplicable)
	}
	if len(stalledWaits(fc)) > 0 {
		return errNotApplicable
	}
	return c.violates(endStateDiffers, "no wait for %v has stalled: %v", c.applicationSets(), fc.Status.Conditions)
}
