package applications

import (
	"cmp"
	"slices"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

// HasClusterSets reports whether any ApplicationSet, of any Argo CD, reads clusters.
func (x *Index) HasClusterSets() bool {
	for object := range x.All(KindApplicationSet, "") {
		if object.Set.ReadsClusters() {
			return true
		}
	}
	return false
}

// ClusterSets returns one Argo CD's ApplicationSets that read clusters, sorted by namespace and name.
// Unlike Sets, it costs nothing for each Application.
func (x *Index) ClusterSets(argoCD Settings) []*generate.Set {
	var found []*generate.Set
	for object := range x.All(KindApplicationSet, "") {
		if object.Set.ReadsClusters() && x.belongsTo(argoCD, object) {
			found = append(found, object.Set)
		}
	}
	slices.SortFunc(found, func(a, b *generate.Set) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return found
}
