package registration

import (
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// orphanTimeout is how long failing requests may delay a deletion that is promised to need no access.
const orphanTimeout = 30 * time.Second

// deletionPolicy returns the policy in force.
func (o Observation) deletionPolicy() v1alpha1.DeletionPolicy {
	fc := o.FleetCluster
	switch {
	case o.CRDDeleted:
		return v1alpha1.DeletionPolicyOrphan // Whoever removes the operator has asked for no cluster to go.
	case fc.UID != "" && fc.Annotations[v1alpha1.ReleasedAnnotation] == string(fc.UID):
		return v1alpha1.DeletionPolicyOrphan // A GitOps tool can put the spec back in the middle of a release.
	case fc.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDrain && o.destroyed():
		return v1alpha1.DeletionPolicyDelete // Argo CD could never finish the drain.
	case fc.Spec.DeletionPolicy != "":
		return fc.Spec.DeletionPolicy
	case fc.Spec.InCluster || o.leaving().Server == connection.InClusterServer:
		// Without its Secret, Argo CD's own cluster is still a valid destination, so the Applications that were
		// generated for it would take the hub's workloads with them.
		return v1alpha1.DeletionPolicyOrphan
	default:
		return v1alpha1.DeletionPolicyDelete
	}
}

// destroyed reports whether the cluster has been silent for --gone-after, and its producer agrees that it has gone.
func (o Observation) destroyed() bool {
	return o.Checks.Liveness == check.LivenessGone && o.droppedByProducer()
}

func (o Observation) droppedByProducer() bool {
	return problem.Reason(o.Inputs.ConnectionErr) == v1alpha1.ReasonSourceNotFound || o.FleetCluster.ObjectIsGone()
}

// orphan annotates the Secret as left behind, if we can.
func (c *cluster) orphan(f *Findings) Decision {
	d := c.unchanged()
	d.RemoveFinalizer = true
	switch {
	case c.CurrentErr != nil:
		d.RemoveFinalizer = !c.retryOrphan(f, c.CurrentErr)
	case c.own != nil && !clustersecret.IsOrphaned(c.own):
		d.Action = ActionOrphan
		d.Secret = c.own.DeepCopy()
		clustersecret.MarkOrphaned(d.Secret, c.FleetCluster.Key())
	}
	return d
}

// retryOrphan reports whether a failure is tried again. That is counted from the first one, as the operator may have
// been down since the deletion began.
func (c *cluster) retryOrphan(f *Findings, err error) bool {
	fc := c.FleetCluster
	f.WaitingSince = c.Now
	if since := fc.Status.WaitingSince; since != nil && since.After(fc.DeletionTimestamp.Time) {
		f.WaitingSince = since.Time
	}
	if problem.IsDenied(err) || c.Now.Sub(f.WaitingSince) > orphanTimeout {
		return false
	}
	f.hold(PartExistence, err)
	return true
}
