package impact

import (
	"fmt"
	"slices"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// update reports an Application that stays, if it is generated differently. doubt is why Argo CD may not apply that.
func (j *judgement) update(was, is *application, doubt string) {
	fields, certain := changedFields(was.Manifest, is.Manifest)
	if len(fields) == 0 || !j.argoCD.Updates(j.to.set) {
		return
	}
	change := ApplicationChange{
		Name:      j.show(is.Name),
		Cluster:   j.clusterOf(is),
		DeploysTo: j.deploysTo(was),
		Action:    Updated,
		Fields:    j.showFields(fields),
		Uncertain: !certain || doubt != "",
	}
	const leavesCluster = "it is pointed at another cluster, and leaves its workloads behind"
	from := was.namespace
	to := is.namespace
	switch {
	case j.changesCluster(was.destination, is.destination):
		change.Note = leavesCluster
	case from == to:
		if j.leavesForUnregistered(was.destination, is.destination) {
			change.Note = leavesCluster
		}
	case is.prunes() && !template.CouldBe(from, to):
		change.DeletesWorkloads = true
		change.Note = j.describeMove(from, to) + ", and prunes what it leaves"
	case is.mayPrune():
		j.unknown(is, dependsOnOpaque("whether "+change.Name+" moves to another namespace and prunes", is, was))
		return
	case template.CouldBe(from, to):
		change.Note = "it may move to another namespace, and leave its workloads behind until it is pruned"
	default:
		change.Note = j.describeMove(from, to) + ", and leaves its workloads behind until it is pruned"
	}
	if doubt != "" && change.Note != "" {
		change.Note = "if it is updated, " + change.Note
	}
	change.Note = joinNotes(doubt, change.Note)

	for _, live := range j.instancesOf(was) {
		if live != nil && !j.hidesNames {
			change.Name = live.Name
		}
		change.AtLeast = live == nil && is.isCountless()
		change.IsMatched = live != nil && is.isCountless()
		change.MayPrune = j.mayPrune(was, is, live, fields)
		if slices.ContainsFunc(fields, FieldChange.altersRendering) {
			j.noteRendering(&change, was, is, live)
		}
		j.record(was, is, change)
	}
}

// showFields spells opaque values.
func (j *judgement) showFields(fields []FieldChange) []FieldChange {
	if !slices.ContainsFunc(fields, FieldChange.isOpaque) {
		return fields
	}
	show := func(value *string) *string {
		if value == nil {
			return nil
		}
		return new(j.show(*value))
	}
	shown := make([]FieldChange, len(fields))
	for i, field := range fields {
		shown[i] = FieldChange{
			Path:            j.show(field.Path),
			Before:          show(field.Before),
			After:           show(field.After),
			ParameterBefore: j.show(field.ParameterBefore),
			ParameterAfter:  j.show(field.ParameterAfter),
		}
	}
	return shown
}

func (j *judgement) describeMove(from, to string) string {
	return fmt.Sprintf("it moves from namespace %s to %s", j.show(from), j.show(to))
}

// changesCluster is true only if both destinations are known, and are different clusters.
func (j *judgement) changesCluster(from, to Destination) bool {
	was := j.from.clusters.at(from)
	is := j.to.clusters.at(to)
	return len(was) > 0 && len(is) > 0 && was[0].SecretName() != is[0].SecretName() && was[0].Server != is[0].Server
}

// leavesForUnregistered reports whether two destinations differ, where we do not have both their Secrets.
func (j *judgement) leavesForUnregistered(from, to Destination) bool {
	if from == to || len(j.from.clusters.at(from)) > 0 && len(j.to.clusters.at(to)) > 0 {
		return false
	}
	from = from.key()
	to = to.key()
	return (from.Name == "") == (to.Name == "") && !template.CouldBe(from.Name+from.Server, to.Name+to.Server)
}
