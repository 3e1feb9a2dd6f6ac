package applications

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

// SetsView is what is known of one Argo CD's ApplicationSets. The other fields are as in a View.
type SetsView struct {
	Sets        []LiveSet
	ArgoCD      appset.ArgoCD
	Err, Hidden error
}

// LiveSet is an ApplicationSet on the hub, with the Applications that it owns.
type LiveSet = impact.LiveSet

// Targets reports whether one of the set's own Applications has a cluster as its destination.
func Targets(s LiveSet, cluster Destination) bool {
	return slices.ContainsFunc(s.Applications, func(application appset.LiveApplication) bool {
		return Destination(application.Destination).Overlaps(cluster)
	})
}

// Sets returns one Argo CD's ApplicationSets, sorted by namespace and name. The result is shared, and never changes.
func (x *Index) Sets(argoCD Settings) []LiveSet {
	key := argoCD.Namespace + "," + strings.Join(argoCD.OtherNamespaces, ",")
	if _, found := x.liveSets[key]; !found {
		x.liveSets[key] = x.collectSets(argoCD)
	}
	return x.liveSets[key]
}

func (x *Index) collectSets(argoCD Settings) []LiveSet {
	var found []LiveSet
	for set := range x.All(KindApplicationSet, "") {
		live, anothers := LiveSet{Set: set.Set}, false
		for application := range x.ownedBy[set.Ref] {
			if x.belongsTo(argoCD, application) {
				live.Applications = append(live.Applications, x.live(application, sets.New[*Object]()))
			} else {
				anothers = true
			}
		}
		// A set does not say whose it is, so its Applications speak for it.
		if len(live.Applications) > 0 || !anothers && x.belongsTo(argoCD, set) {
			slices.SortFunc(live.Applications, func(a, b appset.LiveApplication) int { return cmp.Compare(a.Name, b.Name) })
			found = append(found, live)
		}
	}
	slices.SortFunc(found, func(a, b LiveSet) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return found
}

// live descends into each Application once. One that is met again, as Applications can deploy each other, is taken to have workloads.
func (x *Index) live(application *Object, visited sets.Set[*Object]) appset.LiveApplication {
	live := appset.LiveApplication{
		Name: application.Name, Destination: appset.Destination(application.Destination),
		Cascades: application.Cascades, DeleteHooks: application.DeleteHooks, Prunes: application.Prunes,
		Deleting: application.Deleting, OnlyChildren: application.OnlyChildren && !visited.Has(application),
	}
	visited.Insert(application)
	for i := 0; i < len(application.Children) && live.OnlyChildren; i++ {
		if child := x.objects[application.Children[i]]; child != nil && child.Kind == KindApplication {
			live.Children = append(live.Children, x.live(child, visited))
		} else {
			live.OnlyChildren = false
		}
	}
	return live
}
