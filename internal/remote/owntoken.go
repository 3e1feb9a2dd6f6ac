package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// shortestTokenLifetime is the least that Kubernetes grants.
const shortestTokenLifetime = 10 * time.Minute

// removeWithOwnToken has an account delete itself, for when the source has gone first.
//
// Each deletion takes away what the next one needs. So the account moves to one binding of a built-in role, and deletes
// that last. Its token outlasts it by the ten seconds for which an API server remembers a new one.
func (d Dialer) removeWithOwnToken(ctx context.Context, conn connection.Connection, account check.Account) error {
	ctx, c, err := d.open(ctx, conn)
	if err != nil {
		return err
	}
	defer c.close()

	home := account.Namespace
	if slices.Contains(account.FormerGrants, check.Everywhere) {
		home = check.Everywhere
	}
	elsewhere := slices.DeleteFunc(validGrants(account.FormerGrants), func(where string) bool { return where == home })
	err = forEach(elsewhere, IsUnreachable, func(where string) error {
		return surrender(ctx, c, account, where, func() error { return nil })
	})
	if !slices.Contains(account.FormerGrants, home) {
		return errors.Join(err, fmt.Errorf("its own token may delete its roles, but not %s", describe(serviceAccount(account))))
	}

	account.TokenLifetime = shortestTokenLifetime
	token, tokenErr := requestToken(ctx, c, account, "the account is to delete itself")
	if tokenErr != nil {
		return errors.Join(err, tokenErr)
	}
	conn.Credential = connection.Credential{Token: token}
	ctx, fresh, openErr := d.open(ctx, conn)
	if openErr != nil {
		return errors.Join(err, openErr)
	}
	defer fresh.close()
	return errors.Join(err, surrender(ctx, fresh, account, home, func() error {
		return remove(ctx, fresh, fresh.core.ServiceAccounts(account.Namespace), serviceAccount(account))
	}))
}

// surrender gives up the account's permissions in one place. It calls last while it still has them.
func surrender(ctx context.Context, c *client, account check.Account, where string, last func() error) error {
	meta := roleMeta(account, where)
	meta.Name += ":removal"
	admin := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"}
	revoke := func() error {
		err := accountRoles{account: account, client: c}.revoke(ctx, where)
		return errors.Join(err, last())
	}
	if where == check.Everywhere {
		binding := &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: admin, Subjects: subjectsOf(account)}
		return whileBound(ctx, c, c.rbac.ClusterRoleBindings(), binding, revoke)
	}
	binding := &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: admin, Subjects: subjectsOf(account)}
	return whileBound(ctx, c, c.rbac.RoleBindings(where), binding, revoke)
}

func whileBound[T apiObject](ctx context.Context, c *client, api typedClient[T], binding T, work func() error) error {
	if _, err := ensure(ctx, c, api, binding, func(T) {}); err != nil {
		return err
	}
	return errors.Join(work(), remove(ctx, c, api, binding))
}
