package remote

import (
	"context"
	"net/http"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// accountRoles grants and revokes one account's roles.
type accountRoles struct {
	account check.Account
	client  *client
	// noted is the account's own list of where it may have a role. candidates adds where the hub thinks it may.
	noted, candidates []string
	// roles and bindings are by namespace. Each is nil unless it was listed.
	roles    map[string]*rbacv1.Role
	bindings map[string]*rbacv1.RoleBinding
}

// rolesOf lists the account's Roles and RoleBindings, if they are many, so that a namespace that is already right costs
// no request, and a retry starts where the last attempt stopped. A source that may not list them reads each instead.
func rolesOf(ctx context.Context, c *client, a check.Account, noted []string) accountRoles {
	candidates := sorted(slices.Concat(noted, a.Grants, validGrants(a.FormerGrants)))
	r := accountRoles{account: a, client: c, noted: noted, candidates: candidates}
	if len(r.candidates) <= namespacesPerWorker {
		return r
	}
	name := roleMeta(a, check.Everywhere).Name
	byName := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
	if list, err := c.rbac.Roles(metav1.NamespaceAll).List(ctx, byName); err == nil {
		r.roles = byNamespace(list.Items)
	}
	if list, err := c.rbac.RoleBindings(metav1.NamespaceAll).List(ctx, byName); err == nil {
		r.bindings = byNamespace(list.Items)
	}
	return r
}

// roleMeta is the metadata of the account's role, and of its binding, in a namespace or Everywhere.
func roleMeta(a check.Account, where string) metav1.ObjectMeta {
	return objectMeta(a, strings.TrimPrefix(where, check.Everywhere), "fleetcluster:"+a.Namespace+":"+a.Name)
}

func (r accountRoles) grantAll(ctx context.Context) error {
	return forEach(sorted(r.account.Grants), IsUnreachable, func(where string) error { return r.grant(ctx, where) })
}

// revokeAllBut removes the roles that the account has, or may have, outside kept.
func (r accountRoles) revokeAllBut(ctx context.Context, kept []string) error {
	return forEach(r.candidates, IsUnreachable, func(where string) error {
		if slices.Contains(kept, where) {
			return nil
		}
		err := r.revoke(ctx, where)
		// Where nothing was noted and the source may not even read, it has created nothing.
		if hasStatus(err, http.StatusForbidden) && !slices.Contains(r.noted, where) {
			return nil
		}
		return err
	})
}

// grant lets the account do anything in one place: Argo CD deploys, and watches, every kind.
func (r accountRoles) grant(ctx context.Context, where string) error {
	meta := roleMeta(r.account, where)
	all := []string{"*"}
	allResources := rbacv1.PolicyRule{APIGroups: all, Resources: all, Verbs: all}
	if where == check.Everywhere {
		return r.grantClusterRole(ctx, meta, allResources, rbacv1.PolicyRule{NonResourceURLs: all, Verbs: all})
	}
	return r.grantRole(ctx, meta, allResources)
}

func (r accountRoles) grantRole(ctx context.Context, meta metav1.ObjectMeta, rules ...rbacv1.PolicyRule) error {
	role := &rbacv1.Role{ObjectMeta: meta}
	_, err := ensure(ctx, r.client, r.rolesIn(meta.Namespace), role, func(role *rbacv1.Role) { role.Rules = rules })
	if err != nil {
		return err
	}
	binding := &rbacv1.RoleBinding{ObjectMeta: meta}
	_, err = ensure(ctx, r.client, r.bindingsIn(meta.Namespace), binding, func(binding *rbacv1.RoleBinding) {
		binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name}
		binding.Subjects = subjectsOf(r.account)
	})
	return err
}

func (r accountRoles) grantClusterRole(ctx context.Context, meta metav1.ObjectMeta, rules ...rbacv1.PolicyRule) error {
	role := &rbacv1.ClusterRole{ObjectMeta: meta}
	_, err := ensure(ctx, r.client, r.client.rbac.ClusterRoles(), role, func(role *rbacv1.ClusterRole) { role.Rules = rules })
	if err != nil {
		return err
	}
	binding := &rbacv1.ClusterRoleBinding{ObjectMeta: meta}
	_, err = ensure(ctx, r.client, r.client.rbac.ClusterRoleBindings(), binding, func(binding *rbacv1.ClusterRoleBinding) {
		binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: meta.Name}
		binding.Subjects = subjectsOf(r.account)
	})
	return err
}

func subjectsOf(a check.Account) []rbacv1.Subject {
	return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.Namespace, Name: a.Name}}
}

// revoke undoes grant.
func (r accountRoles) revoke(ctx context.Context, where string) error {
	meta := roleMeta(r.account, where)
	if where != check.Everywhere {
		if err := remove(ctx, r.client, r.bindingsIn(where), &rbacv1.RoleBinding{ObjectMeta: meta}); err != nil {
			return err
		}
		return remove(ctx, r.client, r.rolesIn(where), &rbacv1.Role{ObjectMeta: meta})
	}
	binding := &rbacv1.ClusterRoleBinding{ObjectMeta: meta}
	if err := remove(ctx, r.client, r.client.rbac.ClusterRoleBindings(), binding); err != nil {
		return err
	}
	return remove(ctx, r.client, r.client.rbac.ClusterRoles(), &rbacv1.ClusterRole{ObjectMeta: meta})
}

func (r accountRoles) rolesIn(namespace string) typedClient[*rbacv1.Role] {
	return listedClient[*rbacv1.Role]{r.client.rbac.Roles(namespace), r.roles, namespace}
}

func (r accountRoles) bindingsIn(namespace string) typedClient[*rbacv1.RoleBinding] {
	return listedClient[*rbacv1.RoleBinding]{r.client.rbac.RoleBindings(namespace), r.bindings, namespace}
}
