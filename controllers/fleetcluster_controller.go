// Package controllers keeps Argo CD's cluster Secrets in step with FleetClusters. It holds wiring and order only:
// the decisions are in internal/registration.
package controllers

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/appcache"
	"fleetcluster.dev/fleetcluster/internal/argocd/secretstore"
	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/hub/fleetclusterstore"
	"fleetcluster.dev/fleetcluster/internal/inputs"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// outdatedRetry is the pause before a reconcile that lost a race is run again.
const outdatedRetry = 10 * time.Millisecond

type reconciler struct {
	fleetClusters *fleetclusterstore.Store
	crd           *fleetclusterstore.CRD
	inputs        inputs.Reader
	secrets       *secretstore.Store
	applications  *appcache.Cache
	guard         *guard.Guard
	monitor       *remote.Monitor
	events        events.EventRecorder
	metrics       *fleetMetrics
	clock         clock.PassiveClock
}

// scope is one reconcile of one FleetCluster. Each phase fills its part for those after it.
type scope struct {
	fc *v1alpha1.FleetCluster
	// argoCD is the namespace of its Argo CD, or empty if the operator does not serve that.
	argoCD   string
	observed registration.Observation
	// decision is brought up to date by write, so that its Secret is the stored one.
	decision registration.Decision
	// probe is the request for the stored Secret's connection, or nil if that is not probed.
	probe *check.Probe
	// released is whether the finalizer has gone, leaving nothing to report on.
	released bool
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	fc, err := r.fleetClusters.Get(ctx, req.NamespacedName)
	switch {
	case apierrors.IsNotFound(err):
		r.forget(req.NamespacedName)
		return ctrl.Result{}, r.reportAbandoned(ctx, req.NamespacedName)
	case err != nil:
		return ctrl.Result{}, err
	case !fc.DeletionTimestamp.IsZero() && !controllerutil.ContainsFinalizer(fc, v1alpha1.Finalizer):
		r.forget(fc.Key()) // Someone else's finalizer may keep the object for long.
		return ctrl.Result{}, nil
	}

	s := &scope{fc: fc}
	s.argoCD, _ = r.inputs.Rules.Namespace(fc) // observe meets the error again.
	for _, phase := range []func(context.Context, *scope) error{r.observe, r.decide, r.countRemoval, r.write, r.release, r.syncChecks, r.report} {
		if err := phase(ctx, s); errors.Is(err, problem.ErrOutdated) {
			return ctrl.Result{RequeueAfter: outdatedRetry}, nil
		} else if err != nil || s.released {
			return ctrl.Result{}, err
		}
	}
	return r.requeue(s)
}

// observe reads all that the decision depends on. What cannot be read is a fact for the decision, not an error.
func (r *reconciler) observe(ctx context.Context, s *scope) error {
	o := registration.Observation{FleetCluster: s.fc, Checks: r.monitor.Results(s.fc.Key())}
	o.Current, o.CurrentErr = r.secrets.Find(ctx, s.fc)
	o.Inputs = r.inputs.Read(ctx, s.fc)
	if err := r.observeDeletion(ctx, &o); err != nil {
		return err
	}
	o.Now = r.clock.Now()
	if o.CurrentErr == nil {
		o.Conflicts = r.secrets.Conflicts(s.fc.Key(), o.Current, r.inputs.Rules.PossibleClaims(o))
		r.applications.ForgetSets(s.fc.Key())
		r.observeApplications(ctx, s.argoCD, &o)
		r.observeFleet(ctx, s.argoCD, &o)
		if o.IsInCluster() {
			o.InClusterDisabled, o.InClusterErr = r.applications.InClusterDisabled(ctx, s.fc.Key(), s.argoCD)
		}
	}
	s.observed = o
	return nil
}

// observeApplications looks only if a cluster is entering or leaving Argo CD.
func (r *reconciler) observeApplications(ctx context.Context, namespace string, o *registration.Observation) {
	fc := o.FleetCluster
	o.ServerSeen = r.secrets.SawServer(namespace, o.Inputs.Connection.Server)
	clusters, returning := o.Destinations()
	if len(clusters) == 0 {
		r.applications.Forget(fc.Key())
		return
	}
	query := appcache.Query{ArgoCD: namespace, Clusters: clusters}
	if returning {
		// A fixed time, where there is one, lets a slow list that began at the last look answer this one.
		query.NotBefore = o.Now
		if since := fc.Status.WaitingSince; since != nil && since.Time.Before(o.Now) {
			query.NotBefore = since.Time
		} else if deleted := fc.DeletionTimestamp; deleted != nil && deleted.Add(time.Second).Before(o.Now) {
			query.NotBefore = deleted.Add(time.Second) // The timestamp is cut to the second.
		}
	}
	o.Applications = r.applications.View(ctx, fc.Key(), query)
}

// decide makes the decision, and reserves its server and name so that no other worker decides the same.
func (r *reconciler) decide(ctx context.Context, s *scope) error {
	s.decision = r.inputs.Rules.Decide(s.observed)
	log := ctrl.LoggerFrom(ctx).V(1)
	log.Info("Decided", "action", s.decision.Action, "removeFinalizer", s.decision.RemoveFinalizer, "recheckAt", s.decision.RecheckAt)
	for _, hold := range s.decision.Holds {
		log.Info("Holding", "part", hold.Part, "reason", hold.Reason, "message", hold.Message)
	}
	return r.secrets.Reserve(s.fc.Key(), s.observed.Current, s.decision.Claims, s.observed.Conflicts)
}

// requeue retries failed requests with back-off, and otherwise schedules the decision's next look.
func (r *reconciler) requeue(s *scope) (ctrl.Result, error) {
	var failed error
	for _, hold := range s.decision.Holds {
		if hold.Reason == v1alpha1.ReasonRequestFailed {
			failed = errors.Join(failed, errors.New(hold.Message))
		}
	}
	if failed != nil {
		return ctrl.Result{}, failed
	}
	if !r.secrets.Expects(s.fc.Key()) && !r.secrets.IsCached(s.decision.Secret) {
		s.decision.Recheck(s.observed.Now.Add(secretstore.UncachedRetry), s.observed.Now)
	}
	if s.decision.RecheckAt.IsZero() {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{RequeueAfter: max(time.Millisecond, s.decision.RecheckAt.Sub(r.clock.Now()))}, nil
}

// forget drops all that is held in memory about a FleetCluster.
func (r *reconciler) forget(key types.NamespacedName) {
	r.secrets.Forget(key)
	r.applications.Forget(key)
	r.applications.ForgetSets(key)
	r.guard.Withdraw(key)
	r.crd.Forget(key)
	r.monitor.Sync(key, check.Requests{})
	r.metrics.forget(key)
}
