package controllers

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd"
)

// eventAbandoned is the reason of the warning, on an Argo CD Secret, that its FleetCluster went without us.
const eventAbandoned = "Abandoned"

// reportAbandoned tells of the Secret of a FleetCluster whose finalizer was removed by force.
// The Secret stays as it is: we cannot know which deletion policy was meant.
func (r *reconciler) reportAbandoned(ctx context.Context, owner types.NamespacedName) error {
	for _, cache := range r.targets.caches {
		for _, cached := range cache.naming(owner) {
			if !isAbandonedBy(cached, owner) {
				continue
			}
			// Either cache may lag: behind an ordinary deletion, or behind a restore.
			var secret corev1.Secret
			if err := r.live.Get(ctx, keyOf(cached), &secret); err != nil || !isAbandonedBy(&secret, owner) {
				return client.IgnoreNotFound(err)
			}
			if err := r.live.Get(ctx, owner, &v1alpha1.FleetCluster{}); !apierrors.IsNotFound(err) {
				return err
			}
			note := fmt.Sprintf("Secret %s is kept, but nothing rotates it, as FleetCluster %s is gone; "+
				"create that again to take it back, or delete the Secret", keyOf(&secret), owner)
			ctrl.LoggerFrom(ctx).Info(note, "reason", eventAbandoned)
			r.events.Eventf(&secret, nil, corev1.EventTypeWarning, eventAbandoned, eventAction, "%s", note)
		}
	}
	return nil
}

func isAbandonedBy(secret *corev1.Secret, fc types.NamespacedName) bool {
	owner, _ := argocd.Owner(secret)
	return owner == fc && !argocd.IsOrphaned(secret)
}
