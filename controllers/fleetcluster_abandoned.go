package controllers

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// reportAbandoned tells of the Secret of a FleetCluster whose finalizer was removed by force.
// The Secret stays as it is: we cannot know which deletion policy was meant.
func (r *reconciler) reportAbandoned(ctx context.Context, owner types.NamespacedName) error {
	secrets, err := r.secrets.FindAbandoned(ctx, owner)
	if err != nil || len(secrets) == 0 {
		return err
	}
	if exists, err := r.fleetClusters.Exists(ctx, owner); exists || err != nil {
		return err // The cache may lag behind a restore.
	}
	for _, secret := range secrets {
		r.emit(ctx, secret, corev1.EventTypeWarning, eventAbandoned, fmt.Sprintf(
			"Secret %s/%s is kept, but nothing rotates it, as FleetCluster %s is gone; create that again to take it back, or delete the Secret",
			secret.Namespace, secret.Name, owner))
	}
	return nil
}
