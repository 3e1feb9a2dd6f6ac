package impact

import (
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// A set can own Applications that it does not generate: its policy has kept them, or it has stopped generating.
// Only the live Applications show them, and Argo CD deletes them as soon as that ends.

// StopsKeeping reports whether a set may have kept Applications that it no longer generates, and now deletes them.
func (c *Comparison) StopsKeeping(before, after *generate.Set) bool {
	argoCD := c.argoCD
	argoCD.PolicyUnseen = false // Here, the worse case is that the set's own policy was in force.
	return !argoCD.Deletes(before) && argoCD.Deletes(after)
}

// removeLeftovers reports the live Applications that none of the generated ones stands for, and returns the rest.
func (j *judgement) removeLeftovers(generated []*application) (rest LiveApplications) {
	var names []string
	for _, live := range unexplained(j.live.All(), generated) {
		was := &application{Application: &generate.Application{Name: live.Name}, destination: live.Destination}
		j.remove(was, successors{})
		names = append(names, live.Name)
	}
	return j.live.Update(names, nil)
}

// judgeStopped is for a set that Argo CD cannot generate before the change.
func (j *judgement) judgeStopped(cause error) {
	has, resumes := j.resumes(cause)
	if !resumes {
		j.addUnknown(Unknown{Why: cause.Error()})
		return
	}
	j.steps = template.StepsFor(j.live.Len())
	j.removeLeftovers(has)
	j.conclude()

	stopped := "it does not generate before the change (" + cause.Error() + ")"
	const advice = "; plan against the hub, with the permission to list Applications"
	switch {
	case j.live.Len() == 0 && j.to.set == nil:
		j.addUnknown(Unknown{Why: stopped + ", so the Applications that go with it are not known" + advice})
	case j.live.Len() == 0:
		j.addUnknown(Unknown{Why: stopped + ", and does after; Argo CD then catches up with all that has changed " +
			"since it stopped, and may delete Applications" + advice})
	case len(has) > 0:
		j.addUnknown(Unknown{Why: stopped + ", and does after; Argo CD then updates the Applications that stay with " +
			"all that has changed since it stopped; check those by hand"})
	}
}

// resumes generates all of the set, as another cluster may still stop it. The guard cannot afford that.
func (j *judgement) resumes(cause error) (has []*application, resumes bool) {
	isCertain := !template.IsNotEvaluated(cause) && !generate.IsConditional(cause)
	if j.isGuard || !isCertain || j.reach == noApplication {
		return nil, false
	}
	has, err := j.evaluate(j.wholeInput(j.to))
	return has, err == nil
}
