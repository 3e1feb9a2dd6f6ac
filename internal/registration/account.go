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
	// placeholderToken stands in, in a preview, for a token that does not exist yet.
	placeholderToken = "unknown"
)

// offerAccount offers the token of a service account, which the source's own credential sets up.
func (c *cluster) offerAccount(f *Findings) offer {
	fc := c.FleetCluster
	o := offer{accounts: fc.Status.ServiceAccounts}
	setup := c.accountSetup()
	// upToDate is whether, for all that the hub can tell, nothing is due.
	upToDate := false
	if setup.Token != "" {
		renewAt := check.RenewAt(setup.Token)
		upToDate = clustersecret.ScopeOf(c.Current).Equal(scopeOf(fc)) && c.Now.Before(renewAt)
		f.recheck(renewAt, c.Now)
	}

	switch expired := c.validateUnexpired(); {
	case c.suspended() && upToDate:
		return o.withToken(setup, setup.Token)
	case c.suspended():
		f.hold(PartConnection, problem.New(v1alpha1.ReasonSuspended, "the service account is due to be set up or renewed; remove spec.suspend"))
		return o
	case expired != nil:
		f.hold(PartConnection, expired)
		return o
	case c.preview:
		return o.withToken(setup, cmp.Or(setup.Token, placeholderToken))
	}
	f.recheck(setup.Source.Credential.Validity().Until, c.Now) // To tell of a stale source before a renewal needs it.
	o.setup = &setup
	o.accounts = withDeclaredAccount(fc, c.withoutRefusedAccount(o.accounts))

	result, done := c.Checks.Setup.For(setup)
	wasReady := meta.IsStatusConditionTrue(fc.Status.Conditions, v1alpha1.ConditionReady)
	switch {
	case upToDate && (result.Unreachable || !done && wasReady):
		return o.withToken(setup, setup.Token)
	case !done:
		holdForCheck(f)
		return o
	case result.Token == "":
		f.hold(PartConnection, result.Err)
		return o
	default:
		// An error is now only that of a role, and the other namespaces still need the token.
		f.hold(PartScope, result.Err)
		o.keepsScope = result.Err != nil
		return o.withToken(setup, result.Token)
	}
}

func (o offer) withToken(setup check.AccountSetup, token string) offer {
	o.connection = setup.Source
	o.connection.Credential = connection.Credential{Token: token}
	o.isReady = true
	return o
}

// accountSetup describes the declared account, and what Argo CD has of it.
func (c *cluster) accountSetup() check.AccountSetup {
	fc := c.FleetCluster
	setup := check.AccountSetup{Source: c.Inputs.Connection, Account: accountOf(fc, *declaredAccount(fc))}
	if c.Current == nil {
		return setup
	}
	setup.Account.FormerGrants = grantsFor(clustersecret.ScopeOf(c.Current))
	// No token but this account's, from this very server, may be shown to the server.
	present := connectionOf(c.Current)
	if sameEndpoint(present, setup.Source) && setup.Account.Issued(present.Credential.Token) {
		setup.Token = present.Credential.Token
	}
	return setup
}

// withoutRefusedAccount forgets an account that the cluster did not let us make, and might not let us remove either.
func (c *cluster) withoutRefusedAccount(accounts []v1alpha1.ServiceAccountReference) []v1alpha1.ServiceAccountReference {
	return slices.DeleteFunc(slices.Clone(accounts), func(ref v1alpha1.ServiceAccountReference) bool {
		isInUse := c.Current != nil && accountOf(c.FleetCluster, ref).Issued(connectionOf(c.Current).Credential.Token)
		return ref == c.Checks.Setup.Value.Refused && !isInUse
	})
}

// issuerOf returns the index of the account that a token belongs to, or -1.
func issuerOf(token string, fc *v1alpha1.FleetCluster, accounts []v1alpha1.ServiceAccountReference) int {
	return slices.IndexFunc(accounts, func(ref v1alpha1.ServiceAccountReference) bool { return accountOf(fc, ref).Issued(token) })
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
		Namespace:     ref.Namespace,
		Name:          ref.Name,
		Owner:         fc.Key().String(),
		TokenLifetime: defaultTokenLifetime,
		Grants:        grantsFor(scopeOf(fc)),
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
