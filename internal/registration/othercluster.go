package registration

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/check"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// connectionRisk is why a new connection is a removal.
type connectionRisk string

const (
	riskNone connectionRisk = ""
	// riskUnverified is an edit of spec.connection. One person may know better than a probe, but one typo must not reach the fleet.
	riskUnverified connectionRisk = "a connection that works is replaced by one that could not be verified"
	// riskOtherCluster needs approval, whatever the budget.
	riskOtherCluster connectionRisk = "the connection leads to another cluster"
)

// noteCluster tells the guard if a new connection leads to another cluster. It reports whether the connection may go on to the guard.
func (d *decider) noteCluster(request check.Rotation, result check.RotationResult) bool {
	if !d.leadsToOtherCluster(request, result) {
		return true
	}
	d.risk = riskOtherCluster
	if d.Deleting() {
		d.Hold(PartConnection, problem.New(v1alpha1.ReasonDeleting, "the source leads to another cluster now, so Argo CD keeps its present connection"))
		return false
	}
	return true
}

// leadsToOtherCluster is false for a new address of the same cluster, and for the successor of one that no longer works.
func (d *decider) leadsToOtherCluster(request check.Rotation, result check.RotationResult) bool {
	present, offered := request.Present.Connection, request.New.Connection
	switch {
	case result.Present.ClusterUID != "" && result.New.ClusterUID != "":
		return result.Present.ClusterUID != result.New.ClusterUID
	case d.gone():
		return false
	case d.Connection.OtherCluster == endpointDigest(offered):
		return true // Neither a short outage nor the expiry of the old credential ends the hold.
	case result.Present.Rejected(), present.Credential.Validity().Expired(d.Now):
		return false
	case result.Present.Silent() && (d.Connection.Verified || d.Connection.Answered):
		return false
	case result.New.Works() && !d.Connection.Verified:
		return false // The present one has never worked from here, where the new one does.
	default:
		return present.Server != offered.Server && !bytes.Equal(present.CAData, offered.CAData)
	}
}

// endpointDigest tells one server and CA from another. Neither is a secret.
func endpointDigest(conn connection.Connection) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendln(nil, conn.Server, conn.CAData)))
}
