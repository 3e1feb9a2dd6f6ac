// Package controllers keeps Argo CD's cluster Secrets in step with FleetClusters. It holds wiring and order only:
// the decisions are in internal/registration and internal/discovery.
package controllers

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/appcache"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/secretstore"
	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/hub/fleetclusterstore"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/inputs"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// firstProbePatience is how long a new cluster's registration waits for its first probe, whatever that then finds.
const firstProbePatience = time.Second

type reconciler struct {
	rules         registration.Rules
	fleetClusters *fleetclusterstore.Store
	crd           *fleetclusterstore.CRD
	inputs        inputs.Reader
	keptInputs    informers.Reads[inputsOf]
	secrets       *secretstore.Store
	applications  *appcache.Cache
	guard         *guard.Guard
	rollouts      *guard.Rollouts
	judge         *guard.Judge
	reviewer      *guard.Reviewer
	monitor       *remote.Monitor
	queue         *clusterQueue
	events        events.EventRecorder
	metrics       *fleetMetrics

	// clustersVersion counts the changes to cluster Secrets that generators may see.
	clustersVersion atomic.Int64

	// reconciling counts the workers that are at work.
	reconciling atomic.Int32
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	r.reconciling.Add(1)
	defer r.reconciling.Add(-1)
	recheckAt, err := r.reconcile(ctx, req.NamespacedName)
	if err != nil || !r.monitor.IsChecking(req.NamespacedName) {
		r.keptInputs.Forget(req.NamespacedName)
	}
	return r.queue.resultOf(req, recheckAt, err)
}

// isBusy reports whether some FleetCluster may have a change that has not been decided yet.
func (r *reconciler) isBusy() bool {
	return r.judge.IsBusy() || r.queue.Len() > 0 || r.reconciling.Load() > 0
}

// reconcile flows one way, once. It returns when to decide again though nothing has changed, or zero.
func (r *reconciler) reconcile(ctx context.Context, key types.NamespacedName) (recheckAt time.Time, err error) {
	fc, err := r.get(ctx, key)
	if fc == nil {
		return time.Time{}, err
	}

	observed, err := r.observe(ctx, fc)
	if err != nil {
		return time.Time{}, err
	}

	observed, decision := r.decide(ctx, observed)
	if checks, isDue := r.rules.FirstProbe(observed, decision); isDue && !r.queue.isRetry(key) {
		return observed.Now.Add(firstProbePatience), r.syncChecks(ctx, observed, checks)
	}
	observed, decision, err = r.settleBudget(ctx, observed, decision)
	if err != nil {
		return time.Time{}, err
	}
	logDecision(ctx, decision)
	r.follow(observed, decision)

	outcome, err := r.write(ctx, observed, decision)
	if err != nil {
		return time.Time{}, err
	}

	if r.rules.RemovesFinalizer(observed, decision, outcome) {
		err := r.release(ctx, fc)
		if err == nil || errors.Is(err, problem.ErrOutdated) {
			return time.Time{}, err
		}
		outcome.OtherErr = err
	}

	return r.report(ctx, observed, r.rules.Report(observed, decision, outcome))
}

// get returns nil for a FleetCluster that is no longer ours to look after.
func (r *reconciler) get(ctx context.Context, key types.NamespacedName) (*v1alpha1.FleetCluster, error) {
	fc, err := r.fleetClusters.Get(ctx, key)
	switch {
	case apierrors.IsNotFound(err):
		r.forget(key)
		return nil, r.reportAbandoned(ctx, key)
	case err != nil:
		return nil, err
	case !fc.DeletionTimestamp.IsZero() && !controllerutil.ContainsFinalizer(fc, v1alpha1.Finalizer):
		r.forget(key) // Someone else's finalizer may keep the object for long.
		return nil, nil
	default:
		return fc, nil
	}
}

// release lets a FleetCluster go, as its deletion policy has been carried out.
func (r *reconciler) release(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	if err := r.fleetClusters.RemoveFinalizer(ctx, fc); err != nil {
		return err
	}
	r.forget(fc.Key())
	return nil
}

// forget drops all that is kept in memory about a FleetCluster.
func (r *reconciler) forget(key types.NamespacedName) {
	r.secrets.Forget(key)
	r.applications.Forget(key)
	r.applications.StopWatchingSets(key)
	r.applications.Follow(key, nil, applications.Statuses{})
	r.guard.Withdraw(key)
	r.rollouts.Forget(key)
	r.judge.Forget(key)
	r.crd.Forget(key)
	r.monitor.Sync(key, check.Requests{})
	r.queue.setRotating(key, false)
	r.metrics.forget(key)
}

// argoCDOf returns the namespace of a FleetCluster's Argo CD. It is empty if the operator does not serve that.
func (r *reconciler) argoCDOf(fc *v1alpha1.FleetCluster) string {
	namespace, _ := r.rules.Namespace(fc)
	return namespace
}
