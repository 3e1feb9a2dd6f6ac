package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/release"
)

var _ = Describe("An upgrade from 0.2.0", ownHub, fromRelease, func() {
	// The release has stored nothing of rollouts, so only the Secret can tell such a change from a repair.
	It("rolls the updates that were committed while no operator ran", func() {
		const loopback = "--allow-loopback-servers"
		startVersion(releasedTree(release.Latest), loopback)
		web := createAddon("web")
		dns := createAddon("dns", withSetSpec("template.spec.source.path", `"{{metadata.annotations.zone}}"`))
		var clusters []*cluster
		for _, name := range []string{"dev", "prod"} {
			c := dialledCluster(name).registerAs(asAdmin(), web.at("v1"), dns.at("v1"), withSpec("annotations: {zone: old}"))
			web.deploy(c)
			dns.deploy(c)
			clusters = append(clusters, c)
		}
		zones := func() []string { return []string{clusters[0].annotations()["zone"], clusters[1].annotations()["zone"]} }

		stopOperator()
		for _, c := range clusters {
			c.patch("spec: {labels: {workloads.web: v2}, annotations: {zone: new}}")
		}
		installFrom(todaysTree())
		replaceBinary(loopback)

		Eventually(zones).Should(ContainElement("new"))
		reached, rest := web.reaches("v2", 1, clusters)
		Expect(zones()).To(ConsistOf("old", "new"))
		rest[0].reports(v1alpha1.ReasonUpdatePending)

		web.deploy(reached...)
		web.rollsOn("v2", turnsHealthy, rest)
		Expect(zones()).To(ConsistOf("old", "new"))
	})
})
