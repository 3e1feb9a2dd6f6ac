package clustersecret_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Anyone who may edit Argo CD's Secret can put anything in its record and its config.
func FuzzClusterSecret(f *testing.F) {
	for _, record := range []string{
		"", `{"secret":"prod","spec":{"labels":{"env":"old"},"annotations":["note"]},"drained":["env"],"drainedAt":"2026-01-01T00:00:00Z"}`,
		`{"inventory":{"overridden":{"note":"a"},"files":[{"key":"a","sections":["b"]}]},"outputs":{"from":{"note":{"secret":"s"}}},"lastWave":{"labels":"a"}}`,
	} {
		for _, config := range []string{
			`{"bearerToken":"a","tlsClientConfig":{"insecure":false,"caData":"YQ=="},"proxyUrl":"http://proxy"}`, "not JSON",
			`{"execProviderConfig":{"command":"a","args":["b"],"env":{"c":"d"},"config":{"e":1}},"other":1}`, `{"awsAuthConfig":{"clusterName":"a"}}`,
		} {
			f.Add(record, []byte(config))
		}
	}
	f.Fuzz(func(t *testing.T, record string, config []byte) {
		g := NewWithT(t)
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{
				Name: "prod", Labels: map[string]string{"env": "old"}, Annotations: map[string]string{v1alpha1.RecordAnnotation: record, "note": "old"},
			},
			Data: map[string][]byte{"server": []byte("https://prod"), "config": config},
		}
		declared := clustersecret.Metadata{Labels: map[string]string{"env": "prod"}, Annotations: map[string]string{"note": "new"}}
		conn, _ := clustersecret.ConnectionOf(secret)
		reconcile := func(secret *corev1.Secret) *corev1.Secret {
			draft := clustersecret.Undrained(secret)
			draft.SetOrigins(clustersecret.Origins{Spec: declared})
			clustersecret.SetConnection(draft.Secret, conn)
			return draft.Secret
		}

		written := reconcile(secret)
		g.Expect(written.Labels).To(HaveKeyWithValue("env", "prod"))
		g.Expect(clustersecret.OriginsOf(written).Labels()).To(Equal(declared.Labels))
		g.Expect(clustersecret.OriginsOf(written).Annotations()).To(Equal(declared.Annotations))
		read, isValid := clustersecret.ConnectionOf(written)
		g.Expect(isValid && clustersecret.SameConnection(read, conn)).To(BeTrue(), "the connection reads back the same")
		g.Expect(clustersecret.Changes(written, reconcile(written))).To(BeEmpty(), "a second reconcile writes nothing")
	})
}
