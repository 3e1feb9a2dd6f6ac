package controllers

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// errUncached keeps a finalizer: our claims end with it, and then only the cache protects an orphan's server.
var errUncached = errors.New("the operator's cache does not show the Secret yet")

// write carries out a decision. A write that fails is part of the outcome. The only error is problem.ErrOutdated.
func (r *reconciler) write(ctx context.Context, o registration.Observation, d registration.Decision) (registration.Outcome, error) {
	var outcome registration.Outcome
	outcome.Stored, outcome.Err = r.writeSecret(ctx, o, d)
	if outcome.Err != nil && d.SpendsBudget {
		r.refundBudget(ctx, o, outcome.Err)
	}
	if outcome.Err == nil {
		r.announceWrite(ctx, o, d, outcome.Stored)
		r.askForReview(o, outcome.Stored)
		outcome.OtherErr = r.updateDuplicate(ctx, o.FleetCluster, d.Duplicate)
	}
	if errors.Is(outcome.Err, problem.ErrOutdated) || errors.Is(outcome.OtherErr, problem.ErrOutdated) {
		return outcome, problem.ErrOutdated
	}
	if d.RemoveFinalizer && !r.secrets.IsCached(d.Secret) {
		outcome.Err = errUncached
	}
	return outcome, nil
}

// writeSecret returns the Secret as it was stored, if it wrote one.
func (r *reconciler) writeSecret(ctx context.Context, o registration.Observation, d registration.Decision) (*corev1.Secret, error) {
	key := o.FleetCluster.Key()
	// From here on, no other worker can decide on the same server or name.
	if err := r.secrets.Reserve(key, o.Current, d.Claims, o.Conflicts); err != nil {
		return nil, err
	}
	if err := r.prepareWrite(ctx, o, d); err != nil {
		return nil, err
	}
	switch d.Action {
	case registration.ActionCreate:
		return r.createSecret(ctx, key, d)
	case registration.ActionUpdate, registration.ActionOrphan:
		return r.secrets.Update(ctx, key, d.Secret)
	case registration.ActionDelete:
		return nil, r.secrets.Delete(ctx, key, o.Current)
	default:
		return nil, nil
	}
}

// createSecret spares a FleetCluster that has nothing left to do the events of its Secret and of its new Applications.
func (r *reconciler) createSecret(ctx context.Context, key types.NamespacedName, d registration.Decision) (*corev1.Secret, error) {
	if !d.IsComplete() {
		return r.secrets.Create(ctx, key, d.Secret)
	}
	r.secrets.ExpectCreation(key, d.Secret)
	stored, err := r.secrets.Create(ctx, key, d.Secret)
	if err == nil {
		r.applications.Forget(key)
	}
	return stored, err
}

// prepareWrite adds the finalizer, or else makes sure that the FleetCluster is the live one. Inputs can be newer than the cache, and
// beside them an older spec must not make us create, move or delete a Secret, or drop a key that has just moved into the spec.
func (r *reconciler) prepareWrite(ctx context.Context, o registration.Observation, d registration.Decision) error {
	fc := o.FleetCluster
	if d.NeedsFinalizer() && !controllerutil.ContainsFinalizer(fc, v1alpha1.Finalizer) {
		return r.fleetClusters.AddFinalizer(ctx, fc) // Under resourceVersion, so this confirms too.
	}
	reshapes := d.Action == registration.ActionUpdate && clustersecret.Changes(o.Current, d.Secret).BeyondConfig()
	if reshapes || d.Action == registration.ActionCreate || d.Duplicate != nil || o.Deleting() {
		return r.fleetClusters.Confirm(ctx, fc)
	}
	return nil
}

func (r *reconciler) updateDuplicate(ctx context.Context, fc *v1alpha1.FleetCluster, duplicate *corev1.Secret) error {
	if duplicate == nil {
		return nil
	}
	if _, err := r.secrets.Update(ctx, fc.Key(), duplicate); err != nil {
		return err
	}
	r.emit(ctx, fc, corev1.EventTypeNormal, eventUpdated, "Updated the duplicate, Secret "+duplicate.Namespace+"/"+duplicate.Name)
	return nil
}
