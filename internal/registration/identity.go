package registration

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// NameInForce returns the name that a FleetCluster is registered under, or "" if it never was.
// Status outranks the Secret that it describes, so that a rename by hand is undone.
func NameInForce(fc *v1alpha1.FleetCluster, current *corev1.Secret) string {
	if current == nil || !clustersecret.OwnedBy(current, fc) {
		return fc.Status.Name
	}
	if ref := fc.Status.ArgoCDSecretRef; ref != nil && ref.UID == current.UID {
		return cmp.Or(fc.Status.Name, clustersecret.Name(current))
	}
	return cmp.Or(clustersecret.Name(current), fc.Status.Name)
}

func nameFor(fc *v1alpha1.FleetCluster, in Inputs, current *corev1.Secret) string {
	return cmp.Or(NameInForce(fc, current), declaredName(fc, in, in.Connection.Server))
}

func declaredName(fc *v1alpha1.FleetCluster, in Inputs, server string) string {
	fallback := fc.Name
	if server == connection.InClusterServer {
		fallback = clustersecret.InClusterName
	}
	return cmp.Or(fc.Spec.Name, in.Inventory.ClusterName, fallback)
}

func checkReservedName(name, server string) error {
	if name != clustersecret.InClusterName || server == connection.InClusterServer {
		return nil
	}
	return problem.New(v1alpha1.ReasonNotAllowed, "Argo CD reserves the name %q for the server %s; register %s under another spec.name",
		name, connection.InClusterServer, server)
}

// checkUnmoved reports a name or an Argo CD namespace that is declared, but is not the one in force.
func (r Rules) checkUnmoved(fc *v1alpha1.FleetCluster, in Inputs, secret *corev1.Secret) error {
	if declared := r.declaredNamespace(fc); declared != secret.Namespace {
		return problem.New(v1alpha1.ReasonMoveRefused,
			"the cluster stays with the Argo CD in %q, though the default is now %q; put --argocd-namespace=%s first again, "+
				"or orphan this FleetCluster and create it again with that argocdNamespace",
			secret.Namespace, declared, secret.Namespace)
	}
	known := fc.Spec.Name != "" || in.InventoryErr == nil
	if name, declared := clustersecret.Name(secret), declaredName(fc, in, clustersecret.Server(secret)); known && name != declared {
		return problem.New(v1alpha1.ReasonMoveRefused,
			"the cluster keeps the name %q, not %q, as a rename can make Argo CD delete workloads; set spec.name: %s",
			name, declared, name)
	}
	return nil
}

// checkOwnInventory notices an inventoryRef that was pasted from another FleetCluster.
// A cluster that is not registered yet takes its name from the inventory, and has a conflict over that.
func (d *decider) checkOwnInventory(namespace, name string) error {
	other := d.Inputs.Inventory.ClusterName
	// The other cluster's Secret may be away for a while, so what was once seen is remembered.
	_, taken := d.conflictOver(Claim{namespace, ClaimName, other})
	if d.ForeignInventory = ""; other == "" || other == name || d.FleetCluster.Spec.Name != "" || !taken && d.FleetCluster.Status.ForeignInventory != other {
		return nil
	}
	d.ForeignInventory = other
	return problem.New(v1alpha1.ReasonInventoryInvalid, "the inventory's cluster.name is %q, which is another cluster's, "+
		"so %q keeps its labels; fix spec.inventoryRef, or set spec.name: %[2]s to use that inventory", other, name)
}

// checkAdoption refuses to take over a Secret if that would change which cluster it is, or who may deploy there.
func checkAdoption(current *corev1.Secret, server, name string, want clustersecret.Scope) error {
	have := clustersecret.ScopeOf(current)
	var differences []string
	differ := func(field, have, want string) {
		if have != want {
			differences = append(differences, fmt.Sprintf("its %s is %q, not %q", field, have, want))
		}
	}
	differ("server", clustersecret.Printable(clustersecret.Server(current)), server)
	differ("name", clustersecret.Name(current), name)
	differ("project", have.Project, want.Project)
	differ("list of namespaces", strings.Join(have.Namespaces, ","), strings.Join(slices.Sorted(slices.Values(want.Namespaces)), ","))
	if len(have.Namespaces) > 0 { // Without a list, Argo CD ignores clusterResources.
		differ("clusterResources", strconv.FormatBool(have.ClusterResources), strconv.FormatBool(want.ClusterResources))
	}
	if len(differences) == 0 {
		return nil
	}
	return problem.New(v1alpha1.ReasonConflict, "cannot adopt Secret %s/%s: %s; make the FleetCluster agree with it first",
		current.Namespace, current.Name, strings.Join(differences, ", and "))
}
