package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// expandFleetClusterSets adds to the manifests the FleetClusters that the sets would write, so that those are planned like any other.
func (r *run) expandFleetClusterSets(ctx context.Context) error {
	live, err := r.liveFleetClusterSets(ctx)
	if err != nil {
		return err
	}
	for _, key := range keysOf(live, r.input.fleetClusterSets) {
		set, proposed := r.input.fleetClusterSets[key]
		if !proposed {
			set = live[key]
		}
		set.Namespace = key.Namespace
		switch err := r.expand(ctx, set, proposed); {
		case err == nil:
		case problem.Reason(err) == v1alpha1.ReasonSpecInvalid || problem.Reason(err) == v1alpha1.ReasonNotAllowed:
			if proposed {
				r.add(Cluster{FleetCluster: key.String(), Refusal: "the FleetClusterSet cannot be used: " + err.Error()})
			}
		case problem.Reason(err) != "" || apierrors.IsForbidden(err):
			r.report.Unknown = append(r.report.Unknown, fmt.Sprintf("cannot evaluate FleetClusterSet %s: %v", key, err))
		default:
			return fmt.Errorf("FleetClusterSet %s: %w", key, err)
		}
	}
	return nil
}

// liveFleetClusterSets lists across the hub if that is permitted, and else where the manifests are.
func (r *run) liveFleetClusterSets(ctx context.Context) (map[types.NamespacedName]*v1alpha1.FleetClusterSet, error) {
	live := map[types.NamespacedName]*v1alpha1.FleetClusterSet{}
	if r.Base != nil {
		return live, nil
	}
	for i, namespace := range append([]string{""}, slices.Sorted(maps.Keys(r.input.namespaces))...) {
		var list v1alpha1.FleetClusterSetList
		switch err := r.Hub.List(ctx, &list, client.InNamespace(namespace)); {
		case meta.IsNoMatchError(err):
			return live, nil
		case apierrors.IsForbidden(err):
			r.setsHidden = true
			continue
		case err != nil:
			return nil, fmt.Errorf("listing FleetClusterSets: %w", err)
		}
		for j := range list.Items {
			live[list.Items[j].Key()] = &list.Items[j]
		}
		if i == 0 {
			break
		}
	}
	r.setsSeen = slices.Collect(maps.Keys(live))
	return live, nil
}

// noteHiddenSet is for a live FleetCluster that the manifests lack, whose set may be about to change it.
func (r *run) noteHiddenSet(fc *v1alpha1.FleetCluster) {
	if set, inSet := discovery.SetOf(fc); inSet && r.setsHidden && !slices.Contains(r.setsSeen, set) && r.input.fleetClusterSets[set] == nil {
		r.report.Unknown = append(r.report.Unknown, fmt.Sprintf("FleetClusterSet %s may read the manifests; grant the permission to list FleetClusterSets", set))
	}
}

// expand passes over a live set unless the manifests have something that it reads.
func (r *run) expand(ctx context.Context, stored *v1alpha1.FleetClusterSet, proposed bool) error {
	operator, watched := r.operatorOf(stored)
	if !watched {
		return problem.New(v1alpha1.ReasonNotAllowed, notWatched)
	}
	rules := operator.Rules
	if operator.Assumed { // A flag that is not known must not hide what the set does.
		rules.AllowDiscovery = []string{stored.Namespace}
		rules.AllowInCluster = []string{discovery.RancherLocalNamespace}
	}
	set, err := discovery.New(stored, rules)
	if err == nil {
		err = set.CheckWatched(operator.WatchNamespaces)
	}
	if err != nil {
		return err
	}
	if !proposed && len(r.input.byKind[kindOf(set)]) == 0 && (set.Namespaces == nil || len(r.input.byKind[schema.GroupKind{Kind: "Namespace"}]) == 0) {
		return nil
	}
	r.readsManifests = true
	before, namespaced, err := r.objectsBefore(ctx, set, operator)
	if err != nil {
		return err
	}

	o := discovery.Observation{
		Deletions:       map[types.NamespacedName]discovery.Deletion{},
		NamespaceLabels: r.namespaceLabels(ctx, operator), SecretExists: func(types.NamespacedName) bool { return true },
	}
	// The FleetClusters are where the objects say, and which objects are new depends on those.
	r.observeObjects(set, before, namespaced, &o)
	where := &Manifests{fleetClusters: map[types.NamespacedName]*v1alpha1.FleetCluster{stored.Key(): nil}}
	for key := range o.Deletions {
		where.fleetClusters[key] = nil
	}
	for _, cluster := range o.Clusters {
		where.fleetClusters[cluster.FleetCluster] = nil
	}
	if o.FleetClusters, err = r.before.fleetClusters(ctx, where); err != nil {
		return err
	}
	o.Clusters = nil
	r.observeObjects(set, before, namespaced, &o)
	r.takeDecision(set, set.Decide(o))
	return nil
}

func (r *run) takeDecision(set *discovery.Set, decision discovery.Decision) {
	for _, write := range decision.Writes {
		if r.input.fleetClusters[write.Key()] == nil { // One that a person declares is left alone.
			r.input.fleetClusters[write.Key()], r.changes.fleetClusters[write.Key()] = write.FleetCluster, write.FleetCluster
		}
	}
	for _, missing := range decision.Missing {
		fc := missing.FleetCluster
		switch {
		case !fc.DeletionTimestamp.IsZero():
		case set.MayEndCluster(missing):
			r.undiscovered = append(r.undiscovered, fc)
			r.report.Notes = append(r.report.Notes, fmt.Sprintf("FleetClusterSet %s deletes %s only once its cluster has gone", set.Key(), fc.Key()))
		default:
			decision.Report(fc.Key(), missing.WhyKept())
		}
	}
	for _, each := range decision.Problems {
		switch each.Reason {
		case v1alpha1.ReasonSpecInvalid:
			r.add(Cluster{FleetCluster: each.Cluster, Refusal: each.Message})
		case v1alpha1.ReasonConflict, v1alpha1.ReasonNotAllowed, v1alpha1.ReasonObjectMissing, v1alpha1.ReasonObjectMoved:
			r.report.Notes = append(r.report.Notes, fmt.Sprintf("FleetClusterSet %s reports of %s: %s", set.Key(), each.Cluster, each.Message))
		}
	}
}

// inSet reports whether a FleetCluster is a set's, and so in no tree that could prune it.
func inSet(fc *v1alpha1.FleetCluster) bool {
	_, is := discovery.SetOf(fc)
	return is
}
