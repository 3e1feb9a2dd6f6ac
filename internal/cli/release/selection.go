// Package release ends FleetClusterSets and FleetClusters, and keeps their Argo CD Secrets. It needs no operator.
package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// Selection is what a person has asked to release.
type Selection struct {
	// Sets are deleted first. Their FleetClusters are selected with them.
	Sets []v1alpha1.FleetClusterSet
	// FleetClusters are those that were selected before anything was changed.
	FleetClusters []v1alpha1.FleetCluster

	// namespace is empty for the whole hub.
	namespace string
	all       bool
	named     sets.Set[types.NamespacedName]
	// setKeys also has the sets that were named and have gone already, as after an interruption.
	setKeys sets.Set[types.NamespacedName]
}

// Select finds what the names stand for or, without any, all in the namespace. An empty namespace is the whole hub.
// A name may start with its kind, as in fleetclusterset/prod.
func Select(ctx context.Context, hub client.Reader, namespace string, names []string) (*Selection, error) {
	s := &Selection{
		namespace: namespace,
		all:       len(names) == 0,
		named:     sets.New[types.NamespacedName](),
		setKeys:   sets.New[types.NamespacedName](),
	}
	var list v1alpha1.FleetClusterSetList
	err := hub.List(ctx, &list, client.InNamespace(namespace))
	// Someone who may write only FleetClusters can still name them.
	if err != nil && !isGone(err) && (s.all || !apierrors.IsForbidden(err)) {
		return nil, fmt.Errorf("listing FleetClusterSets: %w", err)
	}
	fleet, err := s.list(ctx, hub)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := s.add(name, list.Items, fleet); err != nil {
			return nil, err
		}
	}
	for _, set := range list.Items {
		if s.all || s.setKeys.Has(set.Key()) {
			s.Sets = append(s.Sets, set)
			s.setKeys.Insert(set.Key())
		}
	}
	s.FleetClusters, err = s.find(ctx, hub)
	if err != nil {
		return nil, err
	}
	return s, s.checkNoSetRemains(ctx, hub)
}

// add resolves one name.
func (s *Selection) add(argument string, existing []v1alpha1.FleetClusterSet, fleet []v1alpha1.FleetCluster) error {
	kind, name, hasKind := strings.Cut(argument, "/")
	if !hasKind {
		name = argument
	}
	key := types.NamespacedName{Namespace: s.namespace, Name: name}
	isFleetCluster := slices.ContainsFunc(fleet, func(fc v1alpha1.FleetCluster) bool { return fc.Key() == key })
	isSet := slices.ContainsFunc(existing, func(set v1alpha1.FleetClusterSet) bool { return set.Key() == key }) ||
		slices.ContainsFunc(fleet, func(fc v1alpha1.FleetCluster) bool { return setOf(&fc) == key })
	if hasKind {
		kind, _, _ = strings.Cut(strings.ToLower(kind), ".") // kubectl's -o name adds the group.
		isFleetCluster = isFleetCluster && slices.Contains([]string{"fleetcluster", "fleetclusters", "fc"}, kind)
		isSet = isSet && slices.Contains([]string{"fleetclusterset", "fleetclustersets", "fcs"}, kind)
	}
	switch {
	case isFleetCluster && isSet:
		return fmt.Errorf("%s is both a FleetCluster and a FleetClusterSet; "+
			"write fleetcluster/%[1]s or fleetclusterset/%[1]s", name)
	case isFleetCluster:
		s.named.Insert(key)
	case isSet:
		s.setKeys.Insert(key)
	default:
		return fmt.Errorf("namespace %s has no FleetCluster or FleetClusterSet %q; check the name and --namespace",
			s.namespace, argument)
	}
	return nil
}

// find returns the FleetClusters that are selected now.
func (s *Selection) find(ctx context.Context, hub client.Reader) ([]v1alpha1.FleetCluster, error) {
	fleet, err := s.list(ctx, hub)
	return slices.DeleteFunc(fleet, func(fc v1alpha1.FleetCluster) bool {
		inNamespace := s.namespace == "" || fc.Namespace == s.namespace
		selected := s.all && inNamespace || s.named.Has(fc.Key()) || s.setKeys.Has(setOf(&fc))
		return !selected
	}), err
}

// list looks across the hub, as a set can have FleetClusters anywhere. One namespace will do unless a set reaches further.
func (s *Selection) list(ctx context.Context, hub client.Reader) ([]v1alpha1.FleetCluster, error) {
	var list v1alpha1.FleetClusterList
	err := hub.List(ctx, &list)
	reachesFurther := slices.ContainsFunc(s.Sets, func(set v1alpha1.FleetClusterSet) bool {
		return set.Spec.NamespaceSelector != nil
	})
	if apierrors.IsForbidden(err) && !reachesFurther {
		err = hub.List(ctx, &list, client.InNamespace(s.namespace))
	}
	if err != nil && !isGone(err) {
		return nil, fmt.Errorf("listing FleetClusters: %w", err)
	}
	return list.Items, nil
}

// checkNoSetRemains refuses a FleetCluster that its set would make again at once.
func (s *Selection) checkNoSetRemains(ctx context.Context, hub client.Reader) (refusals error) {
	for _, fc := range s.FleetClusters {
		key, inSet := discovery.SetOf(&fc)
		if !inSet || s.setKeys.Has(key) {
			continue
		}
		var set v1alpha1.FleetClusterSet
		err := hub.Get(ctx, key, &set)
		if isGone(err) {
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot tell whether its set would make FleetCluster %s again: %w", fc.Key(), err)
		}
		// A deletion that is under way is the risk that release is there to end, so it is never refused.
		if fc.DeletionTimestamp.IsZero() && set.DeletionTimestamp.IsZero() && !noLongerSelects(&set, fc.Key()) {
			refusals = errors.Join(refusals, fmt.Errorf("FleetCluster %s belongs to FleetClusterSet %s, which would make it again; "+
				"release the whole set with 'fleetcluster release fleetclusterset/%s -n %s', "+
				"or first make the set stop selecting its object",
				fc.Key(), key, key.Name, key.Namespace))
		}
	}
	return refusals
}

func noLongerSelects(set *v1alpha1.FleetClusterSet, fc types.NamespacedName) bool {
	if set.Status.ObservedGeneration != set.Generation {
		return false
	}
	return slices.ContainsFunc(set.Status.Problems, func(p v1alpha1.ClusterProblem) bool {
		return p.Cluster == fc.String() && (p.Reason == v1alpha1.ReasonObjectMissing || p.Reason == v1alpha1.ReasonObjectMoved)
	})
}

// setOf is empty for a FleetCluster that belongs to no set.
func setOf(fc *v1alpha1.FleetCluster) types.NamespacedName {
	key, _ := discovery.SetOf(fc)
	return key
}

// isGone is also true once the CRD has gone, which a terminating one does with its last object.
func isGone(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }
