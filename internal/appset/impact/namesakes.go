package impact

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// Argo CD 3.6 neither creates nor updates an Application whose name is generated more than once. 2.14 applies the
// first, in an order that is its own. Neither deletes one while its name is generated at all.

// namesakes are the applications of one identity, before and after. There is mostly one on each side.
type namesakes struct{ were, are []*application }

func (n namesakes) first() *application {
	if len(n.were) > 0 {
		return n.were[0]
	}
	return n.are[0]
}

// pairUp keeps the order in which they are generated.
func pairUp(had, has []*application) []namesakes {
	all := make([]namesakes, 0, max(len(had), len(has)))
	index := make(map[identity]int, cap(all))
	entryFor := func(a *application) *namesakes {
		i, known := index[a.identity()]
		if !known {
			i = len(all)
			index[a.identity()] = i
			all = append(all, namesakes{})
		}
		return &all[i]
	}
	for _, was := range had {
		entry := entryFor(was)
		entry.were = append(entry.were, was)
	}
	for _, is := range has {
		entry := entryFor(is)
		entry.are = append(entry.are, is)
	}
	return all
}

// isDuplicate does not count two Secrets that name one cluster, as Argo CD may take only one of those.
func isDuplicate(applications []*application) bool {
	if len(applications) < 2 {
		return false
	}
	namesSameCluster := func(c *generate.Cluster) bool {
		return slices.ContainsFunc(applications[0].Clusters, func(other *generate.Cluster) bool {
			return other.Name == c.Name && other.SecretName() != c.SecretName()
		})
	}
	return slices.ContainsFunc(applications[1:], func(a *application) bool {
		return a.Premise == "" || !slices.ContainsFunc(a.Clusters, namesSameCluster)
	})
}

// noteRefusals blames the clusters that are new to a name, or all if the set itself makes it a duplicate.
func (j *judgement) noteRefusals(n namesakes) {
	if len(n.are) == 0 || len(n.were) == 1 && len(n.are) == 1 {
		return
	}
	reason := DuplicateName
	if n.are[0].HasInvalidName() {
		reason = InvalidName
	} else if !isDuplicate(n.are) {
		return
	}
	blamed := j.clustersOf(n.are).Difference(j.clustersOf(n.were))
	if len(blamed) == 0 && reason == DuplicateName && !isDuplicate(n.were) {
		blamed = j.clustersOf(n.are)
	}
	for cluster := range blamed {
		j.effect.Refusals = append(j.effect.Refusals, Refusal{cluster, j.show(n.are[0].Name), reason})
	}
}

func (j *judgement) clustersOf(applications []*application) sets.Set[ClusterRef] {
	clusters := sets.New[ClusterRef]()
	for _, a := range applications {
		clusters.Insert(j.clusterOf(a))
	}
	return clusters
}

// mayBeLive returns those of some namesakes that Argo CD may have applied. The live Application's destination tells.
func (j *judgement) mayBeLive(were []*application) []*application {
	live := j.live.Get(were[0].Name)
	if len(were) == 1 || live == nil {
		return were
	}
	fitting := slices.DeleteFunc(slices.Clone(were), func(was *application) bool { return !was.explains(live) })
	if len(fitting) == 0 {
		return were
	}
	return fitting
}

// removeNamesakes is for a name that is no longer generated.
func (j *judgement) removeNamesakes(were []*application, added *additions) {
	were = j.mayBeLive(were)
	// It is one Application, and so is counted once. But the guard has to know of each cluster that it may be on.
	if isDuplicate(were) && !j.isGuard {
		worst := max(0, slices.IndexFunc(were, func(was *application) bool {
			why, _ := j.spared(was, j.live.Get(was.Name))
			return why == ""
		}))
		were = were[worst : worst+1]
	}
	for _, was := range were {
		if was == were[0] || was.destination != were[0].destination {
			j.remove(was, added.mayBe(was, j.clusterOf(was), &j.steps))
		}
	}
}

// updateNamesakes is for a name that stays, and is generated more than once before or after.
func (j *judgement) updateNamesakes(n namesakes) {
	duplicateEnds := isDuplicate(n.were) && !isDuplicate(n.are)
	mayBeMissing := duplicateEnds && len(j.madeFrom(n.are[0])) == 0
	if mayBeMissing && j.live.Len() > 0 {
		j.add(n.are[0])
		return
	}
	were := j.mayBeLive(n.were)
	gone := withoutManifestsOf(n.are, were)
	arrived := withoutManifestsOf(n.were, n.are)
	onlyJoinsOrLeaves := len(gone) == 0 || len(arrived) == 0
	switch {
	case len(gone)+len(arrived) == 0 || !j.argoCD.Updates(j.to.set):
		if mayBeMissing {
			j.mayAdd(n.are[0])
		}
	case len(were) == 1 && len(n.are) == 1:
		j.update(were[0], n.are[0], "")
	case isDuplicate(n.are) && onlyJoinsOrLeaves && j.argoCD.SkipsDuplicates():
	case isDuplicate(n.are):
		const why = "its name is a duplicate, of which Argo CD 3.6 applies none, and earlier versions may apply any"
		j.mayUpdate(orElse(gone, were), orElse(arrived, n.are), why)
	case mayBeMissing:
		j.mayUpdate(orElse(gone, were), n.are, createdIfMissing)
	default:
		j.mayUpdate(orElse(gone, were), orElse(arrived, n.are), "its name has been generated more than once")
	}
}

const createdIfMissing = "its name is no longer a duplicate, so Argo CD creates it if it is missing"

// mayAdd is for an Application that may be there already, as it will be.
func (j *judgement) mayAdd(is *application) {
	j.record(is, is, ApplicationChange{
		Name:      j.show(is.Name),
		Cluster:   j.clusterOf(is),
		Action:    Updated,
		Uncertain: true,
		AtLeast:   is.isCountless(),
		Note:      createdIfMissing,
	})
}

// mayUpdate is for an Application that may be any of were, and may become any of are.
func (j *judgement) mayUpdate(were, are []*application, why string) {
	for _, is := range are {
		if is.mayPrune() && slices.ContainsFunc(were, func(was *application) bool { return j.mayMove(was, is) }) {
			j.unknown(is, fmt.Sprintf("it generates %s more than once, in different namespaces, and prunes; "+
				"give each its own name", j.show(is.Name)))
			return
		}
	}
	// One that prunes stands for them all, and is compared with its own cluster's if there is one.
	is := are[max(0, slices.IndexFunc(are, (*application).mayPrune))]
	isOwn := func(was *application) bool { return j.clusterOf(was) == j.clusterOf(is) }
	j.update(were[max(0, slices.IndexFunc(were, isOwn))], is, why)
}

// mayMove is true too once the steps are used up, which ends the search.
func (j *judgement) mayMove(was, is *application) bool {
	if was.namespace == is.namespace {
		return false
	}
	return j.steps.Spend(1) != nil || !j.changesCluster(was.destination, is.destination)
}

// withoutManifestsOf returns those of some applications whose manifests none of the others has.
func withoutManifestsOf(others, applications []*application) []*application {
	manifests := sets.New[string]()
	for _, other := range others {
		manifests.Insert(template.Canonical(other.Manifest))
	}
	return slices.DeleteFunc(slices.Clone(applications), func(a *application) bool {
		return manifests.Has(template.Canonical(a.Manifest))
	})
}

func orElse(applications, fallback []*application) []*application {
	if len(applications) == 0 {
		return fallback
	}
	return applications
}
