package controllers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/discovery/producers"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/remote"
)

// readRetry is how often a set that cannot read its kind, or a Secret, is looked at again. No event tells when it can.
const readRetry = 5 * time.Second

// fleetClusterSetReconciler gives each cluster that a FleetClusterSet finds its FleetCluster.
type fleetClusterSetReconciler struct {
	flags options.Controller
	// hub writes, and reads from the cache. live reads from the API server.
	hub     client.Client
	live    client.Reader
	watches *producers.Watches
	monitor *remote.Monitor
	events  events.EventRecorder
	metrics *setMetrics
	// attempts has the attemptResult of each recent request, by attemptKey.
	attempts *cache.Expiring
	// knownSecrets has whether each awaited Secret exists.
	knownSecrets informers.Reads[bool]
}

// Reconcile observes, decides, writes and reports, for all of a set's clusters at once.
func (r *fleetClusterSetReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	stored := &v1alpha1.FleetClusterSet{}
	err := r.hub.Get(ctx, req.NamespacedName, stored)
	if apierrors.IsNotFound(err) || !stored.DeletionTimestamp.IsZero() {
		r.watches.Stop(req.NamespacedName)
		r.metrics.forget(req.NamespacedName)
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}

	set, observation, err := r.observe(ctx, stored)
	if err != nil {
		return r.reportFailure(ctx, stored, err)
	}

	decision := r.decide(ctx, set, observation)

	outdated, err := r.isOutdated(ctx, stored, decision)
	if outdated || err != nil {
		return ctrl.Result{}, err // The change wakes the set once the cache has it.
	}
	written := r.write(ctx, set, decision)

	// After a write that lost to another, status waits, so that it tells of nothing that a restart would forget.
	if !written.outdated {
		outcome := decision.After(written.failures)
		if err := r.report(ctx, stored, discovery.Status(stored, outcome), outcome.Problems); err != nil {
			return ctrl.Result{}, err
		}
	}
	return requeueAt(discovery.Earliest(decision.RecheckAt, written.retryAt)), nil
}

// decide reads a cluster's source only when it is about to write a new value, which could be that source's token.
func (r *fleetClusterSetReconciler) decide(ctx context.Context, set *discovery.Set, o discovery.Observation) discovery.Decision {
	decision := set.Decide(o)
	tokens, failures := r.tokensAndPasswords(ctx, decision.Writes)
	if len(tokens) > 0 || len(failures) > 0 {
		o.TokensAndPasswords = tokens
		maps.Copy(o.FailedReads, failures)
		decision = set.Decide(o)
	}
	if len(o.FailedReads) > 0 {
		decision.RecheckAt = discovery.Earliest(decision.RecheckAt, time.Now().Add(readRetry))
	}
	return decision
}

// reportFailure is for a set that cannot be evaluated. Its FleetClusters stay as they are.
func (r *fleetClusterSetReconciler) reportFailure(
	ctx context.Context, stored *v1alpha1.FleetClusterSet, failure error,
) (ctrl.Result, error) {
	if errors.Is(failure, producers.ErrListing) {
		return ctrl.Result{}, nil
	}
	err := r.report(ctx, stored, discovery.FailedStatus(stored, failure), nil)
	if err != nil || discovery.IsRefusal(failure) {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: readRetry}, nil
}

// isOutdated reports whether a decision writes for a set that has since been changed or deleted.
// A release deletes the set before its FleetClusters, but the caches can learn of that in either order.
func (r *fleetClusterSetReconciler) isOutdated(
	ctx context.Context, cached *v1alpha1.FleetClusterSet, d discovery.Decision,
) (bool, error) {
	if len(d.Writes) == 0 && len(d.Deletes) == 0 {
		return false, nil
	}
	var live v1alpha1.FleetClusterSet
	if err := r.live.Get(ctx, cached.Key(), &live); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading the FleetClusterSet: %w", err)
	}
	return live.UID != cached.UID || live.Generation != cached.Generation, nil
}
