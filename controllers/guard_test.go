package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("The removal guard", core, Ordered, ContinueOnFailure, func() {
	const delay = 2 * time.Second
	var (
		fleet    []*cluster
		set      client.Object
		selected = withLabels(specLabels{"dns": "on", "team": "a"})
		dropped  = withLabels(specLabels{"team": "a"})
		flags    = []string{"--removal-budget=1", "--removal-delay=" + delay.String()}
	)
	// badCommit drops the selected label from the first two clusters.
	badCommit := func() {
		GinkgoHelper()
		for _, c := range fleet[:2] {
			c.update(dropped)
		}
		for _, c := range fleet[:2] {
			c.reports(v1alpha1.ReasonRemovalHeld)
		}
	}

	BeforeAll(installArgoCRDs)

	BeforeEach(func() {
		set = createDeployingSet("dns", "{matchLabels: {dns: 'on'}}")
		startGuardingOperator(flags...)
		fleet = []*cluster{registeredCluster(selected), registeredCluster(selected), registeredCluster(selected)}
	})

	It("never delays a change that is proven harmless", func() {
		startOperator("--removal-budget=0", "--removal-delay=1h")
		for _, c := range fleet {
			c.update(withLabels(specLabels{"dns": "on", "new": "label"}))
			c.becomesReady()
			Expect(c.labels()).To(Equal(map[string]string{"dns": "on", "new": "label"}))
		}
	})

	It("lets one cluster's removal through after the delay, records it first, and remembers that across a restart", func() {
		forgetRequests()
		start := time.Now()
		fleet[0].update(dropped)
		Expect(fleet[0].reports(v1alpha1.ReasonRemovalPending)).To(ContainSubstring("dns-" + fleet[0].name))
		fleet[0].becomesReady()
		Expect(time.Since(start)).To(BeNumerically(">=", delay))
		Expect(fleet[0].labels()).NotTo(HaveKey("dns"))
		Expect(fleet[0].get().Status.Removal).To(BeNil())
		Expect(requests(func(r testenv.Request) bool {
			return r.IsWrite() && r.Code < 300 && (r.Resource == "configmaps" || r.Resource == "secrets")
		})).To(HaveExactElements(HaveField("Resource", "configmaps"), HaveField("Resource", "secrets")))

		crashOperator()
		startOperator(flags...)
		fleet[1].update(dropped)
		fleet[1].reports(v1alpha1.ReasonRemovalHeld)
	})

	It("holds all of a bad commit, and its straggler, until each is approved or reverted", func() {
		badCommit()
		Expect(fleet[0].reports(v1alpha1.ReasonRemovalHeld)).To(And(ContainSubstring("dns-"+fleet[0].name), ContainSubstring("fleetcluster approve "+fleet[0].name)))
		Eventually(fleet[0].events).Should(ContainElement("Warning RemovalHeld"))
		Eventually(operator.Metric).WithArguments(ctx, `fleetcluster_removal_held{name="`+fleet[0].name+`",namespace="`+namespace+`"}`).Should(BeEquivalentTo(1))
		Expect(run("status")).To(MatchRegexp(`(?s)Held.*Held.*Healthy`))

		crashOperator()
		startOperator(flags...)
		fleet[2].update(dropped)
		fleet[2].reports(v1alpha1.ReasonRemovalHeld)

		Expect(run("approve", fleet[0].name)).To(ContainSubstring("dns-" + fleet[0].name))
		fleet[0].becomesReady()
		Expect(fleet[0].labels()).NotTo(HaveKey("dns"))
		fleet[1].update(selected)
		fleet[1].becomesReady()

		By("holding the last one, though the budget would now allow it")
		startOperator("--removal-budget=100%", "--removal-delay=0s")
		fleet[2].settle()
		fleet[2].reports(v1alpha1.ReasonRemovalHeld)
		Expect(fleet[2].labels()).To(HaveKey("dns"))
	})

	It("takes an approval for the exact change, and once", func() {
		badCommit()
		c := fleet[0]
		stale := c.get().Status.Removal.ID
		c.update(withLabels(nil))
		c.reports(v1alpha1.ReasonRemovalHeld)
		c.update(func(fc *v1alpha1.FleetCluster) {
			fc.Annotations = map[string]string{v1alpha1.ApproveRemovalAnnotation: stale}
		})
		c.settle()
		Expect(c.labels()).To(HaveKey("dns"))

		Expect(run("approve", c.name)).Error().NotTo(HaveOccurred())
		Eventually(c.labels).Should(BeEmpty())
		c.update(selected)
		c.becomesReady()
		c.update(withLabels(nil))
		c.reports(v1alpha1.ReasonRemovalHeld)
	})

	It("goes on rotating and repairing while it holds, even a deleted Secret, and a broken inventory ends no hold", func() {
		badCommit()
		c := fleet[0]
		id := c.get().Status.Removal.ID

		c.provideToken("second-token")
		Eventually(c.token).Should(Equal("second-token"))
		c.tamper(func(s *corev1.Secret) { delete(s.Labels, "dns") })
		Eventually(c.labels).Should(HaveKey("dns"))
		c.deleteSecret()
		Eventually(registrations).Should(And(HaveLen(len(fleet)), HaveEach(HaveField("Labels", HaveKey("dns")))))

		c.update(withInventory)
		c.reports(v1alpha1.ReasonInventoryInvalid)
		c.provideInventory("themes: {}")
		c.reports(v1alpha1.ReasonRemovalHeld)
		Expect(c.get().Status.Removal.ID).To(Equal(id))
	})

	It("writes the new key of a held rename, and drops the old one once the selector has followed", func() {
		for _, c := range fleet {
			c.update(withLabels(specLabels{"addons.dns": "on"}))
		}
		for _, c := range fleet {
			c.reports(v1alpha1.ReasonRemovalHeld)
			Expect(c.labels()).To(Equal(map[string]string{"dns": "on", "team": "a", "addons.dns": "on"}))
		}

		Expect(k8s.Patch(ctx, set, client.RawPatch(types.MergePatchType,
			[]byte(`{"spec":{"generators":[{"clusters":{"selector":{"matchLabels":{"addons.dns":"on"}}}}]}}`)))).To(Succeed())

		for _, c := range fleet {
			c.becomesReady()
			Expect(c.labels()).To(Equal(map[string]string{"addons.dns": "on"}))
		}
	})

	It("holds a new key that would deselect the cluster, and a change that cannot be evaluated", func() {
		createDeployingSet("agent", "{matchExpressions: [{key: frozen, operator: DoesNotExist}]}")
		createForSpec(argoObject, "ApplicationSet", "opaque", "", `{generators: [{matrix: {generators: [{clusters: {}},
			{plugin: {input: {parameters: {team: "{{metadata.labels.team}}"}}}}]}}],
			template: {metadata: {name: "{{name}}-{{app}}"}, spec: {destination: {server: "{{server}}"}}}}`)
		fleet[0].update(withLabels(specLabels{"dns": "on", "team": "a", "frozen": "yes", "harmless": "yes"}))
		fleet[1].update(withLabels(specLabels{"dns": "on", "team": "b"}))

		Expect(fleet[0].reports(v1alpha1.ReasonRemovalHeld)).To(ContainSubstring("agent-" + fleet[0].name))
		Expect(fleet[0].labels()).To(And(HaveKey("harmless"), Not(HaveKey("frozen"))))
		Expect(fleet[1].reports(v1alpha1.ReasonRemovalHeld)).To(ContainSubstring("ApplicationSet opaque"))
	})

	It("holds the deletions of a terminating namespace, which approve and reject still end", func() {
		expectingForbidden = true // No event can be created there.
		kubectl("delete", "namespace", namespace, "--wait=false")
		for _, c := range fleet {
			c.removeSource()
			c.delete()
		}
		for _, c := range fleet {
			Expect(c.reports(v1alpha1.ReasonRemovalHeld)).To(ContainSubstring("fleetcluster reject " + c.name))
		}
		Expect(registrations()).To(HaveLen(len(fleet)))

		Expect(run("approve", fleet[0].name)).Error().NotTo(HaveOccurred())
		fleet[0].disappears()
		Expect(run("reject", "--all")).Error().NotTo(HaveOccurred())
		fleet[1].disappears()
		fleet[2].disappears()
		Expect(registrations()).To(And(HaveLen(2), HaveEach(HaveField("Annotations", HaveKey(v1alpha1.OrphanedAnnotation)))))
	})

	It("refuses to approve what does not wait, and to reject what is no deletion", func() {
		Expect(errorOf(run("approve", fleet[0].name))).To(MatchError(ContainSubstring("no removal that waits")))
		Expect(errorOf(run("approve"))).To(MatchError(ContainSubstring("--all")))
		badCommit()
		Expect(errorOf(run("reject", fleet[0].name))).To(MatchError(ContainSubstring("revert it")))
		Expect(run("approve", "-l", "ring=none")).To(ContainSubstring("No removal is held"))
	})

	Context("on a protected cluster, with no budget", func() {
		var c *cluster

		BeforeEach(func() {
			startOperator("--removal-budget=off", "--removal-delay="+delay.String())
			c = fleet[0]
			c.update(protected)
			c.becomesReady()
		})

		It("holds a commit that drops the protection with a label, and ends protection only after the delay", func() {
			c.update(func(fc *v1alpha1.FleetCluster) { dropped(fc); fc.Spec.Protected = false })
			Expect(c.reports(v1alpha1.ReasonRemovalHeld)).To(ContainSubstring("protected"))
			fleet[1].update(dropped)
			fleet[1].becomesReady()

			reverted := time.Now()
			c.update(selected)
			Eventually(c.secret).Should(HaveField("Annotations", Not(HaveKey(v1alpha1.ProtectedAnnotation))))
			Expect(time.Since(reverted)).To(BeNumerically(">=", delay))
			c.update(dropped)
			c.becomesReady()
		})

		It("holds its deletion", func() {
			c.delete()
			c.reports(v1alpha1.ReasonRemovalHeld)
			c.provideToken("second-token")
			Eventually(c.token).Should(Equal("second-token"))

			Expect(run("approve", "--all", "--yes")).Error().NotTo(HaveOccurred())
			c.disappears()
			Expect(registrations()).To(HaveLen(len(fleet) - 1))
		})
	})
})
