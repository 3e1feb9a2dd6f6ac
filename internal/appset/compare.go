package appset

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// Change is what one Argo CD's generators read, before and after.
type Change struct {
	ArgoCD        ArgoCD
	Before, After State
	// EditedInventories make unknown the Git files generators that may read them, and have no checkout.
	EditedInventories []InventoryEdit
}

// Comparison answers for one change, set by set. It is for one goroutine.
type Comparison struct {
	settings            ArgoCD
	before, after       *fleet
	gitBefore, gitAfter gitState
	// gitChanges is whether a Git generator may find something else.
	gitChanges bool
	// changed has the clusters that differ, as they were or, if new, as they will be. changedIDs has their ids.
	changed    []*cluster
	changedIDs map[string]bool
	// withDroppedKeys is worked out on first use, as few changes need it.
	withDroppedKeys func() *fleet
}

// Compare prepares a change for Of.
func Compare(change Change) *Comparison {
	c := &Comparison{
		settings: change.ArgoCD, before: fleetOf(change.Before.Clusters), after: fleetOf(change.After.Clusters), changedIDs: map[string]bool{},
		gitBefore:  gitState{repos: change.Before.Repos},
		gitAfter:   gitState{repos: change.After.Repos, edits: inventoryEditsOf(change.EditedInventories), changed: map[string]bool{}},
		gitChanges: len(change.EditedInventories) > 0 || !maps.Equal(change.Before.Repos, change.After.Repos),
	}
	for key, is := range change.After.Repos {
		if was := change.Before.Repos[key]; was == nil || is == nil || was.origin != is.origin {
			c.gitAfter.changed[key] = true
		}
	}
	names := map[string]bool{}
	for _, each := range slices.Concat(c.before.all, c.after.all) {
		was, is := c.before.byID[each.id()], c.after.byID[each.id()]
		if (was == nil || was == each) && (was == nil || is == nil || !was.sameAs(is)) {
			c.changed, c.changedIDs[each.id()] = append(c.changed, each), true
		}
		if c.changes(each) {
			names[each.name] = true
		}
	}
	for _, f := range []*fleet{c.before, c.after} {
		for _, each := range f.all {
			if names[each.name] {
				f.changed = append(f.changed, each)
			}
		}
	}
	c.withDroppedKeys = sync.OnceValue(func() *fleet { return withDroppedKeys(c.before, c.after) })
	return c
}

func (c *Comparison) changes(which *cluster) bool { return c.changedIDs[which.id()] }

// Of returns what the change does to one set, which is nil on the side where it does not exist.
// live are the Applications that the set owns on the hub, if that is known.
func (c *Comparison) Of(before, after *Set, live []LiveApplication) Effect {
	hasRepos := len(c.gitBefore.repos)+len(c.gitAfter.repos) > 0
	return c.of(before, after, live, before.couplesClusters(hasRepos) || after.couplesClusters(hasRepos))
}

// of generates only the clusters that change, unless the set couples them or changes for the others too.
func (c *Comparison) of(before, after *Set, live []LiveApplication, coupled bool) Effect {
	edited, readsChangedGit := !before.Equal(after), c.gitChanges && before.has((*generator).isGit)
	if !edited && !readsChangedGit && (before == nil || len(c.changed) == 0 || !before.ReadsClusters()) {
		return Effect{}
	}

	var outcomes []outcome
	index := indexLive(live)
	for _, behaviour := range behaviours {
		p := &prediction{
			Comparison: c, evaluator: newEvaluator(c.settings, cmp.Or(c.settings.Version, behaviour.version)), live: index,
			from: moment{before, c.before, c.gitBefore}, to: moment{after, c.after, c.gitAfter},
			edited: edited, everyCluster: edited || readsChangedGit, coupled: coupled,
		}
		plausible := p.predict()
		outcomes = append(outcomes, outcome{Effect: p.effect, versions: behaviour.name, implausible: !plausible})
		if c.settings.Version != nil || !p.versionMatters && len(outcomes) == 1 {
			break
		}
	}
	return acrossVersions(outcomes)
}
