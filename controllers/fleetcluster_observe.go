package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/appcache"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// observe reads all that the decision depends on. What cannot be read is a fact for the decision, not an error,
// except whether the CRD is being deleted: without that, a deletion could unregister the fleet.
func (r *reconciler) observe(ctx context.Context, fc *v1alpha1.FleetCluster) (registration.Observation, error) {
	key := fc.Key()
	o := registration.Observation{FleetCluster: fc, Checks: *r.monitor.Results(key)}
	o.Current, o.CurrentErr = r.findSecret(ctx, fc)
	o.Inputs = r.readInputs(ctx, fc)
	if o.Deleting() && fc.Spec.DeletionPolicy != v1alpha1.DeletionPolicyOrphan {
		o.Checks.Liveness = r.confirmGone(fc, o.Checks.Liveness)
		deleted, err := r.crd.IsDeleted(ctx, key)
		if err != nil {
			return o, err
		}
		o.CRDDeleted = deleted
	}
	argoCD := r.argoCDOf(fc)
	rollouts, err := r.rollouts.Standings(ctx, argoCD, key)
	if err != nil {
		return o, err
	}
	o.Rollouts = rollouts
	if len(fc.Status.Updates) > 0 && argoCD != "" {
		o.Statuses, o.StatusesErr = r.applications.Statuses(ctx, key, argoCD)
	}
	o.Now = time.Now()
	if o.CurrentErr != nil {
		return o, nil //nolint:nilerr // The decision reports it.
	}

	o.Conflicts = r.secrets.Conflicts(key, o.Current, r.rules.PossibleClaims(o))
	o.ServerSeen = r.secrets.SawServer(argoCD, o.Inputs.Connection.Server)
	o.GuardedClusters = r.secrets.GuardedClusters(argoCD)
	o.Standing = r.guard.Standing(argoCD, key)
	r.applications.StopWatchingSets(key) // A judgement, if one is needed, watches them again.
	o.Applications = r.viewApplications(ctx, o)
	if o.IsInCluster() {
		o.InClusterDisabled, o.InClusterErr = r.applications.InClusterDisabled(ctx, key, argoCD)
	}
	return o, nil
}

func (r *reconciler) findSecret(ctx context.Context, fc *v1alpha1.FleetCluster) (*corev1.Secret, error) {
	argoCD, err := r.rules.Namespace(fc)
	if err != nil {
		return nil, err
	}
	return r.secrets.Find(ctx, fc, argoCD)
}

// confirmGone asks for a probe from after the deletion, as a cluster that had gone may have come back since its last one.
func (r *reconciler) confirmGone(fc *v1alpha1.FleetCluster, liveness check.Liveness) check.Liveness {
	if liveness != check.LivenessGone {
		return liveness
	}
	// The timestamp is the API server's, whose clock may be ahead.
	return r.monitor.Liveness(fc.Key(), discovery.Earliest(fc.DeletionTimestamp.Time, time.Now().Add(-time.Second)))
}

// viewApplications looks only if a cluster is entering or leaving Argo CD, or is drained.
func (r *reconciler) viewApplications(ctx context.Context, o registration.Observation) applications.View {
	fc := o.FleetCluster
	clusters, mayHaveLeft := o.Destinations()
	if len(clusters) == 0 {
		r.applications.Forget(fc.Key())
		return applications.View{}
	}
	query := appcache.Query{ArgoCD: r.argoCDOf(fc), Clusters: clusters}
	if mayHaveLeft {
		query.NotBefore = leftAt(fc, o.Now)
	}
	return r.applications.View(ctx, fc.Key(), query)
}

// leftAt returns when a cluster may have left Argo CD. A fixed time lets a slow list that began at the last look answer this one.
func leftAt(fc *v1alpha1.FleetCluster, now time.Time) time.Time {
	if since := fc.Status.WaitingSince; since != nil && since.Time.Before(now) {
		return since.Time
	}
	if deleted := fc.DeletionTimestamp; deleted != nil {
		return discovery.Earliest(deleted.Add(time.Second), now) // The timestamp is cut to the second.
	}
	return now
}

// fleetObserver returns how the Judge looks at the fleet, once its turn has come.
// From that look on, the FleetCluster is woken by all that could alter the judgement.
func (r *reconciler) fleetObserver(ctx context.Context, o registration.Observation) func() removal.Fleet {
	key := o.FleetCluster.Key()
	argoCD := r.argoCDOf(o.FleetCluster)
	notBefore := o.Now
	return func() removal.Fleet {
		return removal.Fleet{
			SetsView:        r.applications.Sets(ctx, key, argoCD, notBefore),
			Clusters:        r.secrets.Clusters(argoCD),
			ClustersVersion: r.clustersVersion.Load(),
		}
	}
}
