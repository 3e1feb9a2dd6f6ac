package removal

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/glob"
)

// Waves asks which Applications each of a cluster's waves makes, and which labels can wait for them.
type Waves struct {
	// Before is the Secret that Argo CD has, or nil. Secret has all the labels that are declared.
	Before, Secret *corev1.Secret
	Waves          []v1alpha1.Wave
	// Unwritten are the keys of those that Argo CD has yet to get, and Changed of those that get a new value.
	Unwritten, Changed []string
}

// Wave is the judgement of one wave.
type Wave struct {
	// Labels are its keys, sorted.
	Labels []string
	// Applications are those that its labels make or alter.
	Applications []WaveApplication
	// Unevaluated are the ApplicationSets of which it is not known what they make.
	// Those in Silent select the cluster by these labels, and have yet to make anything for it.
	Unevaluated, Silent []applications.Ref
	// HeldBack are the unwritten labels of later waves that stay off until its Applications are well.
	HeldBack []string
}

// WaveApplication is an Application that a wave waits for.
type WaveApplication struct {
	applications.Ref
	Set applications.Ref
	// OutdatedSpec is its impact.SpecDigest without the wave, if it is there even then.
	OutdatedSpec string
	// IsSeen is whether it is only seen to be there, as its set cannot be evaluated. Another wave may have made it.
	IsSeen bool
	// Changing is whether some other change to the Secret has yet to alter it.
	Changing bool
}

type wavesJudgement struct {
	request Waves
	waves   []Wave
}

// OfWaves returns the judgement of each wave, if that has been made.
func (j Judgements) OfWaves(waves Waves) ([]Wave, bool) {
	for _, judgement := range j.waves {
		asked := judgement.request
		sameKeys := reflect.DeepEqual(asked.Waves, waves.Waves) && slices.Equal(asked.Unwritten, waves.Unwritten)
		sameKeys = sameKeys && slices.Equal(asked.Changed, waves.Changed)
		if sameKeys && lookAlike(asked.Before, waves.Before) && lookAlike(asked.Secret, waves.Secret) {
			return judgement.waves, true
		}
	}
	return nil, false
}

func (w Waves) judge(fleet Fleet, into *Judgements) {
	into.waves = append(into.waves, wavesJudgement{request: w, waves: w.Judge(fleet)})
}

// LabelsByWave returns the keys of a Secret's own labels that belong to each wave, sorted.
func LabelsByWave(waves []v1alpha1.Wave, secret *corev1.Secret) [][]string {
	byWave := make([][]string, len(waves))
	for _, key := range slices.Sorted(maps.Keys(clustersecret.OriginsOf(secret).Labels())) {
		i := slices.IndexFunc(waves, func(wave v1alpha1.Wave) bool { return glob.Matches(key, wave.Labels...) })
		if i >= 0 {
			byWave[i] = append(byWave[i], key)
		}
	}
	return byWave
}

