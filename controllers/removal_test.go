package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

func expendable(fc *v1alpha1.FleetCluster) { fc.Spec.Expendable = true }

func (c *cluster) becomesExpendable() {
	GinkgoHelper()
	Eventually(c.secret).Should(HaveField("Annotations", HaveKey(v1alpha1.ExpendableAnnotation)))
}

func recordedRemovals() string {
	GinkgoHelper()
	return kubectl("-n", firstArgoCD, "get", "configmap", "fleetcluster-removals", "--ignore-not-found", "-o", "jsonpath={.data}")
}

var _ = Describe("What counts as a removal", Ordered, ContinueOnFailure, func() {
	const dnsOn = "{matchLabels: {dns: 'on'}}"
	var (
		selected   = withLabels(specLabels{"dns": "on", "env": "prod"})
		dropped    = withLabels(specLabels{"env": "prod"})
		preserving = withField(true, "spec", "syncPolicy", "preserveResourcesOnDeletion")
		pathByEnv  = withField("dns/{{metadata.labels.env}}", "spec", "template", "spec", "source", "path")
		pruning    = withField(true, "spec", "syncPolicy", "automated", "prune")
	)

	BeforeAll(installArgoCRDs)
	BeforeEach(func() { startGuardingOperator("--removal-budget=0") })

	It("is held with no flag set, when one commit takes a workload off every cluster", func() {
		stopOperator()
		operator = must(hub.StartOperator(ctx, testenv.OperatorOptions{Flags: []string{"--probe-interval=0"}}))
		createDeployingSet("dns", dnsOn)
		clusters := []*cluster{registeredCluster(selected), registeredCluster(selected), registeredCluster(selected)}

		for _, c := range clusters {
			c.update(dropped)
		}

		for _, c := range clusters {
			c.reports(v1alpha1.ReasonRemovalHeld)
			Expect(c.labels()).To(HaveKey("dns"))
		}
	})

	It("is the deletion of an Application whose workloads are preserved", func() {
		c := registeredCluster(selected)
		set := createDeployingSet("dns", dnsOn, preserving)
		application := c.generatedBy(set, withoutFinalizer)

		c.update(dropped)

		Expect(c.reports(v1alpha1.ReasonRemovalHeld)).To(ContainSubstring("its workloads stay"))
		remove(application)
		c.generatedBy(set, withOnlyHooks)
		Eventually(c.reports).WithArguments(v1alpha1.ReasonRemovalHeld).Should(ContainSubstring("its workloads are deleted"))
	})

	It("is the loss of a key that a template reads, but not a new value of it", func() {
		c := registeredCluster(selected)
		c.generatedBy(createDeployingSet("dns", dnsOn, pathByEnv), pruning)
		c.update(withLabels(specLabels{"dns": "on", "env": "dev"}))
		c.becomesReady()

		c.update(withLabels(specLabels{"dns": "on"}))

		Expect(c.reports(v1alpha1.ReasonRemovalHeld)).To(ContainSubstring("empty value"))
	})

	It("is a new value on a protected cluster, for only as long as the live Application prunes", func() {
		c := registeredCluster(selected, protected)
		application := c.generatedBy(createDeployingSet("dns", dnsOn, pathByEnv), pruning)

		c.update(withLabels(specLabels{"dns": "on", "env": "dev"}))

		Expect(c.reports(v1alpha1.ReasonRemovalHeld)).To(ContainSubstring("prunes"))
		Expect(k8s.Patch(ctx, application, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"syncPolicy": null}}`)))).To(Succeed())
		Eventually(c.labels).Should(HaveKeyWithValue("env", "dev"))
	})

	It("ends as soon as Argo CD's settings make it harmless", func() {
		c := registeredCluster(selected)
		createDeployingSet("dns", dnsOn)
		c.update(dropped)
		c.reports(v1alpha1.ReasonRemovalHeld)

		configureArgoCD("argocd-cmd-params-cm", "applicationsetcontroller.policy: create-update")

		c.becomesReady()
	})

	It("is no drain and no deletion that touches no Application", func() {
		createDeployingSet("dns", dnsOn)
		idle, targeted := registeredCluster(dropped), registeredCluster(dropped)
		application := createApplication(targeted.byServer(), nil)

		idle.update(draining())
		idle.reportsDrained(v1alpha1.ReasonDrained)
		idle.delete()
		targeted.delete()

		idle.disappears()
		Expect(targeted.reports(v1alpha1.ReasonRemovalHeld)).To(ContainSubstring(application.GetName()))
		remove(application)
		targeted.disappears()
		Expect(recordedRemovals()).To(BeEmpty())
	})

	It("is not the deletion of a cluster that has been destroyed, whose hold ends by itself", func() {
		const goneAfter = 2 * time.Second
		startDiallingOperator("--removal-budget=0", "--gone-after="+goneAfter.String())
		createDeployingSet("dns", dnsOn)
		c := newCluster()
		server := c.reachFleetThrough(passOn)
		c.declare(selected, drainingOnDeletion)
		c.reportsReachable(v1alpha1.ReasonAuthenticated)
		c.removeSource()
		c.delete()
		c.reports(v1alpha1.ReasonRemovalHeld)

		silent := time.Now()
		server.Close()

		c.disappears()
		Expect(time.Since(silent)).To(BeNumerically(">=", goneAfter))
		Expect(registrations()).To(BeEmpty())
		Expect(recordedRemovals()).To(BeEmpty())
	})

	It("is none from an expendable cluster, but no commit can both say so and use it", func() {
		startOperator("--removal-budget=0", "--removal-delay=1s")
		createDeployingSet("dns", dnsOn)
		preview, sudden := registeredCluster(selected, expendable), registeredCluster(selected)
		sudden.update(func(fc *v1alpha1.FleetCluster) { expendable(fc); dropped(fc) })
		sudden.reports(v1alpha1.ReasonRemovalHeld)
		later := registeredCluster(selected, expendable)
		later.becomesExpendable()
		preview.becomesExpendable()

		preview.update(dropped)
		later.delete()

		preview.becomesReady()
		later.disappears()
		Expect(recordedRemovals()).To(BeEmpty())
		sudden.settle()
		sudden.reports(v1alpha1.ReasonRemovalHeld)
		Expect(preview.tryUpdate(protected)).To(MatchError(ContainSubstring("exclude each other")))
	})

	It("has a budget that expendable clusters do not enlarge", func() {
		startOperator("--removal-budget=50%", "--removal-delay=2s")
		createDeployingSet("dns", dnsOn)
		for _, preview := range []*cluster{registeredCluster(expendable), registeredCluster(expendable)} {
			preview.becomesExpendable()
		}
		first, second := registeredCluster(selected), registeredCluster(selected)

		first.update(dropped)
		second.update(dropped)

		first.reports(v1alpha1.ReasonRemovalHeld)
		second.reports(v1alpha1.ReasonRemovalHeld)
	})

	It("spends no budget if its write fails", func() {
		startOperator("--removal-budget=1")
		createDeployingSet("dns", dnsOn)
		frozen, other := registeredCluster(selected), registeredCluster(selected)
		createForSpec(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: frozen}, spec: {
			matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [secrets], resourceNames: [%s]}]},
			validations: [{expression: "false", message: frozen}]}}`, frozen.secret().Name)
		createForSpec(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: frozen},
			spec: {policyName: frozen, validationActions: [Deny]}}`)
		Eventually(func() error { return k8s.Update(ctx, frozen.secret(), client.DryRunAll) }).ShouldNot(Succeed())

		frozen.update(dropped)
		Eventually(frozen.get).Should(HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring("denied request: frozen")))))
		frozen.update(selected)
		frozen.becomesReady()

		Expect(recordedRemovals()).NotTo(ContainSubstring(frozen.name))
		other.update(dropped)
		other.becomesReady()
	})
})
