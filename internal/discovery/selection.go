package discovery

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// NamespacesToRead returns those whose labels a decision needs, given an observation's clusters and FleetClusters.
func (s *Set) NamespacesToRead(o Observation) []string {
	if s.Namespaces == nil {
		return nil
	}
	names := sets.New[string]()
	for _, c := range o.Clusters {
		names.Insert(c.FleetCluster.Namespace)
	}
	for _, fc := range o.FleetClusters {
		if s.owns(fc) {
			names.Insert(fc.Namespace)
		}
	}
	return sets.List(names)
}

// selection has the clusters in the namespaces that a set reaches.
type selection struct {
	// clusters has them by their FleetCluster.
	clusters map[types.NamespacedName][]Cluster
	// conflicts are about those whose name is that of another cluster's FleetCluster.
	conflicts []v1alpha1.ClusterProblem
}

func (s *Set) selected(o Observation) selection {
	selected := selection{clusters: map[types.NamespacedName][]Cluster{}}
	placement := s.placementOf(o)
	for _, c := range slices.SortedFunc(slices.Values(o.Clusters), newestFirst) {
		key, conflict := placement.of(c)
		switch {
		case !s.reaches(o, key.Namespace):
		case c.isLayer && placement.objects[key] != c.Object: // A cluster whose file others build on stays one.
		case conflict != nil:
			selected.conflicts = append(selected.conflicts, ProblemWith(key, conflict))
		default:
			selected.clusters[key] = append(selected.clusters[key], c)
		}
	}
	return selected
}

// newestFirst is for two ConfigMaps with one file, of which the newer is most likely the other's successor.
func newestFirst(a, b Cluster) int {
	if !a.Created.Equal(b.Created) {
		return b.Created.Compare(a.Created)
	}
	return cmp.Or(
		cmp.Compare(a.Object.Namespace, b.Object.Namespace),
		cmp.Compare(a.Object.Name, b.Object.Name),
		cmp.Compare(a.Object.Key, b.Object.Key),
	)
}

// unselected returns the set's FleetClusters that no selected object stands for, in order.
func (s *Set) unselected(o Observation, selected selection) []*v1alpha1.FleetCluster {
	var unselected []*v1alpha1.FleetCluster
	for key, fc := range o.FleetClusters {
		if selected.clusters[key] == nil && s.owns(fc) {
			unselected = append(unselected, fc)
		}
	}
	slices.SortFunc(unselected, func(a, b *v1alpha1.FleetCluster) int { return byName(a.Key(), b.Key()) })
	return unselected
}

func byName(a, b types.NamespacedName) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func (s *Set) reaches(o Observation, namespace string) bool {
	if s.Namespaces == nil {
		return namespace == s.Namespace
	}
	namespaceLabels, served := o.Namespaces[namespace]
	return served && s.Namespaces.Matches(namespaceLabels)
}

// checkSecretNamespace says why a cluster-scoped object is passed over by a set that has no namespaceSelector.
func (s *Set) checkSecretNamespace(c Cluster) error {
	if c.Object.Namespace != "" || s.Namespaces != nil || c.FleetCluster.Namespace == s.Namespace {
		return nil
	}
	return problem.New(v1alpha1.ReasonNotAllowed,
		"the Secret of %s is in namespace %s, not in the set's; add a namespaceSelector that matches it",
		c.Object, c.FleetCluster.Namespace)
}

// owns does not take an annotation's word for a namespace that the set could never have written to.
func (s *Set) owns(fc *v1alpha1.FleetCluster) bool {
	set, _ := SetOf(fc)
	mayWriteThere := fc.Namespace == s.Namespace || slices.Contains(s.rules.AllowDiscovery, s.Namespace)
	return set == s.Key() && mayWriteThere
}
