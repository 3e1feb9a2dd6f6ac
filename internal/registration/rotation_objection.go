package registration

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// objection is why the present connection is better than the new one.
type objection struct {
	// reason is CredentialsRejected or CredentialsUnverified.
	reason string
	why    string
	// givesWayAt is when the present credential gives way all the same, or zero.
	givesWayAt time.Time
	// unansweredSince is when a new connection first could not be verified.
	unansweredSince *metav1.Time
}

func (o *objection) isRejection() bool {
	return o != nil && o.reason == v1alpha1.ReasonCredentialsRejected
}

// objectionTo returns nil if the results of a check let the new connection be written.
func (c *cluster) objectionTo(r rotation) *objection {
	var givesWayAt time.Time
	if until := r.request.Present.Connection.Credential.Validity().Until; !until.IsZero() {
		givesWayAt = until.Add(-expiryMargin)
	}
	rejected := func(why, detail string) *objection {
		return &objection{
			reason:          v1alpha1.ReasonCredentialsRejected,
			why:             fmt.Sprintf("Argo CD keeps its present connection, which %s: %s", why, detail),
			givesWayAt:      givesWayAt,
			unansweredSince: r.status.UnansweredSince,
		}
	}
	unverified := func(why, detail string) *objection {
		o := rejected(why, detail)
		o.reason = v1alpha1.ReasonCredentialsUnverified
		o.unansweredSince = cmp.Or(o.unansweredSince, new(metav1.NewTime(c.Now.Truncate(time.Second))))
		return o
	}

	present := r.result.Present
	offered := r.result.New
	switch {
	case offered.Works(), present.Rejected():
		return nil
	case present.Works() && offered.Rejected():
		return rejected("works, as the cluster rejects the new one", offered.Message)
	case !offered.Rejected() && !givesWayAt.IsZero() && !c.Now.Before(givesWayAt):
		return nil
	case present.Works() && c.editedByHand(*r.request, r.status) && !c.mayBeInUse():
		return nil
	case present.Works():
		return unverified("works, as the new one could not be verified", offered.Message)
	case !r.status.Verified:
		return nil // Argo CD may reach what we cannot.
	case r.status.RejectedCredential != "":
		return rejected("has worked, as the cluster rejected the new one", "it gives no verdict on the present one now")
	default:
		return unverified("has worked, as neither it nor the new one can be verified", offered.Message)
	}
}

// holdForObjection reports whether the present connection stays. A person can overrule the lack of an answer, but no rejection.
func (c *cluster) holdForObjection(f *Findings, o objection, offered connection.Connection) bool {
	why := o.why + "; to write new connections unchecked, set rotation.skipCheck: true"
	f.recheck(o.givesWayAt, c.Now)
	if o.isRejection() {
		f.hold(PartConnection, problem.New(o.reason, "%s", why))
		return true
	}
	return c.holdUntilApproved(f, PartConnection, o.reason, riskyStep{
		step:        v1alpha1.WaitStepRotate,
		subject:     endpointDigest(offered),
		since:       o.unansweredSince.Time,
		stallsAfter: outageTimeout,
		why:         why,
	})
}
