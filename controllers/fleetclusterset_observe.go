package controllers

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/discovery/producers"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// observe reads from caches, but for awaited Secrets and the evidence about missing objects. Its cost follows the set's own clusters.
func (r *fleetClusterSetReconciler) observe(
	ctx context.Context, stored *v1alpha1.FleetClusterSet,
) (*discovery.Set, discovery.Observation, error) {
	var o discovery.Observation
	set, err := r.checkSpec(stored)
	if err != nil {
		r.watches.Stop(stored.Key())
		return nil, o, err
	}
	watch, err := r.watches.Of(set)
	if err != nil {
		return nil, o, err
	}
	view, err := watch.View()
	if err != nil {
		return nil, o, err
	}
	o.Clusters = view.Clusters
	o.Deletions = view.Deletions
	o.FleetClusters, err = r.fleetClustersOf(ctx, set, o.Clusters)
	if err != nil {
		return nil, o, err
	}
	o.Namespaces = r.namespaceLabels(ctx, set.NamespacesToRead(o))
	o.Secrets, o.FailedReads = r.awaitedSecrets(ctx, o)
	o.Evidence = r.gatherEvidence(ctx, set, watch, set.Missing(o))
	return set, o, nil
}

func (r *fleetClusterSetReconciler) checkSpec(stored *v1alpha1.FleetClusterSet) (*discovery.Set, error) {
	set, err := discovery.New(stored, r.flags.Rules)
	if err != nil {
		return nil, err
	}
	return set, set.CheckWatched(r.flags.WatchNamespaces)
}

// fleetClustersOf returns a set's own, and those that are in the way of its clusters. They are the cache's, not copies.
func (r *fleetClusterSetReconciler) fleetClustersOf(
	ctx context.Context, set *discovery.Set, clusters []discovery.Cluster,
) (map[types.NamespacedName]*v1alpha1.FleetCluster, error) {
	var own v1alpha1.FleetClusterList
	ofSet := client.MatchingFields{indexFleetClusterSet: set.Key().String()}
	if err := r.hub.List(ctx, &own, ofSet, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	found := make(map[types.NamespacedName]*v1alpha1.FleetCluster, len(own.Items))
	for i := range own.Items {
		found[own.Items[i].Key()] = &own.Items[i]
	}

	for _, cluster := range clusters {
		key := cluster.FleetCluster
		if found[key] != nil || !r.flags.WatchNamespaces.Has(key.Namespace) {
			continue
		}
		other := &v1alpha1.FleetCluster{}
		err := r.hub.Get(ctx, key, other, client.UnsafeDisableDeepCopy)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if err == nil {
			found[key] = other
		}
	}
	return found, nil
}

func (r *fleetClusterSetReconciler) namespaceLabels(ctx context.Context, names []string) map[string]labels.Set {
	found := make(map[string]labels.Set, len(names))
	for _, name := range names {
		if namespaceLabels, served := r.labelsOfNamespace(ctx, name); served {
			found[name] = namespaceLabels
		}
	}
	return found
}

func (r *fleetClusterSetReconciler) labelsOfNamespace(ctx context.Context, name string) (labels.Set, bool) {
	if !r.flags.WatchNamespaces.ClusterWide() {
		return r.flags.WatchNamespaces.NameOnly(name)
	}
	namespace := metadataOf(kindNamespace)
	err := r.hub.Get(ctx, types.NamespacedName{Name: name}, namespace)
	return labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: name}), err == nil
}

func (r *fleetClusterSetReconciler) gatherEvidence(
	ctx context.Context, set *discovery.Set, watch *producers.Watch, all []discovery.Missing,
) map[types.NamespacedName]discovery.Evidence {
	gathered := make([]discovery.Evidence, len(all))
	var group errgroup.Group
	group.SetLimit(r.flags.Concurrency)
	for i, missing := range all {
		group.Go(func() error {
			gathered[i] = r.evidenceAbout(ctx, set, watch, missing)
			return nil
		})
	}
	_ = group.Wait() // A read that fails is part of the evidence.

	evidence := make(map[types.NamespacedName]discovery.Evidence, len(all))
	for i, missing := range all {
		evidence[missing.FleetCluster.Key()] = gathered[i]
	}
	return evidence
}

// evidenceAbout goes by what is known already. If that calls for a deletion, it asks the cluster again, and then the hub.
func (r *fleetClusterSetReconciler) evidenceAbout(
	ctx context.Context, set *discovery.Set, watch *producers.Watch, missing discovery.Missing,
) discovery.Evidence {
	key := missing.FleetCluster.Key()
	evidence := discovery.Evidence{
		Lookup:    watch.LookUp(ctx, missing),
		Probing:   r.flags.ProbeInterval > 0,
		Liveness:  r.monitor.Results(key).Liveness,
		GoneAfter: r.flags.GoneAfter,
		Now:       time.Now(),
	}
	if !set.WouldDelete(missing, evidence) {
		return evidence
	}
	evidence.Liveness = r.monitor.FreshLiveness(key)
	if evidence.Liveness == check.LivenessPending {
		return evidence // The probe's end wakes the set.
	}
	evidence.Lookup = watch.LookUpAgain(ctx, missing)
	return evidence
}

func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}
