package controllers

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// report is the one place where a set's status is written. problems are all of them, of which status may have only the first.
func (r *fleetClusterSetReconciler) report(
	ctx context.Context, stored *v1alpha1.FleetClusterSet, status v1alpha1.FleetClusterSetStatus, problems []v1alpha1.ClusterProblem,
) error {
	r.metrics.observe(stored.Key(), status, problems)
	if equality.Semantic.DeepEqual(stored.Status, status) {
		return nil
	}
	updated := stored.DeepCopy()
	updated.Status = *status.DeepCopy()
	err := r.hub.Status().Update(ctx, updated)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // The change wakes the set once the cache has it.
	}
	if err != nil {
		return fmt.Errorf("writing status: %w", err)
	}

	before := meta.FindStatusCondition(stored.Status.Conditions, v1alpha1.ConditionReady)
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	ctrl.LoggerFrom(ctx).Info("Updated status",
		"reason", ready.Reason, "found", status.Found, "ready", status.Ready, "waiting", status.Waiting)
	if ready.Status == metav1.ConditionFalse && (before == nil || before.Reason != ready.Reason) {
		r.events.Eventf(updated, nil, corev1.EventTypeWarning, ready.Reason, eventAction, "%s", eventNote(ready.Message))
	}
	return nil
}
