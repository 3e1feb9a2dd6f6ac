package registration

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// otherCluster is a new connection that leads to another cluster. It needs approval, whatever the budget.
type otherCluster struct {
	// remembered goes into status, so that neither an outage nor the expiry of the old credential ends the hold.
	// It is empty while the old cluster is silent, as the new one may yet prove to be its successor.
	remembered string
}

// noteCluster tells the guard if a new connection leads to another cluster. It reports whether the connection may go on to the guard.
func (d *decider) noteCluster(request check.Rotation, result check.RotationResult) bool {
	if !d.leadsToOtherCluster(request, result) {
		return true
	}
	offered := request.New.Connection
	d.otherCluster = &otherCluster{}
	switch {
	case d.wasHeldAsOtherCluster(offered, result.New.ClusterUID):
		d.otherCluster.remembered = d.Connection.OtherCluster
	case !d.stoppedAnswering(result.Present):
		d.otherCluster.remembered = endpointDigest(offered) + "/" + uidDigest(result.New.ClusterUID)
	}
	if d.Deleting() {
		d.Connection.OtherCluster = d.otherCluster.remembered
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
	case d.wasHeldAsOtherCluster(offered, result.New.ClusterUID):
		return true
	case result.Present.Rejected(), present.Credential.Validity().Expired(d.Now):
		return false
	case result.New.Works() && d.stoppedAnswering(result.Present):
		return false
	case result.New.Works() && !d.Connection.Verified && !d.mayBeInUse():
		return false // A wrong first source is being mended.
	default:
		return present.Server != offered.Server && !bytes.Equal(present.CAData, offered.CAData)
	}
}

func (d *decider) stoppedAnswering(present connection.ProbeResult) bool {
	return present.Silent() && (d.Connection.Verified || d.Connection.Answered)
}

// wasHeldAsOtherCluster goes by the UID too, where both are known: a proxy can lead each token to a cluster of its own.
func (d *decider) wasHeldAsOtherCluster(offered connection.Connection, uid string) bool {
	endpoint, heldUID, _ := strings.Cut(d.Connection.OtherCluster, "/")
	return endpoint == endpointDigest(offered) && (heldUID == "" || uid == "" || heldUID == uidDigest(uid))
}

// mayBeInUse is false only if no Application targets the cluster as Argo CD knows it.
func (d *decider) mayBeInUse() bool {
	d.pollApplications()
	return d.Own() == nil || d.Applications.Err != nil || d.Applications.Hidden != nil || len(d.targeting(d.leaving())) > 0
}

// endpointDigest tells one server and CA from another. Neither is a secret.
func endpointDigest(conn connection.Connection) string {
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendln(nil, conn.Server, conn.CAData)))
}

func uidDigest(uid string) string {
	if uid == "" {
		return ""
	}
	return fmt.Sprintf("%.3x", sha256.Sum256([]byte(uid)))
}
