package registration

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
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
	conn, _ := clustersecret.ConnectionOf(secret)
	return connection.Target{Connection: conn, Namespaces: clustersecret.ScopeOf(secret).Namespaces}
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
		if d.wasHeldAsOtherCluster(offered, "") {
			d.otherCluster = &otherCluster{remembered: d.Connection.OtherCluster} // The deletion of the Secret approves nothing.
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
	return d.checkRotation(request)
}

// checkRotation asks for a check of both connections, and goes by its result.
func (d *decider) checkRotation(request check.Rotation) (connection.Connection, bool) {
	present, offered := request.Present.Connection, request.New.Connection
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

// sameConnection compares as clustersecret.SetConnection does.
func sameConnection(a, b connection.Connection) bool {
	return a.Server == b.Server && clustersecret.ConfigFor(a).Equal(clustersecret.ConfigFor(b))
}
