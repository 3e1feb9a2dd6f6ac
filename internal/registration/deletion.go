package registration

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// deletionPolicy returns the policy in force.
func (o Observation) deletionPolicy() v1alpha1.DeletionPolicy {
	spec := o.FleetCluster.Spec
	switch {
	case o.CRDDeleted:
		return v1alpha1.DeletionPolicyOrphan // Whoever removes the operator has asked for no cluster to go.
	case o.FleetCluster.UID != "" && o.FleetCluster.Annotations[v1alpha1.ReleasedAnnotation] == string(o.FleetCluster.UID):
		return v1alpha1.DeletionPolicyOrphan // A GitOps tool can put the spec back in the middle of a release.
	case spec.DeletionPolicy == v1alpha1.DeletionPolicyDrain && o.destroyed():
		return v1alpha1.DeletionPolicyDelete // Argo CD could never finish the drain.
	case spec.DeletionPolicy != "":
		return spec.DeletionPolicy
	case spec.InCluster || o.leaving().Server == connection.InClusterServer:
		// Without its Secret, Argo CD's own cluster is still a valid destination, so the Applications that were
		// generated for it would take the hub's workloads with them.
		return v1alpha1.DeletionPolicyOrphan
	default:
		return v1alpha1.DeletionPolicyDelete
	}
}

const (
	// deletionPoll is how often a deletion looks again at what brings no event.
	deletionPoll = 2 * time.Second
	// orphanTimeout is how long failing requests may delay a deletion that is promised to need no access.
	orphanTimeout = 30 * time.Second
)

// deletionState is how far the guard has let a deletion come.
type deletionState int

const (
	deletionNotAsked deletionState = iota
	deletionHeld
	deletionAllowed
)

// unregister carries out the deletion policy. It needs neither the source nor the cluster.
func (d *decider) unregister() {
	policy := d.deletionPolicy()
	switch {
	case policy == v1alpha1.DeletionPolicyOrphan:
		d.orphan()
	case d.CurrentErr != nil:
		d.failDeletion(d.CurrentErr)
	case policy == v1alpha1.DeletionPolicyDrain && d.holdWhileDraining():
	case policy == v1alpha1.DeletionPolicyWaitForApplications && d.holdWhileInUse(), d.holdForWorkloads():
		if d.Removal != nil && slices.Contains(d.Removal.Changes, changeUnregister) && (d.Removal.IsHeld() || d.Verdict.Held) {
			d.deletion = deletionHeld // A second reason to wait does not end the first.
		}
		d.register() // Those Applications need a working credential, if only to delete their workloads.
	case policy != v1alpha1.DeletionPolicyDrain && !d.permitDeletion(false):
		d.deletion = deletionHeld
		d.register()
	case d.removeAccountWithOwnToken() && d.deleteSecret():
		// The accounts go during the wait, as the source may not outlast it.
		waited := d.waitToRelease()
		told := len(d.Events)
		removed := d.removeAccountsWithSource()
		if waited && removed {
			d.RemoveFinalizer = true
		} else if removed {
			d.Events = d.Events[:told] // An account that is left is told of once, at the end.
		}
	}
}

// holdWhileDraining holds the Secret until the guard has allowed the deletion, and the drain is complete.
func (d *decider) holdWhileDraining() bool {
	if own := d.Own(); own == nil || !own.DeletionTimestamp.IsZero() {
		return false
	}
	if !d.permitDeletion(true) {
		d.deletion = deletionHeld
		d.register()
		return true
	}
	d.deletion = deletionAllowed
	if d.FleetCluster.Spec.Suspend { // A deletion completes all the same.
		d.FleetCluster = d.FleetCluster.DeepCopy()
		d.FleetCluster.Spec.Suspend = false
	}
	before := d.Decision
	d.register()
	relabels := d.Secret != nil && !maps.Equal(d.Secret.Labels, d.Current.Labels)
	if d.Checks == nil || !relabels && d.Drained != nil && d.Drained.Status == metav1.ConditionTrue {
		before.Drained, before.Waits, before.Events = d.Drained, d.Waits, d.Events
		d.Decision = before // What else register found is of no use to a Secret that is about to go.
		return false
	}
	why := "the labels are being taken off"
	if d.Drained != nil && d.Drained.Status != metav1.ConditionTrue {
		why = d.Drained.Message
	}
	d.Holds = slices.Insert(d.Holds, 0, Hold{Part: PartExistence, Reason: v1alpha1.ReasonDeleting, Message: "draining the cluster: " + why +
		"; that cannot end while Argo CD cannot reach the cluster, and deletionPolicy: Delete or Orphan releases it"})
	return true
}

