package controllers

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// isOutdated reports whether a decision writes for a set that has since been changed or deleted.
// A release deletes the set before its FleetClusters, but the caches can learn of that in either order.
func (r *setReconciler) isOutdated(ctx context.Context, cached *v1alpha1.FleetClusterSet, decision discovery.Decision) (bool, error) {
	if len(decision.Writes) == 0 {
		return false, nil
	}
	live := &unstructured.Unstructured{} // The manager's client caches none of these.
	live.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.SetKind))
	if err := r.hub.Get(ctx, cached.Key(), live); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading the FleetClusterSet: %w", err)
	}
	return live.GetUID() != cached.UID || live.GetGeneration() != cached.Generation, nil
}
