package registration

import (
	"cmp"
	"errors"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// Judge makes all the judgements that Decide needs for an observation. It is pure too, but it can take long.
//
// They also do for the same observation before the budget has answered, as that is how a later reconcile begins.
func (r Rules) Judge(o Observation, fleet removal.Fleet) removal.Judgements {
	o.Judgements = removal.Judgements{}
	if o.Standing != (budget.Standing{}) {
		unanswered := o
		unanswered.Standing = budget.Standing{}
		o.Judgements, _ = r.decideJudging(unanswered, fleet)
	}
	judgements, _ := r.decideJudging(o, fleet)
	return judgements
}

// decideJudging takes a few rounds, as what one judgement finds can call for the next.
func (r Rules) decideJudging(o Observation, fleet removal.Fleet) (removal.Judgements, Decision) {
	decision := r.Decide(o)
	for !decision.IsJudged() {
		o.Judgements = o.Judgements.With(fleet, decision.unjudged)
		decision = r.Decide(o)
	}
	return o.Judgements, decision
}

// judgeChange returns what a write does to the fleet's Applications, or asks for that and returns false.
func (c *cluster) judgeChange(f *Findings, before, after *corev1.Secret) (removal.ChangeJudgement, bool) {
	change := removal.Change{Before: before, After: after, Protected: c.protected(), Expendable: c.expendable()}
	if c.preview {
		return change.Judge(c.fleet), true
	}
	judgement, judged := c.Judgements.OfChange(change)
	if !judged {
		f.ask(change)
	}
	return judgement, judged
}

// unseenSets is why the ApplicationSets or the Applications' statuses cannot be read. It is nil while they are only being listed.
func (c *cluster) unseenSets() error {
	err := cmp.Or(c.Judgements.Err, c.StatusesErr)
	if errors.Is(err, applications.ErrPending) {
		return nil
	}
	return err
}

// judgeWaves returns what each wave makes, or asks for that and returns false.
func (c *cluster) judgeWaves(f *Findings, request removal.Waves) ([]removal.Wave, bool) {
	waves, judged := c.Judgements.OfWaves(request)
	if !judged {
		f.ask(request)
	}
	return waves, judged
}

// judgeDrain returns the labels that can come off, or asks for that and returns false.
func (c *cluster) judgeDrain(f *Findings, drain removal.Drain) ([]string, bool) {
	keys, judged := c.Judgements.OfDrain(drain)
	if !judged {
		f.ask(drain)
	}
	return keys, judged
}
