package testenv

import (
	"context"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// The names that config/rbac uses.
const (
	// ArgoCDNamespace is the one namespace where the operator may write Secrets.
	ArgoCDNamespace = "argocd"
	// OperatorNamespace holds the operator's ServiceAccount and its Lease.
	OperatorNamespace = "fleetcluster-system"
	// ArgoCDRole is the Role, and the RoleBinding, that the operator needs in each Argo CD namespace.
	ArgoCDRole = "fleetcluster-argocd"

	clusterRole = "fleetcluster"
)

// OperatorAccount is the ServiceAccount that config/rbac binds.
var OperatorAccount = Account{Namespace: OperatorNamespace, Name: "fleetcluster"}

// Install applies config/crd and config/rbac as they are, and waits for both to take effect.
func (c *ControlPlane) Install(ctx context.Context) error {
	for _, namespace := range []string{OperatorNamespace, ArgoCDNamespace} {
		if err := c.CreateNamespace(ctx, namespace); err != nil {
			return err
		}
	}
	if _, err := envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{
		Paths: []string{filepath.Join(c.root, "config", "crd")}, ErrorIfPathMissing: true, MaxTime: startTimeout,
	}); err != nil {
		return err
	}
	if _, err := c.Kubectl(ctx, "apply", "--kustomize=config/rbac"); err != nil {
		return err
	}
	return c.awaitAccess(ctx, OperatorAccount.User(), onSecrets("create", ArgoCDNamespace), true)
}

// CreateNamespace creates a namespace, unless it exists.
func (c *ControlPlane) CreateNamespace(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	_, err := c.Clientset.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
	return client.IgnoreAlreadyExists(err)
}

// GrantArgoCD gives account, in namespace, the rules that config/rbac grants in Argo CD's namespace.
func (c *ControlPlane) GrantArgoCD(ctx context.Context, account Account, namespace string) error {
	role, err := c.Clientset.RbacV1().Roles(ArgoCDNamespace).Get(ctx, ArgoCDRole, metav1.GetOptions{})
	if err != nil {
		return err
	}
	return c.grant(ctx, account, namespace, role.Name, role.Rules, "create")
}

// RevokeArgoCD undoes GrantArgoCD.
func (c *ControlPlane) RevokeArgoCD(ctx context.Context, account Account, namespace string) error {
	err := c.Clientset.RbacV1().RoleBindings(namespace).Delete(ctx, bindingName(ArgoCDRole, account), metav1.DeleteOptions{})
	if err != nil {
		return err
	}
	return c.awaitAccess(ctx, account.User(), onSecrets("create", namespace), false)
}

// GrantWatch gives account, in namespace alone, the rules that config/rbac grants cluster-wide.
// That is all that --watch-namespace may need.
func (c *ControlPlane) GrantWatch(ctx context.Context, account Account, namespace string) error {
	role, err := c.Clientset.RbacV1().ClusterRoles().Get(ctx, clusterRole, metav1.GetOptions{})
	if err != nil {
		return err
	}
	return c.grant(ctx, account, namespace, role.Name, role.Rules, "get")
}

// grant binds account to a Role of these rules, and waits until it may use verb on Secrets.
func (c *ControlPlane) grant(ctx context.Context, account Account, namespace, role string, rules []rbacv1.PolicyRule, verb string) error {
	if err := c.CreateNamespace(ctx, namespace); err != nil {
		return err
	}
	err := c.Client.Create(ctx, &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: role}, Rules: rules})
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	binding := metav1.ObjectMeta{Namespace: namespace, Name: bindingName(role, account)}
	err = c.bind(ctx, binding, account.User(), rbacv1.RoleRef{Kind: "Role", Name: role})
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return c.awaitAccess(ctx, account.User(), onSecrets(verb, namespace), true)
}

func onSecrets(verb, namespace string) Access {
	return Access{Verb: verb, Resource: "secrets", Namespace: namespace}
}

func bindingName(role string, account Account) string {
	if account == OperatorAccount {
		return role // as in config/rbac
	}
	return role + "-" + account.Name
}
