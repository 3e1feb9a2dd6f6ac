package registration

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// base returns a copy of the current Secret, or an empty one in the right place.
func (r Rules) base(o Observation) (*corev1.Secret, error) {
	if o.Current == nil {
		namespace, err := r.Namespace(o.FleetCluster)
		return &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: clustersecret.SecretName(o.FleetCluster.Key())},
			Type:       corev1.SecretTypeOpaque,
		}, err
	}
	secret := o.Current.DeepCopy()
	if o.Own() == nil {
		// An adopted Secret keeps its labels, even those that an earlier owner set.
		delete(secret.Annotations, v1alpha1.RecordAnnotation)
		delete(secret.Annotations, v1alpha1.AdoptAnnotation)
	}
	return secret, nil
}

// ScopeOf returns the scope that a FleetCluster declares.
func ScopeOf(fc *v1alpha1.FleetCluster) clustersecret.Scope {
	return clustersecret.Scope{Project: fc.Spec.Project, Namespaces: fc.Spec.Namespaces, ClusterResources: fc.Spec.ClusterResources}
}

// markAsOurs makes the Secret a cluster to Argo CD, and the FleetCluster's.
func markAsOurs(secret *corev1.Secret, fc *v1alpha1.FleetCluster, current *corev1.Secret, now time.Time) {
	metav1.SetMetaDataLabel(&secret.ObjectMeta, clustersecret.SecretTypeLabel, clustersecret.SecretTypeCluster)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.OwnerAnnotation, fc.Key().String())
	delete(secret.Annotations, v1alpha1.OrphanedAnnotation)

	record := clustersecret.RecordOf(secret)
	record.Secret = secret.Name
	switch {
	case current == nil || clustersecret.Rotates(current, secret):
		record.RotatedAt = now.UTC().Truncate(time.Second)
	case record.RotatedAt.IsZero() && fc.Status.LastRotationTime != nil:
		record.RotatedAt = fc.Status.LastRotationTime.UTC()
	}
	clustersecret.SetRecord(secret, record)
}
