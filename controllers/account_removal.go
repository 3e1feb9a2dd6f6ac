package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote"
)

// removalTimeout is the longest that a cluster can hold up the removal of an account, and with it a finalizer.
const removalTimeout = 30 * time.Second

// retireAccounts removes the accounts that are no longer declared, once Argo CD has a credential in their place.
func (r *reconciler) retireAccounts(ctx context.Context, fc *v1alpha1.FleetCluster, out *outcome) {
	var kept, retired []v1alpha1.ServiceAccountReference
	for _, ref := range out.accounts {
		if ptr.Equal(&ref, declaredAccount(fc)) || out.fault != nil || out.secret == nil || fc.Spec.Suspend ||
			accountOf(fc, ref).Issued(targetOf(out.secret).Connection.Credential.Token) {
			kept = append(kept, ref)
		} else {
			retired = append(retired, ref)
		}
	}
	if len(retired) == 0 {
		r.removals.drop(fc.Key()) // One of them may have been declared again.
		return
	}
	var done bool
	if done, out.fault = r.remove(ctx, fc, retired); done {
		out.accounts = kept
	}
}

// removeAccounts removes, for a FleetCluster that is being deleted, what we made on the cluster.
func (r *reconciler) removeAccounts(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	r.accounts.drop(fc.Key())
	// A crash can have kept the declared account out of status.
	accounts := withDeclaredAccount(fc, fc.Status.ServiceAccounts)
	if len(accounts) == 0 {
		return nil
	}
	if done, err := r.remove(ctx, fc, accounts); done || err != nil {
		return err
	}
	return problem.New(v1alpha1.ReasonDeleting, "removing the service account from the cluster; that ends within %s", removalTimeout)
}

// remove makes one attempt to remove accounts, and reports whether that is over. What is left is told in an event.
func (r *reconciler) remove(ctx context.Context, fc *v1alpha1.FleetCluster, refs []v1alpha1.ServiceAccountReference) (bool, error) {
	// The source is read as it was for setting them up: a cloud login would hide its credential.
	asBefore := fc.DeepCopy()
	asBefore.Spec.Auth = &v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{}}
	source, err := r.inputs.Connection(ctx, asBefore)
	if isTransient(err) {
		return false, err
	}
	accounts := make([]remote.Account, len(refs))
	for i, ref := range refs {
		accounts[i] = accountOf(fc, ref)
	}
	errand := r.removals.ask(fc.Key(), job[error]{
		subject: fingerprintOf(refs),
		run: func(ctx context.Context) (err error) {
			if !source.Credential.IsStatic() {
				return errors.New("the source gives no credential to do it with")
			}
			ctx, cancel := context.WithTimeout(ctx, removalTimeout)
			defer cancel()
			for _, account := range accounts {
				err = cmp.Or(err, r.dialer.Remove(ctx, source, account))
			}
			return err
		},
	})
	if !errand.done() {
		return false, nil
	}
	r.removals.drop(fc.Key())
	if errand.result != nil {
		r.emit(ctx, fc, corev1.EventTypeWarning, eventAccountLeft, fmt.Sprintf(
			"Could not remove ServiceAccount %s/%s and its roles from the cluster (%v); if it still exists, delete them by hand",
			refs[0].Namespace, refs[0].Name, errand.result))
	}
	return true, nil
}
