package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// grantsAnnotation, on the account, lists where it may have a role. The source may have no permission to search for them.
const grantsAnnotation = v1alpha1.Prefix + "grants"

const otherNamespaceFix = "set auth.serviceAccount.namespace to another namespace, " +
	"as clusters such as GKE Autopilot and managed OpenShift refuse kube-system"

var errAccountRefused = errors.New(otherNamespaceFix)

// Provision makes the account and its roles as described, using the source's credential, and returns a token.
// That is current, the one that Argo CD has, for as long as it works and is not due for renewal.
// If only a role fails, the token comes with the error: the other namespaces still need it.
func (d Dialer) Provision(
	ctx context.Context, source connection.Connection, account check.Account, current string, now time.Time,
) (string, error) {
	ctx, c, err := d.open(ctx, source)
	if err != nil {
		return "", err
	}
	defer c.close()

	// A grant is noted before it is made, and forgotten only after it is revoked.
	var noted []string
	accounts := c.core.ServiceAccounts(account.Namespace)
	stored, err := ensure(ctx, c, accounts, serviceAccount(account), func(sa *corev1.ServiceAccount) {
		noted = grantsOf(sa)
		setGrants(sa, slices.Concat(noted, account.Grants))
	})
	if isDenied(err) {
		return "", fmt.Errorf("%w, or %w", err, errAccountRefused)
	}
	if err != nil {
		return "", err
	}
	rolesErr := syncRoles(ctx, c, account, noted, grantsOf(stored))
	if IsUnreachable(rolesErr) {
		return "", rolesErr
	}

	reason := d.renewalReason(ctx, source, account, stored.UID, current, now)
	if reason == "" {
		return current, rolesErr
	}
	token, err := requestToken(ctx, c, account, reason)
	if isDenied(err) {
		err = fmt.Errorf("%w, or %s", err, otherNamespaceFix)
	}
	return token, cmp.Or(err, rolesErr)
}

// renewalReason says why token has to be replaced, or is empty.
func (d Dialer) renewalReason(
	ctx context.Context, conn connection.Connection, account check.Account, uid types.UID, token string, now time.Time,
) string {
	claims, _ := connection.ParseJWT(token)
	conn.Credential = connection.Credential{Token: token}
	switch {
	case !account.Issued(token) || claims.Kubernetes.ServiceAccount.UID != string(uid):
		return "Argo CD had no token of this service account"
	case !now.Before(check.RenewAt(token)):
		return "the token was past half of its lifetime"
	case d.Probe(ctx, connection.Target{Connection: conn}).Reason == v1alpha1.ReasonUnauthorized:
		// The same account can outlive its tokens, if the server's signing key has changed.
		return "the server no longer accepted the token"
	}
	return ""
}

// syncRoles grants what is wanted and, once all of that is there, revokes the rest.
func syncRoles(ctx context.Context, c *client, a check.Account, noted, stored []string) error {
	roles := rolesOf(ctx, c, a, noted)
	if err := roles.grantAll(ctx); err != nil {
		return err
	}
	if err := roles.revokeAllBut(ctx, a.Grants); err != nil {
		return err
	}
	if slices.Equal(stored, sorted(a.Grants)) {
		return nil
	}
	_, err := ensure(ctx, c, c.core.ServiceAccounts(a.Namespace), serviceAccount(a), func(sa *corev1.ServiceAccount) {
		setGrants(sa, a.Grants)
	})
	return err
}

// Remove deletes what Provision made, using the source's credential or the account's own.
func (d Dialer) Remove(ctx context.Context, source connection.Connection, account check.Account) error {
	if account.Issued(source.Credential.Token) {
		return d.removeWithOwnToken(ctx, source, account)
	}
	ctx, c, err := d.open(ctx, source)
	if err != nil {
		return err
	}
	defer c.close()

	accounts := c.core.ServiceAccounts(account.Namespace)
	var noted []string
	stored, err := accounts.Get(ctx, account.Name, metav1.GetOptions{})
	switch {
	case err == nil && sameOwner(stored, serviceAccount(account)):
		noted = grantsOf(stored)
	case err != nil && !hasStatus(err, http.StatusNotFound):
		return cannot("read", serviceAccount(account), err)
	}
	// The account goes even if a role cannot: that is what revokes the token.
	rolesErr := rolesOf(ctx, c, account, noted).revokeAllBut(ctx, nil)
	accountErr := remove(ctx, c, accounts, serviceAccount(account))
	return errors.Join(rolesErr, accountErr)
}

func serviceAccount(a check.Account) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: objectMeta(a, a.Namespace, a.Name)}
}

func requestToken(ctx context.Context, c *client, a check.Account, reason string) (string, error) {
	request := &authenticationv1.TokenRequest{}
	request.Spec.ExpirationSeconds = new(int64(a.TokenLifetime.Seconds()))
	reply, err := c.core.ServiceAccounts(a.Namespace).CreateToken(ctx, a.Name, request, metav1.CreateOptions{})
	if err == nil && (!a.Issued(reply.Status.Token) || check.RenewAt(reply.Status.Token).IsZero()) {
		err = errNotKubernetes
	}
	if err := c.reportWrite("create a token for", serviceAccount(a), reason, err); err != nil {
		return "", err
	}
	return reply.Status.Token, nil
}

func grantsOf(sa *corev1.ServiceAccount) []string {
	return validGrants(strings.Split(sa.Annotations[grantsAnnotation], ","))
}

// validGrants drops what cannot be a namespace from a list that others can edit, as it goes into paths and messages.
func validGrants(grants []string) []string {
	return slices.DeleteFunc(slices.Clone(grants), func(where string) bool {
		return where != check.Everywhere && len(validation.IsDNS1123Label(where)) > 0
	})
}

func setGrants(sa *corev1.ServiceAccount, grants []string) {
	metav1.SetMetaDataAnnotation(&sa.ObjectMeta, grantsAnnotation, strings.Join(sorted(grants), ","))
}

func sorted(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
