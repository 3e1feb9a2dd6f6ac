package preflight

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/config"
)

// roleName is the name of a role in config/rbac.
type roleName string

const (
	watchRole  roleName = "fleetcluster"
	argoCDRole roleName = "fleetcluster-argocd"
	leaseRole  roleName = "fleetcluster-leader-election"
)

// permission is one verb on one resource. An empty namespace or name stands for all.
type permission struct {
	namespace, group, resource, name, verb string
}

func (p permission) covers(other permission) bool {
	if p.namespace == "" {
		other.namespace = ""
	}
	if p.name == "" {
		other.name = ""
	}
	return p == other
}

// object spells what the permission is on, as kubectl auth can-i takes it.
func (p permission) object() string {
	object := p.resource
	if p.group != "" {
		resource, subresource, _ := strings.Cut(p.resource, "/")
		object = strings.TrimSuffix(resource+"."+p.group+"/"+subresource, "/")
	}
	return strings.TrimSuffix(object+"/"+p.name, "/")
}

// needsWholeHub reports whether only a cluster-wide operator has the permission. The chart leaves out the same ones.
func (p permission) needsWholeHub() bool {
	return p.resource == "namespaces" || p.resource == "customresourcedefinitions" || p.group == "argoproj.io"
}

// grant is what one role must give in one namespace, or in all.
type grant struct {
	role        roleName
	namespace   string
	permissions []permission
}

func (g grant) String() string {
	if g.namespace == "" {
		return fmt.Sprintf("ClusterRole %s", g.role)
	}
	return fmt.Sprintf("Role %s in namespace %s", g.role, g.namespace)
}

func (g grant) covers(other permission) bool {
	return slices.ContainsFunc(g.permissions, func(p permission) bool { return p.covers(other) })
}

// grantsFor places the generated roles where an install needs them.
func grantsFor(install Install) (grants []grant, err error) {
	places := map[roleName][]string{
		watchRole:  install.WatchNamespaces.ToList(),
		argoCDRole: install.ArgoCDNamespaces,
		leaseRole:  nil,
	}
	if install.LeaseNamespace != "" {
		places[leaseRole] = []string{install.LeaseNamespace}
	}
	for document := range strings.SplitSeq(config.Roles, "\n---\n") {
		var role rbacv1.Role
		if err := yaml.Unmarshal([]byte(document), &role); err != nil {
			return nil, fmt.Errorf("reading a generated role: %w", err)
		}
		name := roleName(role.Name)
		namespaces, known := places[name]
		if !known {
			return nil, fmt.Errorf("the generated role %s has no place in the check at start-up", name)
		}
		for _, namespace := range namespaces {
			permissions := permissionsOf(role.Rules, namespace)
			if name == watchRole && namespace != "" {
				permissions = slices.DeleteFunc(permissions, permission.needsWholeHub)
			}
			grants = append(grants, grant{role: name, namespace: namespace, permissions: permissions})
		}
	}
	return grants, nil
}

func permissionsOf(rules []rbacv1.PolicyRule, namespace string) (permissions []permission) {
	for _, rule := range rules {
		names := rule.ResourceNames
		if len(names) == 0 {
			names = []string{""}
		}
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, name := range names {
					for _, verb := range rule.Verbs {
						p := permission{namespace: namespace, group: group, resource: resource, name: name, verb: verb}
						permissions = append(permissions, p)
					}
				}
			}
		}
	}
	return permissions
}
