package registration

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

const (
	defaultTokenLifetime = 24 * time.Hour
	// maxAccounts is the CRD's limit for status.serviceAccounts.
	maxAccounts = 16
	// placeholderToken stands in, for the commands, for a token that does not exist yet.
	placeholderToken = "unknown"
)

// accountToken returns the token for Argo CD under auth.serviceAccount, or "" after adding a hold.
func (d *decider) accountToken() string {
	fc, source := d.FleetCluster, d.Inputs.Connection
	setup := check.AccountSetup{Source: source, Account: accountOf(fc, *declaredAccount(fc))}
	// upToDate is whether, for all that the hub can tell, nothing is due.
	var upToDate bool
	if d.Current != nil {
		scope, present := clustersecret.ScopeOf(d.Current), TargetOf(d.Current).Connection
		setup.Account.FormerGrants = grantsFor(scope)
		// No token but this account's, from this very server, may be shown to the server.
		if token := present.Credential.Token; sameEndpoint(present, source) && setup.Account.Issued(token) {
			setup.Token, upToDate = token, scope.Equal(ScopeOf(fc)) && d.Now.Before(check.RenewAt(token))
			d.Recheck(check.RenewAt(token), d.Now)
		}
	}

	switch {
	case fc.Spec.Suspend && upToDate:
		return setup.Token
	case fc.Spec.Suspend:
		d.Hold(PartConnection, problem.New(v1alpha1.ReasonSuspended, "the service account is due to be set up or renewed; remove spec.suspend"))
		return ""
	case d.holdIfExpired(source.Credential):
		return ""
	case d.Checks == nil:
		return cmp.Or(setup.Token, placeholderToken)
	}
	d.Recheck(source.Credential.Validity().Until, d.Now) // To tell of a stale source before a renewal needs it.
	d.Requests.Setup, d.Accounts = &setup, withDeclaredAccount(fc, d.Accounts)

	switch result, done := d.Checks.Setup.For(setup); {
	case upToDate && (result.Unreachable || !done && meta.IsStatusConditionTrue(fc.Status.Conditions, v1alpha1.ConditionReady)):
		return setup.Token
	case !done:
		d.holdForCheck(time.Time{})
		return ""
	case result.Token == "":
		d.Hold(PartConnection, result.Err)
		return ""
	default:
		d.Hold(PartScope, result.Err) // Only a role has failed, and the other namespaces still need the token.
		return result.Token
	}
}

// IsAccountToken reports whether a token belongs to one of the accounts in a FleetCluster's status.
func IsAccountToken(fc *v1alpha1.FleetCluster, token string) bool {
	return slices.ContainsFunc(fc.Status.ServiceAccounts, func(ref v1alpha1.ServiceAccountReference) bool { return accountOf(fc, ref).Issued(token) })
}

// sameEndpoint reports whether the same server answers on two connections.
func sameEndpoint(a, b connection.Connection) bool {
	a.Credential = b.Credential
	return a.Equal(b)
}

// withDeclaredAccount adds the account that the spec asks for, which a crash can have kept out of status.
func withDeclaredAccount(fc *v1alpha1.FleetCluster, accounts []v1alpha1.ServiceAccountReference) []v1alpha1.ServiceAccountReference {
	declared := declaredAccount(fc)
	if declared == nil || slices.Contains(accounts, *declared) {
		return accounts
	}
	return append(slices.Clone(accounts[:min(len(accounts), maxAccounts-1)]), *declared)
}

// declaredAccount returns the account that the spec asks for, or nil.
func declaredAccount(fc *v1alpha1.FleetCluster) *v1alpha1.ServiceAccountReference {
	declared := fc.ServiceAccount()
	if declared == nil {
		return nil
	}
	return &v1alpha1.ServiceAccountReference{
		Namespace: cmp.Or(declared.Namespace, metav1.NamespaceSystem),
		Name:      cmp.Or(declared.Name, clustersecret.SecretName(fc.Key())),
	}
}

func accountOf(fc *v1alpha1.FleetCluster, ref v1alpha1.ServiceAccountReference) check.Account {
	account := check.Account{
		Namespace: ref.Namespace, Name: ref.Name, Owner: fc.Key().String(), TokenLifetime: defaultTokenLifetime, Grants: grantsFor(ScopeOf(fc)),
	}
	if declared := fc.ServiceAccount(); declared != nil && declared.TokenLifetime != nil {
		account.TokenLifetime = declared.TokenLifetime.Duration
	}
	return account
}

// grantsFor returns where an account needs permissions. RBAC cannot say "cluster-scoped kinds only", and those include
// ClusterRoleBindings, so clusterResources amounts to everything.
func grantsFor(scope clustersecret.Scope) []string {
	if len(scope.Namespaces) == 0 || scope.ClusterResources {
		return []string{check.Everywhere}
	}
	return slices.Sorted(slices.Values(scope.Namespaces))
}
