package registration_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// layered returns a FleetCluster whose spec.labels pick an optional layer, and its inputs.
func layered(g Gomega, labels map[string]v1alpha1.LabelValue) (*v1alpha1.FleetCluster, registration.Inputs) {
	fc := fleetCluster()
	fc.Spec.Labels = labels
	fc.Spec.InventoryRef = &v1alpha1.InventoryReference{Defaults: &[]v1alpha1.InventoryLayer{{Name: "defaults", KeyFrom: "env", Optional: true}}}
	files := pairs{"dev.yaml": "workloads: {dns: canary}", "prod.yaml": "workloads: {dns: stable}"}
	in := inputs("t", nil)
	in.Inventory, in.InventoryErr = inventory.Read(fc, map[string]*corev1.ConfigMap{"defaults": {Data: files}})
	g.Expect(in.InventoryErr).NotTo(HaveOccurred())
	return fc, in
}

func TestALayerStaysWithTheLabelThatPickedIt(t *testing.T) {
	g := NewWithT(t)
	fc, in := layered(g, map[string]v1alpha1.LabelValue{"env": "prod"})
	before := registered(g, fc, in)

	fc, in = layered(g, map[string]v1alpha1.LabelValue{"env": "dev", "ti er": "gold"})
	after, err := render(fc, in, before, now)
	g.Expect(err).To(MatchError(ContainSubstring("spec.labels")))
	g.Expect(after.Labels).To(Equal(before.Labels))

	// Argo CD can wipe the record. Status then tells that the layer was used.
	fc, in = layered(g, map[string]v1alpha1.LabelValue{"env": "prd"})
	fc.Status.InventoryFiles = clustersecret.RecordOf(before).Inventory.Files
	delete(after.Annotations, v1alpha1.RecordAnnotation)
	for range 2 {
		after, err = render(fc, in, after, now)
		g.Expect(err).To(MatchError(ContainSubstring("prd.yaml")))
		g.Expect(after.Labels).To(Equal(before.Labels))
	}
}

func TestAPlainInventoryKeepsTheRecordThatWasReleased(t *testing.T) {
	g := NewWithT(t)
	in := inputs("t", nil)
	in.Inventory, in.InventoryErr = inventory.Parse([]byte("workloads: {dns: stable}"))
	record := registered(g, fleetCluster(), in).Annotations[v1alpha1.RecordAnnotation]
	g.Expect(record).To(ContainSubstring(`"inventory":{"labels":{"workloads.dns":"stable"}}`))
}
