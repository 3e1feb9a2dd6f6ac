package plan

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/options"
)

func TestADeletionThatNoOperatorWatchesIsRefused(t *testing.T) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace:   "argocd",
		Name:        "prod",
		Labels:      map[string]string{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster},
		Annotations: map[string]string{v1alpha1.OwnerAnnotation: "fleet/prod"},
	}}
	for _, policy := range []v1alpha1.DeletionPolicy{v1alpha1.DeletionPolicyDelete, v1alpha1.DeletionPolicyDrain} {
		t.Run(string(policy), func(t *testing.T) {
			fc := &v1alpha1.FleetCluster{
				ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "prod", Finalizers: []string{v1alpha1.Finalizer}},
				Spec:       v1alpha1.FleetClusterSpec{DeletionPolicy: policy},
				Status:     v1alpha1.FleetClusterStatus{ArgoCDSecretRef: &v1alpha1.ArgoCDSecretReference{Namespace: "argocd", Name: "prod"}},
			}
			r := &run{
				Planner: Planner{Operators: []Operator{{WatchNamespaces: options.WatchNamespaces{"other"}}}},
				now:     time.Now(),
				before:  &baseTree{secrets: map[string][]*corev1.Secret{"argocd": {secret}}},
				argoCDs: map[string]*argoCD{},
			}

			g := NewWithT(t)
			g.Expect(r.planDeletion(t.Context(), fc)).To(Succeed())
			g.Expect(r.finish().Clusters).To(ConsistOf(HaveField("Refusal", notWatched)))
		})
	}
}
