package impact

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// judgement compares one set at two moments, under one version of Argo CD.
type judgement struct {
	*Comparison
	evaluator *generate.Evaluator
	from, to  moment
	live      LiveApplications
	reach     reach
	// coupling decides which part of the set is generated for the clusters that change.
	coupling generate.Coupling
	// included names the unchanged clusters that are generated too, as they may conflict with those.
	included sets.Set[string]
	// isLeg is whether it only looks between the two states, for the clusters that change. See checkOrder.
	isLeg bool
	// steps bounds the work of comparing.
	steps template.Steps

	findings []*finding
	effect   Effect
	reported map[Unknown]bool
	// blamed is whether each changed cluster has an unknown already.
	blamed bool
	// hidesNames is whether those of the live Applications may be made from a hidden value.
	hidesNames bool
}

// run fills in the effect, and reports whether this version can be the one that runs.
func (j *judgement) run() (plausible bool) {
	g := j.generateBoth()
	if !j.from.set.Equal(j.to.set) {
		j.effect.HasClusters = j.from.hasClusters(g.had, g.errBefore) || j.to.hasClusters(g.has, g.errAfter)
	}
	if g.errBefore != nil {
		j.judgeStopped(g.errBefore)
		return template.IsNotEvaluated(g.errBefore)
	}
	err := g.errAfter
	if err == nil {
		err = j.compare(g.namesakes)
	}
	j.markEmptied()
	j.markRenames(g.had, g.has)
	if err == nil && j.StopsKeeping(j.from.set, j.to.set) {
		j.live = j.removeLeftovers(slices.Concat(g.had, g.has))
	}
	j.markPutOff()
	j.conclude()
	switch {
	case template.IsNotEvaluated(err):
		j.addUnknown(Unknown{Why: "after the change, " + err.Error()})
	case err != nil:
		j.fail(err)
	case j.reach == everyCluster && len(j.changed) > 0 && len(j.effect.Unknown) == 0:
		j.checkOrder(g.had)
	}
	return j.checkLive(g.had)
}

// compare finds each Application that is deleted, updated, added or refused.
func (j *judgement) compare(all []namesakes) error {
	input := j.input(j.to)
	j.steps = template.StepsFor(len(input.Clusters) + len(input.Others))
	added := newAdditions()
	skipped := map[*application]bool{}
	for _, n := range all {
		j.noteRefusals(n)
		if len(n.were) == 0 && !n.are[0].HasInvalidName() {
			added.add(n.are[0], j.clusterOf(n.are[0]))
			skipped[n.are[0]] = isDuplicate(n.are) && !j.argoCD.AppliesDuplicates()
		}
	}
	for _, n := range all {
		j.follow(n, added)
		if err := j.steps.Err(); err != nil {
			return err
		}
	}
	for _, is := range added.all {
		if !added.replacing[is] && !skipped[is] {
			j.add(is)
		}
	}
	return nil
}

// follow finds what becomes of one Application. One with an invalid name was never created.
func (j *judgement) follow(n namesakes, added *additions) {
	switch {
	case len(n.were) == 0 || n.were[0].HasInvalidName():
	case len(n.are) == 0:
		j.removeNamesakes(n.were, added)
	case n.were[0].Branch != n.are[0].Branch && n.were[0].Branch != "" && n.are[0].Branch != "":
		j.unknown(n.were[0], "its Git generator reads another revision, and a checkout stands for only one; "+
			"check by hand what it finds there")
	case len(n.were)+len(n.are) > 2:
		j.updateNamesakes(n)
	default:
		j.update(n.were[0], n.are[0], "")
	}
}

func (j *judgement) add(is *application) {
	j.record(nil, is, ApplicationChange{
		Name:    j.show(is.Name),
		Cluster: j.clusterOf(is),
		Action:  Added,
		AtLeast: is.isCountless(),
	})
}

// clusterOf prefers a cluster that changes.
func (j *judgement) clusterOf(a *application) ClusterRef {
	clusters := a.Clusters
	if len(clusters) == 0 {
		clusters = slices.Concat(j.from.clusters.at(a.destination), j.to.clusters.at(a.destination))
	}
	for i, c := range clusters {
		if i == len(clusters)-1 || j.changes(c) {
			return refTo(c)
		}
	}
	return ClusterRef{}
}

func (j *judgement) show(text string) string { return j.evaluator.Show(text) }

func (j *judgement) unknown(a *application, why string) {
	j.addUnknown(Unknown{Cluster: j.clusterOf(a), Why: why})
}

// addUnknown blames the clusters that change for the first that has none, unless something else may be the cause.
func (j *judgement) addUnknown(unknown Unknown) {
	if unknown.Cluster != (ClusterRef{}) || j.reach == everyCluster {
		j.report(unknown)
		return
	}
	if j.blamed {
		return
	}
	j.blamed = true
	for _, c := range j.changed {
		unknown.Cluster = refTo(c)
		j.report(unknown)
	}
}

func (j *judgement) report(unknown Unknown) {
	if j.reported == nil {
		j.reported = map[Unknown]bool{}
	}
	if !j.reported[unknown] {
		j.reported[unknown] = true
		j.effect.Unknown = append(j.effect.Unknown, unknown)
	}
}
