package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("Promise 2: no error removes a label", func() {
	const inventory = `
cluster: {domain: example.com}
themes: {environment: production}
workloads: {cert-manager: deployed}
`
	var c *cluster

	BeforeEach(func() {
		c = newCluster()
		c.provideInventory(inventory)
		c.register(withInventory, withLabels(specLabels{"tier": "gold"}))
	})

	becomes := func(file string) func() { return func() { c.provideInventory(file) } }

	DescribeTable("what the inventory last gave stays, and credentials still rotate, when it",
		func(breakInventory func()) {
			breakInventory()
			c.reports(v1alpha1.ReasonInventoryInvalid)

			c.provideToken("second-token")
			Eventually(c.token).Should(Equal("second-token"))

			c.reports(v1alpha1.ReasonInventoryInvalid)
			Expect(c.labels()).To(Equal(map[string]string{
				"themes.environment": "production", "workloads.cert-manager": "deployed", "tier": "gold",
			}))
			Expect(c.annotations()).To(Equal(map[string]string{"cluster.domain": "example.com"}))
		},
		Entry("is deleted", func() { Expect(k8s.Delete(ctx, c.inventory())).To(Succeed()) }),
		Entry("is emptied", becomes("")),
		Entry("is not YAML", becomes("workloads: [")),
		Entry("is cut short", becomes("cluster: {domain: example.com}\nthemes: {environment: production}\n")),
		Entry("has a misspelt section", becomes("themes: {environment: production}\nworkload: {cert-manager: deployed}\n")),
		Entry("has a duplicate key", becomes(inventory+"workloads: {}\n")),
		Entry("has a value that no label can hold", becomes("themes: {environment: not a label}\nworkloads: {}\n")),
	)

	It("remembers the inventory's labels across a restart", func() {
		before := c.labels()

		crashOperator()
		c.provideInventory("themes: {environment: production}\n")
		c.provideToken("second-token")
		startOperator()

		c.reports(v1alpha1.ReasonInventoryInvalid)
		Expect(c.token()).To(Equal("second-token"))
		Expect(c.labels()).To(Equal(before))
	})

	It("still sees a file that is cut short after Argo CD has wiped the Secret's annotations", func() {
		before := c.labels()

		crashOperator()
		c.tamper(func(s *corev1.Secret) { s.Annotations = nil })
		c.provideInventory("themes: {environment: production}\n")
		startOperator()

		c.reports(v1alpha1.ReasonInventoryInvalid)
		c.settle()
		c.reports(v1alpha1.ReasonInventoryInvalid)
		Expect(c.labels()).To(Equal(before))

		By("knowing its labels again, once the file is whole")
		c.provideInventory(inventory)
		c.becomesReady()
		c.provideInventory("themes: {environment: production}\nworkloads: {}\n")
		c.settle()
		Expect(c.labels()).NotTo(HaveKey("workloads.cert-manager"))
	})

	It("does not bring a deleted Secret back with the labels of a file that is cut short", func() {
		c.provideInventory("themes: {environment: production}\n")
		c.reports(v1alpha1.ReasonInventoryInvalid)

		Expect(k8s.Delete(ctx, c.secret())).To(Succeed())
		Eventually(c.isRegistered).Should(BeFalse())
		c.settle()

		Expect(registrations()).To(BeEmpty())
	})

	It("keeps a label that the broken inventory also gave, when the spec stops overriding it", func() {
		c.update(withLabels(specLabels{"themes.environment": "staging"}))
		c.becomesReady()
		c.provideInventory("")
		c.reports(v1alpha1.ReasonInventoryInvalid)

		c.update(withLabels(nil))
		c.reports(v1alpha1.ReasonInventoryInvalid)

		Expect(c.labels()).To(HaveKey("themes.environment"))
	})

	It("keeps every label when the spec gains a key that no label can have", func() {
		before := c.labels()

		c.update(withLabels(specLabels{"not a key": "gold"}))

		Expect(c.reports(v1alpha1.ReasonSpecInvalid)).To(ContainSubstring("not a key"))
		Expect(c.labels()).To(Equal(before))
		c.provideToken("second-token")
		Eventually(c.token).Should(Equal("second-token"))
	})

	It("lets labels flow while the source is broken", func() {
		c.removeSource()
		c.reports(v1alpha1.ReasonSourceNotFound)

		c.provideInventory("themes: {environment: production}\nworkloads: {cert-manager: deployed, velero: deployed}\n")

		Eventually(c.labels).Should(Equal(map[string]string{
			"themes.environment": "production", "workloads.cert-manager": "deployed", "workloads.velero": "deployed", "tier": "gold",
		}))
		Expect(c.token()).To(Equal(firstToken))
	})
})
