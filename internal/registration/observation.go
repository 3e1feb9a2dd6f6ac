package registration

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// Observation is all that a decision depends on.
type Observation struct {
	FleetCluster *v1alpha1.FleetCluster
	Inputs       Inputs
	// Current is the Secret that the FleetCluster owns or is offered for adoption, if any. CurrentErr is why that is not known.
	Current    *corev1.Secret
	CurrentErr error
	// Conflicts has an entry for each of Rules.PossibleClaims that someone else has.
	Conflicts []Conflict
	// ServerSeen is whether some Secret has had the declared server within Rules.ApplicationWait.
	ServerSeen bool
	// Applications are those that target the Destinations.
	Applications applications.View
	// Fleet is called at most once, and only for a guarded change or a drain. It is nil where there is no Argo CD to ask.
	Fleet func() Fleet
	// InClusterDisabled is whether Argo CD refuses to deploy to its own cluster. It and its error are looked up only for that cluster.
	InClusterDisabled bool
	InClusterErr      error
	// CRDDeleted is whether the FleetCluster is being deleted along with its CRD.
	CRDDeleted bool
	// Verdict is the budget's on the removal that the FleetCluster last asked for.
	Verdict budget.Verdict
	// Checks is nil for the commands, which dial nothing and ask where the operator ends up if every check passes
	// and every removal is approved.
	Checks *check.Results
	Now    time.Time
}

// Inputs is what a FleetCluster's source and inventory gave. Each fails on its own.
type Inputs struct {
	Connection    connection.Connection
	ConnectionErr error
	// SourceOmissions say what the source has that Connection does not.
	SourceOmissions []string
	// Admin is the source's own connection, whatever spec.auth says, for removing a service account. It can be zero.
	Admin connection.Connection
	// Inventory is zero if the FleetCluster has none.
	Inventory    inventory.Inventory
	InventoryErr error
}

// Own returns the current Secret if it is the FleetCluster's already, else nil.
func (o Observation) Own() *corev1.Secret {
	if o.Current != nil && clustersecret.OwnedBy(o.Current, o.FleetCluster) {
		return o.Current
	}
	return nil
}

// Deleting reports whether the FleetCluster is being deleted.
func (o Observation) Deleting() bool {
	return !o.FleetCluster.DeletionTimestamp.IsZero()
}

// IsInCluster reports whether the FleetCluster has, or declares, the cluster that Argo CD runs on.
func (o Observation) IsInCluster() bool {
	return o.Inputs.Connection.Server == connection.InClusterServer || o.Own() != nil && clustersecret.Server(o.Own()) == connection.InClusterServer
}
