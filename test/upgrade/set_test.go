package upgrade_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/upgrade/hubtest"
)

var _ = Describe("An upgrade from 0.2.0, with a set,", Ordered, ContinueOnFailure, func() {
	var (
		f   *fleet
		set client.Object
	)
	source := func(name string) client.Object {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: hubtest.Namespace, Name: name}}
	}
	// change edits the set, and returns its status once the operator has acted on that.
	change := func(patch string) v1alpha1.FleetClusterSetStatus {
		GinkgoHelper()
		f.Patch(set, patch)
		var stored v1alpha1.FleetClusterSet
		Eventually(func() (int64, error) {
			err := f.Client.Get(ctx, client.ObjectKeyFromObject(set), &stored)
			return stored.Status.ObservedGeneration, err
		}).Should(Equal(set.GetGeneration()))
		return stored.Status
	}

	BeforeAll(func() {
		f = startReleased(latest, "--allow-loopback-servers")
		set = f.Create(`{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetClusterSet, metadata: {namespace: fleet, name: all},
  spec: {source: {preset: Secret}, selector: {matchLabels: {fleet: all}}, copyLabels: [region],
    template: {metadata: {labels: {tier: gold}, annotations: {note: old}}, spec: {project: shop, labels: {env: prod}}}}}`)
		for _, name := range []string{"found", "deselected"} {
			f.provide(name, f.AdminLogin())
			f.Patch(source(name), "metadata: {labels: {fleet: all, region: eu}}")
			Eventually(f.secrets).Should(HaveKey(name))
			f.AwaitReason(name, v1alpha1.ReasonReconciled)
		}
		f.Patch(f.Get("found"), "metadata: {labels: {by-hand: kept}}")
		Eventually(f.labels).WithArguments("found").Should(HaveKey("by-hand"))
		f.Patch(source("deselected"), "metadata: {labels: {fleet: null}}")
		Expect(f.Get("found").Annotations).To(HaveKey(v1alpha1.SetRecordAnnotation))

		f.InstallFrom(current)
		f.replaceBinary()
	})

	It("changes no FleetCluster's spec or labels, writes no Argo CD Secret, and keeps a cluster that is no longer selected", func() {
		status := change("spec: {copyAnnotations: [absent]}")

		Expect(status.Problems).To(ConsistOf(And(HaveField("Cluster", "fleet/deselected"), HaveField("Reason", v1alpha1.ReasonObjectMissing))))
		Expect(f.leftClusters).To(HaveLen(2))
		for _, left := range f.leftClusters {
			Expect(f.Get(left.Name)).To(And(HaveField("UID", left.UID), HaveField("Generation", left.Generation), HaveField("Labels", left.Labels)))
		}
		Expect(f.secretWrites()).To(BeEmpty())
	})

	It("prunes what the release's record says that the set gave, and nothing else", func() {
		change("spec: {copyLabels: null, template: {metadata: null, spec: {labels: null}}}")

		Eventually(f.labels).WithArguments("found").Should(And(HaveKey("by-hand"), Not(Or(HaveKey("tier"), HaveKey("region"), HaveKey("env")))))
		Expect(f.Get("found").Annotations).NotTo(HaveKey("note"))
	})
})
