package plan

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

type setKeys = sets.Set[types.NamespacedName]

func keyOfSet(set *generate.Set) types.NamespacedName {
	return types.NamespacedName{Namespace: set.Namespace, Name: set.Name}
}

// losses say which ApplicationSets the guard must be asked about, and for which clusters.
// For all the rest, the evaluation of the whole plan has shown that nothing is taken.
type losses struct {
	// knowsVersion and hasCheckouts are what that evaluation has, and the operator lacks.
	knowsVersion, hasCheckouts bool

	// ofCluster has, by the name of a Secret, the sets that take something from it.
	ofCluster map[string]setKeys
	// ofAny has the sets of which the whole plan does not show what the guard finds for each cluster alone.
	ofAny setKeys
	// ofOthers has those of them that may take from another cluster than the one that changes.
	ofOthers setKeys
	// changed has the sets that the manifests add, edit or delete.
	changed map[types.NamespacedName]setVersions
	// coupled is whether the guard's answer for one cluster can depend on another.
	coupled bool
}

// setVersions has nil where a set does not exist.
type setVersions struct {
	before, after *generate.Set
}

func (r *run) newLosses() losses {
	return losses{
		knowsVersion: r.ArgoCDVersion != nil,
		hasCheckouts: len(r.Repos) > 0,
		ofCluster:    map[string]setKeys{},
		ofAny:        setKeys{},
		ofOthers:     setKeys{},
		changed:      map[types.NamespacedName]setVersions{},
	}
}

// noteEffect is called for each ApplicationSet, with what the whole plan does to it.
func (a *argoCD) noteEffect(before, after *generate.Set, effect impact.Effect) {
	l := &a.losses
	key := keyOfSet(cmp.Or(before, after))
	changed := !before.Equal(after)
	if changed {
		l.changed[key] = setVersions{before: before, after: after}
	}
	coupled := couples(before, effect) || couples(after, effect)
	l.coupled = l.coupled || coupled
	isUnclear := changed || l.hasCheckouts && before.ReadsGit() || len(effect.Unknown) > 0
	if isUnclear || coupled || l.knowsVersion {
		l.ofAny.Insert(key)
	}
	if isUnclear || reachesOthers(before, effect) {
		l.ofOthers.Insert(key)
	}

	for _, change := range effect.Applications {
		secret := change.Cluster.Secret
		if !change.IsRemoval(a.isProtected(secret)) {
			continue
		}
		if l.ofCluster[secret] == nil {
			l.ofCluster[secret] = setKeys{}
		}
		l.ofCluster[secret].Insert(key)
	}
}

// couples reports whether what a set makes of one cluster's change can depend on another cluster. set can be nil.
func couples(set *generate.Set, effect impact.Effect) bool {
	freesName := set.MayShareNames() && slices.ContainsFunc(effect.Applications, leavesCluster)
	return freesName || set.MayShareMergeKeys() || reachesOthers(set, effect)
}

// reachesOthers reports whether one cluster's change can alter what a set deploys to another. set can be nil.
func reachesOthers(set *generate.Set, effect impact.Effect) bool {
	return set.CouplesClusters() || len(effect.Refusals) > 0 || slices.ContainsFunc(effect.Applications, isOnAnotherCluster)
}

func leavesCluster(change impact.ApplicationChange) bool {
	isDestination := func(field impact.FieldChange) bool { return strings.HasPrefix(field.Path, "spec.destination") }
	return change.Action == impact.Deleted || slices.ContainsFunc(change.Fields, isDestination)
}

// isOnAnotherCluster reports whether an Application deploys to another cluster than it is generated for.
func isOnAnotherCluster(change impact.ApplicationChange) bool {
	return change.DeploysTo.Secret != "" && change.DeploysTo.Secret != change.Cluster.Secret
}

// isProtected reports whether a Secret is so before the change or after it.
func (a *argoCD) isProtected(secret string) bool {
	if a.protected == nil {
		a.protected = sets.New[string]()
		for _, secrets := range []map[string]*corev1.Secret{a.before, a.after} {
			for name, each := range secrets {
				if clustersecret.IsProtected(each) {
					a.protected.Insert(name)
				}
			}
		}
	}
	return a.protected.Has(secret)
}

// concerning returns those of some sets that may take something because of a change to one Secret.
func (l losses) concerning(secret string, all []impact.LiveSet) []impact.LiveSet {
	return slices.DeleteFunc(slices.Clone(all), func(set impact.LiveSet) bool {
		key := keyOfSet(set.Set)
		return !l.ofAny.Has(key) && !l.ofCluster[secret].Has(key)
	})
}

// decisive returns one set that takes from a Secret, and all that can alter what that removal waits for.
// It returns all the sets if none is known to take from it.
func (l losses) decisive(secret string, all []impact.LiveSet) []impact.LiveSet {
	takes := func(set impact.LiveSet) bool { return l.ofCluster[secret].Has(keyOfSet(set.Set)) }
	first := slices.IndexFunc(all, takes)
	if first < 0 {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(set impact.LiveSet) bool {
		return set.Set != all[first].Set && !l.ofOthers.Has(keyOfSet(set.Set))
	})
}

// isChanged reports whether the manifests edit or delete a set.
func (l losses) isChanged(set *generate.Set) bool {
	_, changed := l.changed[keyOfSet(set)]
	return changed
}
