package impact

import (
	"slices"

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
	// isLeg is whether it only looks between the two states, for the clusters that change. See checkOrder.
	isLeg bool
	// steps bounds the work of comparing.
	steps template.Steps

	effect   Effect
	reported map[Unknown]bool
	// blamed is whether each changed cluster has an unknown already.
	blamed bool
}

// run fills in the effect, and reports whether this version can be the one that runs.
func (j *judgement) run() (plausible bool) {
	had, err := j.generate(j.from)
	if err != nil {
		j.addUnknown(Unknown{Why: err.Error()})
		return template.IsNotEvaluated(err)
	}
	if j.reach == noApplication {
		return j.checkLive(had)
	}
	has, err := j.generate(j.to)
	if err == nil && j.pairsShareNames(had, has) {
		j.coupling = generate.Whole
		return j.run()
	}
	if err == nil {
		err = j.compare(had, has)
	}
	switch {
	case template.IsNotEvaluated(err):
		j.addUnknown(Unknown{Why: "after the change, " + err.Error()})
	case err != nil:
		j.addUnknown(Unknown{Fails: true, MayFail: true, Why: err.Error()})
	case j.reach == everyCluster && len(j.changed) > 0 && len(j.effect.Unknown) == 0:
		j.checkOrder(had)
	}
	j.effect.HasClusters = !j.from.set.Equal(j.to.set) && slices.ContainsFunc(slices.Concat(had, has), isForSecret)
	j.markEmptied(has)
	sortByName(j.effect.Applications)
	return j.checkLive(had)
}

// compare reports each Application that is deleted, updated or added.
func (j *judgement) compare(had, has []*application) error {
	input := j.input(j.to)
	j.steps = template.StepsFor(len(input.Clusters) + len(input.Others))
	before := byIdentity(had)
	after := byIdentity(has)
	added := newAdditions()
	for _, is := range has {
		if before[is.identity()] == nil && after[is.identity()][0] == is {
			added.add(is, j.clusterOf(is))
		}
	}
	for _, was := range had {
		j.follow(was, before[was.identity()], after[was.identity()], added)
		if err := j.steps.Err(); err != nil {
			return err
		}
	}
	for _, is := range added.all {
		if !added.replacing[is] {
			j.addChange(ApplicationChange{
				Name:    j.show(is.Name),
				Cluster: j.clusterOf(is),
				Action:  Added,
				AtLeast: is.isCountless(),
				After:   j.manifestOf(is),
			})
		}
	}
	return nil
}

// follow reports what becomes of one Application. were and are have all with its identity, before and after.
func (j *judgement) follow(was *application, were, are []*application, added *additions) {
	switch {
	case len(are) == 0:
		if was == were[0] || was.destination != were[0].destination {
			j.remove(was, added.mayBe(was, j.clusterOf(was), &j.steps))
		}
	case was != were[0]:
	case was.Branch != are[0].Branch && was.Branch != "" && are[0].Branch != "":
		j.unknown(was, "its Git generator reads another revision, and a checkout stands for only one; "+
			"check by hand what it finds there")
	case len(were)+len(are) > 2:
		j.updateNamesakes(were, are)
	default:
		j.update(was, are[0])
	}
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

// manifestOf returns nil unless manifests are asked for.
func (j *judgement) manifestOf(a *application) template.Object {
	if !j.keepManifests {
		return nil
	}
	return j.showObject(a.Manifest)
}

func (j *judgement) showObject(fields template.Object) template.Object {
	shown := make(template.Object, len(fields))
	for key, value := range fields {
		shown[j.show(key)] = j.showValue(value)
	}
	return shown
}

func (j *judgement) showValue(value any) any {
	switch value := value.(type) {
	case string:
		return j.show(value)
	case template.Object:
		return j.showObject(value)
	case []any:
		shown := make([]any, len(value))
		for i, each := range value {
			shown[i] = j.showValue(each)
		}
		return shown
	default:
		return value
	}
}

func isForSecret(a *application) bool {
	return slices.ContainsFunc(a.Clusters, func(c *generate.Cluster) bool { return c.Secret() != nil })
}

func (j *judgement) addChange(change ApplicationChange) {
	j.effect.Applications = append(j.effect.Applications, change)
}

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
