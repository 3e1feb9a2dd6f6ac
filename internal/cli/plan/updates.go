package plan

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// setUpdates are the changes that the operator would take for updates of one ApplicationSet.
type setUpdates struct {
	set     applicationSet
	changes []*plannedChange
}

// keyChange is a change of an existing cluster's labels or annotations.
type keyChange struct {
	*plannedChange
	keys []generate.Key
}

// updateFinder tells which of an Argo CD's changes roll.
type updateFinder struct {
	existing   existingSets
	keyChanges []keyChange
	// changed names the Secrets that the plan has a change for.
	changed sets.Set[string]
	// ofClusters is the change as the operator sees it, without what Git does. Few sets need it.
	ofClusters func() *impact.Comparison
}

func newUpdateFinder(argo *argoCD, change impact.Change, existing existingSets) updateFinder {
	ofClusters := impact.Change{
		ArgoCD: change.ArgoCD,
		Before: generate.State{Clusters: change.Before.Clusters},
		After:  generate.State{Clusters: change.After.Clusters},
	}
	return updateFinder{
		existing:   existing,
		keyChanges: argo.keyChanges(),
		changed:    sets.KeySet(argo.reported),
		ofClusters: sync.OnceValue(func() *impact.Comparison { return impact.Compare(ofClusters) }),
	}
}

// keyChanges has only those that can have to wait for their turn.
func (a *argoCD) keyChanges() []keyChange {
	var found []keyChange
	for i := range a.changes {
		change := &a.changes[i]
		if !change.mayRoll() {
			continue
		}
		diff := clustersecret.Changes(change.observed.Current, a.after[change.secret]).SeenByGenerators()
		var keys []generate.Key
		for _, each := range diff.Of(clustersecret.FieldLabels, clustersecret.FieldAnnotations) {
			keys = append(keys, generate.Key{Name: each.Key, IsAnnotation: each.Field == clustersecret.FieldAnnotations})
		}
		if len(keys) > 0 {
			found = append(found, keyChange{plannedChange: change, keys: keys})
		}
	}
	return found
}

func (c plannedChange) mayRoll() bool {
	return c.operator.Rules.Updates.Limit.IsSet() && c.observed.Phase() == registration.PhaseRegistered
}

// of takes what the whole plan does to a set.
func (f updateFinder) of(set applicationSet, effect impact.Effect) setUpdates {
	updates := setUpdates{set: set}
	if set.before == nil || set.after == nil || len(f.keyChanges) == 0 {
		return updates
	}
	// Argo CD applies an edit of the set, or of what it reads in Git, to all clusters at once.
	if !set.before.Equal(set.after) || set.after.ReadsGit() {
		live := impact.LiveSet{Set: set.after, Applications: f.existing.sets[set.key].Applications}
		effect = f.ofClusters().Of(live, set.after)
	}
	rolling := sets.New[string]()
	for _, change := range effect.Applications {
		if f.rolls(set, change) {
			rolling.Insert(change.Cluster.Secret)
		}
	}
	// Where a set combines clusters, the Application need not be that of a cluster which changes.
	ofAny := set.after.CouplesClusters() && !f.changed.IsSuperset(rolling)
	for _, change := range f.keyChanges {
		if (ofAny || rolling.Has(change.secret)) && slices.ContainsFunc(change.keys, set.after.RendersKey) {
			updates.changes = append(updates.changes, change.plannedChange)
		}
	}
	return updates
}

func (f updateFinder) rolls(set applicationSet, change impact.ApplicationChange) bool {
	live := f.existing.autoSync[set.key]
	if live == nil || !mayOverrideSyncPolicy(set.after) {
		return change.Rolls
	}
	return change.AltersRendering() && live.isOnFor(change.Cluster.Secret)
}
