package registration

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// eventAccountLeft is the reason of the event that an account of ours stays on a fleet cluster.
const eventAccountLeft = "ServiceAccountLeft"

// maxUnanswered is how many attempts in a row must find no cluster before a deletion leaves its account there.
const maxUnanswered = 3

// retireAccounts removes the accounts that are no longer declared, once Argo CD has a credential in their place.
func (d *decider) retireAccounts() {
	fc := d.FleetCluster
	if d.Action != ActionNone || d.Secret == nil || len(d.Problems()) > 0 || fc.Spec.Suspend {
		return
	}
	var kept, retired []v1alpha1.ServiceAccountReference
	for _, ref := range d.Accounts {
		if ptr.Equal(&ref, declaredAccount(fc)) || accountOf(fc, ref).Issued(TargetOf(d.Secret).Connection.Credential.Token) {
			kept = append(kept, ref)
		} else {
			retired = append(retired, ref)
		}
	}
	if d.removeAccounts(retired, d.Inputs.Admin) {
		d.Accounts = kept
	}
}

// removeAccountWithOwnToken comes before the deletion of the Secret, which has the only credential left if the source
// has gone first, as when their namespace is deleted, or leads to another cluster.
func (d *decider) removeAccountWithOwnToken() bool {
	if d.Own() == nil || d.sourceCanRemoveAccounts() && d.Connection.OtherCluster == "" {
		return true
	}
	conn := TargetOf(d.Own()).Connection
	i := slices.IndexFunc(d.Accounts, func(ref v1alpha1.ServiceAccountReference) bool {
		return accountOf(d.FleetCluster, ref).Issued(conn.Credential.Token)
	})
	if i < 0 {
		return true
	}
	if !d.removeAccounts(d.Accounts[i:i+1], conn) {
		return false
	}
	d.Accounts = slices.Delete(slices.Clone(d.Accounts), i, i+1)
	return true
}

func (d *decider) removeAccountsWithSource() bool {
	if d.sourceCanRemoveAccounts() {
		d.Accounts = withDeclaredAccount(d.FleetCluster, d.Accounts)
	}
	return d.removeAccounts(d.Accounts, d.Inputs.Admin)
}

func (d *decider) sourceCanRemoveAccounts() bool {
	credential := d.Inputs.Admin.Credential
	return credential.IsStatic() && !credential.Validity().Expired(d.Now)
}

// removeAccounts reports whether the accounts have gone, or have been given up on. What is left is told in an event.
func (d *decider) removeAccounts(refs []v1alpha1.ServiceAccountReference, conn connection.Connection) bool {
	if len(refs) == 0 || d.Checks == nil {
		return true
	}
	if err := d.Inputs.ConnectionErr; problem.IsTransient(err) {
		d.Hold(PartNone, err)
		return false
	}
	removal := check.AccountRemoval{Source: conn}
	for _, ref := range refs {
		account := accountOf(d.FleetCluster, ref)
		if own := d.Own(); own != nil && account.Issued(conn.Credential.Token) {
			account.FormerGrants = grantsFor(clustersecret.ScopeOf(own))
		}
		removal.Accounts = append(removal.Accounts, account)
	}
	d.Requests.Removal = &removal
	result, done := d.Checks.Removal.For(removal)
	switch {
	case !done && d.Deleting():
		d.Hold(PartExistence, problem.New(v1alpha1.ReasonDeleting, "removing the service account from the cluster"))
		return false
	case !done, result.Err == nil:
		return done
	}

	what := fmt.Sprintf("ServiceAccount %s/%s and its roles from the cluster (%v)", refs[0].Namespace, refs[0].Name, result.Err)
	if !result.Final && d.retryAccountRemoval(result, what) {
		return false
	}
	d.Events = append(d.Events, Event{corev1.EventTypeWarning, eventAccountLeft, "Could not remove " + what + "; if it still exists, delete them by hand"})
	return true
}

// retryAccountRemoval reports whether a removal that has failed is waited for. A deletion waits only while the cluster answers.
func (d *decider) retryAccountRemoval(result check.RemovalResult, what string) bool {
	why := "cannot remove " + what + "; that is retried"
	switch {
	case !d.Deleting():
		d.Hold(PartNone, problem.New(v1alpha1.ReasonServiceAccountFailed, "%s", why))
		return true
	case result.Unanswered >= maxUnanswered:
		return false
	default:
		risky := riskyStep{step: v1alpha1.WaitStepLeaveServiceAccount, since: d.FleetCluster.DeletionTimestamp.Time, why: why}
		return d.holdUntilApproved(PartExistence, v1alpha1.ReasonDeleting, risky)
	}
}
