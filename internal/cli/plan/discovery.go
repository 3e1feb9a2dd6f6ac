package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// expandFleetClusterSets adds to the manifests the FleetClusters that the sets would write,
// so that those are planned like any other.
func (r *run) expandFleetClusterSets(ctx context.Context) error {
	live, err := r.liveFleetClusterSets(ctx)
	if err != nil {
		return err
	}
	r.liveSets = live
	for _, key := range keysOf(live, r.input.FleetClusterSets) {
		set, proposed := r.input.FleetClusterSets[key]
		if !proposed {
			set = live[key]
		}
		set.Namespace = key.Namespace
		err := r.expand(ctx, set, proposed)
		switch {
		case err == nil:
		case discovery.IsRefusal(err):
			if proposed {
				refusal := "the FleetClusterSet cannot be used: " + err.Error()
				r.add(report.Cluster{FleetCluster: key.String(), IsSet: true, Refusal: refusal})
			}
		case problem.Reason(err) != "" || apierrors.IsForbidden(err):
			r.reportUnknown("cannot evaluate FleetClusterSet %s: %v", key, err)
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
	for i, namespace := range append([]string{""}, slices.Sorted(maps.Keys(r.input.Namespaces))...) {
		var list v1alpha1.FleetClusterSetList
		err := r.Hub.List(ctx, &list, client.InNamespace(namespace))
		switch {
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
	return live, nil
}

// noteHiddenSet is for a live FleetCluster that the manifests lack, whose set may be about to change it.
func (r *run) noteHiddenSet(fc *v1alpha1.FleetCluster) {
	key, inSet := discovery.SetOf(fc)
	seen := r.liveSets[key] != nil || r.input.FleetClusterSets[key] != nil
	if inSet && r.setsHidden && !seen {
		r.reportUnknown("FleetClusterSet %s may read the manifests; grant the permission to list FleetClusterSets", key)
	}
}

// expand passes over a live set unless the manifests have something that it reads.
func (r *run) expand(ctx context.Context, stored *v1alpha1.FleetClusterSet, proposed bool) error {
	operator, watched := r.operatorOf(stored)
	if !watched {
		return problem.New(v1alpha1.ReasonNotAllowed, notWatched)
	}
	set, err := operator.CheckSet(stored)
	if err != nil {
		return err
	}
	if !proposed && !readsAnyOf(set, r.input) {
		return nil
	}
	r.readsManifests = true
	before, namespaced, err := r.objectsBefore(ctx, set, operator)
	if err != nil {
		return err
	}

	o, err := r.observeFleetClusterSet(ctx, set, before, namespaced)
	if err != nil {
		return err
	}
	declared := objectsOf(r.input, tree.NamespaceKind, false)
	for _, name := range set.NamespacesToRead(o) {
		if namespaceLabels, served := r.namespaceLabels(ctx, operator, name, declared); served {
			o.Namespaces[name] = namespaceLabels
		}
	}
	decision := set.Decide(o)
	r.proposeWrites(decision.Writes)
	kept := r.proposeDeletions(set, set.Missing(o))
	r.reportProblems(set, o, slices.Concat(decision.Problems, kept))
	return nil
}

// readsAnyOf reports whether the manifests have an object of the set's kind, or a Namespace that it could select.
func readsAnyOf(set *discovery.Set, manifests *tree.Manifests) bool {
	hasNamespaces := len(manifests.ByKind[tree.NamespaceKind]) > 0
	return len(manifests.ByKind[kindOf(set)]) > 0 || set.Namespaces != nil && hasNamespaces
}

// observeFleetClusterSet returns what a set would see after the change, but for namespaces. It takes each Secret to exist.
func (r *run) observeFleetClusterSet(
	ctx context.Context, set *discovery.Set, before objects, namespaced bool,
) (discovery.Observation, error) {
	o := discovery.Observation{
		Deletions:  map[discovery.ObjectRef]discovery.Deletion{},
		Namespaces: map[string]labels.Set{},
		Secrets:    sets.New[types.NamespacedName](),
	}
	// The FleetClusters are where the objects say, and which objects are new depends on those.
	r.observeObjects(set, before, namespaced, &o)
	where := &tree.Manifests{FleetClusters: map[types.NamespacedName]*v1alpha1.FleetCluster{set.Key(): nil}}
	for _, deletion := range o.Deletions {
		where.FleetClusters[deletion.FleetCluster] = nil
	}
	for _, cluster := range o.Clusters {
		where.FleetClusters[cluster.FleetCluster] = nil
	}
	fleetClusters, err := r.before.fleetClusters(ctx, where)
	if err != nil {
		return o, err
	}
	o.FleetClusters = fleetClusters
	o.Clusters = nil
	r.observeObjects(set, before, namespaced, &o)
	for _, cluster := range o.Clusters {
		o.Secrets.Insert(cluster.AwaitedSecret)
	}
	return o, nil
}

func (r *run) proposeWrites(writes []discovery.Write) {
	for _, write := range writes {
		if r.input.FleetClusters[write.Key()] == nil { // One that a person declares is left alone.
			r.input.FleetClusters[write.Key()] = write.FleetCluster
			r.changes.FleetClusters[write.Key()] = write.FleetCluster
		}
	}
}

// proposeDeletions takes a cluster to go with its object wherever it may, and says why the others are kept.
func (r *run) proposeDeletions(set *discovery.Set, all []discovery.Missing) []v1alpha1.ClusterProblem {
	var kept []v1alpha1.ClusterProblem
	for _, missing := range all {
		fc := missing.FleetCluster
		switch {
		case !fc.DeletionTimestamp.IsZero():
		case set.MayEndCluster(missing):
			r.reportNote("FleetClusterSet %s deletes %s only once its cluster has gone", set.Key(), fc.Key())
			r.undiscovered = append(r.undiscovered, fc)
		default:
			kept = append(kept, discovery.ProblemWith(fc.Key(), missing.WhyKept()))
		}
	}
	return kept
}

func (r *run) reportProblems(set *discovery.Set, o discovery.Observation, problems []v1alpha1.ClusterProblem) {
	for _, each := range problems {
		switch each.Reason {
		case v1alpha1.ReasonSpecInvalid:
			r.refuseInSet(o, each)
		case v1alpha1.ReasonValueInvalid, v1alpha1.ReasonValueMissing:
			r.reportValueProblem(set, o, each)
		case v1alpha1.ReasonConflict, v1alpha1.ReasonNotAllowed, v1alpha1.ReasonObjectMissing, v1alpha1.ReasonObjectMoved:
			r.reportNote("FleetClusterSet %s reports of %s: %s", set.Key(), each.Cluster, each.Message)
		}
	}
}

// reportValueProblem refuses only one that the change brings. That a new cluster waits for a value is no fault.
func (r *run) reportValueProblem(set *discovery.Set, o discovery.Observation, found v1alpha1.ClusterProblem) {
	if r.Snapshot != nil && !r.snapshotCovers(set.FleetClusterSet) && found.Reason == v1alpha1.ReasonValueMissing {
		return // The hub may have it.
	}
	var existing []v1alpha1.ClusterProblem
	if r.tree != nil {
		existing = r.tree.valueProblems
	} else if live := r.liveSets[set.Key()]; live != nil {
		existing = live.Status.Problems
	}
	isSame := func(other v1alpha1.ClusterProblem) bool {
		return other.Cluster == found.Cluster && other.Reason == found.Reason
	}
	isNew := fleetClusterWith(o, found) == nil
	if isNew && found.Reason == v1alpha1.ReasonValueMissing || slices.ContainsFunc(existing, isSame) {
		r.reportNote("FleetClusterSet %s reports of %s: %s", set.Key(), found.Cluster, found.Message)
	} else {
		r.refuseInSet(o, found)
	}
	r.valueProblems = append(r.valueProblems, found)
}

func (r *run) refuseInSet(o discovery.Observation, found v1alpha1.ClusterProblem) {
	r.add(report.Cluster{FleetCluster: found.Cluster, Name: registeredName(fleetClusterWith(o, found)), Refusal: found.Message})
}

// fleetClusterWith returns the one that has a problem, or nil if it does not exist yet.
func fleetClusterWith(o discovery.Observation, found v1alpha1.ClusterProblem) *v1alpha1.FleetCluster {
	namespace, name, _ := strings.Cut(found.Cluster, "/")
	return o.FleetClusters[types.NamespacedName{Namespace: namespace, Name: name}]
}

// inSet reports whether a FleetCluster is a set's, and so in no tree that could prune it.
func inSet(fc *v1alpha1.FleetCluster) bool {
	_, is := discovery.SetOf(fc)
	return is
}
