package controllers

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/discovery/producers"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote"
)

const (
	// sourceRetry is how often a kind that is absent or forbidden, or a write that failed, is tried again.
	sourceRetry = 5 * time.Second
	// secretPoll is how often the cache is asked for a Secret that a cluster waits for.
	secretPoll = time.Second
)

// setReconciler gives each cluster that a FleetClusterSet finds its FleetCluster.
type setReconciler struct {
	flags     options.Controller
	hub       client.Client
	watches   *producers.Watches
	monitor   *remote.Monitor
	recent    recentWrites
	inquiries inquiries
	events    events.EventRecorder
}

// setScope is one reconcile of one set.
type setScope struct {
	set      *discovery.Set
	resource producers.Resource
	observed discovery.Observation
	decision discovery.Decision
	// recheck is when to look again though nothing has changed. Zero is never.
	recheck time.Duration
	// outdated is whether a write lost to another. Status then waits, so that it tells of nothing that a restart would forget.
	outdated bool
}

// Reconcile implements reconcile.Reconciler.
func (r *setReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	stored := &v1alpha1.FleetClusterSet{}
	if err := r.hub.Get(ctx, req.NamespacedName, stored); apierrors.IsNotFound(err) || err == nil && !stored.DeletionTimestamp.IsZero() {
		r.watches.Stop(req.NamespacedName)
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}

	s := &setScope{}
	failure := r.observe(ctx, stored, s)
	switch {
	case errors.Is(failure, errListing):
		return ctrl.Result{}, nil // The end of the list wakes the set.
	case failure == nil:
		s.decision = s.set.Decide(s.observed)
		outdated, err := r.isOutdated(ctx, stored, s.decision)
		if outdated || err != nil {
			return ctrl.Result{}, err // The change wakes the set once the cache has it.
		}
		r.write(ctx, s)
	case problem.Reason(failure) != v1alpha1.ReasonSpecInvalid && problem.Reason(failure) != v1alpha1.ReasonNotAllowed:
		s.recheck = sourceRetry
	}
	if s.outdated {
		return ctrl.Result{RequeueAfter: settleTime}, nil
	}
	if s.decision.AwaitsSecrets {
		s.recheck = secretPoll
	}
	if err := r.report(ctx, stored, s.decision, failure); errors.Is(err, problem.ErrOutdated) {
		s.recheck = settleTime
	} else if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: s.recheck}, nil
}

var errListing = errors.New("the objects are being listed")

// observe fails if the set cannot be evaluated. Its FleetClusters then stay as they are.
func (r *setReconciler) observe(ctx context.Context, stored *v1alpha1.FleetClusterSet, s *setScope) (err error) {
	if s.set, err = discovery.New(stored, r.flags.Rules); err == nil {
		err = s.set.CheckWatched(r.flags.WatchNamespaces)
	}
	if err != nil {
		r.watches.Stop(stored.Key())
		return err
	}
	view, err := r.watches.View(s.set)
	if err != nil {
		return err
	} else if !view.Synced {
		return errListing
	}
	var fleet v1alpha1.FleetClusterList
	if err := r.hub.List(ctx, &fleet, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	s.resource, s.observed = view.Resource, discovery.Observation{
		Clusters: view.Clusters, Deletions: view.Deletions,
		FleetClusters:   make(map[types.NamespacedName]*v1alpha1.FleetCluster, len(fleet.Items)),
		NamespaceLabels: func(name string) (labels.Set, bool) { return r.namespaceLabels(ctx, name) },
		SecretExists:    func(key types.NamespacedName) bool { return r.hub.Get(ctx, key, metadataOf(kindSecret)) == nil },
	}
	for i := range fleet.Items {
		s.observed.FleetClusters[fleet.Items[i].Key()] = &fleet.Items[i]
	}
	return nil
}

func (r *setReconciler) namespaceLabels(ctx context.Context, name string) (labels.Set, bool) {
	if watched := r.flags.WatchNamespaces; !watched.ClusterWide() {
		return watched.NameOnly(name)
	}
	namespace := metadataOf(kindNamespace)
	err := r.hub.Get(ctx, types.NamespacedName{Name: name}, namespace)
	return namespace.Labels, err == nil
}

func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}
