package registration

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd"
	"fleetcluster.dev/fleetcluster/internal/check"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

const (
	// checkTimeout is how long a rotation waits for a verdict, however often the source changes meanwhile.
	checkTimeout = 10 * time.Second
	// expiryMargin is how close to its expiry a credential gives way to one that has no verdict.
	expiryMargin = 5 * time.Minute
	// outageTimeout is how long a new connection waits for a verdict before a person is asked.
	outageTimeout = 15 * time.Minute
)

// TargetOf returns the connection in a Secret, and where it is meant to work.
func TargetOf(secret *corev1.Secret) connection.Target {
	conn, _ := argocd.ConnectionOf(secret)
	return connection.Target{Connection: conn, Namespaces: argocd.ScopeOf(secret).Namespaces}
}

// chooseConnection returns the connection that Argo CD should hold now, or false after adding a hold.
// It is the only way from a source to a Secret, so it is here that an administrator's credential is kept from Argo CD.
func (d *decider) chooseConnection() (connection.Connection, bool) {
	offered := d.Inputs.Connection
	if d.FleetCluster.ServiceAccount() != nil {
		if offered.Credential = (connection.Credential{Token: d.accountToken()}); offered.Credential.IsZero() {
			return offered, false
		}
	} else if d.holdIfExpired(offered.Credential) {
		return offered, false
	}
	if d.FleetCluster.Spec.Suspend || d.Checks == nil {
		return offered, true
	}
	if d.Current == nil {
		if d.Connection.OtherCluster == endpointDigest(offered) {
			d.risk = riskOtherCluster // The deletion of the Secret approves nothing.
		}
		return offered, true
	}
	return d.rotate(offered)
}

// rotate decides between the connection in the current Secret and the one on offer.
func (d *decider) rotate(offered connection.Connection) (connection.Connection, bool) {
	request := check.Rotation{Present: TargetOf(d.Current), New: connection.Target{Connection: offered, Namespaces: d.FleetCluster.Spec.Namespaces}}
	present := request.Present.Connection
	if sameConnection(present, offered) {
		return offered, true
	}
	// Without a credential there is nothing to try: Argo CD uses its own identity.
	if present.Credential.IsZero() || offered.Credential.IsZero() {
		return offered, d.noteCluster(request, check.RotationResult{})
	}
	if d.holds(PartScope) {
		request.New.Namespaces = request.Present.Namespaces
	}
	d.Requests.Rotation = &request
	result, done := d.Checks.Rotation.For(request)
	d.newWorks = result.New.Works()
	d.rememberVerdicts(request, result)
	d.noteEdit(request)

	needsVerdict := d.checksRotations() && !present.Credential.Validity().Expired(d.Now)
	// Even a connection that need not work must not lead to another cluster.
	needsResult := needsVerdict || d.Checks.Probing && present.Server != offered.Server
	if needsResult && !done && d.Checks.Rotation.PendingFor(d.Now) < checkTimeout {
		return d.awaitCheck(present, offered)
	}
	if !done {
		result.Present, _ = d.Checks.Probe.For(check.Probe(request.Present))
		result.New.Message = "the check has not finished"
	}
	verdict := rotationVerdict{}
	if needsVerdict {
		verdict = d.judge(request, result)
	}
	if !result.Present.Rejected() && verdict.reason != v1alpha1.ReasonCredentialsRejected && d.holdForInterval(offered) {
		return present, true
	}
	if needsVerdict && verdict.reason == "" && result.Present.Works() && d.holdEditedCredential() {
		return offered, false
	}
	d.risk = verdict.risk
	return offered, !d.holdConnection(verdict, offered) && d.noteCluster(request, result)
}

func (d *decider) awaitCheck(present, offered connection.Connection) (connection.Connection, bool) {
	if d.holdForInterval(offered) {
		return present, true
	}
	d.holdForCheck(d.Now.Add(checkTimeout))
	return offered, false
}

func (d *decider) holdForInterval(offered connection.Connection) bool {
	due := d.rotationDue(offered)
	if due.After(d.Now) {
		d.holdUntil(due, PartConnection, problem.New(v1alpha1.ReasonReconciled, "rotation.minInterval delays the new credential"))
	}
	return due.After(d.Now)
}

func (o Observation) checksRotations() bool {
	rotation := o.FleetCluster.Spec.Rotation
	return o.Checks != nil && o.Checks.Probing && (rotation == nil || !rotation.SkipCheck)
}

// rotationVerdict is what a check has decided.
type rotationVerdict struct {
	// reason and why are empty unless the present connection is kept. If it is not, the new one can have a risk.
	reason, why string
	risk        connectionRisk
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
	case present.Works() && d.editedByHand(request):
		return rotationVerdict{risk: riskUnverified}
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

var errChecking = problem.New(v1alpha1.ReasonConnecting, "waiting for the cluster to answer")

// holdForCheck holds the connection until a check has a result, which brings another reconcile.
func (d *decider) holdForCheck(recheckAt time.Time) {
	if !d.HeldBy(v1alpha1.ReasonWaitingToRegister) {
		d.holdUntil(recheckAt, PartConnection, errChecking)
	}
}

// holdIfExpired refuses a source's credential that has expired, so that it never replaces one that has not.
func (d *decider) holdIfExpired(offered connection.Credential) bool {
	validity := offered.Validity()
	if validity.Expired(d.Now) {
		d.Hold(PartConnection, problem.New(v1alpha1.ReasonCredentialsExpired,
			"the source's credential expired at %s; have its producer issue a new one", validity.Until.UTC().Format(time.RFC3339)))
	}
	return validity.Expired(d.Now)
}

// sameConnection compares as argocd.SetConnection does.
func sameConnection(a, b connection.Connection) bool {
	return a.Server == b.Server && argocd.ConfigFor(a).Equal(argocd.ConfigFor(b))
}
