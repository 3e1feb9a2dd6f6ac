// Package controllers keeps Argo CD's cluster Secrets in step with FleetClusters.
package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/applications"
	"fleetcluster.dev/fleetcluster/internal/inputs"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote"
)

// reconciler takes one FleetCluster through read, render, write and report.
type reconciler struct {
	rules registration.Rules
	// hub writes, and reads from the manager's cache; live reads from the API server.
	hub     client.Client
	live    client.Reader
	inputs  inputs.Reader
	targets *targets
	claims  *claims
	// census is by Argo CD namespace.
	census map[string]*applications.Census
	// written tracks our writes to FleetClusters.
	written writeLog
	backlog backlog
	events  events.EventRecorder
	metrics *fleetMetrics
	clock   clock.PassiveClock

	// Fleet clusters are dialled by errands, never by a worker.
	dialer        remote.Dialer
	probeInterval time.Duration
	probes        *errands[remote.Finding]
	trials        *errands[trial]
	accounts      *errands[provision]
	removals      *errands[error]
}

// outcome is what one pass learnt and did. It is all that status is made from.
type outcome struct {
	// looked is whether the Argo CD Secret could be looked for. If so, secret is ours as it now is, or nil.
	looked bool
	secret *corev1.Secret
	// fault is why the Secret is not as declared.
	fault error
	// probe is the latest finding for secret, if there is one. unprobed is whether none will come.
	probe    *remote.Finding
	unprobed bool
	// accounts are the service accounts that we answer for on the cluster.
	accounts []v1alpha1.ServiceAccountReference
	// waitingSince is set while we wait for Argo CD to remove Applications.
	waitingSince time.Time
	// recheck is when to look again though no event prompts it. Zero is never.
	recheck time.Duration
	// postponed is whether the report of a first registration can wait for a later pass.
	postponed bool
	// released is whether the FleetCluster is gone as far as we are concerned, leaving nothing to report on.
	released bool
}

// recheckIn schedules a pass, unless an earlier one is scheduled already.
func (o *outcome) recheckIn(delay time.Duration) {
	if delay > 0 && (o.recheck == 0 || delay < o.recheck) {
		o.recheck = delay
	}
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	fc, err := r.fleetCluster(ctx, req.NamespacedName)
	if apierrors.IsNotFound(err) {
		r.forget(req.NamespacedName)
		return ctrl.Result{}, r.reportAbandoned(ctx, req.NamespacedName)
	} else if err != nil {
		return ctrl.Result{}, err
	}

	stored := fc.Status
	r.backlog.restore(fc)

	var out outcome
	if fc.DeletionTimestamp.IsZero() {
		out = r.register(ctx, fc)
	} else {
		out = r.finalize(ctx, fc)
	}
	if out.released {
		r.metrics.forget(fc.Key()) // Someone else's finalizer may keep the object for long.
		return ctrl.Result{}, nil
	}
	if out.postponed {
		setStatus(fc, out, r.clock.Now())
		r.backlog.keep(fc)
		return afterAllElse, nil
	}
	r.watchCredential(fc, &out)
	return r.report(ctx, fc, stored, out)
}

// forget drops all that is held in memory about a FleetCluster.
func (r *reconciler) forget(key types.NamespacedName) {
	r.claims.settle(key, nil, nil)
	r.written.forget(key)
	r.backlog.drop(key)
	r.targets.written.forget(key)
	r.probes.drop(key)
	r.trials.drop(key)
	r.accounts.drop(key)
	r.removals.drop(key)
	r.metrics.forget(key)
}
