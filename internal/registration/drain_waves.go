package registration

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// drainInReverse puts back on a drained draft the labels whose turn to come off has not come.
// The guard has judged the drain as a whole. The record keeps what it has let go, so that it is asked only once.
// desired is the draft as it would be if nothing were held.
func (c *cluster) drainInReverse(f *Findings, drained, desired *corev1.Secret) *corev1.Secret {
	if len(c.FleetCluster.Spec.Waves) == 0 || c.preview || c.own == nil || !c.draining() {
		return drained
	}
	all := clustersecret.DrainedLabels(drained)
	stillOn := slices.DeleteFunc(slices.Clone(all), func(key string) bool { return !metav1.HasLabel(c.own.ObjectMeta, key) })
	if len(stillOn) == 0 {
		return drained
	}

	present := c.withLabelsOn(drained, stillOn, c.original.Record().DrainedAt, c.original.Record().DrainingFrom)
	if dropsLabel(drained, desired) {
		return present // A label whose removal waits may be of a later wave, whose workloads need the earlier ones in order to go.
	}
	if len(c.drainedLabels()) > 0 && !c.haveGone(f, present) {
		return present
	}
	next, judged := c.nextToDrain(f, drained, stillOn)
	if !judged {
		return present
	}
	rest := sets.List(sets.New(stillOn...).Delete(next...))
	var from []string
	if len(rest) > 0 {
		from = c.generatedApplications(drained)
	}
	return c.withLabelsOn(drained, rest, c.Now.UTC().Truncate(time.Second), from[:min(len(from), maxSeen)])
}

func dropsLabel(before, after *corev1.Secret) bool {
	isDropped := func(change clustersecret.Change) bool { return change.Dropped }
	return slices.ContainsFunc(clustersecret.Changes(before, after).Of(clustersecret.FieldLabels), isDropped)
}

// generatedApplications has, for each one on the cluster and each ApplicationSet that it comes from, short hashes of the two.
func (c *cluster) generatedApplications(secret *corev1.Secret) []string {
	var all []string
	for _, app := range c.targeting(destinationOf(secret)) {
		for _, set := range app.Sets {
			all = append(all, digestOfSet(set)+digestOf([]byte(app.Name)))
		}
	}
	slices.Sort(all)
	return all
}

func digestOfSet(set *generate.Set) string { return digestOf([]byte(set.Namespace + "/" + set.Name)) }

// hasAnswered reports whether a set has removed an Application since the last labels came off. It removes all that go in one pass,
// so where it cannot be evaluated, the rest are those of the waves that are still on.
func (c *cluster) hasAnswered(set *generate.Set, secret *corev1.Secret) bool {
	from := clustersecret.RecordOf(secret).DrainingFrom
	if len(from) == 0 {
		return false
	}
	left := c.generatedApplications(secret)
	return slices.ContainsFunc(from, func(had string) bool {
		return strings.HasPrefix(had, digestOfSet(set)) && !slices.Contains(left, had)
	})
}

// withLabelsOn returns a copy of a drained draft that keeps some labels as Argo CD has them.
func (c *cluster) withLabelsOn(drained *corev1.Secret, keys []string, drainedAt time.Time, from []string) *corev1.Secret {
	draft := clustersecret.Edit(clustersecret.Keep(c.own, drained, clustersecret.Changes(c.own, drained).OfLabels(keys)))
	record := draft.Record()
	record.Draining = keys
	record.DrainedAt = drainedAt
	record.DrainingFrom = from
	draft.SetRecord(record)
	return draft.Secret
}

// haveGone reports whether the Applications of the labels that are off a Secret have gone. The Drained condition tells what it finds.
func (c *cluster) haveGone(f *Findings, secret *corev1.Secret) bool {
	untold := &Findings{unjudged: f.unjudged}
	condition := c.drainProgress(untold, secret)
	f.unjudged = untold.unjudged
	if condition.Status != metav1.ConditionTrue || !f.IsJudged() {
		return false
	}
	f.Events = append(f.Events, untold.Events...)
	return true
}

// nextToDrain returns the labels of the last wave that has any which can come off, or else all that are still on.
// One that an Application of an earlier wave reads comes off with that wave.
func (c *cluster) nextToDrain(f *Findings, drained *corev1.Secret, stillOn []string) (next []string, judged bool) {
	full := clustersecret.Undrained(drained).Secret
	on := sets.New(stillOn...)
	due := sets.New(clustersecret.DrainedLabels(drained)...).Difference(on)
	for _, labels := range slices.Backward(removal.LabelsByWave(c.FleetCluster.Spec.Waves, full)) {
		ofWave := on.Intersection(sets.New(labels...))
		if len(ofWave) == 0 {
			continue
		}
		due = due.Union(ofWave)
		keys, judged := c.judgeDrain(f, removal.Drain{Secret: full, Labels: sets.List(due), KeepLabels: c.keepLabels()})
		if !judged || c.Judgements.Err != nil {
			return nil, false
		}
		if on.HasAny(keys...) {
			return keys, true
		}
	}
	return stillOn, true
}
