package removal

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// maxSingleTries bounds how many changes of one removal are each judged on their own.
const maxSingleTries = 64

// Change asks what a write to one cluster's Secret costs.
type Change struct {
	// Before is nil for a cluster that arrives, and After for one that leaves.
	Before, After *corev1.Secret
	// Protected and Expendable are what is in force for the cluster.
	Protected, Expendable bool
}

// ChangeJudgement is the answer to a Change.
type ChangeJudgement struct {
	Effects []impact.SetEffect
	Cost    Cost
	// HarmlessPart is what can be written while the rest waits. It is empty if the whole is harmless.
	HarmlessPart clustersecret.Diff

	request Change
}

// OfChange returns the judgement of a change, if it has been made.
func (j Judgements) OfChange(change Change) (ChangeJudgement, bool) {
	for _, judgement := range j.changes {
		asked := judgement.request
		sameRules := asked.Protected == change.Protected && asked.Expendable == change.Expendable
		if sameRules && lookAlike(asked.Before, change.Before) && lookAlike(asked.After, change.After) {
			return judgement, true
		}
	}
	return ChangeJudgement{}, false
}

func (c Change) judge(fleet Fleet, into *Judgements) {
	into.changes = append(into.changes, c.Judge(fleet))
}

// Judge answers at once. It can take long.
func (c Change) Judge(fleet Fleet) ChangeJudgement {
	judgement := ChangeJudgement{request: c, Effects: fleet.effects(c.Before, c.After)}
	judgement.Cost = c.costOf(fleet, judgement.Effects)
	// While some Applications cannot be seen, no part can be proven harmless.
	isUpdate := c.Before != nil && c.After != nil
	if isUpdate && !judgement.Cost.IsHarmless() && judgement.Cost.Unseen == nil {
		judgement.HarmlessPart = c.harmlessPart(fleet)
	}
	return judgement
}

// harmlessPart returns those of the new keys, the server and the project that can be written without harm.
// A new key must not wait: if a label is being renamed, a selector that follows would find neither.
func (c Change) harmlessPart(fleet Fleet) clustersecret.Diff {
	isHarmless := func(part clustersecret.Diff) bool {
		effects := fleet.effects(c.Before, Apply(part, c.Before, c.After))
		return c.costOf(fleet, effects).IsHarmless()
	}
	whole := clustersecret.Changes(c.Before, c.After).SeenByGenerators()
	candidates := whole.Where(func(change clustersecret.Change) bool {
		return change.Added || change.Field == clustersecret.FieldServer || change.Field == clustersecret.FieldProject
	})
	if len(candidates) == 0 {
		return nil
	}
	if len(candidates) < len(whole) && isHarmless(candidates) {
		return candidates
	}
	if len(candidates) == 1 {
		return nil
	}

	var harmless clustersecret.Diff
	for _, change := range candidates[:min(len(candidates), maxSingleTries)] {
		more := append(slices.Clip(harmless), change)
		if isHarmless(more) {
			harmless = more
		}
	}
	return harmless
}

// Apply returns a copy of before that has taken a harmless part from after.
func Apply(part clustersecret.Diff, before, after *corev1.Secret) *corev1.Secret {
	secret := before.DeepCopy()
	var newKeys []string
	for _, change := range part {
		switch change.Field {
		case clustersecret.FieldServer:
			clustersecret.CopyConnection(secret, after)
		case clustersecret.FieldProject:
			scope := clustersecret.ScopeOf(secret)
			scope.Project = change.After
			clustersecret.SetScope(secret, scope)
		default:
			newKeys = append(newKeys, change.Key)
		}
	}
	if len(newKeys) > 0 {
		clustersecret.CopyKeys(secret, after, newKeys)
	}
	return secret
}
