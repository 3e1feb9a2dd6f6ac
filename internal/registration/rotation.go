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
	// checkTimeout is how long a rotation waits for its check, however often the source changes meanwhile.
	checkTimeout = 10 * time.Second
	// expiryMargin is how close to its expiry a credential gives way to one that could not be verified.
	expiryMargin = 5 * time.Minute
	// outageTimeout is how long a new connection stays unverified before a person is asked.
	outageTimeout = 15 * time.Minute
)

// rotation is the choice between the connection in the current Secret and the one on offer.
type rotation struct {
	// chosen is the connection that Argo CD should hold now, with the declared scope. It is the present one during
	// rotation.minInterval, which delays nothing else. If none isChosen, the present one stays, and so does its scope.
	chosen   connection.Connection
	isChosen bool
	// otherCluster is set if the chosen connection leads to another cluster.
	otherCluster *otherCluster

	// request is the check of both connections, if one is wanted, and result what is known of it.
	request *check.Rotation
	result  check.RotationResult
	status  v1alpha1.ConnectionStatus
}

func (r rotation) choose(conn connection.Connection) rotation {
	r.chosen = conn
	r.isChosen = true
	return r
}

// rotate chooses the connection. One that works is not replaced by one that fails, or by one to another cluster.
func (c *cluster) rotate(f *Findings, offer offer) rotation {
	r := rotation{status: c.known}
	offered := offer.connection
	switch {
	case !offer.isReady:
		return r
	case c.suspended(), c.preview:
		return r.choose(offered)
	case c.Current == nil:
		if wasHeldAsOtherCluster(c.known, offered, "") {
			r.otherCluster = &otherCluster{remembered: c.known.OtherCluster} // The deletion of the Secret approves nothing.
		}
		return r.choose(offered)
	}

	request := check.Rotation{
		Present: TargetOf(c.Current),
		New:     connection.Target{Connection: offered, Namespaces: c.FleetCluster.Spec.Namespaces},
	}
	present := request.Present.Connection
	switch {
	case clustersecret.SameConnection(present, offered):
		return r.choose(offered)
	case c.hasLostConfig(c.Current), isInCluster(present), isInCluster(offered):
		// There is nothing to keep, or nothing to try.
		return c.chooseNew(f, r, request)
	case offer.keepsScope:
		request.New.Namespaces = request.Present.Namespaces
	}
	return c.rotateOnceChecked(f, request)
}

// hasLostConfig tells a Secret whose config is damaged or emptied from one that is meant to have no credential.
func (c *cluster) hasLostConfig(secret *corev1.Secret) bool {
	conn, parsed := clustersecret.ConnectionOf(secret)
	isMeant := declaresNoCredential(c.FleetCluster) || c.FleetCluster.Status.AuthType == v1alpha1.AuthTypeNone
	return !parsed || clustersecret.AuthType(conn) == v1alpha1.AuthTypeNone && !isMeant
}

func isInCluster(conn connection.Connection) bool {
	return clustersecret.AuthType(conn) == v1alpha1.AuthTypeInCluster
}

// rotateOnceChecked asks for a check of both connections, and goes by its result.
func (c *cluster) rotateOnceChecked(f *Findings, request check.Rotation) rotation {
	present := request.Present.Connection
	offered := request.New.Connection
	result, done := c.Checks.Rotation.For(request)
	r := rotation{request: &request, result: result, status: c.statusAfterCheck(request, result)}

	mustVerify := c.checksRotations() && !present.Credential.Validity().Expired(c.Now)
	// Even a connection that need not work must not lead to another cluster.
	needsResult := mustVerify || c.Checks.Probing && present.Server != offered.Server
	if needsResult && !done && c.Checks.Rotation.PendingFor(c.Now) < checkTimeout {
		if c.holdForInterval(f, offered) {
			return r.choose(present)
		}
		holdForCheck(f)
		f.recheck(c.Now.Add(checkTimeout), c.Now)
		return r
	}
	if !done {
		r.result.Present, _ = c.Checks.Probe.For(check.Probe(request.Present))
		r.result.New.Message = "the check has not finished"
	}

	var objection *objection
	if mustVerify {
		objection = c.objectionTo(r)
	}
	anyRejected := r.result.Present.Rejected() || objection.isRejection()
	if !anyRejected && c.holdForInterval(f, offered) {
		return r.choose(present)
	}
	if mustVerify && objection == nil && r.result.Present.Works() && c.holdEditedCredential(f, r.status) {
		return r
	}
	if objection != nil {
		r.status.UnansweredSince = objection.unansweredSince
		if c.holdForObjection(f, *objection, offered) {
			return r
		}
	}
	return c.chooseNew(f, r, request)
}

// chooseNew takes the new connection. One to another cluster goes on to the guard, unless the FleetCluster is leaving.
func (c *cluster) chooseNew(f *Findings, r rotation, request check.Rotation) rotation {
	other := c.otherClusterOf(request, r.result, r.status)
	if other != nil && c.phase == PhaseLeaving {
		r.status.OtherCluster = other.remembered
		f.hold(PartConnection, problem.New(v1alpha1.ReasonDeleting,
			"the source leads to another cluster now, so Argo CD keeps its present connection"))
		return r
	}
	r.otherCluster = other
	return r.choose(request.New.Connection)
}

func (c *cluster) checksRotations() bool {
	rotation := c.FleetCluster.Spec.Rotation
	return c.Checks.Probing && (rotation == nil || !rotation.SkipCheck)
}
