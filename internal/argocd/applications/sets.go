package applications

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

// SetsView is what is known of one Argo CD's ApplicationSets. The other fields are as in a View.
type SetsView struct {
	Sets        []impact.LiveSet
	ArgoCD      generate.ArgoCD
	Err, Hidden error
}

// Targets reports whether one of the set's own Applications has a cluster as its destination.
func Targets(s impact.LiveSet, cluster Destination) bool {
	return slices.ContainsFunc(s.Applications.All(), func(application *impact.LiveApplication) bool {
		return Destination(application.Destination).Overlaps(cluster)
	})
}

// setsCache is one Argo CD's ApplicationSets, and what has changed since they were last asked for.
type setsCache struct {
	// otherNamespaces decide which Applications are its own. If they change, the cache is made anew.
	otherNamespaces []string
	// owned has, by ApplicationSet, those of its Applications that are this Argo CD's.
	owned    map[Ref]impact.LiveApplications
	liveSets []impact.LiveSet
	// stale has the objects that have changed, each under every ApplicationSet that it bears on.
	stale map[Ref]sets.Set[Ref]
	// changes counts those, so that a cache which nobody asks any more can be dropped.
	changes int
}

// Sets returns one Argo CD's ApplicationSets, sorted by namespace and name. The result is shared, and never changes.
// It looks only at the Applications that have changed since the last call.
func (x *Index) Sets(argoCD Settings) []impact.LiveSet {
	cache := x.setsOf[argoCD.Namespace]
	if cache == nil || !slices.Equal(cache.otherNamespaces, argoCD.OtherNamespaces) {
		cache = x.newSetsCache(argoCD)
		x.setsOf[argoCD.Namespace] = cache
	}
	if len(cache.stale) == 0 {
		return cache.liveSets
	}
	for owner, changed := range cache.stale {
		cache.owned[owner] = x.refresh(argoCD, owner, cache.owned[owner], changed)
		if cache.owned[owner].Len() == 0 {
			delete(cache.owned, owner)
		}
	}
	cache.stale = map[Ref]sets.Set[Ref]{}
	cache.changes = 0
	cache.liveSets = x.collectSets(argoCD, cache.owned)
	return cache.liveSets
}

// newSetsCache returns one in which everything is stale.
func (x *Index) newSetsCache(argoCD Settings) *setsCache {
	cache := &setsCache{
		otherNamespaces: argoCD.OtherNamespaces,
		owned:           map[Ref]impact.LiveApplications{},
		stale:           map[Ref]sets.Set[Ref]{},
	}
	for _, object := range x.objects {
		cache.markStale(object)
	}
	return cache
}

func (c *setsCache) markStale(object *Object) {
	owners := object.owners()
	if object.Kind == KindApplicationSet {
		owners = append(owners, object.Ref)
	}
	for _, owner := range owners {
		if c.stale[owner] == nil {
			c.stale[owner] = sets.New[Ref]()
		}
		c.stale[owner].Insert(object.Ref)
		c.changes++
	}
}

// markStale notes a change to an object, and so to each Application that deploys it, at any depth.
func (x *Index) markStale(object *Object) {
	for argoCD, cache := range x.setsOf {
		visited := sets.New(object)
		for queue := []*Object{object}; len(queue) > 0; queue = queue[1:] {
			cache.markStale(queue[0])
			parents := x.listedBy[queue[0].Ref].Difference(visited).UnsortedList()
			visited.Insert(parents...)
			queue = append(queue, parents...)
		}
		if cache.changes > len(x.objects) {
			delete(x.setsOf, argoCD) // It costs no more to make it anew.
		}
	}
}

// refresh returns an ApplicationSet's Applications with some of them as they are now.
func (x *Index) refresh(
	argoCD Settings, owner Ref, old impact.LiveApplications, changed sets.Set[Ref],
) impact.LiveApplications {
	var removed []string
	var added []impact.LiveApplication
	for ref := range changed {
		if ref.Kind != KindApplication {
			continue
		}
		removed = append(removed, ref.Name)
		if application := x.objects[ref]; x.ownedBy[owner].Has(application) && x.belongsTo(argoCD, application) {
			added = append(added, x.live(application, sets.New[*Object]()))
		}
	}
	return old.Update(removed, added)
}

func (x *Index) collectSets(argoCD Settings, owned map[Ref]impact.LiveApplications) []impact.LiveSet {
	var found []impact.LiveSet
	for object := range x.All(KindApplicationSet, "") {
		// An ApplicationSet does not say whose it is, so its Applications speak for it.
		applications := owned[object.Ref]
		if applications.Len() > 0 || len(x.ownedBy[object.Ref]) == 0 && x.belongsTo(argoCD, object) {
			found = append(found, impact.LiveSet{Set: object.Set, Applications: applications})
		}
	}
	slices.SortFunc(found, func(a, b impact.LiveSet) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return found
}

// live descends into each Application once. One that is met again, as Applications can deploy each other,
// is taken to have workloads.
func (x *Index) live(application *Object, visited sets.Set[*Object]) impact.LiveApplication {
	live := impact.LiveApplication{
		Name:         application.Name,
		Destination:  impact.Destination(application.Destination),
		Cascades:     application.Cascades,
		DeleteHooks:  application.DeleteHooks,
		Automated:    application.Automated,
		Prunes:       application.Prunes,
		Deleting:     application.Deleting,
		OnlyChildren: application.OnlyChildren && !visited.Has(application),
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
