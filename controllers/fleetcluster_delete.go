package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// observeDeletion finds out why a FleetCluster is being deleted: with its CRD, or after its cluster.
func (r *reconciler) observeDeletion(ctx context.Context, o *registration.Observation) (err error) {
	fc := o.FleetCluster
	if !o.Deleting() || fc.Spec.DeletionPolicy == v1alpha1.DeletionPolicyOrphan {
		return nil
	}
	if o.Checks.Liveness == check.LivenessGone {
		// It may have come back since its last probe. The timestamp is the API server's, whose clock may be ahead.
		notBefore := slices.MinFunc([]time.Time{fc.DeletionTimestamp.Time, r.clock.Now().Add(-time.Second)}, time.Time.Compare)
		o.Checks.Liveness = r.monitor.Liveness(fc.Key(), notBefore)
	}
	o.CRDDeleted, err = r.crd.IsDeleted(ctx, fc.Key())
	return err
}

// release removes the finalizer once the deletion is complete.
func (r *reconciler) release(ctx context.Context, s *scope) error {
	if s.decision.RemoveFinalizer && !r.secrets.IsCached(s.decision.Secret) {
		// Our claims end with us, and then only the cache protects an orphan's server.
		s.decision = s.decision.Failed(s.observed, errors.New("the operator's cache does not show the Secret yet"))
	}
	if !s.decision.RemoveFinalizer {
		return nil
	}
	switch err := r.fleetClusters.RemoveFinalizer(ctx, s.fc); {
	case err == nil:
		s.released = true
		r.forget(s.fc.Key())
		return nil
	case errors.Is(err, problem.ErrOutdated):
		return err
	default:
		s.decision.Hold(registration.PartExistence, err)
		return nil
	}
}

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
