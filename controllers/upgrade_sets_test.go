package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/release"
)

var _ = Describe("An upgrade from 0.2.0, with a set,", ownHub, fromRelease, Ordered, ContinueOnFailure, func() {
	var (
		set   clusterSet
		found *cluster
		left  leftovers
	)
	// change edits the set, and returns its status once the operator has acted on that.
	change := func(spec string) v1alpha1.FleetClusterSetStatus {
		GinkgoHelper()
		patch(set.Object, spec)
		Eventually(set.get).Should(HaveField("Status.ObservedGeneration", set.GetGeneration()))
		return set.get().Status
	}

	BeforeAll(func() {
		startVersion(releasedTree(release.Latest), "--allow-loopback-servers")
		set = createSet("source: {preset: Secret}", "selector: {matchLabels: {fleet: all}}", "copyLabels: [region]",
			"template: {metadata: {labels: {tier: gold}, annotations: {note: old}}, spec: {project: shop, labels: {env: prod}}}")
		found = dialledCluster("found")
		deselected := dialledCluster("deselected")
		for _, c := range []*cluster{found, deselected} {
			c.provide(kubeconfigFor(c.server, asAdmin()))
			patch(c.source(), "metadata: {labels: {fleet: all, region: eu}}")
			c.isDiscovered()
		}
		found.patch("metadata: {labels: {by-hand: kept}}")
		Eventually(found.labels).Should(HaveKey("by-hand"))
		patch(deselected.source(), "metadata: {labels: {fleet: null}}")
		Expect(found.get().Annotations).To(HaveKey(v1alpha1.SetRecordAnnotation))

		installFrom(todaysTree())
		left = replaceBinary("--allow-loopback-servers")
	})

	It("changes no FleetCluster's spec or labels, writes no Argo CD Secret, and keeps a cluster that is no longer selected", func() {
		status := change("spec: {copyAnnotations: [absent]}")

		Expect(status.Problems).To(ConsistOf(And(HaveField("Cluster", "fleet/deselected"), HaveField("Reason", v1alpha1.ReasonObjectMissing))))
		Expect(left.clusters).To(HaveLen(2))
		for _, was := range left.clusters {
			Expect(clusterNamed(was.Name).get()).To(And(HaveField("UID", was.UID), HaveField("Generation", was.Generation), HaveField("Labels", was.Labels)))
		}
		Expect(attemptedWrites()).To(BeEmpty())
	})

	It("prunes what the release's record says that the set gave, and nothing else", func() {
		change("spec: {copyLabels: null, template: {metadata: null, spec: {labels: null}}}")

		Eventually(found.labels).Should(And(HaveKey("by-hand"), Not(Or(HaveKey("tier"), HaveKey("region"), HaveKey("env")))))
		Expect(found.get().Annotations).NotTo(HaveKey("note"))
	})
})
