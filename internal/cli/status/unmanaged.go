package status

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Origin is how a cluster came to have no FleetCluster.
type Origin string

const (
	// Foreign means that a person or another tool registered it.
	Foreign Origin = "Foreign"
	// Offered means that it is annotated for adoption, which has not happened.
	Offered Origin = "Offered"
	// Orphaned means that its FleetCluster was deleted under the Orphan policy.
	Orphaned Origin = "Orphaned"
	// Abandoned means that its FleetCluster went without its finalizer having run.
	Abandoned Origin = "Abandoned"
)

// Unmanaged is a cluster in Argo CD that no FleetCluster manages.
type Unmanaged struct {
	ArgoCDNamespace string `json:"argocdNamespace"`
	Secret          string `json:"secret"`
	Name            string `json:"name"`
	Server          string `json:"server"`
	Origin          Origin `json:"origin"`
	// Message says how to take the cluster over, or back.
	Message string `json:"message"`
}

func describeUnmanaged(secret *corev1.Secret, scope Scope) Unmanaged {
	cluster := Unmanaged{
		ArgoCDNamespace: secret.Namespace, Secret: secret.Name,
		Name: clustersecret.Name(secret), Server: clustersecret.Printable(clustersecret.Server(secret)),
	}
	owner, hadOwner := clustersecret.Owner(secret)
	adopter, offered := clustersecret.Adopter(secret)
	switch {
	case offered:
		cluster.Origin = Offered
		cluster.Message = fmt.Sprintf("it waits for FleetCluster %s to adopt it; create that, or fix what its status says",
			adopter)
	case hadOwner && clustersecret.IsOrphaned(secret):
		cluster.Origin = Orphaned
		cluster.Message = fmt.Sprintf("FleetCluster %s left it behind; create that again to take it back", owner)
	case hadOwner:
		cluster.Origin = Abandoned
		cluster.Message = fmt.Sprintf("FleetCluster %s is gone, but its finalizer never ran; create that again to take it back, "+
			"and then delete it if the cluster should go", owner)
	default:
		cluster.Origin = Foreign
		cluster.Message = "to see how to take it over, run: " +
			scope.onHub(scope.Program, "import", secret.Name, "--argocd-namespace="+secret.Namespace)
	}
	return cluster
}
