package impact

import (
	"math"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

// Clusters that a set treats separately still conflict, where they give it the same merge keys or the same name for an
// Application. This file adds to the generated part the unchanged clusters that may conflict with a changed one.

// maxGuardRows bounds what the guard generates for those, as it judges every cluster of a fleet on its own.
// A set whose names or merge keys do not tell clusters apart works only while it selects few.
const maxGuardRows = 64

// maxIncluded is how many unchanged clusters may be generated to look for conflicts.
func (j *judgement) maxIncluded() int {
	isPairs := j.coupling == generate.Pairs
	switch {
	case j.isGuard && isPairs:
		return int(math.Sqrt(maxGuardRows))
	case j.isGuard:
		return maxGuardRows
	case isPairs:
		return int(math.Sqrt(maxPairs))
	default:
		return math.MaxInt
	}
}

// include adds the clusters of some names to the part, unless they are too many. It reports whether any is new.
func (j *judgement) include(names sets.Set[string]) bool {
	added := names.Difference(j.included)
	for _, c := range j.changed {
		added.Delete(c.Name)
	}
	if len(added) == 0 || len(added) > j.maxIncluded() {
		return false
	}
	j.included = j.included.Union(added)
	return true
}

// includeFound takes what a query finds after the change. Unchanged clusters are the same before it.
func (j *judgement) includeFound(query generate.ClusterQuery) bool {
	return j.include(j.after.find(query))
}

// includeSharedMergeKeys is for before anything is generated, as a merge can fail with no other sign.
func (j *judgement) includeSharedMergeKeys() {
	if j.generatesAll() {
		return
	}
	for _, at := range []moment{j.from, j.to} {
		query := at.set.SharingMergeKeys(at.clusters.part)
		// Keys that do not name the cluster are soon repeated, so a plan also looks whether others stop the set already.
		if len(query.Tests) > 0 && !j.isGuard && j.coupling == generate.Separate {
			query = at.set.Selected()
		}
		j.includeFound(query)
	}
}

// includeSharedNames looks only at the names that come or go. It reports whether the part has grown.
func (j *judgement) includeSharedNames(all []namesakes) bool {
	if j.generatesAll() {
		return false
	}
	var comeOrGo []*generate.Application
	destinations := sets.New[string]()
	for _, n := range all {
		if len(n.were) == len(n.are) {
			continue
		}
		live := j.live.Get(n.first().Name)
		if j.isGuard && len(n.are) == 0 && live != nil && !j.isOnUnchangedCluster(live) {
			// The other cluster may be leaving too. Each would count on the other to keep the Application.
			return false
		}
		if live != nil {
			destinations = destinations.Union(namesOf(j.before.at(live.Destination)))
		}
		comeOrGo = append(comeOrGo, n.first().Application)
	}
	grown := j.includeFound(j.to.set.SharingNames(comeOrGo, j.hasRepos()))
	if !j.from.set.Equal(j.to.set) {
		grown = j.includeFound(j.from.set.SharingNames(comeOrGo, j.hasRepos())) || grown
	}
	return j.include(destinations) || grown
}

func (j *judgement) isOnUnchangedCluster(live *LiveApplication) bool {
	clusters := j.before.at(live.Destination)
	return len(clusters) > 0 && !clusters[0].IsInCluster() && !j.changes(clusters[0])
}
