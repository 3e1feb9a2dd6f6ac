package impact

import (
	"slices"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// fail reports a set whose generated part fails after the change, and did not before.
func (j *judgement) fail(err error) {
	if earlier := j.failureBefore(); earlier != nil {
		unknown := Unknown{Why: earlier.Error(), MayFail: true}
		if template.IsNotEvaluated(earlier) {
			unknown = mayFail(err.Error())
		}
		j.addUnknown(unknown)
		return
	}
	causes := j.causesAmongClusters()
	if len(causes) == 0 {
		j.addUnknown(failure(err))
	}
	for _, unknown := range causes {
		j.addUnknown(unknown)
	}
}

func failure(err error) Unknown {
	if generate.IsConditional(err) {
		return mayFail(err.Error())
	}
	return Unknown{Why: err.Error(), Fails: true, MayFail: true}
}

func mayFail(cause string) Unknown {
	return Unknown{Why: "after the change, it may stop generating: " + cause, MayFail: true}
}

// failureBefore looks for an unchanged cluster that stops the set already. The guard does so only in a small fleet.
func (j *judgement) failureBefore() error {
	if j.generatesAll() || j.isGuard && len(j.before.bystanders.secrets()) > j.maxIncluded() {
		return nil
	}
	_, err := j.evaluate(j.wholeInput(j.from))
	return err
}

// causesAmongClusters returns a failure for each cluster that stops the set by itself.
// It returns none if the set is changed and works for no cluster, as the set is then the cause.
func (j *judgement) causesAmongClusters() []Unknown {
	var causes []Unknown
	worksForSome := false
	for _, c := range j.suspects() {
		names := j.to.clusters.find(j.to.set.SharingMergeKeys([]*generate.Cluster{c})).Insert(c.Name)
		generated, err := j.evaluate(j.inputFor(j.to, j.to.clusters.focusedOn(names).part))
		worksForSome = worksForSome || slices.ContainsFunc(generated, isForSecret)
		if err != nil && !template.IsNotEvaluated(err) {
			cause := failure(err)
			cause.Cluster = refTo(c)
			causes = append(causes, cause)
		}
	}
	if j.reach == everyCluster && !worksForSome {
		return nil
	}
	return causes
}

// suspects are the clusters that the set sees differently after the change.
func (j *judgement) suspects() []*generate.Cluster {
	if j.reach == everyCluster {
		return j.to.clusters.all()
	}
	if len(j.changed) == 1 {
		return nil // It is blamed without a trial.
	}
	return slices.DeleteFunc(slices.Clone(j.to.clusters.part), func(is *generate.Cluster) bool {
		return !j.changes(is) || !j.to.set.Reads(generate.ChangedKeys(j.before.bySecret[is.SecretName()], is))
	})
}
