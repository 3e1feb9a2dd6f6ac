package registration

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Lifting spec.protected and setting spec.expendable both loosen the guard. Each takes effect only once --removal-delay
// has passed with no removal waiting, so that one commit cannot both make the edit and use it.

// protected is true for a while after spec.protected is unset.
func (c *cluster) protected() bool {
	last := c.FleetCluster.Status.Removal
	// Status stands in for the annotation, which Argo CD can wipe.
	heldAsProtected := last != nil && last.State == v1alpha1.RemovalStateProtected
	return c.FleetCluster.Spec.Protected || heldAsProtected || c.Current != nil && clustersecret.IsProtected(c.Current)
}

// expendable is false for a while after spec.expendable is set.
func (c *cluster) expendable() bool {
	return c.FleetCluster.Spec.Expendable && c.own != nil && clustersecret.IsExpendable(c.own)
}

// protection is the result of the eighth step. Each time is since when a delay has run, or zero.
type protection struct {
	draft                             *corev1.Secret
	unprotectedSince, expendableSince time.Time
}

// protect annotates the draft as protected, or as expendable, or as neither.
func (c *cluster) protect(f *Findings, draft *corev1.Secret, hasRemoval bool) protection {
	fc := c.FleetCluster
	result := protection{draft: draft}
	// A fault could hide a removal.
	isCalm := !hasRemoval && !f.hasProblems() && c.phase != PhaseLeaving

	protected := c.protected()
	if protected && !fc.Spec.Protected && isCalm {
		result.unprotectedSince = c.delayStart(fc.Status.UnprotectedSince)
		protected = !c.delayIsOver(f, result.unprotectedSince)
	}
	expendable := c.expendable()
	if !expendable && fc.Spec.Expendable && isCalm {
		result.expendableSince = c.delayStart(fc.Status.ExpendableSince)
		expendable = c.delayIsOver(f, result.expendableSince)
	}

	delete(draft.Annotations, v1alpha1.ProtectedAnnotation)
	delete(draft.Annotations, v1alpha1.ExpendableAnnotation)
	if protected {
		metav1.SetMetaDataAnnotation(&draft.ObjectMeta, v1alpha1.ProtectedAnnotation, "true")
	} else if expendable {
		metav1.SetMetaDataAnnotation(&draft.ObjectMeta, v1alpha1.ExpendableAnnotation, "true")
	}
	return result
}

func (c *cluster) delayStart(inStatus *metav1.MicroTime) time.Time {
	if inStatus != nil && inStatus.Time.Before(c.Now) {
		return inStatus.Time
	}
	return c.Now
}

// delayIsOver is false while a judgement is lacking, as that may yet find a removal.
func (c *cluster) delayIsOver(f *Findings, since time.Time) bool {
	end := since.Add(c.rules.Budget.Delay)
	f.recheck(end, c.Now)
	isJudged := f.IsJudged() && c.Judgements.Err == nil
	return c.preview || isJudged && !c.Now.Before(end)
}
