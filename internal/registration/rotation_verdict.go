package registration

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// rotationVerdict is why the present connection is kept. It is zero if it is not.
type rotationVerdict struct {
	reason, why string
	// nearExpiry is when the present credential gives way all the same, or zero.
	nearExpiry time.Time
}

// judge is promise 6.
func (d *decider) judge(request check.Rotation, result check.RotationResult) rotationVerdict {
	var nearExpiry time.Time
	if until := request.Present.Connection.Credential.Validity().Until; !until.IsZero() {
		nearExpiry = until.Add(-expiryMargin)
	}
	kept := func(reason, why, detail string) rotationVerdict {
		return rotationVerdict{reason: reason, why: fmt.Sprintf("Argo CD keeps its present connection, which %s: %s", why, detail), nearExpiry: nearExpiry}
	}

	switch present, offered := result.Present, result.New; {
	case offered.Works(), present.Rejected():
		return rotationVerdict{}
	case present.Works() && offered.Rejected():
		return kept(v1alpha1.ReasonCredentialsRejected, "works, as the cluster rejects the new one", offered.Message)
	case !offered.Rejected() && !nearExpiry.IsZero() && !d.Now.Before(nearExpiry):
		return rotationVerdict{}
	case present.Works() && d.editedByHand(request) && !d.mayBeInUse():
		return rotationVerdict{}
	case present.Works():
		return kept(v1alpha1.ReasonCredentialsUnverified, "works, as the new one could not be verified", offered.Message)
	case !d.Connection.Verified:
		return rotationVerdict{} // Argo CD may reach what we cannot.
	case d.Connection.RejectedCredential != "":
		return kept(v1alpha1.ReasonCredentialsRejected, "has worked, as the cluster rejected the new one", "it gives no verdict on the present one now")
	default:
		return kept(v1alpha1.ReasonCredentialsUnverified, "has worked, as neither it nor the new one can be verified", offered.Message)
	}
}

// holdConnection reports whether a verdict keeps the present connection. A person can overrule the lack of one, but no rejection.
func (d *decider) holdConnection(verdict rotationVerdict, offered connection.Connection) bool {
	if verdict.reason == "" {
		return false
	}
	why := verdict.why + "; to write new connections unchecked, set rotation.skipCheck: true"
	d.Recheck(verdict.nearExpiry, d.Now)
	if verdict.reason == v1alpha1.ReasonCredentialsRejected {
		d.Hold(PartConnection, problem.New(verdict.reason, "%s", why))
		return true
	}
	if d.Connection.UnansweredSince == nil {
		d.Connection.UnansweredSince = new(metav1.NewTime(d.Now.Truncate(time.Second)))
	}
	risky := riskyStep{step: v1alpha1.WaitStepRotate, subject: endpointDigest(offered), since: d.Connection.UnansweredSince.Time, why: why}
	return d.holdUntilApproved(PartConnection, verdict.reason, risky)
}
