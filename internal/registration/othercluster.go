package registration

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// otherCluster is a new connection that leads to another cluster. It needs approval, whatever the budget.
type otherCluster struct {
	// remembered goes into status, so that neither an outage nor the expiry of the old credential ends the hold.
	// It is empty while the old cluster is silent, as the new one may yet prove to be its successor.
	remembered string
}

// otherClusterOf returns nil unless the new connection leads to another cluster.
func (c *cluster) otherClusterOf(request check.Rotation, result check.RotationResult, status v1alpha1.ConnectionStatus) *otherCluster {
	offered := request.New.Connection
	switch {
	case !c.leadsToOtherCluster(request, result, status):
		return nil
	case wasHeldAsOtherCluster(status, offered, result.New.ClusterUID):
		return &otherCluster{remembered: status.OtherCluster}
	case stoppedAnswering(status, result.Present):
		return &otherCluster{}
	default:
		return &otherCluster{remembered: endpointDigest(offered) + "/" + uidDigest(result.New.ClusterUID)}
	}
}

// leadsToOtherCluster is false for a new address of the same cluster, and for the successor of one that no longer works.
func (c *cluster) leadsToOtherCluster(request check.Rotation, result check.RotationResult, status v1alpha1.ConnectionStatus) bool {
	present := request.Present.Connection
	offered := request.New.Connection
	switch {
	case result.Present.ClusterUID != "" && result.New.ClusterUID != "":
		return result.Present.ClusterUID != result.New.ClusterUID
	case wasHeldAsOtherCluster(status, offered, result.New.ClusterUID):
		return true
	case result.Present.Rejected(), present.Credential.Validity().Expired(c.Now):
		return false
	case result.New.Works() && stoppedAnswering(status, result.Present):
		return false
	case result.New.Works() && !status.Verified && !c.mayBeInUse():
		return false // A wrong first source is being mended.
	default:
		return c.looksLikeOtherCluster(present, offered)
	}
}

// looksLikeOtherCluster goes by the server and the CA alone.
func (c *cluster) looksLikeOtherCluster(present, offered connection.Connection) bool {
	switch {
	case present.Server == offered.Server:
		return false
	case !bytes.Equal(present.CAData, offered.CAData), connection.IsEKSARN(present.Server) && connection.IsEKSARN(offered.Server):
		return true
	default:
		// With neither a CA nor a credential, nothing ties the new server to the old one.
		return len(offered.CAData) == 0 && clustersecret.AuthType(offered) == v1alpha1.AuthTypeNone && c.mayBeInUse()
	}
}

func stoppedAnswering(status v1alpha1.ConnectionStatus, present connection.ProbeResult) bool {
	return present.Silent() && (status.Verified || status.Answered)
}

// wasHeldAsOtherCluster goes by the UID too, where both are known: a proxy can lead each token to a cluster of its own.
func wasHeldAsOtherCluster(status v1alpha1.ConnectionStatus, offered connection.Connection, uid string) bool {
	endpoint, heldUID, _ := strings.Cut(status.OtherCluster, "/")
	return endpoint == endpointDigest(offered) && (heldUID == "" || uid == "" || heldUID == uidDigest(uid))
}

// mayBeInUse is false only if no Application targets the cluster as Argo CD knows it.
func (c *cluster) mayBeInUse() bool {
	return c.own == nil || c.unseenApplications() != nil || len(c.targeting(c.leaving())) > 0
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
