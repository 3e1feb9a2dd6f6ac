package controllers

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/secretstore"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// report acts on how things stand after the writes, and returns when to decide again though nothing has changed, or zero.
func (r *reconciler) report(ctx context.Context, o registration.Observation, report registration.Report) (time.Time, error) {
	key := o.FleetCluster.Key()
	r.rollouts.Sync(r.argoCDOf(o.FleetCluster), report.Rollouts, o.Rollouts)
	// While the Secret cannot be found, its claims and its checks stay as they are.
	if o.CurrentErr == nil {
		r.secrets.ReleaseExcept(key, report.Claims)
		if err := r.syncChecks(ctx, o, report.Checks); err != nil {
			return time.Time{}, err
		}
	}
	r.metrics.observe(o, report)
	if err := r.writeStatus(ctx, o.FleetCluster, report); err != nil {
		return time.Time{}, err
	}

	if r.secrets.Expects(key) || r.secrets.IsCached(report.Secret) {
		return report.RecheckAt, report.Err
	}
	return discovery.Earliest(report.RecheckAt, o.Now.Add(secretstore.UncachedRetry)), report.Err
}

// syncChecks hands requests to the monitor, which dials in the background.
func (r *reconciler) syncChecks(ctx context.Context, o registration.Observation, checks check.Requests) error {
	fc := o.FleetCluster
	if checks.Setup != nil && checks.Setup.Subject() != o.Checks.Setup.Subject {
		// A new setup writes to the cluster, which a FleetCluster that lives on only in the cache must not cause.
		if err := r.fleetClusters.Confirm(ctx, fc); err != nil {
			return err
		}
	}
	r.queue.setRotating(fc.Key(), checks.Rotation != nil || checks.Setup != nil)
	r.monitor.Sync(fc.Key(), checks)
	return nil
}

// writeStatus is the one place where a FleetCluster's status is written.
func (r *reconciler) writeStatus(ctx context.Context, fc *v1alpha1.FleetCluster, report registration.Report) error {
	updated := fc.DeepCopy()
	report.Status.DeepCopyInto(&updated.Status)
	if equality.Semantic.DeepEqual(fc.Status, updated.Status) {
		return nil
	}
	if err := r.fleetClusters.UpdateStatus(ctx, updated); err != nil {
		return err
	}
	r.announceReady(ctx, fc, updated, report.IsRoutine)
	r.announceReachable(ctx, fc, updated)
	return nil
}