// deleteSecret reports whether the Secret is gone once the action is carried out.
func (d *decider) deleteSecret() bool {
	own := d.Own()
	if own == nil {
		return true
	}
	if own.DeletionTimestamp.IsZero() {
		d.Action = ActionDelete
	}
	if len(own.Finalizers) > 0 {
		// A Secret whose annotations were wiped names nobody to wake when it goes.
		d.holdUntil(d.Now.Add(deletionPoll), PartExistence, problem.New(v1alpha1.ReasonDeleting,
			"Secret %s/%s is held by the finalizers %s; have their owners release it", own.Namespace, own.Name, problem.Names(own.Finalizers)))
		return false
	}
	d.Secret = nil
	if conflict, found := d.duplicateOf(own); found && conflict.FleetCluster == d.FleetCluster.Key() {
		d.Hold(PartExistence, problem.New(v1alpha1.ReasonDeleting, "Secret %s/%s is this FleetCluster's too, and is deleted next", own.Namespace, conflict.Secret.Name))
		return false
	}
	return true
}

// waitToRelease reports whether a FleetCluster that is applied right after this one would cost no workload.
func (d *decider) waitToRelease() bool {
	if d.Claims = ClaimsOf(d.Own()); d.Claims == nil {
		d.Claims = claimsInStatus(d.FleetCluster)
	}
	cluster := d.leaving()
	if cluster.Server != "" && cluster.Server != connection.InClusterServer && d.waitToRemoveFinalizer(cluster, true) {
		return false
	}
	return d.Own() != nil || !d.holdForDeclaredServer()
}

// holdForDeclaredServer covers a Secret that was written and deleted before status told of it. Only the source then says which cluster left.
func (d *decider) holdForDeclaredServer() bool {
	server, err := d.Inputs.Connection.Server, d.Inputs.ConnectionErr
	if problem.IsTransient(err) && d.FleetCluster.Status.Server == "" {
		d.Hold(PartExistence, err)
		return true
	}
	anothers := slices.ContainsFunc(d.Conflicts, func(c Conflict) bool { return c.Claim.Kind == ClaimServer && c.Claim.Value == server })
	if err != nil || anothers || server == d.FleetCluster.Status.Server {
		return false
	}
	cluster := d.entering(nameFor(d.FleetCluster, d.Inputs, d.Current), server)
	return cluster.Server != "" && d.waitToRemoveFinalizer(cluster, d.mayHaveLeft(cluster))
}

// holdWhileInUse holds the Secret while an Application needs it, other than those that exist only because of it.
func (d *decider) holdWhileInUse() bool {
	const wayOut = "or set deletionPolicy: Delete"
	own := d.Own()
	if !clustersecret.IsCluster(own) {
		return false
	}
	var users []string
	for _, app := range d.targeting(d.leaving()) {
		if !app.GeneratedFor(own.Labels) {
			users = append(users, app.Name)
		}
	}
	d.pollApplications()
	if len(users) > 0 {
		d.Hold(PartExistence, problem.New(v1alpha1.ReasonDeleting, "Applications still target the cluster (%s); delete or move them, %s", problem.Names(users), wayOut))
		return true
	}
	unseen := cmp.Or(d.Applications.Err, d.Applications.Hidden)
	return unseen != nil && d.waitToUnregister("in use", fmt.Sprintf("cannot tell whether Applications target the cluster (%v); wait, %s", unseen, wayOut))
}

// waitToUnregister holds the Secret for the sake of Applications that cannot be seen.
func (d *decider) waitToUnregister(subject, why string) bool {
	risky := riskyStep{step: v1alpha1.WaitStepUnregister, subject: subject, since: d.FleetCluster.DeletionTimestamp.Time, why: why}
	return d.holdUntilApproved(PartExistence, v1alpha1.ReasonDeleting, risky)
}

func (d *decider) failDeletion(err error) {
	d.RemoveFinalizer = false
	d.Hold(PartExistence, err)
	if problem.IsDenied(err) {
		d.Hold(PartExistence, problem.New(v1alpha1.ReasonDeleting, "or set deletionPolicy: Orphan to leave the Argo CD Secret behind"))
	}
}

// orphan annotates the Secret as left behind, if we can.
func (d *decider) orphan() {
	d.RemoveFinalizer, d.orphaning = true, true
	if d.CurrentErr != nil {
		d.failOrphan(d.CurrentErr)
	} else if own := d.Own(); own != nil && !clustersecret.IsOrphaned(own) {
		d.Action, d.Secret = ActionOrphan, own.DeepCopy()
		clustersecret.MarkOrphaned(d.Secret, d.FleetCluster.Key())
	}
}

// failOrphan retries for a while, counted from the first failure: the operator may have been down since the deletion began.
func (d *decider) failOrphan(err error) {
	d.WaitingSince = d.Now
	if since := d.FleetCluster.Status.WaitingSince; since != nil && since.After(d.FleetCluster.DeletionTimestamp.Time) {
		d.WaitingSince = since.Time
	}
	if d.RemoveFinalizer = problem.IsDenied(err) || d.Now.Sub(d.WaitingSince) > orphanTimeout; !d.RemoveFinalizer {
		d.Hold(PartExistence, err)
	}
}
