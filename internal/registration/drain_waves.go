package registration

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// drainInReverse puts back on a drained draft the labels whose turn to come off has not come.
// The guard has judged the drain as a whole. The record keeps what it has let go, so that it is asked only once.
func (c *cluster) drainInReverse(f *Findings, drained *corev1.Secret) *corev1.Secret {
	if len(c.FleetCluster.Spec.Waves) == 0 || c.preview || c.own == nil || !c.draining() {
		return drained
	}
	all := clustersecret.DrainedLabels(drained)
	stillOn := slices.DeleteFunc(slices.Clone(all), func(key string) bool { return !metav1.HasLabel(c.own.ObjectMeta, key) })
	if len(stillOn) == 0 {
		return drained
	}

	present := c.withLabelsOn(drained, stillOn, c.original.Record().DrainedAt)
	if len(c.drainedLabels()) > 0 && !c.haveGone(f, present) {
		return present
	}
	next, judged := c.nextToDrain(f, drained, stillOn)
	if !judged {
		return present
	}
	rest := sets.List(sets.New(stillOn...).Delete(next...))
	return c.withLabelsOn(drained, rest, c.Now.UTC().Truncate(time.Second))
}

// withLabelsOn returns a copy of a drained draft that keeps some labels as Argo CD has them.
func (c *cluster) withLabelsOn(drained *corev1.Secret, keys []string, drainedAt time.Time) *corev1.Secret {
	draft := clustersecret.Edit(clustersecret.Keep(c.own, drained, clustersecret.Changes(c.own, drained).OfLabels(keys)))
	record := draft.Record()
	record.Draining = keys
	record.DrainedAt = drainedAt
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
