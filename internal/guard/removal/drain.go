package removal

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/glob"
)

// Drain asks which labels can come off a Secret, so that Applications go and those that stay are not disturbed.
type Drain struct {
	// Secret has all its labels.
	Secret *corev1.Secret
	// Labels are the keys that should come off.
	Labels []string
	// KeepLabels are the globs of spec.drain.keepLabels.
	KeepLabels []string
}

type drainJudgement struct {
	request Drain
	labels  []string
}

// OfDrain returns the keys of the labels that can come off, if that has been judged.
func (j Judgements) OfDrain(drain Drain) ([]string, bool) {
	for _, judgement := range j.drains {
		asked := judgement.request
		sameKeys := slices.Equal(asked.Labels, drain.Labels) && slices.Equal(asked.KeepLabels, drain.KeepLabels)
		if sameKeys && lookAlike(asked.Secret, drain.Secret) {
			return judgement.labels, true
		}
	}
	return nil, false
}

func (d Drain) judge(fleet Fleet, into *Judgements) {
	into.drains = append(into.drains, drainJudgement{request: d, labels: d.removableLabels(fleet)})
}

func (d Drain) removableLabels(fleet Fleet) []string {
	return largestSubset(nil, d.Labels, func(keys []string) bool { return !d.disturbs(fleet, keys) })
}

// disturbs reports whether taking labels off adds an Application, breaks a set, or alters an Application that stays.
func (d Drain) disturbs(fleet Fleet, keys []string) bool {
	drained := d.Secret.DeepCopy()
	clustersecret.Edit(drained).SetDrained(keys)
	withoutKept := maps.Clone(drained.Labels)
	maps.DeleteFunc(withoutKept, func(key, _ string) bool {
		return key != clustersecret.SecretTypeLabel && glob.Matches(key, d.KeepLabels...)
	})

	for _, effect := range fleet.effects(d.Secret, drained) {
		keptOnPurpose := effect.Set.Selects(drained.Labels) && !effect.Set.Selects(withoutKept)
		if isDisturbed(effect.Effect, keptOnPurpose) {
			return true
		}
	}
	return false
}

// isDisturbed takes no risk with a set that keepLabels is there to keep.
func isDisturbed(effect impact.Effect, keptOnPurpose bool) bool {
	if mayStop(effect) || keptOnPurpose && len(effect.Unknown) > 0 {
		return true
	}
	for _, change := range effect.Applications {
		stays := keptOnPurpose || !change.Goes
		if change.Action == impact.Added || change.Action == impact.Updated && stays {
			return true
		}
	}
	return false
}
