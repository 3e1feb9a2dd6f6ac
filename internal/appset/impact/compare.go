package impact

import (
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

// Change is what one Argo CD's generators read, before and after.
type Change struct {
	ArgoCD        generate.ArgoCD
	Before, After generate.State
	// EditedInventories make unknown the Git files generators that may read them, and have no checkout.
	EditedInventories []generate.InventoryEdit
	// KeepManifests asks for each ApplicationChange's Before and After.
	KeepManifests bool
}

// Comparison answers for one change, set by set. It is for one goroutine.
type Comparison struct {
	argoCD        generate.ArgoCD
	before, after *snapshot
	// changed has the clusters that differ, as they were or, if new, as they will be.
	// changedSecrets has the names of their Secrets, and changedKeys all in which any of them differs.
	changed        []*generate.Cluster
	changedSecrets sets.Set[string]
	changedKeys    generate.Keys
	// dropped is worked out on first use, as few changes need it.
	dropped func() dropped

	gitBefore, gitAfter generate.Git
	// gitChanges is whether a Git generator may find something else.
	gitChanges bool

	keepManifests bool
	// isGuard is whether it is for one cluster of many, and so must not cost as much as the fleet is large.
	isGuard bool
}

// Compare prepares a change for Of.
func Compare(change Change) *Comparison {
	before := sets.New(change.Before.Clusters...)
	after := sets.New(change.After.Clusters...)
	untouched := IndexClusters(before.Intersection(after).UnsortedList())
	c := compareClusters(change.ArgoCD, untouched,
		before.Difference(after).UnsortedList(), after.Difference(before).UnsortedList())

	c.gitBefore = generate.Git{Repos: change.Before.Repos}
	c.gitAfter = c.gitBefore.After(change.After.Repos, change.EditedInventories)
	c.gitChanges = len(change.EditedInventories) > 0 || !maps.Equal(change.Before.Repos, change.After.Repos)
	c.keepManifests = change.KeepManifests
	return c
}

// compareClusters takes the Secrets that a change touches, which stand in for those of the same names in clusters.
func compareClusters(argoCD generate.ArgoCD, clusters Clusters, before, after []*corev1.Secret) *Comparison {
	others := &bystanders{clusters: clusters, replaced: sets.New[string](), found: map[Destination][]*generate.Cluster{}}
	for _, secret := range slices.Concat(before, after) {
		if secret != nil {
			others.replaced.Insert(secret.Name)
		}
	}
	c := &Comparison{
		argoCD:         argoCD,
		before:         newSnapshot(others, before),
		after:          newSnapshot(others, after),
		changedSecrets: sets.New[string](),
	}
	c.dropped = sync.OnceValue(func() dropped { return findDropped(c.before, c.after) })
	c.findChanged()
	return c
}

func (c *Comparison) findChanged() {
	var keys []generate.Keys
	names := sets.New[string]()
	for _, cluster := range slices.Concat(c.before.given, c.after.given) {
		was := c.before.bySecret[cluster.SecretName()]
		is := c.after.bySecret[cluster.SecretName()]
		if was == nil || was == cluster {
			if changed := generate.ChangedKeys(was, is); !changed.IsEmpty() {
				keys = append(keys, changed)
				c.changed = append(c.changed, cluster)
				c.changedSecrets.Insert(cluster.SecretName())
			}
		}
		if c.changes(cluster) {
			names.Insert(cluster.Name)
		}
	}
	c.changedKeys = generate.Union(keys)
	c.before.focusOn(names)
	c.after.focusOn(names)
}

func (c *Comparison) changes(cluster *generate.Cluster) bool {
	return c.changedSecrets.Has(cluster.SecretName())
}

// reach is how much of a set a change can alter.
type reach int

const (
	// noApplication is where the set reads nothing that changes.
	noApplication reach = iota
	// changedClusters is where only clusters change, and everyCluster where the set or its repository does.
	changedClusters
	everyCluster
)

// Of returns what the change does to one set. before.Set or after is nil on the side where that does not exist.
func (c *Comparison) Of(before LiveSet, after *generate.Set) Effect {
	reach := c.reachInto(before.Set, after)
	if reach == noApplication && !c.concernsLive(before) {
		return Effect{}
	}
	coupling := max(before.Coupling(c.hasRepos()), after.Coupling(c.hasRepos()))
	if reach == everyCluster && coupling == generate.Pairs {
		coupling = generate.Whole
	}
	return c.judge(before, after, reach, coupling)
}

func (c *Comparison) hasRepos() bool { return len(c.gitBefore.Repos)+len(c.gitAfter.Repos) > 0 }

func (c *Comparison) reachInto(before, after *generate.Set) reach {
	switch {
	case !before.Equal(after), c.gitChanges && before.ReadsGit():
		return everyCluster
	case before == nil:
		return noApplication
	case before.Reads(c.changedKeys):
		return changedClusters
	case len(c.changed) > 0 && c.hasRepos() && before.ReadsGit() && before.ReadsClusters():
		return changedClusters // A file may have a parameter that a cluster has too.
	default:
		return noApplication
	}
}

// judge asks each version that Argo CD may have, unless the first shows that all would answer alike.
func (c *Comparison) judge(before LiveSet, after *generate.Set, reach reach, coupling generate.Coupling) Effect {
	var outcomes []outcome
	for _, releases := range generate.AllReleases {
		j := &judgement{
			Comparison: c,
			evaluator:  generate.NewEvaluator(c.argoCD, releases),
			from:       moment{before.Set, c.before, c.gitBefore},
			to:         moment{after, c.after, c.gitAfter},
			live:       before.Applications,
			reach:      reach,
			coupling:   coupling,
		}
		plausible := j.run()
		outcomes = append(outcomes, outcome{Effect: j.effect, versions: releases.Name, implausible: !plausible})
		if c.argoCD.Version != nil || len(outcomes) == 1 && !j.evaluator.VersionMatters() {
			break
		}
	}
	return acrossVersions(outcomes)
}
