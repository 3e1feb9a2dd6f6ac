package controllers

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// finalize carries out the deletion policy, and then releases the finalizer. It needs neither source nor cluster.
func (r *reconciler) finalize(ctx context.Context, fc *v1alpha1.FleetCluster) outcome {
	if !controllerutil.ContainsFinalizer(fc, v1alpha1.Finalizer) {
		return outcome{released: true}
	}
	if err := r.confirm(ctx, fc); err != nil {
		return outcome{fault: err}
	}

	secret, err := r.targets.findOwnLive(ctx, fc)
	out := outcome{looked: err == nil, secret: secret, fault: err, accounts: fc.Status.ServiceAccounts}
	server := fc.Status.Server
	if secret != nil {
		server = argocd.Server(secret)
	}
	policy := registration.DeletionPolicy(fc, server)
	if policy == v1alpha1.DeletionPolicyWaitForApplications && argocd.IsCluster(secret) {
		if inUse := r.checkUnused(ctx, fc, secret); inUse != nil {
			// Those Applications need a working credential, if only to delete their workloads.
			out = r.register(ctx, fc)
			out.fault = errors.Join(inUse, out.fault)
			out.recheckIn(usePoll)
			return out
		}
	}
	switch {
	case policy == v1alpha1.DeletionPolicyOrphan:
		out = r.orphan(ctx, fc, out)
	case out.fault == nil:
		if out = r.unregister(ctx, fc, out); out.fault == nil {
			out.fault = r.removeAccounts(ctx, fc)
		}
	}
	if isDenied(out.fault) {
		out.fault = errors.Join(out.fault,
			problem.New(v1alpha1.ReasonDeleting, "or set deletionPolicy: Orphan to leave the Argo CD Secret behind"))
	}

	if out.fault == nil {
		out.fault = r.removeFinalizer(ctx, fc)
		out.released = out.fault == nil
	}
	return out
}

// unregister deletes the Secret, and then waits so that a FleetCluster applied right after this one costs no workload.
func (r *reconciler) unregister(ctx context.Context, fc *v1alpha1.FleetCluster, out outcome) outcome {
	if secret := out.secret; secret != nil {
		if out.fault = r.deleteSecret(ctx, fc, secret); out.fault != nil {
			out.recheckIn(usePoll) // A Secret whose marks were wiped names nobody to wake when it goes.
			return out
		}
		// The wait begins now, and is for this Secret even if status never came to name it.
		fc = fc.DeepCopy()
		describe(fc, secret)
		fc.Status.WaitingSince = nil
		out.secret = nil
	}

	if ref := fc.Status.ArgoCDSecretRef; ref != nil {
		cluster := applications.Destination{Name: fc.Status.Name, Server: fc.Status.Server}
		// An overdue wait is left to whoever registers the server next.
		if wait := r.awaitRemoval(ctx, fc, ref.Namespace, cluster); wait != nil {
			out.waitingSince = wait.since
			if !wait.overdue {
				out.fault, out.recheck = problem.New(v1alpha1.ReasonDeleting, "%s", wait), removalPoll
			}
		}
	}
	return out
}

func (r *reconciler) deleteSecret(ctx context.Context, fc *v1alpha1.FleetCluster, secret *corev1.Secret) error {
	if secret.DeletionTimestamp.IsZero() {
		if err := r.targets.delete(ctx, fc, secret); err != nil {
			return err
		}
		r.announce(ctx, fc, eventUnregistered, "Deleted Secret %s/%s", secret.Namespace, secret.Name)
	}
	if len(secret.Finalizers) > 0 {
		return problem.New(v1alpha1.ReasonDeleting, "Secret %s/%s is held by the finalizers %s; have their owners release it",
			secret.Namespace, secret.Name, listNames(secret.Finalizers))
	}
	return nil
}
