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

// Protected is true for a while after spec.protected is unset.
func (o Observation) Protected() bool {
	return o.FleetCluster.Spec.Protected || o.Current != nil && clustersecret.IsProtected(o.Current) || o.heldForProtection()
}

// heldForProtection stands in for the annotation, which Argo CD can wipe.
func (o Observation) heldForProtection() bool {
	removal := o.FleetCluster.Status.Removal
	return removal != nil && removal.State == v1alpha1.RemovalStateProtected
}

func (d *decider) recordProtection(secret *corev1.Secret) {
	protected := d.Protected()
	d.UnprotectedSince = time.Time{}
	if protected && !d.FleetCluster.Spec.Protected {
		var lifted bool
		d.UnprotectedSince, lifted = d.loosen(d.FleetCluster.Status.UnprotectedSince)
		protected = !lifted
	}
	delete(secret.Annotations, v1alpha1.ProtectedAnnotation)
	if protected {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.ProtectedAnnotation, "true")
	}
}

// Expendable is false for a while after spec.expendable is set.
func (o Observation) Expendable() bool {
	return o.FleetCluster.Spec.Expendable && o.Own() != nil && clustersecret.IsExpendable(o.Current)
}

// recordExpendable comes after recordProtection: a cluster is never both.
func (d *decider) recordExpendable(secret *corev1.Secret) {
	expendable := d.Expendable()
	if d.FleetCluster.Spec.Expendable && !expendable {
		d.ExpendableSince, expendable = d.loosen(d.FleetCluster.Status.ExpendableSince)
	}
	delete(secret.Annotations, v1alpha1.ExpendableAnnotation)
	if expendable && !clustersecret.IsProtected(secret) {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.ExpendableAnnotation, "true")
	}
}

// loosen returns since when the delay has run, which is zero while a removal waits or a fault could hide one, and whether it is over.
func (d *decider) loosen(recorded *metav1.MicroTime) (since time.Time, over bool) {
	if d.Removal != nil || len(d.Problems()) > 0 || d.Deleting() {
		return time.Time{}, false
	}
	since = d.Now
	if recorded != nil && recorded.Time.Before(d.Now) {
		since = recorded.Time
	}
	end := since.Add(d.Budget.Delay)
	d.Recheck(end, d.Now)
	return since, !d.Now.Before(end) || d.Checks == nil
}
