package approval

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Approval is what is to be approved of one version of a FleetCluster. A change that has come since has another ID.
type Approval struct {
	FleetCluster *v1alpha1.FleetCluster
	// Removal is nil if none is to be approved.
	Removal *v1alpha1.Removal
	Waits   []v1alpha1.Wait
	// Failures are the updates that hold this cluster's, and its own that have turned out badly.
	Failures []v1alpha1.UpdateFailure
}

// approvalOf takes a removal that is only pending, or a wait that has not stalled, only from a FleetCluster that is named,
// or that needs approval for another of those. A failed update, which can hold a whole fleet, brings none along.
func approvalOf(fc *v1alpha1.FleetCluster, isNamed bool) Approval {
	approval := Approval{FleetCluster: fc, Failures: fc.Status.Failures()}
	if !isNamed && !fc.Status.NeedsApproval() {
		return approval
	}
	if fc.Status.Removal.IsOutstanding() {
		approval.Removal = fc.Status.Removal
	}
	approval.Waits = fc.Status.Waits
	return approval
}

// Grant puts the IDs into the FleetCluster's annotation.
func (a Approval) Grant(ctx context.Context, hub client.Writer) error {
	approved := a.FleetCluster.DeepCopy()
	metav1.SetMetaDataAnnotation(&approved.ObjectMeta, v1alpha1.ApproveRemovalAnnotation, strings.Join(a.ids(), ","))
	if err := hub.Patch(ctx, approved, client.MergeFrom(a.FleetCluster)); err != nil {
		return fmt.Errorf("approving %s: %w", a.FleetCluster.Key(), err)
	}
	return nil
}

// ids keeps each earlier approval that status still names, as its step may not have been taken yet.
// A removal that is allowed can wait for its update's turn.
func (a Approval) ids() []string {
	fc := a.FleetCluster
	all := Approval{Removal: fc.Status.Removal, Waits: fc.Status.Waits, Failures: fc.Status.Failures()}
	granted := a.newIDs()
	return slices.DeleteFunc(all.newIDs(), func(id string) bool { return !slices.Contains(granted, id) && !fc.IsApproved(id) })
}

func (a Approval) newIDs() []string {
	var ids []string
	if a.Removal != nil {
		ids = append(ids, a.Removal.ID)
	}
	for _, wait := range a.Waits {
		ids = append(ids, wait.ID)
	}
	for _, failure := range a.Failures {
		ids = append(ids, failure.ID)
	}
	return ids
}

// Reject lets a FleetCluster that is being deleted go, and leaves its cluster in Argo CD.
func Reject(ctx context.Context, hub client.Writer, fc *v1alpha1.FleetCluster) error {
	orphaned := fc.DeepCopy()
	orphaned.Spec.DeletionPolicy = v1alpha1.DeletionPolicyOrphan
	if err := hub.Patch(ctx, orphaned, client.MergeFrom(fc)); err != nil {
		return fmt.Errorf("rejecting %s: %w", fc.Key(), err)
	}
	return nil
}
