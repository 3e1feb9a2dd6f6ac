package clustersecret_test

import (
	"fmt"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// withLargeInventory has the 3,000 annotations that a file of 92 KiB gives.
func withLargeInventory() *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "ours", Annotations: map[string]string{v1alpha1.OwnerAnnotation: "fleet/a"}}}
	inventory := map[string]string{}
	for i := range 3000 {
		inventory[fmt.Sprintf("config.setting-%04d", i)] = fmt.Sprintf("value-%08x", uint32(i)*2654435761)
	}
	clustersecret.SetName(secret, "a")
	clustersecret.SetRecord(secret, clustersecret.Record{Secret: secret.Name})
	clustersecret.SetOrigins(secret, clustersecret.Origins{Inventory: clustersecret.Metadata{Annotations: inventory}})
	return secret
}

func TestAPackedSecretIsSmallAndLosesNothing(t *testing.T) {
	g, secret := NewWithT(t), withLargeInventory()
	secret.Annotations["not-text"] = "\xff"
	packed := secret.DeepCopy()
	clustersecret.Pack(packed)
	clustersecret.Pack(packed)
	g.Expect(packed.Size()).To(BeNumerically("<", secret.Size()/4))
	g.Expect(clustersecret.Unpacked(packed)).To(Equal(secret))

	_, owned := clustersecret.Owner(packed)
	g.Expect(owned).To(BeTrue())
	packed.Name = "a-copy"
	_, owned = clustersecret.Owner(packed)
	g.Expect(owned).To(BeFalse())
}

func BenchmarkHeapOfALargeInventory(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	var cached []*corev1.Secret
	empty := heap()
	for b.Loop() {
		cached = append(cached, withLargeInventory())
	}
	b.ReportMetric((heap()-empty)/float64(len(cached))/1024, "KiB/unpacked")
	for _, secret := range cached {
		clustersecret.Pack(secret)
	}
	b.ReportMetric((heap()-empty)/float64(len(cached))/1024, "KiB/packed")
	runtime.KeepAlive(cached)
}
