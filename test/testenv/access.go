package testenv

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Access is what a user may be allowed to do.
type Access = authorizationv1.ResourceAttributes

// Allows asks the authorizer. It works from a cache, and so lags a little behind a change of roles.
func (c *ControlPlane) Allows(ctx context.Context, user string, access Access) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &access},
	}
	err := c.Client.Create(ctx, review)
	return review.Status.Allowed, err
}

// Grant gives user a permission in a namespace, or everywhere for "", and waits until it holds.
func (c *ControlPlane) Grant(ctx context.Context, user, namespace string, rule rbacv1.PolicyRule) error {
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{GenerateName: "granted-"}, Rules: []rbacv1.PolicyRule{rule}}
	if err := c.Client.Create(ctx, role); err != nil {
		return err
	}
	binding := metav1.ObjectMeta{Namespace: namespace, Name: role.Name}
	if err := c.bind(ctx, binding, user, rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}); err != nil {
		return err
	}
	access := Access{Verb: rule.Verbs[0], Group: rule.APIGroups[0], Resource: rule.Resources[0], Namespace: namespace}
	if len(rule.ResourceNames) > 0 {
		access.Name = rule.ResourceNames[0]
	}
	return c.awaitAccess(ctx, user, access, true)
}

// MakeAdmin binds account to cluster-admin in a namespace, or everywhere for "", and waits until that holds.
// The binding has the account's name.
func (c *ControlPlane) MakeAdmin(ctx context.Context, account Account, namespace string) error {
	binding := metav1.ObjectMeta{Namespace: namespace, Name: account.Name}
	if err := c.bind(ctx, binding, account.User(), rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"}); err != nil {
		return err
	}
	return c.awaitAccess(ctx, account.User(), Access{Verb: "*", Group: "*", Resource: "*", Namespace: namespace}, true)
}

// bind creates a RoleBinding, or a ClusterRoleBinding if binding has no namespace.
func (c *ControlPlane) bind(ctx context.Context, binding metav1.ObjectMeta, user string, role rbacv1.RoleRef) error {
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}}
	if binding.Namespace == "" {
		return c.Client.Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: binding, RoleRef: role, Subjects: subjects})
	}
	return c.Client.Create(ctx, &rbacv1.RoleBinding{ObjectMeta: binding, RoleRef: role, Subjects: subjects})
}

func (c *ControlPlane) awaitAccess(ctx context.Context, user string, access Access, want bool) error {
	return retry(ctx, func(ctx context.Context) error {
		allowed, err := c.Allows(ctx, user, access)
		if err == nil && allowed != want {
			return fmt.Errorf("the permission of %s to %s %s in %q is still %t", user, access.Verb, access.Resource, access.Namespace, allowed)
		}
		return err
	})
}
