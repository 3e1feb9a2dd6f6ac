package controllers

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// write carries out the decision. A write that fails becomes one more hold.
func (r *reconciler) write(ctx context.Context, s *scope) error {
	err := r.prepareWrite(ctx, s)
	if change := s.decision.RecordRemoval; err == nil && change != "" {
		if err = r.guard.Record(ctx, s.argoCD, s.fc.Key(), change, s.observed.Now); err != nil && !errors.Is(err, problem.ErrOutdated) {
			return r.writeWithoutRemoval(ctx, s, err)
		}
	}
	if err == nil {
		err = r.writeSecret(ctx, s)
		r.refundIfFailed(ctx, s, err)
	}
	if errors.Is(err, problem.ErrOutdated) {
		return err
	} else if err != nil {
		s.decision = s.decision.Failed(s.observed, err)
	}
	r.announceDecision(ctx, s)
	if err == nil && s.decision.Duplicate != nil {
		if err := r.updateDuplicate(ctx, s); errors.Is(err, problem.ErrOutdated) {
			return err
		} else if err != nil {
			s.decision.Hold(registration.PartNone, err)
		}
	}
	if s.observed.CurrentErr == nil {
		r.secrets.ReleaseExcept(s.fc.Key(), s.decision.Claims)
	}
	return nil
}

// prepareWrite adds the finalizer, or else makes sure that the FleetCluster is the live one. Inputs are read live, and
// beside them an older spec must not make us create, move or delete a Secret, or drop a key that has just moved into the spec.
func (r *reconciler) prepareWrite(ctx context.Context, s *scope) error {
	switch action := s.decision.Action; {
	case s.decision.NeedsFinalizer() && !controllerutil.ContainsFinalizer(s.fc, v1alpha1.Finalizer):
		return r.fleetClusters.AddFinalizer(ctx, s.fc) // Under resourceVersion, so this confirms too.
	case s.observed.Deleting(), s.decision.Duplicate != nil, action == registration.ActionCreate,
		action == registration.ActionUpdate && clustersecret.ChangesMoreThanConfig(s.observed.Current, s.decision.Secret):
		return r.fleetClusters.Confirm(ctx, s.fc)
	default:
		return nil
	}
}

func (r *reconciler) writeSecret(ctx context.Context, s *scope) (err error) {
	switch d := &s.decision; d.Action {
	case registration.ActionCreate:
		if len(d.Holds) == 0 && d.Drained == nil && d.Removal == nil && len(d.Waits) == 0 { // Nothing is left for the next reconcile.
			r.secrets.ExpectCreation(s.fc.Key(), d.Secret)
		}
		d.Secret, err = r.secrets.Create(ctx, s.fc.Key(), d.Secret)
	case registration.ActionUpdate, registration.ActionOrphan:
		d.Secret, err = r.secrets.Update(ctx, s.fc.Key(), d.Secret)
	case registration.ActionDelete:
		err = r.secrets.Delete(ctx, s.fc.Key(), s.observed.Current)
	case registration.ActionNone:
	}
	return err
}

func (r *reconciler) updateDuplicate(ctx context.Context, s *scope) error {
	stored, err := r.secrets.Update(ctx, s.fc.Key(), s.decision.Duplicate)
	if err == nil {
		r.emit(ctx, s.fc, corev1.EventTypeNormal, eventUpdated, "Updated the duplicate, Secret "+stored.Namespace+"/"+stored.Name)
	}
	return err
}
