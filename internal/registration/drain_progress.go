package registration

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// drainedCondition tells how far a drain has come, or is nil if none is asked for.
// secret is as it will be, and declared as it would be if nothing were held.
func (c *cluster) drainedCondition(f *Findings, secret, declared *corev1.Secret) *metav1.Condition {
	if !c.wantsDrain() || c.preview || !clustersecret.IsCluster(secret) {
		return nil
	}
	later := clustersecret.RecordOf(secret).Draining
	if !c.draining() || startsDrain(clustersecret.WithoutLabels(secret, later), declared) {
		return stillDraining("the labels have not been taken off yet; see the Ready condition")
	}
	condition := c.drainProgress(f, secret)
	if len(later) > 0 && condition.Status == metav1.ConditionTrue {
		return stillDraining("the labels of the next wave are being taken off")
	}
	return condition
}

// drainProgress is true once the Applications of the labels that are off a Secret have gone.
func (c *cluster) drainProgress(f *Findings, secret *corev1.Secret) *metav1.Condition {
	judgement, judged := c.judgeChange(f, clustersecret.Undrained(secret).Secret, secret)
	if !judged {
		return c.lastDrainedCondition(f, secret, "waiting to see which Applications go")
	}
	if err := cmp.Or(c.Judgements.Err, c.Applications.Err); err != nil {
		return c.unseenDrainedCondition(f, secret, err)
	}

	apps := c.sortApplications(judgement.Effects, secret)
	if len(apps.doubtful) > 0 && c.waitToFinishDrain(f, secret, doubtAbout(apps.doubtful...)) {
		apps.going = append(apps.going, apps.doubtful...)
	} else {
		apps.staying = append(apps.staying, apps.doubtful...)
	}
	condition := stillDraining("waiting for Argo CD to remove " + problem.Names(apps.going))
	if len(apps.going) == 0 {
		condition = drained("the Applications that were generated for the labels have gone")
	}
	if later := clustersecret.RecordOf(secret).Draining; len(later) > 0 {
		condition.Message += "; these labels come off after that: " + problem.Names(later)
		return condition
	}
	if len(apps.staying) > 0 {
		condition.Message += "; these stay: " + problem.Names(apps.staying)
	}
	needed := slices.DeleteFunc(c.labelsToDrain(secret), func(key string) bool { return !metav1.HasLabel(secret.ObjectMeta, key) })
	if len(needed) > 0 {
		condition.Message += "; these labels stay, as an ApplicationSet would add or alter an Application, or break, without them: " +
			problem.Names(needed)
	}
	return condition
}

func stillDraining(message string) *metav1.Condition {
	return &metav1.Condition{Type: v1alpha1.ConditionDrained, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonDraining, Message: message}
}

func drained(message string) *metav1.Condition {
	return &metav1.Condition{Type: v1alpha1.ConditionDrained, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonDrained, Message: message}
}

// lastDrainedCondition stands, with its wait, while a judgement or a list is under way.
// If it spoke of another spec or other labels, the message takes its place.
func (c *cluster) lastDrainedCondition(f *Findings, secret *corev1.Secret, message string) *metav1.Condition {
	fc := c.FleetCluster
	last := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionDrained)
	if last == nil || last.ObservedGeneration != fc.Generation || !c.labelsStay(secret) {
		return stillDraining(message)
	}
	for _, wait := range fc.Status.Waits {
		if wait.Step == v1alpha1.WaitStepFinishDrain {
			c.waitToFinishDrain(f, secret, wait.Message)
		}
	}
	return last.DeepCopy()
}

// unseenDrainedCondition is for while no Application can be seen. No approval completes a drain that has taken no label off.
func (c *cluster) unseenDrainedCondition(f *Findings, secret *corev1.Secret, err error) *metav1.Condition {
	message := fmt.Sprintf("cannot tell whether the Applications have gone: %v", err)
	if errors.Is(err, applications.ErrPending) {
		if c.phase == PhaseLeaving {
			return stillDraining(message) // A deletion goes ahead on this condition, so it must be fresh.
		}
		return c.lastDrainedCondition(f, secret, message)
	}
	if len(clustersecret.DrainedLabels(secret)) == 0 {
		f.hold(PartNone, fmt.Errorf("the drain cannot begin: %w", err))
		return stillDraining(message)
	}
	if c.waitToFinishDrain(f, secret, doubtAbout(fmt.Sprintf("any Application, as none can be seen (%v)", err))) {
		return stillDraining(message)
	}
	return drained(message)
}

func doubtAbout(doubtful ...string) string {
	return "the drain cannot tell whether Argo CD will remove " + problem.Names(doubtful)
}

// waitToFinishDrain reports whether the drain goes on waiting for Applications of which it cannot tell whether they go.
func (c *cluster) waitToFinishDrain(f *Findings, secret *corev1.Secret, why string) bool {
	last := meta.FindStatusCondition(c.FleetCluster.Status.Conditions, v1alpha1.ConditionDrained)
	sameStage := last != nil && c.labelsStay(secret)
	since := clustersecret.RecordOf(secret).DrainedAt
	switch {
	case sameStage && last.Status == metav1.ConditionTrue:
		return false // It has ended, and its approval may have been replaced since.
	case since.IsZero() && sameStage: // There was no label to take off.
		since = last.LastTransitionTime.Time
	case since.IsZero():
		since = c.Now
	}
	wait := c.await(f, c.forApplications(v1alpha1.WaitStepFinishDrain, "", since, why))
	if wait.Stalled {
		f.hold(PartNone, problem.New(v1alpha1.ReasonDraining, "%s; to take the drain for complete, run %s", why, approveCommand(c.FleetCluster)))
	}
	return !wait.Approved
}

// labelsStay reports whether writing a Secret changes no label.
func (c *cluster) labelsStay(secret *corev1.Secret) bool {
	return c.Current == nil || maps.Equal(secret.Labels, c.Current.Labels)
}
