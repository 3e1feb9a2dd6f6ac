package approval

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Approve approves what waits in this version of a FleetCluster. A change that has come since has another ID.
func Approve(ctx context.Context, hub client.Writer, fc *v1alpha1.FleetCluster) error {
	approved := fc.DeepCopy()
	metav1.SetMetaDataAnnotation(&approved.ObjectMeta, v1alpha1.ApproveRemovalAnnotation, strings.Join(idsOf(fc), ","))
	if err := hub.Patch(ctx, approved, client.MergeFrom(fc)); err != nil {
		return fmt.Errorf("approving %s: %w", fc.Key(), err)
	}
	return nil
}

// idsOf also names a wait that is approved already, as its step may not have been taken yet.
func idsOf(fc *v1alpha1.FleetCluster) []string {
	var ids []string
	if removal := fc.Status.Removal; removal.IsOutstanding() {
		ids = append(ids, removal.ID)
	}
	for _, wait := range fc.Status.Waits {
		ids = append(ids, wait.ID)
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
