package registration

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// newDraft returns a copy of the current Secret, or an empty one in the right place.
func (c *cluster) newDraft() *clustersecret.Draft {
	if c.Current == nil {
		namespace, _ := c.rules.Namespace(c.FleetCluster) // Its error is CurrentErr.
		draft := clustersecret.Edit(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: clustersecret.SecretName(c.FleetCluster.Key())},
			Type:       corev1.SecretTypeOpaque,
		})
		recallOutputs(draft, c.FleetCluster.Status.Outputs)
		return draft
	}
	draft := c.original.Copy()
	if c.own == nil {
		// An adopted Secret keeps its labels, even those that an earlier owner set.
		draft.DeleteRecord()
		delete(draft.Annotations, v1alpha1.AdoptAnnotation)
	}
	recallOutputs(draft, c.FleetCluster.Status.Outputs)
	return draft
}

// markAsOurs makes a draft a cluster to Argo CD, and the FleetCluster's.
func (c *cluster) markAsOurs(draft *clustersecret.Draft) {
	fc := c.FleetCluster
	metav1.SetMetaDataLabel(&draft.ObjectMeta, clustersecret.SecretTypeLabel, clustersecret.SecretTypeCluster)
	metav1.SetMetaDataAnnotation(&draft.ObjectMeta, v1alpha1.OwnerAnnotation, fc.Key().String())
	delete(draft.Annotations, v1alpha1.OrphanedAnnotation)

	record := draft.Record()
	record.Secret = draft.Name
	switch {
	case c.Current == nil || clustersecret.Rotates(c.Current, draft.Secret):
		record.RotatedAt = c.Now.UTC().Truncate(time.Second)
	case record.RotatedAt.IsZero() && fc.Status.LastRotationTime != nil:
		record.RotatedAt = fc.Status.LastRotationTime.UTC()
	}
	draft.SetRecord(record)
}

// scopeOf returns the scope that a FleetCluster declares.
func scopeOf(fc *v1alpha1.FleetCluster) clustersecret.Scope {
	return clustersecret.Scope{Project: fc.Spec.Project, Namespaces: fc.Spec.Namespaces, ClusterResources: fc.Spec.ClusterResources}
}

// TargetOf returns the connection in a Secret, and where it is meant to work.
func TargetOf(secret *corev1.Secret) connection.Target {
	return connection.Target{Connection: connectionOf(secret), Namespaces: clustersecret.ScopeOf(secret).Namespaces}
}

// connectionOf has only the server if the Secret's config is damaged.
func connectionOf(secret *corev1.Secret) connection.Connection {
	conn, _ := clustersecret.ConnectionOf(secret)
	return conn
}
