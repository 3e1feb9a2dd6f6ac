package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd"
	"fleetcluster.dev/fleetcluster/internal/kubeconfig"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote"
)

// removalTimeout is the longest that a cluster can hold up the removal of an account, and with it a finalizer.
const removalTimeout = 30 * time.Second

// retireAccount removes an account that is no longer declared, once Argo CD has a credential in its place.
func (r *reconciler) retireAccount(ctx context.Context, fc *v1alpha1.FleetCluster, source kubeconfig.Connection, out *outcome) {
	declared := declaredAccount(fc)
	if out.account == nil || ptr.Equal(out.account, declared) || out.fault != nil || out.secret == nil || fc.Spec.Suspend {
		return
	}
	held, _ := argocd.ConnectionOf(out.secret)
	if accountOf(fc, *out.account).Issued(held.Credential.Token) {
		return
	}
	if r.remove(ctx, fc, source, *out.account) {
		out.account = declared
	}
}

// removeAccounts removes, for a FleetCluster that is being deleted, what we made on the cluster.
func (r *reconciler) removeAccounts(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	r.accounts.drop(fc.Key())
	// A crash can have kept the declared account out of status.
	var accounts []v1alpha1.ServiceAccountReference
	for _, ref := range []*v1alpha1.ServiceAccountReference{fc.Status.ServiceAccountRef, declaredAccount(fc)} {
		if ref != nil && !slices.Contains(accounts, *ref) {
			accounts = append(accounts, *ref)
		}
	}
	if len(accounts) == 0 {
		return nil
	}
	source, err := r.inputs.Connection(ctx, fc)
	if problem.Reason(err) == "" && err != nil && !isDenied(err) {
		return err
	}
	if !r.remove(ctx, fc, source, accounts...) {
		return problem.New(v1alpha1.ReasonDeleting, "removing the service account from the cluster; that ends within %s", removalTimeout)
	}
	return nil
}

// remove makes one attempt to remove accounts, and reports whether that is over. What is left is told in an event.
func (r *reconciler) remove(ctx context.Context, fc *v1alpha1.FleetCluster, source kubeconfig.Connection, refs ...v1alpha1.ServiceAccountReference) bool {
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
		return false
	}
	r.removals.drop(fc.Key())
	if errand.result != nil {
		r.emit(ctx, fc, corev1.EventTypeWarning, eventAccountLeft, fmt.Sprintf(
			"Could not remove ServiceAccount %s/%s and its roles from the cluster (%v); if it still exists, delete them by hand",
			refs[0].Namespace, refs[0].Name, errand.result))
	}
	return true
}
