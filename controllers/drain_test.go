package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

func draining(keep ...string) edit {
	return func(fc *v1alpha1.FleetCluster) { fc.Spec.Drain = &v1alpha1.Drain{Active: true, KeepLabels: keep} }
}

func drainingOnDeletion(fc *v1alpha1.FleetCluster) {
	fc.Spec.DeletionPolicy = v1alpha1.DeletionPolicyDrain
}

// reportsDrained waits for Drained to have a reason, and returns its message.
func (c *cluster) reportsDrained(reason string) (message string) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		fc := c.get()
		drained := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionDrained)
		g.Expect(drained).To(And(Not(BeNil()), HaveField("Reason", reason), HaveField("ObservedGeneration", fc.Generation)))
		message = drained.Message
	}).Should(Succeed())
	return message
}

var _ = Describe("A drain", Ordered, ContinueOnFailure, func() {
	var (
		c        *cluster
		web, lb  client.Object
		declared = map[string]string{"web": "on", "example.com/lb": "on", "workloads.db": "deployed"}
	)

	BeforeAll(installArgoCRDs)

	BeforeEach(func() {
		c = newCluster()
		c.provideInventory("workloads: {db: deployed}")
		c.register(withInventory, withLabels(specLabels{"web": "on", "example.com/lb": "on"}))
		web = c.generatedBy(createDeployingSet("web", "{matchLabels: {web: 'on'}}"))
		lb = c.generatedBy(createDeployingSet("lb", "{matchLabels: {example.com/lb: 'on'}}"))
	})

	It("takes our labels off but for the kept ones, names what goes and what stays, and can be undone without the inventory", func() {
		byHand := createApplication(c.byServer(), nil)
		c.tamper(func(s *corev1.Secret) { s.Labels["theirs"] = "yes" })

		c.update(draining("*lb"))

		Eventually(c.reportsDrained).WithArguments(v1alpha1.ReasonDraining).Should(MatchRegexp("remove %s; these stay: %s .*%s", web.GetName(), byHand.GetName(), lb.GetName()))
		Expect(c.labels()).To(Equal(map[string]string{"example.com/lb": "on", "theirs": "yes"}))
		remove(web)
		c.reportsDrained(v1alpha1.ReasonDrained)
		c.becomesReady()

		By("writing nothing more")
		forgetRequests()
		startOperator()
		c.settle()
		Expect(secretWrites()).To(BeEmpty())

		Expect(k8s.Delete(ctx, c.inventory())).To(Succeed())
		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.Drain.Active = false })
		Eventually(c.labels).Should(HaveLen(len(declared) + 1))
		Eventually(c.get).Should(HaveField("Status.Conditions", Not(ContainElement(HaveField("Type", v1alpha1.ConditionDrained)))))
	})

	It("leaves a label whose absence would add an Application, or break a set", func() {
		createDeployingSet("default-db", "{matchExpressions: [{key: workloads.db, operator: DoesNotExist}]}")
		createForSpec(argoObject, "ApplicationSet", "strict", "", `{goTemplate: true, goTemplateOptions: [missingkey=error],
			generators: [{clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}}],
			template: {metadata: {name: "strict-{{.name}}", labels: {web: "{{.metadata.labels.web}}"}}}}`)

		c.update(draining())

		Eventually(c.reportsDrained).WithArguments(v1alpha1.ReasonDraining).Should(HaveSuffix("web, workloads.db"))
		Expect(c.labels()).To(Equal(map[string]string{"web": "on", "workloads.db": "deployed"}))
	})

	It("leaves a label that a kept Application reads", func() {
		path := withField("lb/{{metadata.labels.env}}", "spec", "template", "spec", "source", "path")
		c.generatedBy(createDeployingSet("by-env", "{matchLabels: {lb: 'on'}}", path))
		c.update(withLabels(specLabels{"web": "on", "lb": "on", "env": "prod"}))

		c.update(draining("lb"))

		Eventually(c.reportsDrained).WithArguments(v1alpha1.ReasonDraining).Should(HaveSuffix(": env"))
		Expect(c.labels()).To(Equal(map[string]string{"lb": "on", "env": "prod"}))
	})

	It("stalls where it cannot tell whether an Application goes, and unregisters only on approval", func() {
		startOperator("--application-wait=1s")
		opaque := createApplication(c.byServer(), createApplicationSet(`{list: {elements: [dev, prod]}}`), withoutFinalizer)
		remove(web)
		remove(lb)
		c.update(drainingOnDeletion)

		c.delete()

		Expect(c.stalls()).To(And(ContainSubstring(opaque.GetName()), ContainSubstring("fleetcluster approve")))
		Expect(registrations()).To(HaveLen(1))
		c.approve()
		c.disappears()
	})

	It("comes before the unregistration under deletionPolicy: Drain, even if suspended and without inputs", func() {
		c.update(func(fc *v1alpha1.FleetCluster) { drainingOnDeletion(fc); suspended(fc) })
		c.removeSource()
		Expect(k8s.Delete(ctx, c.inventory())).To(Succeed())

		c.delete()

		Eventually(c.reports).WithArguments(v1alpha1.ReasonDeleting).Should(And(ContainSubstring(web.GetName()), ContainSubstring("deletionPolicy: Delete or Orphan")))
		Expect(c.labels()).To(BeEmpty())
		remove(web)
		Eventually(c.reports).WithArguments(v1alpha1.ReasonDeleting).ShouldNot(ContainSubstring(web.GetName()))
		Expect(registrations()).To(HaveLen(1))
		remove(lb)
		c.disappears()
		Expect(registrations()).To(BeEmpty())
	})

	It("is a removal for the guard, and one approval covers the deletion even if the policy is then changed", func() {
		startGuardingOperator("--removal-budget=0")
		c.update(draining())
		Expect(c.reports(v1alpha1.ReasonRemovalHeld)).To(And(ContainSubstring("drained"), ContainSubstring(web.GetName())))
		c.reportsDrained(v1alpha1.ReasonDraining)
		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.Drain = nil; drainingOnDeletion(fc) })
		c.becomesReady()

		c.delete()
		c.reports(v1alpha1.ReasonRemovalHeld)
		Expect(c.labels()).To(Equal(declared))
		c.approve()
		Eventually(c.labels).Should(BeEmpty())
		c.reports(v1alpha1.ReasonDeleting)

		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.DeletionPolicy = v1alpha1.DeletionPolicyDelete })
		Eventually(registrations).Should(BeEmpty())
		remove(web)
		remove(lb)
		c.disappears()
	})
})
