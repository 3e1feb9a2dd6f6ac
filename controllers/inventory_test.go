package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("The inventory file", func() {
	var c *cluster

	BeforeEach(func() { c = newCluster() })

	It("gives the name, labels for themes and workloads, and annotations for the rest", func() {
		c.provideInventory(`
cluster:
  name: prod-eu
  server: https://elsewhere.fleet.test
themes:
  version: 1.10
workloads:
  cert-manager: deployed
  # gatekeeper: deployed
config:
  zones: [a, b]
`)
		c.register(withInventory)

		Expect(c.fields()).To(Equal(map[string]string{"name": "prod-eu", "server": c.server}))
		Expect(c.labels()).To(Equal(map[string]string{"themes.version": "1.10", "workloads.cert-manager": "deployed"}))
		Expect(c.annotations()).To(HaveKeyWithValue("cluster.server", "https://elsewhere.fleet.test"))
		Expect(c.annotations()).To(HaveKeyWithValue("config.zones", MatchJSON(`["a", "b"]`)))
	})

	It("opts a cluster in to workloads and out again, down to an empty section", func() {
		c.provideInventory("workloads: {cert-manager: deployed}\n")
		c.register(withInventory)

		c.provideInventory("workloads: {gatekeeper: deployed}\n")
		Eventually(c.labels).Should(Equal(map[string]string{"workloads.gatekeeper": "deployed"}))

		c.provideInventory("workloads:\n  # gatekeeper: deployed\n")
		Eventually(c.labels).Should(BeEmpty())
		c.becomesReady()
	})

	It("takes its labels along when inventoryRef is removed", func() {
		c.provideInventory("workloads: {cert-manager: deployed}\n")
		c.register(withInventory)

		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.InventoryRef = nil })

		c.becomesReady()
		Expect(c.labels()).To(BeEmpty())
	})

	It("keeps a new cluster out of Argo CD until it exists", func() {
		c.provideToken(firstToken)
		c.declare(withInventory)
		Expect(c.reports(v1alpha1.ReasonInventoryInvalid)).To(ContainSubstring(c.name))
		Expect(registrations()).To(BeEmpty())

		c.provideInventory("workloads: {cert-manager: deployed}\n")

		c.becomesReady()
	})

	It("needs a key when the ConfigMap has several", func() {
		put(c.inventory(), func(cm *corev1.ConfigMap) {
			cm.Data = map[string]string{"eu.yaml": "themes: {region: eu}", "us.yaml": "themes: {region: us}"}
		})
		c.provideToken(firstToken)
		c.declare(withInventory)
		Expect(c.reports(v1alpha1.ReasonInventoryInvalid)).To(And(ContainSubstring("eu.yaml"), ContainSubstring("us.yaml")))

		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.InventoryRef.Key = "us.yaml" })

		c.becomesReady()
		Expect(c.labels()).To(Equal(map[string]string{"themes.region": "us"}))
	})
})
