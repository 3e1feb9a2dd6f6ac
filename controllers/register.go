package controllers

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// register brings the Argo CD Secret of a living FleetCluster as close to what is declared as its inputs permit.
func (r *reconciler) register(ctx context.Context, fc *v1alpha1.FleetCluster) outcome {
	current, err := r.targets.find(ctx, fc)
	if err != nil {
		return outcome{fault: err}
	}
	out := outcome{looked: true, accounts: fc.Status.ServiceAccounts}
	if current != nil && argocd.OwnedBy(current, fc) {
		out.secret = current
	}

	desired, verdict := r.decide(ctx, fc, current, &out)
	if desired != nil {
		wrote, err := r.apply(ctx, fc, current, desired)
		out.fault = errors.Join(out.fault, err)
		switch {
		case err == nil:
			out.secret = desired
			out.postponed = current == nil && out.fault == nil && len(fc.Status.Conditions) == 0 && r.backlog.busy()
			if wrote && !out.postponed {
				r.announceWrite(ctx, fc, current, desired)
			}
		case isTransient(err):
			return out // The write may have been carried out, so the claims stand.
		}
	}
	r.claims.settle(fc.Key(), append(claimsOf(out.secret), verdict.kept...), verdict.contested)
	r.retireAccounts(ctx, fc, &out)
	return out
}

// decide returns the Secret as it should be now, or nil if there is to be no write.
//
// To Render, a server or a credential that cannot be had is one more bad source: the old one stays, and labels
// still flow. So what the inputs declare is rendered first, and rendered again if anything stands in its way.
func (r *reconciler) decide(ctx context.Context, fc *v1alpha1.FleetCluster, current *corev1.Secret, out *outcome) (*corev1.Secret, admission) {
	in := r.inputs.Read(ctx, fc)
	declared := in.Connection
	desired, fault := r.rules.Render(fc, in, current, r.clock.Now())

	verdict := r.admit(ctx, fc, current, desired)
	out.waitingSince, out.recheck = verdict.waitingSince, verdict.recheck
	in.ConnectionErr = errors.Join(verdict.refusal, in.ConnectionErr)

	// Only a cluster that is admitted is dialled. A trial outlasts a wait, or each could keep restarting the other.
	if desired != nil && in.ConnectionErr == nil {
		in = r.chooseCredential(ctx, fc, in, current, out)
	} else if verdict.waitingSince.IsZero() {
		r.trials.drop(fc.Key())
	}
	if errors.Is(in.ConnectionErr, errPending) {
		verdict.kept = claimsOf(desired)
		if since := fc.Status.WaitingSince; since != nil {
			out.waitingSince = since.Time // The next pass is not to sit through that wait again.
		}
	}

	if in.ConnectionErr != nil || in.AccountToken != "" || !in.Connection.Equal(declared) {
		desired, fault = r.rules.Render(fc, in, current, r.clock.Now())
	}
	out.fault = errors.Join(fault, verdict.duplicate)
	if verdict.covers(arrivals(current, desired)) {
		return desired, verdict
	}

	// The Secret stays with its old server, but has lost its label or its name. That repair is admitted on its own.
	repair := r.admit(ctx, fc, current, desired)
	verdict.contested, verdict.kept = append(verdict.contested, repair.contested...), append(verdict.kept, repair.kept...)
	if !repair.waitingSince.IsZero() {
		out.waitingSince, out.recheck = repair.waitingSince, repair.recheck
	}
	if repair.refusal != nil {
		return nil, verdict
	}
	return desired, verdict
}

// apply makes the Secret as desired, and reports whether that took a write. On success, desired is the stored Secret.
func (r *reconciler) apply(ctx context.Context, fc *v1alpha1.FleetCluster, current, desired *corev1.Secret) (wrote bool, err error) {
	if fc.Spec.Suspend && (current == nil || !argocd.OwnedBy(current, fc)) {
		return false, checkSuspended(current, desired)
	}
	if !controllerutil.ContainsFinalizer(fc, v1alpha1.Finalizer) {
		err = r.addFinalizer(ctx, fc) // Under resourceVersion, so this confirms too.
	} else if current == nil || argocd.ChangesMoreThanConfig(current, desired) {
		err = r.confirm(ctx, fc)
	}

	switch {
	case err != nil:
		return false, err
	case fc.Spec.Suspend:
		return false, checkSuspended(current, desired)
	case current == nil:
		return true, r.targets.create(ctx, fc, desired)
	case len(argocd.Changes(current, desired)) > 0:
		return true, r.targets.update(ctx, fc, desired)
	default:
		return false, nil
	}
}

// checkSuspended reports the write that spec.suspend holds back, if one is due.
func checkSuspended(current, desired *corev1.Secret) error {
	due := "the cluster is not registered"
	if current != nil {
		changes := argocd.Changes(current, desired)
		if len(changes) == 0 {
			return nil
		}
		due = "the Argo CD Secret differs in " + strings.Join(changes, ", ")
	}
	return problem.New(v1alpha1.ReasonSuspended, "%s; remove spec.suspend to let the operator write", due)
}
