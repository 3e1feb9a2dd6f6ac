package impact

import (
	"cmp"
	"fmt"
	"slices"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// checkOrder looks between before and after. Argo CD sees a change to a set or to Git at one time, and a change to
// clusters at another, in either order. So it may delete what both states have, or do so while it still knows the cluster.
func (j *judgement) checkOrder(had []*application) {
	if j.from.set == nil {
		return
	}
	// One that is only made on the way has nothing to lose, and one that is lost anyway is reported.
	atStake := map[string]bool{}
	for _, a := range had {
		atStake[j.show(a.Name)] = true
	}
	for _, live := range j.live.All() {
		atStake[live.Name] = true
	}
	for _, change := range j.effect.Applications {
		atStake[change.Name] = atStake[change.Name] && !change.DeletesWorkloads
	}

	for _, order := range []struct {
		first   string
		halfway moment
	}{
		{"the set or its repository", moment{j.to.set, j.from.clusters, j.to.git}},
		{"the cluster", moment{j.from.set, j.to.clusters, j.from.git}},
	} {
		condition := fmt.Sprintf("if Argo CD sees the change to %s first, ", order.first)
		const advice = "; make the two changes one after the other, in an order that is safe"
		there := j.leg(j.from, order.halfway)
		var onward Effect
		if order.halfway.set != nil {
			onward = j.leg(order.halfway, j.to)
		}
		for _, change := range slices.Concat(there.Applications, onward.Applications) {
			if change.DeletesWorkloads && atStake[change.Name] {
				why := condition + "it deletes the workloads of " + change.Name + advice
				j.addUnknown(Unknown{Cluster: change.Cluster, Why: why})
			}
		}
		for _, unknown := range there.Unknown {
			j.addUnknown(Unknown{Cluster: unknown.Cluster, Why: condition + unknown.Why})
		}
	}
}

// leg compares two moments, for the clusters that change. Nothing happens at a moment at which Argo CD fails.
func (j *judgement) leg(from, to moment) Effect {
	leg := &judgement{
		Comparison: j.Comparison,
		evaluator:  j.evaluator,
		from:       from,
		to:         to,
		live:       j.live,
		reach:      everyCluster,
		coupling:   j.coupling,
		isLeg:      true,
	}
	g := leg.generateBoth()
	err := cmp.Or(g.errBefore, g.errAfter)
	if err == nil {
		err = leg.compare(g.namesakes)
	}
	leg.conclude()
	if template.IsNotEvaluated(err) {
		leg.addUnknown(Unknown{Why: err.Error()})
	}
	return leg.effect
}
