package registration

import (
	"cmp"
	"errors"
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

// nameInForce returns the name that a FleetCluster is registered under, or "" if it never was.
// Status outranks the Secret that it describes, so that a rename by hand is undone.
func nameInForce(fc *v1alpha1.FleetCluster, current *corev1.Secret) string {
	if current == nil || !clustersecret.OwnedBy(current, fc) {
		return fc.Status.Name
	}
	if ref := fc.Status.ArgoCDSecretRef; ref != nil && ref.UID == current.UID {
		return cmp.Or(fc.Status.Name, clustersecret.Name(current))
	}
	return cmp.Or(clustersecret.Name(current), fc.Status.Name)
}

// name returns the name that Argo CD should know the cluster by.
func (o Observation) name() string {
	return cmp.Or(nameInForce(o.FleetCluster, o.Current), declaredName(o.FleetCluster, o.Inputs, o.Inputs.Connection.Server))
}

func declaredName(fc *v1alpha1.FleetCluster, in Inputs, server string) string {
	fallback := fc.Name
	if server == connection.InClusterServer {
		fallback = clustersecret.InClusterName
	}
	return cmp.Or(fc.Spec.Name, in.Inventory.ClusterName, fallback)
}

// validateSource returns why the source's connection cannot be used under a name, or nil.
func (c *cluster) validateSource(name string) error {
	if c.Inputs.ConnectionErr != nil {
		return c.Inputs.ConnectionErr
	}
	server := c.Inputs.Connection.Server
	isOwnCluster := server == connection.InClusterServer || takesInClusterName(c.FleetCluster, server)
	if name == clustersecret.InClusterName && !isOwnCluster {
		return problem.New(v1alpha1.ReasonNotAllowed, "Argo CD reserves the name %q for the server %s; register %s under another spec.name",
			name, connection.InClusterServer, server)
	}
	return nil
}

// validateUnmoved reports a name or an Argo CD namespace that is declared, but is not the one in force.
func (c *cluster) validateUnmoved(in Inputs, secret *corev1.Secret) error {
	fc := c.FleetCluster
	if declared := c.rules.declaredNamespace(fc); declared != secret.Namespace {
		return problem.New(v1alpha1.ReasonMoveRefused,
			"the cluster stays with the Argo CD in %q, though the default is now %q; put --argocd-namespace=%s first again, "+
				"or orphan this FleetCluster and create it again with that argocdNamespace",
			secret.Namespace, declared, secret.Namespace)
	}
	name := clustersecret.Name(secret)
	declared := declaredName(fc, in, clustersecret.Server(secret))
	isKnown := fc.Spec.Name != "" || in.InventoryErr == nil
	if isKnown && name != declared {
		return problem.New(v1alpha1.ReasonMoveRefused,
			"the cluster keeps the name %q, not %q, as a rename can make Argo CD delete workloads; set spec.name: %s",
			name, declared, name)
	}
	return nil
}

// validateOwnInventory notices an inventoryRef that was pasted from another FleetCluster, and returns that cluster's name.
// A cluster that is not registered yet takes its name from the inventory, and has a conflict over that.
func (c *cluster) validateOwnInventory(namespace, name string) (string, error) {
	other := c.Inputs.Inventory.ClusterName
	if other == "" || other == name || c.FleetCluster.Spec.Name != "" {
		return "", nil
	}
	// The other cluster's Secret may be away for a while, so what was once seen is remembered.
	_, taken := c.conflictOver(clustersecret.Claim{Namespace: namespace, Kind: clustersecret.ClaimName, Value: other})
	if !taken && c.FleetCluster.Status.ForeignInventory != other {
		return "", nil
	}
	return other, problem.New(v1alpha1.ReasonInventoryInvalid, "the inventory's cluster.name is %q, which is another cluster's, "+
		"so %q keeps its labels; fix spec.inventoryRef, or set spec.name: %[2]s to use that inventory", other, name)
}

// validateArrival returns why a FleetCluster that has no Secret cannot create or adopt one, or nil.
func (c *cluster) validateArrival(metadata declaredMetadata) error {
	if c.own != nil {
		return nil
	}
	name := clustersecret.Name(metadata.draft.Secret)
	err := errors.Join(cmp.Or(c.validateSource(name), c.validateUnexpired()), metadata.err)
	if metadata.err != nil && c.phase == PhaseReturning {
		return errors.Join(err, problem.New(cmp.Or(problem.Reason(metadata.err), v1alpha1.ReasonRequestFailed),
			"the Argo CD Secret has been deleted, with its last labels and annotations, so the cluster stays out of Argo CD until then"))
	}
	if err != nil || c.Current == nil {
		return err
	}
	return validateAdoption(c.Current, c.Inputs.Connection.Server, name, scopeOf(c.FleetCluster))
}

// validateAdoption refuses to take over a Secret if that would change which cluster it is, or who may deploy there.
func validateAdoption(current *corev1.Secret, server, name string, want clustersecret.Scope) error {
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
