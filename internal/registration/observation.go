package registration

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/inputs/outputs"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// Observation is all that a decision depends on.
type Observation struct {
	FleetCluster *v1alpha1.FleetCluster
	Inputs       Inputs
	Now          time.Time

	// Current is the Secret that the FleetCluster owns or is offered for adoption, if any.
	Current *corev1.Secret
	// CurrentErr is why that is not known.
	CurrentErr error
	// Conflicts has an entry for each of Rules.PossibleClaims that someone else has.
	Conflicts []clustersecret.Conflict
	// ServerSeen is whether some Secret has had the declared server within Rules.ApplicationWait.
	ServerSeen bool

	// Applications are those that target the Destinations.
	Applications applications.View
	// InClusterDisabled is whether Argo CD refuses to deploy to its own cluster. It is looked up only if IsInCluster.
	InClusterDisabled bool
	InClusterErr      error
	// CRDDeleted is whether the FleetCluster is being deleted along with its CRD.
	CRDDeleted bool

	// Checks are what the fleet cluster has answered.
	Checks check.Results
	// Judgements are what the fleet's ApplicationSets make of this cluster's change. They come from Rules.Judge.
	Judgements removal.Judgements
	// Standing is the budget's answer to the removal that was last asked for. BudgetErr is why the budget cannot be used.
	Standing  budget.Standing
	BudgetErr error
	// GuardedClusters is how many clusters the budget is a share of.
	GuardedClusters int
	// Statuses are those of the Applications. They are looked at only for a judgement, or while status has updates.
	Statuses    applications.Statuses
	StatusesErr error
	// Rollouts are the answers to the turns that were last asked for.
	Rollouts rollout.Standings

	// preview is set for the commands, which dial nothing, and judge a change in fleet as soon as they meet it.
	preview bool
	fleet   removal.Fleet
	// unguarded is set for a preview in which every removal is approved.
	unguarded bool
}

// Inputs is what a FleetCluster's source, inventory and annotationsFrom gave. Each fails on its own.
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
	// Outputs has an object for each entry of annotationsFrom.
	Outputs []outputs.Object
	// TokensAndPasswords are all that the source has, in use or not, for a FleetCluster that has outputs.
	TokensAndPasswords []string
}

// Phase is where a cluster is in its life.
type Phase string

// The phases.
const (
	// PhaseNew is before the first registration, or the adoption.
	PhaseNew Phase = "New"
	// PhaseRegistered is while Argo CD has the FleetCluster's Secret.
	PhaseRegistered Phase = "Registered"
	// PhaseDraining is the same, under spec.drain.active.
	PhaseDraining Phase = "Draining"
	// PhaseReturning is after someone has deleted the Secret, or taken off the label by which Argo CD finds it.
	PhaseReturning Phase = "Returning"
	// PhaseLeaving is from the FleetCluster's deletion until its finalizer goes.
	PhaseLeaving Phase = "Leaving"
)

// Phase returns where the cluster is in its life.
func (o Observation) Phase() Phase {
	inArgoCD := clustersecret.IsCluster(o.Own())
	switch {
	case o.Deleting():
		return PhaseLeaving
	case inArgoCD && o.drainIsActive():
		return PhaseDraining
	case inArgoCD:
		return PhaseRegistered
	case o.wasRegistered():
		return PhaseReturning
	default:
		return PhaseNew
	}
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
	own := o.Own()
	has := own != nil && clustersecret.Server(own) == connection.InClusterServer
	return has || o.Inputs.Connection.Server == connection.InClusterServer
}

func (o Observation) wasRegistered() bool {
	return o.FleetCluster.Status.ArgoCDSecretRef != nil || o.Own() != nil
}
