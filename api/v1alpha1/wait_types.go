package v1alpha1

import (
	"slices"
	"strings"
)

// Wait is a step that is not taken because it is not known to be safe. Time never ends it.
type Wait struct {
	// id names this wait, this once. The annotation fleetcluster.dev/approve-removal with this value ends it.
	// +required
	// +kubebuilder:validation:MaxLength=64
	ID string `json:"id"`

	// step is what an approval lets the operator do.
	// +required
	Step WaitStep `json:"step"`

	// message says what is waited for.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`

	// stalled is whether it has lasted so long that a person should look.
	// +optional
	Stalled bool `json:"stalled,omitempty"`

	// approved is whether a person has ended it, while its step has yet to be taken.
	// +optional
	Approved bool `json:"approved,omitempty"`
}

// WaitStep is the step that a Wait holds back.
//
// +kubebuilder:validation:MaxLength=32
type WaitStep string

// The steps that can wait.
const (
	// WaitStepRegister gives Argo CD a server or a name that it has had before.
	WaitStepRegister WaitStep = "Register"
	// WaitStepRotate replaces a connection that has worked by one that could not be verified.
	WaitStepRotate WaitStep = "Rotate"
	// WaitStepFinishDrain takes a drain for complete.
	WaitStepFinishDrain WaitStep = "FinishDrain"
	// WaitStepUnregister deletes the Argo CD Secret, though Applications that cannot be seen may need it.
	WaitStepUnregister WaitStep = "Unregister"
	// WaitStepRemoveFinalizer lets a deleted FleetCluster go, though its Applications may not have.
	WaitStepRemoveFinalizer WaitStep = "RemoveFinalizer"
	// WaitStepLeaveServiceAccount gives up on removing a service account from the cluster.
	WaitStepLeaveServiceAccount WaitStep = "LeaveServiceAccount"
)

// IsApproved reports whether the annotation fleetcluster.dev/approve-removal names a removal, a wait or a failed update.
func (fc *FleetCluster) IsApproved(id string) bool {
	return slices.Contains(fc.Approved(), id)
}

// Approved returns the IDs in that annotation.
func (fc *FleetCluster) Approved() []string {
	return strings.Fields(strings.ReplaceAll(fc.Annotations[ApproveRemovalAnnotation], ",", " "))
}

// ObjectIsGone reports whether the FleetCluster's set has confirmed that the object which it stands for has gone.
func (fc *FleetCluster) ObjectIsGone() bool {
	return fc.Annotations[ObjectGoneAnnotation] == "true"
}

// NeedsApproval reports whether a removal is held, or a wait has stalled.
func (s *FleetClusterStatus) NeedsApproval() bool {
	return s.Removal.IsHeld() || slices.ContainsFunc(s.Waits, func(wait Wait) bool { return wait.Stalled })
}
