package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// drainSteps has the waves in reverse, and then the rest. A label that an earlier wave's Application reads comes off with that wave.
func (c wavedChange) drainSteps(fleet removal.Fleet) []report.DrainStep {
	spec := c.observed.FleetCluster.Spec
	request := removal.Drain{Secret: clustersecret.Undrained(c.after).Secret}
	if spec.Drain != nil {
		request.KeepLabels = spec.Drain.KeepLabels
	}
	on := sets.New(c.drained...)
	due := sets.New(clustersecret.DrainedLabels(c.after)...).Difference(on)
	secret := clustersecret.WithoutLabels(request.Secret, sets.List(due))

	var steps []report.DrainStep
	takeOff := func(wave int, keys sets.Set[string]) {
		if len(keys) == 0 {
			return
		}
		step := report.DrainStep{Wave: wave, Labels: sets.List(keys)}
		without := clustersecret.WithoutLabels(secret, step.Labels)
		step.WaveApplications = c.applicationsThatGo(fleet, secret, without)
		steps = append(steps, step)
		secret = without
		on = on.Difference(keys)
	}
	for i, labels := range slices.Backward(removal.LabelsByWave(spec.Waves, request.Secret)) {
		if !on.HasAny(labels...) {
			continue
		}
		due = due.Union(on.Intersection(sets.New(labels...)))
		request.Labels = sets.List(due)
		removable, _ := removal.Judgements{}.With(fleet, request).OfDrain(request)
		takeOff(i+1, on.Intersection(sets.New(removable...)))
	}
	takeOff(0, on)
	return steps
}

func (c wavedChange) applicationsThatGo(fleet removal.Fleet, before, after *corev1.Secret) report.WaveApplications {
	var going report.WaveApplications
	for _, effect := range (removal.Change{Before: before, After: after}).Judge(fleet).Effects {
		for _, change := range effect.Applications {
			if change.Goes {
				going.Applications = append(going.Applications, change.Name)
			}
		}
		if effect.IsUnevaluated() {
			going.UnevaluatedSets = append(going.UnevaluatedSets, c.nameOf(removal.RefOf(effect.Set)))
		}
	}
	return going
}
