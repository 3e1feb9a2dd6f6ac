package registration

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// rotationDue returns when rotation.minInterval lets offered replace the credential in the current Secret.
// It is zero where the interval does not apply.
func (o Observation) rotationDue(offered connection.Connection) time.Time {
	fc, current := o.FleetCluster, o.Current
	held, _ := clustersecret.ConnectionOf(current)
	rotatedAt := clustersecret.RecordOf(current).RotatedAt
	// A minted token is renewed only when it has to be.
	if fc.ServiceAccount() != nil || fc.Spec.Rotation == nil || fc.Spec.Rotation.MinInterval == nil || rotatedAt.IsZero() ||
		!held.Credential.IsStatic() || !offered.Credential.IsStatic() {
		return time.Time{}
	}
	if offered.Credential = held.Credential; !offered.Equal(held) || !ScopeOf(fc).Equal(clustersecret.ScopeOf(current)) {
		return time.Time{} // More than the credential has changed.
	}
	// rotatedAt is cut to the second.
	due := rotatedAt.Add(fc.Spec.Rotation.MinInterval.Duration + time.Second)
	if near := nearExpiry(held.Credential.Validity()); !near.IsZero() && near.Before(due) {
		return near
	}
	return due
}

// nearExpiry returns when a third of a credential's life is left, or five minutes if that is more.
func nearExpiry(validity connection.Validity) time.Time {
	if validity.Until.IsZero() {
		return time.Time{}
	}
	margin := expiryMargin
	if !validity.From.IsZero() {
		margin = max(margin, validity.Until.Sub(validity.From)/3)
	}
	return validity.Until.Add(-margin)
}

// noteEdit notices a credential that someone else has put in the Secret: what is being probed is still the source's.
func (d *decider) noteEdit(request check.Rotation) {
	edited := d.Checks.Probe.Subject == check.Probe(request.New).Subject() && sameEndpoint(request.Present.Connection, request.New.Connection)
	if edited && d.Connection.EditedAt == nil {
		d.Connection.EditedAt = new(metav1.NewTime(d.Now.Truncate(time.Second)))
	}
}

// holdEditedCredential keeps such a credential for --removal-delay, in which the source's is checked again.
// "argocd cluster rotate-auth" writes a new token first, and revokes the old one a moment later.
func (d *decider) holdEditedCredential() bool {
	if d.Connection.EditedAt == nil {
		return false
	}
	due := d.Connection.EditedAt.Add(d.Budget.Delay)
	if due.After(d.Now) {
		d.holdUntil(due, PartConnection, problem.New(v1alpha1.ReasonReconciled, "the source's credential may be about to be revoked"))
	}
	return due.After(d.Now)
}
