package registration

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// Decision is what to do about one FleetCluster. Nothing edits it once Decide has returned it.
type Decision struct {
	Phase  Phase
	Action Action
	// Secret is the FleetCluster's Secret once Action is carried out, or nil if it then has none.
	Secret *corev1.Secret
	// Duplicate is an update to a second Secret of the same FleetCluster, if one is due.
	Duplicate *corev1.Secret
	// Claims are what no other FleetCluster may take.
	Claims []clustersecret.Claim
	// Requests is the work on the fleet cluster that is wanted now.
	Requests check.Requests
	// SpendsBudget is whether Removal has to be counted in the guard's ConfigMap before Action.
	SpendsBudget bool
	// RemoveFinalizer is whether the deletion is complete once Action is carried out.
	RemoveFinalizer bool
	// Omissions say what the inputs have that the Secret does not get. They are no problem.
	Omissions []string
	Findings

	// These are remembered in status.
	Connection       v1alpha1.ConnectionStatus
	Accounts         []v1alpha1.ServiceAccountReference
	ForeignInventory string
	Removal          *v1alpha1.Removal
	UnprotectedSince time.Time
	ExpendableSince  time.Time
	// Drained is nil unless a drain is asked for.
	Drained *metav1.Condition
	// Waves is nil without spec.waves. WorkloadsReady is nil too if the decision has not come so far.
	Waves          *v1alpha1.WavesStatus
	WorkloadsReady *metav1.Condition
	Updates        Updates

	// rolled is what the sixth step found, and unwrittenUpdates are the Updates if Action fails.
	rolled           rolled
	unwrittenUpdates Updates
}

// Action is a write to the Argo CD Secret.
type Action string

// The actions.
const (
	ActionNone   Action = "None"
	ActionCreate Action = "Create"
	ActionUpdate Action = "Update"
	ActionDelete Action = "Delete"
	// ActionOrphan is the update that annotates the Secret as left behind.
	ActionOrphan Action = "Orphan"
)

// NeedsFinalizer reports whether there is, or is about to be, something to clean up.
func (d Decision) NeedsFinalizer() bool {
	return d.Secret != nil || d.Requests.Setup != nil
}

// IsComplete reports whether Action leaves nothing for the next reconcile.
func (d Decision) IsComplete() bool {
	return len(d.Holds) == 0 && len(d.Waits) == 0 && d.Drained == nil && d.Removal == nil && d.Waves == nil
}

// DependsOnApplications reports whether any Application that comes or goes can alter the decision, not only those that it names.
func (d Decision) DependsOnApplications() bool {
	return !d.IsJudged() || d.Phase == PhaseLeaving || d.Drained != nil || d.Removal != nil || d.HoldsForRemoval()
}
