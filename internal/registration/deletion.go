package registration

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// deletionStage is how far the guard has let a deletion come, while the Secret is still there.
type deletionStage int

const (
	// deletionNotAsked is before the guard is asked, and for a FleetCluster that is not being deleted.
	deletionNotAsked deletionStage = iota
	deletionOutstanding
	deletionAllowed
)

func (c *cluster) at(stage deletionStage) *cluster {
	staged := *c
	staged.deletion = stage
	return &staged
}

// leave carries out the deletion policy. It needs neither the source nor the cluster.
//
// For as long as the Secret has to stay it is maintained: Applications need a working credential, if only to delete their workloads.
func (c *cluster) leave(f *Findings) Decision {
	policy := c.deletionPolicy()
	switch {
	case policy == v1alpha1.DeletionPolicyOrphan:
		return c.orphan(f)
	case c.CurrentErr != nil:
		failDeletion(f, c.CurrentErr)
		return c.unchanged()
	case policy == v1alpha1.DeletionPolicyDrain && c.secretStands():
		return c.drainAndUnregister(f)
	}

	// 1. Applications that still need the Secret.
	last := c.FleetCluster.Status.Removal
	inUse := policy == v1alpha1.DeletionPolicyWaitForApplications && !c.unguarded && c.holdWhileInUse(f)
	if inUse || c.holdForDuplicate(f) {
		if hasKind(last, v1alpha1.RemovalKindUnregister) && (last.IsHeld() || c.Standing.OverBudget) {
			return c.at(deletionOutstanding).maintain(f, last) // A second reason to wait does not end the first.
		}
		return c.maintain(f, last)
	}

	// 2. The guard.
	p := c.permitDeletion(f, policy)
	if !p.granted {
		return c.at(deletionOutstanding).maintain(f, p.removal)
	}

	// 3. The Secret, the accounts and the finalizer.
	return c.unregister(f, p)
}

// drainAndUnregister holds the Secret until the guard has allowed the deletion, and the drain is complete.
func (c *cluster) drainAndUnregister(f *Findings) Decision {
	// 1. The guard.
	p := c.permitDeletion(f, v1alpha1.DeletionPolicyDrain)
	if !p.granted {
		return c.at(deletionOutstanding).maintain(f, p.removal)
	}
	if c.preview {
		return c.unregister(f, p)
	}

	// 2. The drain.
	draining := c.at(deletionAllowed).maintain(f, p.removal)
	draining.SpendsBudget = p.spendsBudget
	if why := c.whyNotDrained(f, draining); why != "" {
		f.holdFirst(Hold{Part: PartExistence, Reason: v1alpha1.ReasonDeleting, Message: "draining the cluster: " + why +
			"; that cannot end while Argo CD cannot reach the cluster, and deletionPolicy: Delete or Orphan releases it"})
		return draining
	}

	// 3. Applications that a duplicate would expose.
	if c.holdForDuplicate(f) {
		return draining
	}

	// 4. The Secret, the accounts and the finalizer. What is amiss with a Secret that is about to go no longer matters.
	*f = Findings{Waits: f.Waits, Events: f.Events}
	d := c.unregister(f, p)
	d.Drained = draining.Drained
	return d
}

// whyNotDrained is empty once the labels are off, and their Applications have gone.
func (c *cluster) whyNotDrained(f *Findings, draining Decision) string {
	switch condition := draining.Drained; {
	case condition != nil && condition.Status != metav1.ConditionTrue:
		return condition.Message
	case condition == nil || !f.IsJudged() || !c.labelsStay(draining.Secret):
		return "the labels are being taken off"
	default:
		return ""
	}
}

// unregister deletes the Secret and the accounts, and then lets the FleetCluster go.
func (c *cluster) unregister(f *Findings, p permission) Decision {
	d := c.unchanged()
	d.Removal = p.removal
	d.SpendsBudget = p.spendsBudget

	ownAccount := c.removeAccountWithOwnToken(f)
	d.Accounts = ownAccount.remaining
	d.Requests.AccountRemoval = ownAccount.request
	if !ownAccount.done {
		return d
	}

	if c.secretStands() {
		d.Action = ActionDelete
	}
	if c.holdForSecretFinalizers(f) {
		return d
	}
	d.Secret = nil
	if c.holdForSecondSecret(f) {
		return d
	}

	// The claims last through the wait. The accounts go during it, as the source may not outlast it.
	d.Claims = clustersecret.ClaimsOf(c.own)
	if c.own == nil {
		d.Claims = claimsInStatus(c.FleetCluster)
	}
	waits := c.holdWhileApplicationsGo(f)
	accounts := c.removeAccountsWithSource(f, d.Accounts)
	d.Accounts = accounts.remaining
	d.Requests.AccountRemoval = cmp.Or(accounts.request, ownAccount.request)
	d.RemoveFinalizer = !waits && accounts.done
	if d.RemoveFinalizer {
		accounts.tellWhatIsLeft(f)
	}
	return d
}

// secretStands reports whether the FleetCluster has a Secret that nobody has begun to delete.
func (c *cluster) secretStands() bool {
	return c.own != nil && c.own.DeletionTimestamp.IsZero()
}

func failDeletion(f *Findings, err error) {
	f.hold(PartExistence, err)
	if problem.IsDenied(err) {
		f.hold(PartExistence, problem.New(v1alpha1.ReasonDeleting, "or set deletionPolicy: Orphan to leave the Argo CD Secret behind"))
	}
}
