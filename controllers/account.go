package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd"
	"fleetcluster.dev/fleetcluster/internal/kubeconfig"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote"
)

const (
	defaultTokenLifetime = 24 * time.Hour
	// provisionRetry is the pause after a failure, and the least between two renewals, whatever the cluster's clock says.
	provisionRetry = 15 * time.Second
)

// provision is the result of setting up an account.
type provision struct {
	token string
	err   error
	// source is the credential that was used.
	source fingerprint
}

// accountToken returns the token for Argo CD under auth.serviceAccount, and keeps the account as declared.
func (r *reconciler) accountToken(ctx context.Context, fc *v1alpha1.FleetCluster, source kubeconfig.Connection, current *corev1.Secret, out *outcome) (string, error) {
	account := accountOf(fc, *declaredAccount(fc))
	var held kubeconfig.Connection
	if current != nil {
		held, _ = argocd.ConnectionOf(current)
		account.FormerGrants = grantsFor(argocd.ScopeOf(current))
	}
	token := held.Credential.Token
	// settled is whether, for all that the hub can tell, nothing is due.
	held.Credential = source.Credential
	settled := account.Issued(token) && held.Equal(source) && slices.Equal(account.Grants, account.FormerGrants) &&
		r.clock.Now().Before(remote.RenewAt(token))

	latest, err := r.provision(ctx, fc, source, account, token, out)
	switch {
	case err == nil:
		return latest, nil
	case settled && (errors.Is(err, errPending) || problem.Reason(err) == v1alpha1.ReasonSuspended || remote.IsUnreachable(err)):
		out.recheckIn(remote.RenewAt(token).Sub(r.clock.Now()))
		return token, nil
	case problem.Reason(err) != "" || !errors.As(err, new(accountError)):
		return "", err
	case remote.IsUnauthorized(err):
		return "", problem.New(v1alpha1.ReasonCredentialsRejected, "with the source's credential, %v", err)
	default:
		return "", problem.New(v1alpha1.ReasonServiceAccountFailed, "with the source's credential, %v", err)
	}
}

// accountError is a failure on the fleet cluster, as opposed to one on the hub.
type accountError struct{ error }

func (e accountError) Unwrap() error { return e.error }

// provision returns the result of the errand that sets up the account, after starting it anew if that is due.
func (r *reconciler) provision(ctx context.Context, fc *v1alpha1.FleetCluster, source kubeconfig.Connection, account remote.Account, held string, out *outcome) (string, error) {
	if fc.Spec.Suspend {
		r.accounts.drop(fc.Key())
		return "", problem.New(v1alpha1.ReasonSuspended, "the service account is due to be set up or renewed; remove spec.suspend")
	}
	if err := registration.CheckUnexpired(source.Credential, r.clock.Now()); err != nil {
		return "", err
	}
	if err := r.addFinalizer(ctx, fc); err != nil {
		return "", err
	}
	out.account = cmp.Or(out.account, declaredAccount(fc))

	used := fingerprintOf(source.Credential)
	if last := r.accounts.latest(fc.Key()); last.done() {
		held = cmp.Or(last.result.token, held) // It may not have been written yet.
		if r.provisionDue(fc, last, used) {
			r.accounts.drop(fc.Key())
		}
	}
	// The subject leaves out the source's credential, so that a new one causes no work.
	endpoint, wanted := source, account
	endpoint.Credential, wanted.FormerGrants, wanted.TokenLifetime = kubeconfig.Credential{}, nil, 0
	errand := r.accounts.ask(fc.Key(), job[provision]{
		subject: fingerprintOf([]fingerprint{fingerprintOf(endpoint), fingerprintOf(wanted)}),
		run: func(ctx context.Context) provision {
			token, err := r.dialer.Provision(ctx, source, account, held, r.clock.Now())
			return provision{token: token, err: err, source: used}
		},
	})
	if !errand.done() {
		return "", errPending
	}
	out.recheckIn(max(time.Millisecond, nextProvision(errand).Sub(r.clock.Now())))
	if err := errand.result.err; err != nil {
		return "", accountError{err}
	}
	return errand.result.token, nil
}

func (r *reconciler) provisionDue(fc *v1alpha1.FleetCluster, last progress[provision], source fingerprint) bool {
	if !r.clock.Now().Before(nextProvision(last)) {
		return true
	}
	if last.result.err != nil {
		return last.result.source != source
	}
	// Someone has deleted the account or a role.
	probe := r.probes.latest(fc.Key())
	return probe.result.Rejected() && probe.ended.After(last.ended)
}

func nextProvision(last progress[provision]) time.Time {
	earliest := last.ended.Add(provisionRetry)
	if renewal := remote.RenewAt(last.result.token); last.result.err == nil && renewal.After(earliest) {
		return renewal
	}
	return earliest
}

// declaredAccount returns the account that the spec asks for, or nil.
func declaredAccount(fc *v1alpha1.FleetCluster) *v1alpha1.ServiceAccountReference {
	declared := fc.ServiceAccount()
	if declared == nil {
		return nil
	}
	return &v1alpha1.ServiceAccountReference{
		Namespace: cmp.Or(declared.Namespace, metav1.NamespaceSystem),
		Name:      cmp.Or(declared.Name, argocd.SecretName(fc.Key())),
	}
}

func accountOf(fc *v1alpha1.FleetCluster, ref v1alpha1.ServiceAccountReference) remote.Account {
	account := remote.Account{
		Namespace: ref.Namespace, Name: ref.Name, Owner: fc.Key().String(), TokenLifetime: defaultTokenLifetime,
		Grants: grantsFor(argocd.Scope{Namespaces: fc.Spec.Namespaces, ClusterResources: fc.Spec.ClusterResources}),
	}
	if declared := fc.ServiceAccount(); declared != nil && declared.TokenLifetime != nil {
		account.TokenLifetime = declared.TokenLifetime.Duration
	}
	return account
}

// grantsFor returns where an account needs rights. RBAC cannot say "cluster-scoped kinds only", and those include
// ClusterRoleBindings, so clusterResources amounts to everything.
func grantsFor(scope argocd.Scope) []string {
	if len(scope.Namespaces) == 0 || scope.ClusterResources {
		return []string{remote.Everywhere}
	}
	return slices.Sorted(slices.Values(scope.Namespaces))
}
