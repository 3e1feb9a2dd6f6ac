package registration

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// maxSeen keeps the record within the room that is left for it among the annotations.
const maxSeen = 100

const allWavesAreUp = "the Applications of every wave have come up Synced and Healthy"

// lacking says what a wave waits for. It is empty once its Applications, and those that they deploy, are well.
func (c *cluster) lacking(f *Findings, wave removal.Wave, desired *corev1.Secret) string {
	f.AwaitedSets = append(f.AwaitedSets, wave.Unevaluated...)
	hasLabels := c.hasLabels(wave.Labels, desired)
	silent := wave.Silent
	if !hasLabels || !c.hasMadeAny(wave) {
		silent = wave.Unevaluated
	}
	var lacking []string
	for _, set := range silent {
		lacking = append(lacking, fmt.Sprintf("ApplicationSet %s (cannot be evaluated, and has made no Application for the wave yet)", set.Name))
	}

	var parents []*applications.Status
	for _, application := range wave.Applications {
		status := c.follow(f, application.Ref)
		parents = append(parents, status)
		switch {
		case status != nil && (!hasLabels || c.isOutdated(application, status)):
			lacking = append(lacking, fmt.Sprintf("%s (has not been updated yet)", application.Name))
		case !status.IsWell():
			lacking = append(lacking, fmt.Sprintf("%s (%s)", application.Name, status.State()))
		}
	}
	for _, child := range c.Statuses.Descendants(parents...) {
		if status := c.follow(f, child); !status.IsWell() {
			lacking = append(lacking, fmt.Sprintf("%s (%s)", child.Name, status.State()))
		}
	}

	if c.Judgements.Hidden != nil && len(wave.Labels) > 0 {
		lacking = append(lacking, fmt.Sprintf("Applications that cannot be seen (%v)", c.Judgements.Hidden))
	}
	if len(lacking) == 0 {
		return ""
	}
	return problem.Names(lacking)
}

// hasMadeAny reports whether a wave is known to have an Application, or one has come or changed since its labels were written.
func (c *cluster) hasMadeAny(wave removal.Wave) bool {
	var before []string
	if last := c.original.Record().LastWave; last.Labels == digestOfKeys(wave.Labels) {
		before = last.Before
	}
	return slices.ContainsFunc(wave.Applications, func(application removal.WaveApplication) bool {
		return !application.IsSeen || !slices.Contains(before, c.sighting(application))
	})
}

// recordSeen notes, in the write that brings a wave's labels, what its unevaluated sets have made without them.
func (c *cluster) recordSeen(draft *clustersecret.Draft, wave removal.Wave) {
	var seen []string
	for _, application := range wave.Applications {
		if application.IsSeen {
			seen = append(seen, c.sighting(application))
		}
	}
	record := draft.Record()
	record.LastWave = clustersecret.WaveRecord{}
	if len(seen) > 0 {
		record.LastWave = clustersecret.WaveRecord{Labels: digestOfKeys(wave.Labels), Before: seen[:min(len(seen), maxSeen)]}
	}
	draft.SetRecord(record)
}

// sighting tells an Application from any other, and from itself with another spec.
func (c *cluster) sighting(application removal.WaveApplication) string {
	facts := []byte(application.ID())
	if status := c.Statuses.Get(application.ID()); status != nil {
		facts = append(facts, status.Spec...)
	}
	return digestOf(facts)
}

func digestOfKeys(keys []string) string { return digestOf(fmt.Append(nil, keys)) }

// isOutdated reports whether an Application has yet to get what the Secret has, or will have.
func (c *cluster) isOutdated(application removal.WaveApplication, status *applications.Status) bool {
	isUpdating := slices.ContainsFunc(c.applicationsInFlight(), func(updated v1alpha1.UpdatedApplication) bool {
		return updated.ID == status.ID && !updated.MayStay && slices.Contains(updated.OutdatedSpecs, status.Spec)
	})
	return isUpdating || application.Changing || application.OutdatedSpec != "" && application.OutdatedSpec == status.Spec
}

func (c *cluster) applicationsInFlight() []v1alpha1.UpdatedApplication {
	var all []v1alpha1.UpdatedApplication
	for _, update := range c.FleetCluster.Status.Updates {
		switch {
		case update.Turn() != nil:
			all = append(all, update.Turn().Applications...)
		case update.IsInFlight():
			all = append(all, update.Started.Applications...)
		}
	}
	return all
}

// follow returns an Application's status, and has the FleetCluster decided again when that changes.
func (c *cluster) follow(f *Findings, application applications.Ref) *applications.Status {
	id := application.ID()
	f.Followed = append(f.Followed, id)
	return c.Statuses.Get(id)
}

// unknownWavesCondition stays as it is for the moment that a judgement or a list takes.
func (c *cluster) unknownWavesCondition() *metav1.Condition {
	if err := c.unseenSets(); err != nil {
		return workloadsNotReady(v1alpha1.ReasonWaitingForWave, fmt.Sprintf("cannot tell how the waves' Applications are: %v", err))
	}
	last := meta.FindStatusCondition(c.FleetCluster.Status.Conditions, v1alpha1.ConditionWorkloadsReady)
	if last != nil && last.Reason == v1alpha1.ReasonWaitingForWave {
		return last.DeepCopy()
	}
	return workloadsNotReady(v1alpha1.ReasonWaitingForWave, "waiting to see which Applications the waves make")
}

func workloadsNotReady(reason, message string) *metav1.Condition {
	return &metav1.Condition{Type: v1alpha1.ConditionWorkloadsReady, Status: metav1.ConditionFalse, Reason: reason, Message: message}
}

// wavesComplete lasts whatever the Applications' health, so that nothing has to follow them from here on.
func wavesComplete(desired *corev1.Secret, digest, message string) wavesResult {
	return wavesResult{
		draft:  desired,
		status: &v1alpha1.WavesStatus{ReadyFor: digest},
		condition: &metav1.Condition{
			Type: v1alpha1.ConditionWorkloadsReady, Status: metav1.ConditionTrue,
			Reason: v1alpha1.ReasonWavesComplete, Message: message,
		},
	}
}

// describeComplete names the waves that had nothing to wait for, as that may be a missing ApplicationSet or a typo.
func describeComplete(waves []removal.Wave) string {
	var empty []string
	for i, wave := range waves {
		if len(wave.Labels) > 0 && len(wave.Applications) == 0 {
			empty = append(empty, strconv.Itoa(i+1))
		}
	}
	if len(empty) == 0 {
		return allWavesAreUp
	}
	return "no Application is left to wait for; no ApplicationSet made one from the labels of wave " + problem.Names(empty)
}

func (c *cluster) lastWavesMessage() string {
	last := meta.FindStatusCondition(c.FleetCluster.Status.Conditions, v1alpha1.ConditionWorkloadsReady)
	if last == nil || last.Reason != v1alpha1.ReasonWavesComplete {
		return allWavesAreUp
	}
	return last.Message
}
