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

// accountRemoval is how far the removal of some accounts from the fleet cluster has come.
type accountRemoval struct {
	// done is whether they have gone, or have been given up on.
	done bool
	// left says what was given up on.
	left string
	// remaining are the accounts that status still has to name.
	remaining []v1alpha1.ServiceAccountReference
	request   *check.AccountRemoval
}

func (r accountRemoval) tellWhatIsLeft(f *Findings) {
	if r.left != "" {
		f.tell(corev1.EventTypeWarning, eventAccountLeft, "Could not remove "+r.left+"; if it still exists, delete them by hand")
	}
}

// retireAccounts removes the accounts that are no longer declared, now that Argo CD has a credential in their place.
func (c *cluster) retireAccounts(f *Findings, secret *corev1.Secret, accounts []v1alpha1.ServiceAccountReference) accountRemoval {
	fc := c.FleetCluster
	if secret == nil || c.suspended() {
		return accountRemoval{remaining: accounts}
	}
	retired := slices.DeleteFunc(slices.Clone(accounts), func(ref v1alpha1.ServiceAccountReference) bool {
		return ptr.Equal(&ref, declaredAccount(fc)) || accountOf(fc, ref).Issued(connectionOf(secret).Credential.Token)
	})
	result := c.removeAccounts(f, accounts, retired, c.Inputs.Admin)
	result.tellWhatIsLeft(f)
	return result
}

// removeAccountWithOwnToken comes before the deletion of the Secret, which has the only credential left if the source
// has gone first, as when their namespace is deleted, or leads to another cluster.
func (c *cluster) removeAccountWithOwnToken(f *Findings) accountRemoval {
	accounts := c.FleetCluster.Status.ServiceAccounts
	nothingToDo := accountRemoval{done: true, remaining: accounts}
	if c.own == nil || c.sourceCanRemoveAccounts() && c.known.OtherCluster == "" {
		return nothingToDo
	}
	conn := connectionOf(c.own)
	i := issuerOf(conn.Credential.Token, c.FleetCluster, accounts)
	if i < 0 {
		return nothingToDo
	}
	result := c.removeAccounts(f, accounts, accounts[i:i+1], conn)
	result.tellWhatIsLeft(f)
	return result
}

// removeAccountsWithSource is the last step of a deletion. Status names the accounts to the end.
func (c *cluster) removeAccountsWithSource(f *Findings, accounts []v1alpha1.ServiceAccountReference) accountRemoval {
	if c.sourceCanRemoveAccounts() {
		accounts = withDeclaredAccount(c.FleetCluster, accounts)
	}
	result := c.removeAccounts(f, accounts, accounts, c.Inputs.Admin)
	result.remaining = accounts
	return result
}

func (c *cluster) sourceCanRemoveAccounts() bool {
	credential := c.Inputs.Admin.Credential
	return credential.IsStatic() && !credential.Validity().Expired(c.Now)
}

// removeAccounts removes some of all the accounts, over a connection.
func (c *cluster) removeAccounts(f *Findings, all, some []v1alpha1.ServiceAccountReference, conn connection.Connection) accountRemoval {
	if len(some) == 0 || c.preview {
		return accountRemoval{done: true, remaining: all}
	}
	if err := c.Inputs.ConnectionErr; problem.IsTransient(err) {
		f.hold(PartNone, err)
		return accountRemoval{remaining: all}
	}

	r := accountRemoval{remaining: all, request: c.removalRequest(some, conn)}
	result, done := c.Checks.AccountRemoval.For(*r.request)
	if !done {
		if c.phase == PhaseLeaving {
			f.hold(PartExistence, problem.New(v1alpha1.ReasonDeleting, "removing the service account from the cluster"))
		}
		return r
	}
	if result.Err != nil {
		what := fmt.Sprintf("ServiceAccount %s/%s and its roles from the cluster (%v)", some[0].Namespace, some[0].Name, result.Err)
		if !result.Final && c.waitForRetry(f, result, what) {
			return r
		}
		r.left = what
	}
	r.done = true
	r.remaining = slices.DeleteFunc(slices.Clone(all), func(ref v1alpha1.ServiceAccountReference) bool { return slices.Contains(some, ref) })
	return r
}

func (c *cluster) removalRequest(refs []v1alpha1.ServiceAccountReference, conn connection.Connection) *check.AccountRemoval {
	request := &check.AccountRemoval{Source: conn}
	for _, ref := range refs {
		account := accountOf(c.FleetCluster, ref)
		if c.own != nil && account.Issued(conn.Credential.Token) {
			account.FormerGrants = grantsFor(clustersecret.ScopeOf(c.own))
		}
		request.Accounts = append(request.Accounts, account)
	}
	return request
}

// waitForRetry reports whether a removal that has failed is waited for. A deletion waits only while the cluster answers.
func (c *cluster) waitForRetry(f *Findings, result check.RemovalResult, what string) bool {
	why := "cannot remove " + what + "; that is retried"
	switch {
	case c.phase != PhaseLeaving:
		f.hold(PartNone, problem.New(v1alpha1.ReasonServiceAccountFailed, "%s", why))
		return true
	case result.Unanswered >= maxUnanswered:
		return false
	default:
		return c.holdUntilApproved(f, PartExistence, v1alpha1.ReasonDeleting, riskyStep{
			step:        v1alpha1.WaitStepLeaveServiceAccount,
			since:       c.FleetCluster.DeletionTimestamp.Time,
			stallsAfter: c.rules.ApplicationWait,
			why:         why,
		})
	}
}