// NewLabels returns the unwritten labels, and the changed ones whose old value is as good as none, as "false" is where sets select "true".
func (w Waves) NewLabels(fleet Fleet) []string {
	hasEffect := func(effect impact.SetEffect) bool {
		return len(effect.Applications) > 0 || effect.IsUnevaluated() || mayStop(effect.Effect)
	}
	keys := slices.Clone(w.Unwritten)
	for _, key := range w.Changed {
		if !slices.ContainsFunc(fleet.effects(w.Before, clustersecret.WithoutLabels(w.Before, []string{key})), hasEffect) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Judge answers at once. It can take long.
//
// It takes the labels off from the last wave to the first, so each Secret that Argo CD gets on the way has been looked at.
func (w Waves) Judge(fleet Fleet) []Wave {
	w.Unwritten = w.NewLabels(fleet)
	canWait := func(keys []string) bool { return w.canWait(fleet, keys) }
	isWritten := func(key string) bool { return !slices.Contains(w.Unwritten, key) }
	changing := w.changing(fleet)

	waves := make([]Wave, len(w.Waves))
	// later are the labels of the waves that follow. off and heldBack are those of them that this wave can do without.
	var later, off, heldBack []string
	for i, labels := range slices.Backward(LabelsByWave(w.Waves, w.Secret)) {
		off = largestSubset(off, later, canWait)
		if slices.ContainsFunc(later, isWritten) {
			heldBack = largestSubset(heldBack, slices.DeleteFunc(slices.Clone(later), isWritten), canWait)
		} else {
			heldBack = off
		}
		waves[i] = madeBy(fleet, labels, clustersecret.WithoutLabels(w.Secret, off), changing)
		waves[i].HeldBack = slices.Sorted(slices.Values(heldBack))
		later = slices.Concat(later, labels)
	}
	return waves
}

// canWait is false if the absence of some labels adds an Application, breaks one or a set, or takes something from one.
func (w Waves) canWait(fleet Fleet, keys []string) bool {
	without := clustersecret.WithoutLabels(w.Secret, keys)
	for _, effect := range fleet.effects(w.Secret, without) {
		isHarmed := func(change impact.ApplicationChange) bool {
			return change.Action == impact.Added && !effect.Set.Owns(change.Name) || change.LosesItsSource()
		}
		if mayStop(effect.Effect) || slices.ContainsFunc(effect.Applications, isHarmed) {
			return false
		}
	}
	if w.Before == nil || onlyAdds(w.Before, w.Secret) {
		return true
	}
	// A label that takes another's place must come as that goes.
	return losers(fleet.effects(w.Before, w.Secret)).IsSuperset(losers(fleet.effects(w.Before, without)))
}

func mayStop(effect impact.Effect) bool {
	return len(effect.Refusals) > 0 || slices.ContainsFunc(effect.Unknown, func(unknown impact.Unknown) bool { return unknown.MayFail })
}

func onlyAdds(before, after *corev1.Secret) bool {
	return !slices.ContainsFunc(clustersecret.Changes(before, after).OfKeys(), func(change clustersecret.Change) bool { return !change.Added })
}

// losers returns the Applications from which a change takes something.
func losers(effects []impact.SetEffect) sets.Set[applications.Ref] {
	found := sets.New[applications.Ref]()
	for _, effect := range effects {
		for _, change := range effect.Applications {
			if change.IsRemoval(false) {
				found.Insert(applicationOf(effect.Set, change.Name))
			}
		}
	}
	return found
}

// changing returns the Applications that the other changes to the Secret alter.
func (w Waves) changing(fleet Fleet) sets.Set[applications.Ref] {
	found := sets.New[applications.Ref]()
	if w.Before == nil {
		return found
	}
	for _, effect := range fleet.effects(w.Before, clustersecret.WithoutLabels(w.Secret, w.Unwritten)) {
		for _, change := range effect.Applications {
			if change.AltersRendering() {
				found.Insert(applicationOf(effect.Set, change.Name))
			}
		}
	}
	return found
}

// madeBy finds a wave's Applications: those that would go or change if its labels came off a Secret.
func madeBy(fleet Fleet, labels []string, with *corev1.Secret, changing sets.Set[applications.Ref]) Wave {
	wave := Wave{Labels: labels}
	without := clustersecret.WithoutLabels(with, labels)
	for _, effect := range fleet.effects(with, without) {
		made, hasUnnamed := applicationsOf(effect, with)
		for i := range made {
			made[i].Changing = changing.Has(made[i].Ref)
		}
		wave.Applications = append(wave.Applications, made...)

		hasSeen := slices.ContainsFunc(made, func(application WaveApplication) bool { return application.IsSeen })
		if !hasSeen && !hasUnnamed && (!effect.IsUnevaluated() || !effect.Set.Selects(with.Labels)) {
			continue
		}
		wave.Unevaluated = append(wave.Unevaluated, RefOf(effect.Set))
		if !hasSeen && !effect.Set.Selects(without.Labels) {
			wave.Silent = append(wave.Silent, RefOf(effect.Set))
		}
	}
	return wave
}

// applicationsOf returns those that a set has because of some labels, and whether it may have more whose names are not known.
func applicationsOf(effect impact.SetEffect, secret *corev1.Secret) (made []WaveApplication, hasUnnamed bool) {
	named := sets.New[string]()
	add := func(name string, application WaveApplication) {
		application.Ref = applicationOf(effect.Set, name)
		application.Set = RefOf(effect.Set)
		if !named.Has(name) {
			made = append(made, application)
		}
		named.Insert(name)
	}
	for _, change := range effect.Applications {
		switch {
		case change.Action != impact.Deleted && !change.AltersRendering():
		case change.AtLeast || len(validation.IsDNS1123Subdomain(change.Name)) > 0:
			hasUnnamed = true // The name has a template's expression in it.
		case change.SpecAfter == change.SpecBefore:
			add(change.Name, WaveApplication{IsSeen: change.IsMatched})
		default:
			add(change.Name, WaveApplication{IsSeen: change.IsMatched, OutdatedSpec: change.SpecAfter})
		}
	}
	if effect.IsUnevaluated() || hasUnnamed {
		for _, live := range effect.Set.Applications.For(clustersecret.Name(secret), clustersecret.Server(secret)) {
			add(live.Name, WaveApplication{IsSeen: true})
		}
	}
	return made, hasUnnamed
}

// RefOf returns what identifies an ApplicationSet.
func RefOf(set impact.LiveSet) applications.Ref {
	return applications.Ref{Kind: applications.KindApplicationSet, Namespace: set.Namespace, Name: set.Name}
}

func applicationOf(set impact.LiveSet, name string) applications.Ref {
	return applications.Ref{Kind: applications.KindApplication, Namespace: set.Namespace, Name: name}
}
