package registration

import (
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// declaredConnection is the result of the second step.
type declaredConnection struct {
	// draft is nil if Argo CD may not have the server and the name that the Secret would end up with.
	draft *clustersecret.Draft
	// isKept is whether the draft lacks the declared connection, or the declared scope.
	isKept bool
	// otherCluster is set if the draft's connection leads to another cluster.
	otherCluster *otherCluster

	status   v1alpha1.ConnectionStatus
	accounts []v1alpha1.ServiceAccountReference
	requests check.Requests
}

// declareConnection puts the declared connection in the draft, unless something holds it.
// It is the only way from a source to a Secret, so it is here that an administrator's credential is kept from Argo CD.
func (c *cluster) declareConnection(f *Findings, draft *clustersecret.Draft) declaredConnection {
	result := declaredConnection{isKept: true, status: c.known, accounts: c.FleetCluster.Status.ServiceAccounts}
	if err := c.validateSource(clustersecret.Name(draft.Secret)); err != nil {
		admission := c.admit(f, draft.Secret, clustersecret.Server(draft.Secret))
		result.draft = c.keepConnection(draft, admission)
		f.hold(PartConnection, err)
		return result
	}

	server := c.Inputs.Connection.Server
	admission := c.admit(f, draft.Secret, server)
	// A cluster with a conflict is not dialled. One that waits is, so that the two delays do not add up.
	if admission != admissionConflicts {
		offer := c.offer(f)
		rotation := c.rotate(f, offer)
		result.status = rotation.status
		result.accounts = offer.accounts
		result.requests = check.Requests{Setup: offer.setup, Rotation: rotation.request}

		if rotation.isChosen && admission == admitted {
			result.draft = c.takeConnection(draft, rotation.chosen, offer.keepsScope)
			result.isKept = offer.keepsScope
			result.otherCluster = rotation.otherCluster
			result.status = c.statusOnceWritten(rotation, TargetOf(draft.Secret))
			return result
		}
	}

	// The cluster stays with its old server, but may need its label or its name repaired.
	if c.own != nil && server != clustersecret.Server(draft.Secret) {
		admission = c.admit(f, draft.Secret, clustersecret.Server(draft.Secret))
	}
	result.draft = c.keepConnection(draft, admission)
	return result
}

func (c *cluster) takeConnection(draft *clustersecret.Draft, conn connection.Connection, keepsScope bool) *clustersecret.Draft {
	clustersecret.SetConnection(draft.Secret, conn)
	if !keepsScope {
		clustersecret.SetScope(draft.Secret, scopeOf(c.FleetCluster))
	}
	c.markAsOurs(draft)
	return draft
}

// keepConnection returns nil if there is no connection of ours to keep, or if Argo CD may not have it.
func (c *cluster) keepConnection(draft *clustersecret.Draft, admission admission) *clustersecret.Draft {
	if c.own == nil || admission != admitted {
		return nil
	}
	c.markAsOurs(draft)
	return draft
}

// offer is the connection that the inputs have for Argo CD.
type offer struct {
	connection connection.Connection
	// isReady is false if there is none now. A hold says why.
	isReady bool
	// keepsScope is whether the credential may not work in a new scope.
	keepsScope bool

	// setup and accounts are for auth.serviceAccount.
	setup    *check.AccountSetup
	accounts []v1alpha1.ServiceAccountReference
}

func (c *cluster) offer(f *Findings) offer {
	if c.FleetCluster.ServiceAccount() != nil {
		return c.offerAccount(f)
	}
	err := c.validateUnexpired()
	f.hold(PartConnection, err)
	return offer{connection: c.Inputs.Connection, isReady: err == nil, accounts: c.FleetCluster.Status.ServiceAccounts}
}

// validateUnexpired refuses a source's credential that has expired, so that it never replaces one that has not.
func (c *cluster) validateUnexpired() error {
	validity := c.Inputs.Connection.Credential.Validity()
	if !validity.Expired(c.Now) {
		return nil
	}
	return problem.New(v1alpha1.ReasonCredentialsExpired,
		"the source's credential expired at %s; have its producer issue a new one", validity.Until.UTC().Format(time.RFC3339))
}

// holdForCheck holds the connection until a check has a result, which brings another reconcile.
func holdForCheck(f *Findings) {
	if !f.HeldBy(v1alpha1.ReasonWaitingToRegister) {
		f.hold(PartConnection, problem.New(v1alpha1.ReasonConnecting, "waiting for the cluster to answer"))
	}
}

// sameEndpoint reports whether the same server answers on two connections.
func sameEndpoint(a, b connection.Connection) bool {
	a.Credential = b.Credential
	return a.Equal(b)
}
