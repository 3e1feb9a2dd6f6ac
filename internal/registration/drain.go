package registration

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// drainedDraft is the result of the third step.
type drainedDraft struct {
	draft *clustersecret.Draft
	// uncertain is whether it is not known which labels can come off. Then none comes off, and none goes on.
	uncertain bool
}

func (o Observation) drainIsActive() bool {
	drain := o.FleetCluster.Spec.Drain
	return drain != nil && drain.Active
}

// wantsDrain reports whether the spec asks for a drain, now or on deletion.
func (c *cluster) wantsDrain() bool {
	return c.drainIsActive() || c.phase == PhaseLeaving && c.FleetCluster.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDrain
}

// draining reports whether our labels are to be off the Secret. A deletion takes them off once it is allowed.
func (c *cluster) draining() bool {
	return c.drainIsActive() || c.wantsDrain() && (c.deletion == deletionAllowed || c.drainHasBegun())
}

// drainHasBegun does not go by labels that are off only because they wait for their wave after an earlier drain.
func (c *cluster) drainHasBegun() bool {
	heldBack := c.lastWaves().HeldBack
	return slices.ContainsFunc(c.drainedLabels(), func(key string) bool { return !slices.Contains(heldBack, key) })
}

func (c *cluster) drainedLabels() []string {
	if c.own == nil {
		return nil
	}
	return c.original.Record().Drained
}

// drain takes our labels off the draft, if that is asked for, and notes when labels were last taken off.
func (c *cluster) drain(f *Findings, draft *clustersecret.Draft) drainedDraft {
	result := drainedDraft{draft: draft}
	if c.draining() {
		result = c.withoutLabels(f, draft.Secret)
	}
	record := result.draft.Record()
	switch {
	case len(record.Drained) == 0:
		record.DrainedAt = time.Time{}
	case record.DrainedAt.IsZero() || c.Current != nil && startsDrain(c.Current, result.draft.Secret):
		record.DrainedAt = c.Now.UTC().Truncate(time.Second)
	}
	result.draft.SetRecord(record)
	return result
}

// withoutLabels returns a copy of a Secret without our labels, but for those that are to be kept, and those that
// something which stays depends on.
func (c *cluster) withoutLabels(f *Findings, secret *corev1.Secret) drainedDraft {
	full := clustersecret.Undrained(secret)
	result := drainedDraft{draft: full.Copy()}
	wanted := c.labelsToDrain(full.Secret)
	if len(wanted) == 0 {
		return result
	}
	keys, judged := c.judgeDrain(f, removal.Drain{Secret: full.Secret, Labels: wanted, KeepLabels: c.keepLabels()})
	result.uncertain = !judged || c.Judgements.Err != nil
	if result.uncertain {
		keys = c.labelsThatAreOff(wanted)
	}
	result.draft.SetDrained(keys)
	return result
}

// labelsThatAreOff returns the keys that a drain has taken off or may take off, and those of some others that the Secret never had.
func (c *cluster) labelsThatAreOff(keys []string) []string {
	off := sets.New(c.drainedLabels()...)
	if c.own != nil {
		off.Insert(c.original.Record().Draining...)
	}
	for _, key := range keys {
		if c.own == nil || !metav1.HasLabel(c.own.ObjectMeta, key) {
			off.Insert(key)
		}
	}
	return sets.List(off)
}

// labelsToDrain returns the keys of our labels that keepLabels does not match, in order.
func (c *cluster) labelsToDrain(secret *corev1.Secret) []string {
	keys := slices.Sorted(maps.Keys(clustersecret.OriginsOf(secret).Labels()))
	return slices.DeleteFunc(keys, func(key string) bool { return glob.Matches(key, c.keepLabels()...) })
}

func (c *cluster) keepLabels() []string {
	if drain := c.FleetCluster.Spec.Drain; drain != nil {
		return drain.KeepLabels
	}
	return nil
}

// startsDrain reports whether going from one Secret to the other takes labels off for a drain.
func startsDrain(before, after *corev1.Secret) bool {
	return slices.ContainsFunc(clustersecret.DrainedLabels(after), func(key string) bool {
		return metav1.HasLabel(before.ObjectMeta, key)
	})
}
