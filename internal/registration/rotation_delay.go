package registration

import (
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// holdForInterval reports whether rotation.minInterval delays a new credential.
func (c *cluster) holdForInterval(f *Findings, offered connection.Connection) bool {
	return c.holdConnectionUntil(f, c.rotationDue(offered), "rotation.minInterval delays the new credential")
}

// holdEditedCredential keeps a credential that someone else has put in the Secret for --removal-delay, in which the
// source's is checked again. "argocd cluster rotate-auth" writes a new token first, and revokes the old one a moment later.
func (c *cluster) holdEditedCredential(f *Findings, status v1alpha1.ConnectionStatus) bool {
	if status.EditedAt == nil {
		return false
	}
	return c.holdConnectionUntil(f, status.EditedAt.Add(c.rules.Budget.Delay), "the source's credential may be about to be revoked")
}

// holdConnectionUntil adds a hold that is no problem, if its time is still to come.
func (c *cluster) holdConnectionUntil(f *Findings, due time.Time, why string) bool {
	if !due.After(c.Now) {
		return false
	}
	f.hold(PartConnection, problem.New(v1alpha1.ReasonReconciled, "%s", why))
	f.recheck(due, c.Now)
	return true
}

// rotationDue returns when rotation.minInterval lets offered replace the credential in the current Secret.
// It is zero where the interval does not apply.
func (c *cluster) rotationDue(offered connection.Connection) time.Time {
	fc := c.FleetCluster
	// A minted token is renewed only when it has to be.
	if fc.ServiceAccount() != nil || fc.Spec.Rotation == nil || fc.Spec.Rotation.MinInterval == nil {
		return time.Time{}
	}
	present := connectionOf(c.Current)
	rotatedAt := c.original.Record().RotatedAt
	bothStatic := present.Credential.IsStatic() && offered.Credential.IsStatic()
	onlyCredential := sameEndpoint(present, offered) && scopeOf(fc).Equal(clustersecret.ScopeOf(c.Current))
	if rotatedAt.IsZero() || !bothStatic || !onlyCredential {
		return time.Time{}
	}

	due := rotatedAt.Add(fc.Spec.Rotation.MinInterval.Duration + time.Second) // rotatedAt is cut to the second.
	if near := nearExpiry(present.Credential.Validity()); !near.IsZero() && near.Before(due) {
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
