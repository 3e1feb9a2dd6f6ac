package faults

import (
	"cmp"
	"context"
	"os/exec"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

const (
	deletionRejected outcome = "a rejected deletion left its cluster in Argo CD"
	orphanTakenBack  outcome = "a rejected cluster was taken back"
)

// reject runs the command on a held deletion. In the model the policy is then Orphan, so the Secret must stay.
func (d *driver) reject(ctx context.Context, c *cluster) error {
	if c.declared().living || c.orphaned {
		return errNotApplicable
	}
	fc := &v1alpha1.FleetCluster{}
	if err := d.hub.Get(ctx, c.key, fc); err != nil {
		return cmp.Or(client.IgnoreNotFound(err), errNotApplicable)
	}
	removal := fc.Status.Removal
	if !removal.IsHeld() || fc.IsApproved(removal.ID) || !slices.Contains(removal.Kinds, v1alpha1.RemovalKindUnregister) {
		return errNotApplicable
	}
	// With no Secret, the operator may end the deletion before the command does.
	if _, err := d.own(ctx, c); err != nil {
		return err
	}
	binary, err := testenv.BuildOperator(ctx)
	if err != nil {
		return err
	}
	next := c.declared()
	next.policy = v1alpha1.DeletionPolicyOrphan
	c.orphaned = true
	return commit(c, next, func() error {
		_, err := testenv.Output(exec.CommandContext(ctx, binary, "reject", c.key.Name, "--namespace="+c.key.Namespace, "--kubeconfig="+d.kubeconfig))
		return err
	})
}

// checkOrphaning wants a rejected deletion to take nothing from Argo CD.
func (c *cluster) checkOrphaning(w write) error {
	if w.before == nil || w.after == nil {
		return nil
	}
	was, is := w.before.Annotations[v1alpha1.OrphanedAnnotation] != "", w.after.Annotations[v1alpha1.OrphanedAnnotation] != ""
	switch {
	case was && !is:
		c.fleet.outcomes.add(orphanTakenBack)
	case is && !was:
		if difference := labelDifference(w.after, labelsOf(w.before)); difference != "" {
			return c.violates(labelLost, "as it was orphaned: %s", difference)
		}
		c.fleet.outcomes.add(deletionRejected)
	}
	return nil
}
