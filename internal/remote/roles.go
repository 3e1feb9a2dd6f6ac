package remote

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
)

// A Role and a ClusterRole have the same JSON, as far as we use them, and so do their bindings.
type (
	role    = object[rbacv1.Role, *rbacv1.Role]
	binding = object[rbacv1.RoleBinding, *rbacv1.RoleBinding]
)

// rolesIn returns the account's role and binding for a namespace, or for Everywhere.
func (a Account) rolesIn(where string) (role, binding) {
	const api = "/apis/rbac.authorization.k8s.io/v1"
	name, prefix := "fleetcluster:"+a.Namespace+":"+a.Name, ""
	if where == Everywhere {
		prefix, where = "Cluster", ""
	}
	return role{api: api, kind: prefix + "Role", namespace: where, name: name, owner: a.Owner},
		binding{api: api, kind: prefix + "RoleBinding", namespace: where, name: name, owner: a.Owner}
}

// grant lets the account do anything in one place: Argo CD deploys, and watches, every kind.
func (a Account) grant(ctx context.Context, c *client, where string) error {
	all := []string{"*"}
	rules := []rbacv1.PolicyRule{{APIGroups: all, Resources: all, Verbs: all}}
	if where == Everywhere {
		rules = append(rules, rbacv1.PolicyRule{NonResourceURLs: all, Verbs: all})
	}
	role, binding := a.rolesIn(where)
	if _, err := role.ensure(ctx, c, func(r *rbacv1.Role) { r.Rules = rules }); err != nil {
		return err
	}
	_, err := binding.ensure(ctx, c, func(b *rbacv1.RoleBinding) {
		b.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: role.kind, Name: role.name}
		b.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.Namespace, Name: a.Name}}
	})
	return err
}

// revokeAllBut removes the roles that the account has, or may have, outside kept.
func (a Account) revokeAllBut(ctx context.Context, c *client, kept, recorded []string) error {
	var failed error
	for _, where := range sorted(slices.Concat(recorded, a.Grants, a.FormerGrants)) {
		if slices.Contains(kept, where) {
			continue
		}
		role, binding := a.rolesIn(where)
		err := binding.remove(ctx, c)
		if err == nil {
			err = role.remove(ctx, c)
		}
		if IsUnreachable(err) {
			return err
		}
		// Where nothing was recorded and the source may not even look, it has made nothing.
		if slices.Contains(recorded, where) || !hasStatus(err, http.StatusForbidden) {
			failed = cmp.Or(failed, err)
		}
	}
	return failed
}
