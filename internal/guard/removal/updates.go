package removal

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Updates asks which of the changes to a Secret's labels and annotations are updates. The others need not wait for them.
type Updates struct {
	Before, After *corev1.Secret
}

// Update is some changes that are written together, as an ApplicationSet reads more than one of them.
type Update struct {
	Changes clustersecret.Diff
	// Sets are those whose Applications it alters, sorted.
	Sets []UpdatedSet
}

// UpdatedSet is an ApplicationSet, with those of its Applications that an update alters and that sync by themselves.
type UpdatedSet struct {
	applications.Ref
	Applications []UpdatedApplication
}

// UpdatedApplication is one that an update alters. It may not exist yet.
type UpdatedApplication struct {
	applications.Ref
	// SpecBefore and SpecAfter are its impact.SpecDigests, as far as they could be evaluated.
	SpecBefore, SpecAfter string
	// MayStay is whether it is not certain to change.
	MayStay bool
}

type updatesJudgement struct {
	request Updates
	updates []Update
}

// OfUpdates returns the updates in a change, if that has been judged.
func (j Judgements) OfUpdates(updates Updates) ([]Update, bool) {
	for _, judgement := range j.updates {
		if lookAlike(judgement.request.Before, updates.Before) && lookAlike(judgement.request.After, updates.After) {
			return judgement.updates, true
		}
	}
	return nil, false
}

// HasUpdate reports whether some of a change is an update.
func (j ChangeJudgement) HasUpdate() bool {
	return len(updatedSets(j.Effects, j.request.Before, j.request.After)) > 0
}

func (u Updates) judge(fleet Fleet, into *Judgements) {
	whole := clustersecret.Changes(u.Before, u.After).OfKeys()
	var updates []Update
	for _, changes := range readTogether(fleet.Sets, whole) {
		if update := u.updateIn(fleet, whole, changes); len(update.Sets) > 0 {
			updates = append(updates, update)
		}
	}
	into.updates = append(into.updates, updatesJudgement{request: u, updates: updates})
}

// readTogether returns groups of changes such that no set reads two groups. So each can be written whenever it may.
func readTogether(all []impact.LiveSet, whole clustersecret.Diff) []clustersecret.Diff {
	var groups []sets.Set[clustersecret.Change]
	for _, set := range all {
		read := sets.New(whole.Where(func(change clustersecret.Change) bool { return set.ReadsKey(keyOf(change)) })...)
		if len(read) == 0 || !set.ReadsClusters() {
			continue
		}
		merged := read
		groups = slices.DeleteFunc(groups, func(group sets.Set[clustersecret.Change]) bool {
			overlaps := group.Intersection(read).Len() > 0
			if overlaps {
				merged = merged.Union(group)
			}
			return overlaps
		})
		groups = append(groups, merged)
	}
	var diffs []clustersecret.Diff
	for _, group := range groups {
		diffs = append(diffs, whole.Where(group.Has))
	}
	return diffs
}

func keyOf(change clustersecret.Change) generate.Key {
	return generate.Key{Name: change.Key, IsAnnotation: change.Field == clustersecret.FieldAnnotations}
}

// updateIn leaves out the changes of a group that can go ahead, such as a label that only makes a new Application.
func (u Updates) updateIn(fleet Fleet, whole, group clustersecret.Diff) Update {
	with := func(made clustersecret.Diff) *corev1.Secret {
		return clustersecret.Keep(u.Before, u.After, whole.Without(made))
	}
	after := with(group)
	effects := fleet.effects(u.Before, after)
	update := Update{Changes: group, Sets: updatedSets(effects, u.Before, after)}
	if len(update.Sets) == 0 || len(group) == 1 {
		return update
	}

	canGoAhead := func(part []clustersecret.Change) bool {
		return len(part) < len(group) && u.canGoAhead(fleet, with(part), after, effects)
	}
	ahead := largestSubset(nil, group[:min(len(group), maxSingleTries)], canGoAhead)
	update.Changes = group.Without(ahead)
	return update
}

// canGoAhead is true of a part that updates nothing, does no harm that the whole does not, and makes no Application that lacks a value.
func (u Updates) canGoAhead(fleet Fleet, part, whole *corev1.Secret, ofWhole []impact.SetEffect) bool {
	effects := fleet.effects(u.Before, part)
	if len(updatedSets(effects, u.Before, part)) > 0 || !losers(ofWhole).IsSuperset(losers(effects)) {
		return false
	}
	added := sets.New[applications.Ref]()
	for _, effect := range effects {
		if mayStop(effect.Effect) || effect.IsUnevaluated() {
			return false
		}
		for _, change := range effect.Applications {
			if change.Action == impact.Added {
				added.Insert(applicationOf(effect.Set, change.Name))
			}
		}
	}
	if len(added) == 0 {
		return true
	}
	for _, effect := range fleet.effects(whole, part) {
		for _, change := range effect.Applications {
			isUnwanted := change.Emptied || change.Action == impact.Added
			if isUnwanted && added.Has(applicationOf(effect.Set, change.Name)) {
				return false
			}
		}
	}
	return true
}

// updatedSets takes all of a set's Applications for the cluster to be altered, where the set cannot be evaluated.
func updatedSets(effects []impact.SetEffect, before, after *corev1.Secret) []UpdatedSet {
	changes := clustersecret.Changes(before, after).OfKeys()
	var updated []UpdatedSet
	for _, effect := range effects {
		if !slices.ContainsFunc(changes, func(change clustersecret.Change) bool { return effect.Set.RendersKey(keyOf(change)) }) {
			continue
		}
		set := UpdatedSet{Ref: RefOf(effect.Set)}
		named := sets.New[string]()
		for _, change := range effect.Applications {
			if change.Rolls && !named.Has(change.Name) {
				set.Applications = append(set.Applications, UpdatedApplication{
					Ref:        applicationOf(effect.Set, change.Name),
					SpecBefore: change.SpecBefore,
					SpecAfter:  change.SpecAfter,
					MayStay:    change.Uncertain || effect.Set.MayKeepSpecs(),
				})
			}
			named.Insert(change.Name)
		}
		if effect.IsUnevaluated() {
			for _, live := range effect.Set.Applications.For(clustersecret.Name(after), clustersecret.Server(after)) {
				if live.Automated && !named.Has(live.Name) {
					set.Applications = append(set.Applications, UpdatedApplication{Ref: applicationOf(effect.Set, live.Name), MayStay: true})
				}
				named.Insert(live.Name)
			}
		}
		if len(set.Applications) > 0 {
			updated = append(updated, set)
		}
	}
	return updated
}
