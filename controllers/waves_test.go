package controllers_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var inThreeWaves = withSpec(`waves: [{labels: [workloads.cilium]}, {labels: [workloads.certs, "workloads.external-*"]}, {labels: ["workloads.*"]}]`)

// workloadsReport waits for WorkloadsReady to have a reason, and a message that matches a pattern.
func (c *cluster) workloadsReport(reason, pattern string) {
	GinkgoHelper()
	status := metav1.ConditionFalse
	if reason == v1alpha1.ReasonWavesComplete {
		status = metav1.ConditionTrue
	}
	Eventually(c.condition).WithArguments(v1alpha1.ConditionWorkloadsReady).
		Should(And(HaveField("Reason", reason), HaveField("Status", status), HaveField("Message", MatchRegexp(pattern))))
}

// waitsInWaves waits for WorkloadsReady to name an add-on's Application and its state.
func (c *cluster) waitsInWaves(a *addon, state string) {
	GinkgoHelper()
	c.workloadsReport(v1alpha1.ReasonWaitingForWave, fmt.Sprintf(`wave \d of 3 waits for .*%s-%s[^,;]*%s`, a.name, c.name, state))
}

func (c *cluster) completesWaves() {
	GinkgoHelper()
	c.workloadsReport(v1alpha1.ReasonWavesComplete, "")
}

// hasOnly waits until, of the add-ons' labels, the Argo CD Secret has just these.
func (c *cluster) hasOnly(addons ...*addon) {
	GinkgoHelper()
	var expected []string
	for _, a := range addons {
		expected = append(expected, a.label)
	}
	Eventually(func() []string {
		keys := slices.Collect(maps.Keys(c.labels()))
		return slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(key, "workloads.") })
	}).Should(ConsistOf(expected))
}

// comesUp deploys each add-on in turn, once its label has arrived.
func (c *cluster) comesUp(addons ...*addon) {
	GinkgoHelper()
	for _, a := range addons {
		Eventually(c.labels).Should(HaveKey(a.label))
		a.deploy(c)
	}
}

var _ = Describe("Waves", Ordered, ContinueOnFailure, func() {
	var (
		cilium, certs, web *addon
		allThree           = withSpec("labels: {workloads.cilium: v1, workloads.certs: v1, workloads.web: v1}")
	)

	BeforeAll(installArgoCRDs)

	BeforeEach(func() {
		cilium, certs, web = createAddon("cilium"), createAddon("certs"), createAddon("web")
	})

	It("bring a new cluster's add-ons up in order, say what they wait for, and withdraw nothing", core, func() {
		dns := createAddon("external-dns")
		c := registeredCluster(inThreeWaves, allThree, dns.at("v1"), withSpec("labels: {env: prod}, annotations: {workloads.web: note}"))
		Expect(c.labels()).To(Equal(map[string]string{cilium.label: "v1", "env": "prod"}))
		Expect(c.annotations()).To(HaveKey("workloads.web"))
		Expect(c.get().Status.Waves.HeldBack).To(ConsistOf(certs.label, dns.label, web.label))

		c.waitsInWaves(cilium, "does not exist")
		network := cilium.generate(c)
		c.waitsInWaves(cilium, "has not been compared")
		network.isCompared("OutOfSync", "Healthy")
		c.waitsInWaves(cilium, "OutOfSync")
		network.startsToSync()
		c.waitsInWaves(cilium, "syncing")
		network.endsSync(failsToSync)
		c.waitsInWaves(cilium, "failed")
		network.syncs(staysProgressing)
		c.waitsInWaves(cilium, "Progressing")
		Expect(secretWrites()).To(HaveExactElements("create"))

		network.becomes("Healthy")
		c.hasOnly(cilium, certs, dns)
		certs.deploy(c)
		dns.generate(c).syncs(staysProgressing)
		c.waitsInWaves(dns, "Progressing")

		By("waiting for every earlier wave, and not just the last")
		network.becomes("Degraded")
		dns.generate(c).becomes("Healthy")
		c.waitsInWaves(cilium, "Degraded")
		c.settle()
		c.hasOnly(cilium, certs, dns)

		network.becomes("Healthy")
		c.hasOnly(cilium, certs, dns, web)
		c.waitsInWaves(web, "does not exist")
		c.becomesReady()
		web.deploy(c)
		kubectl("-n", namespace, "wait", "fleetcluster/"+c.name, "--for=condition=WorkloadsReady", "--timeout=20s")
		Expect(secretWrites()).To(HaveLen(3))

		By("staying complete whatever the health, at no cost")
		causeNoRequest(network)
		network.becomes("Degraded")
		c.settle()
		c.completesWaves()
		c.hasOnly(cilium, certs, dns, web)

		c.patch("spec: {waves: null}")
		Eventually(c.get).Should(HaveField("Status.Conditions", Not(ContainElement(HaveField("Type", v1alpha1.ConditionWorkloadsReady)))))
	})

	It("let a new value flow, and hold a new label back while the earlier wave's health is older than that value", func() {
		c := registeredCluster(inThreeWaves, cilium.at("v1"), web.at("v1"))
		c.comesUp(cilium, web)
		c.completesWaves()

		c.update(withSpec("labels: {workloads.cilium: v2, workloads.certs: v1}"))

		Eventually(cilium.on).WithArguments(c).Should(Equal("v2"))
		c.waitsInWaves(cilium, "")
		c.settle()
		c.hasOnly(cilium, web)
		network := cilium.generate(c)
		c.waitsInWaves(cilium, "has not been compared")
		web.commit("v2", c)
		Eventually(web.on).WithArguments(c).Should(Equal("v2"))
		c.hasOnly(cilium, web)

		network.syncs(turnsHealthy)
		c.comesUp(certs)
		c.waitsInWaves(web, "")
		web.deploy(c)
		c.completesWaves()
	})

	It("pass one that makes no Application, and follow an app of apps to any depth, while other Applications cost no request", func() {
		other := web.runsOn(1)[0]
		c := registeredCluster(inThreeWaves, cilium.at("v1"), web.at("v1"), withSpec("labels: {workloads.external-unread: v1}"))
		parent := cilium.generate(c)
		createChild := parent.deploysChild("agent")
		child := createChild()
		parent.syncs(turnsHealthy)
		c.workloadsReport(v1alpha1.ReasonWaitingForWave, "agent[^,;]*has not been compared")

		grandchild := child.deploysChild("relay")()
		child.syncs(turnsHealthy)
		grandchild.syncs(staysProgressing)
		c.workloadsReport(v1alpha1.ReasonWaitingForWave, "relay[^,;]*Progressing")
		causeNoRequest(web.generate(other))
		c.hasOnly(cilium)

		grandchild.becomes("Healthy")
		Eventually(c.labels).Should(And(HaveKey("workloads.external-unread"), HaveKey(web.label)))
	})

	DescribeTable("go by what a set is seen to make, if it has",
		func(generator string) {
			opaque := createOpaqueAddon("external-apps", generator)
			other := opaque.runsOn(1)[0]
			c := registeredCluster(inThreeWaves, opaque.at("v1"), web.at("v1"))
			c.workloadsReport(v1alpha1.ReasonWaitingForWave, "external-apps")
			c.settle()
			c.hasOnly(opaque)

			first := opaque.generate(c)
			second := createAddonApplication("external-apps-more-"+c.name, first.spec, opaque.set)
			first.syncs(turnsHealthy)
			second.syncs(staysProgressing)
			c.workloadsReport(v1alpha1.ReasonWaitingForWave, second.name+"[^,;]*Progressing")
			c.hasOnly(opaque)

			opaque.generate(other).becomes("Degraded")
			second.becomes("Healthy")
			c.comesUp(web)
			c.completesWaves()
		},
		Entry("a Git generator", directoriesInGit),
		Entry("a plugin", elementsOfAPlugin),
	)

	It("hold back no label whose absence would add an Application, stop a set, or leave a source empty", func() {
		const onCilium = "[{clusters: {selector: {matchLabels: {workloads.cilium: v1}}}}]"
		createDeployingSet("default-mesh", "{matchExpressions: [{key: workloads.mesh, operator: DoesNotExist}]}")
		createForSpec(argoObject, "ApplicationSet", "strict", "", `{goTemplate: true, goTemplateOptions: [missingkey=error], generators: `+onCilium+`,
			template: {metadata: {name: "strict-{{.name}}", labels: {tier: "{{.metadata.labels.tier}}"}}, spec: {destination: {server: "{{.server}}"}}}}`)
		createForSpec(argoObject, "ApplicationSet", "by-channel", "", `{goTemplate: true, generators: `+onCilium+`,
			template: {metadata: {name: "by-channel-{{.name}}"}, spec: {destination: {server: "{{.server}}"},
				source: {repoURL: "https://git.test/addons", targetRevision: '{{index .metadata.labels "channel"}}'}}}}`)

		c := registeredCluster(withSpec(`waves: [{labels: [workloads.cilium]}, {labels: ["*"]}],
			labels: {workloads.cilium: v1, workloads.web: v1, workloads.mesh: own, tier: gold, channel: stable}`))

		Expect(c.labels()).To(Equal(map[string]string{cilium.label: "v1", "workloads.mesh": "own", "tier": "gold", "channel": "stable"}))
		Expect(c.get().Status.Waves.HeldBack).To(ConsistOf(web.label))
		Expect(secretWrites()).To(HaveExactElements("create"))
	})

	It("hold back no renamed label that an Application depends on", func() {
		const either = `[{clusters: {selector: {matchLabels: {workloads.old: v1}}}}, {clusters: {selector: {matchLabels: {workloads.new: v1}}}}]`
		old := createAddon("old", withSetSpec("generators", either), withSetSpec("template.spec.source.targetRevision", "main"))
		c := registeredCluster(inThreeWaves, cilium.at("v1"), old.at("v1"))
		c.comesUp(cilium, old)
		c.completesWaves()
		cilium.generate(c).becomes("Degraded")
		web.commit("v1", c)
		c.waitsInWaves(cilium, "Degraded")
		forgetRequests()

		c.patch("spec: {labels: {workloads.old: null, workloads.new: v1}}")

		Eventually(c.labels).Should(Equal(map[string]string{cilium.label: "v1", "workloads.new": "v1"}))
		Expect(secretWrites()).To(HaveLen(1))
	})

	It("are neither replayed nor skipped by a repair, a wiped record, a kill or a new Secret", func() {
		c := registeredCluster(inThreeWaves, allThree)
		c.comesUp(cilium)
		c.hasOnly(cilium, certs)
		cilium.generate(c).becomes("Degraded")
		c.waitsInWaves(cilium, "Degraded")

		c.tamper(func(s *corev1.Secret) { delete(s.Labels, certs.label) })
		c.hasOnly(cilium, certs)
		c.tamper(func(s *corev1.Secret) { s.Labels = map[string]string{secretTypeLabel: "cluster"}; s.Annotations = nil })
		c.hasOnly(cilium, certs)

		crashOperator()
		c.tamper(func(s *corev1.Secret) { delete(s.Labels, certs.label) })
		startOperator()
		c.settle()
		c.hasOnly(cilium, certs)

		c.deleteSecret()
		c.workloadsReport(v1alpha1.ReasonSecretAbsent, "")
		forgetRequests()
		cilium.undeploy(c)
		c.isBack()
		c.hasOnly(cilium, certs)
		Expect(secretWrites()).To(HaveExactElements("create"))

		By("going on with what became well while the operator was down")
		crashOperator()
		c.comesUp(cilium, certs)
		startOperator()
		c.comesUp(web)
		c.completesWaves()

		crashOperator()
		cilium.generate(c).becomes("Degraded")
		forgetRequests()
		startOperator()
		c.settle()
		c.completesWaves()
		Expect(secretWrites()).To(BeEmpty())
	})

	It("leave an adopted Secret the labels that it has, and order only the rest", func() {
		c := newCluster()
		registerByHand(c.name, c.server, func(s *corev1.Secret) {
			s.Annotations[v1alpha1.AdoptAnnotation] = c.key().String()
			s.Labels[cilium.label] = "v1"
			s.Labels[web.label] = "v1"
		})

		c.register(inThreeWaves, allThree)

		c.waitsInWaves(cilium, "does not exist")
		c.hasOnly(cilium, web)
		Expect(secretWrites()).To(HaveLen(1))
		c.comesUp(cilium, certs, web)
		c.completesWaves()
	})

	It("name an Application without the part that came from a Secret", func() {
		dns := createAddon("external-dns", withSetSpec("template.metadata.name", "dns-{{metadata.annotations.tenant}}"))
		c := registeredCluster(inThreeWaves, dns.at("v1"), web.at("v1"), withSecretValues("private-tenant", "private-zone"))
		c.workloadsReport(v1alpha1.ReasonWaitingForWave, `dns-\*\*\*[^,;]*does not exist`)
		Expect(statusesEventsAndLog()).NotTo(ContainSubstring("private-tenant"))

		parent := dns.generate(c)
		parent.deploysChild("zone-private-tenant")()
		parent.syncs(turnsHealthy)

		c.workloadsReport(v1alpha1.ReasonWaitingForWave, `zone-\*\*\*`)
		Expect(statusesEventsAndLog()).NotTo(ContainSubstring("private-tenant"))
	})

	It("are not complete while a typo hides the later ones, and hold back a label that is declared while the Secret is absent", func() {
		c := newCluster()
		c.provideInventory("workloads: {cilium: v1, certs: v1}\n")
		c.register(withInventory, inThreeWaves)
		c.waitsInWaves(cilium, "does not exist")

		c.provideInventory("workloads: {cilium: v1\n")
		c.reports(v1alpha1.ReasonInventoryInvalid)
		cilium.deploy(c)
		c.workloadsReport(v1alpha1.ReasonWaitingForWave, "later waves cannot be read")

		stopOperator()
		cilium.undeploy(c)
		remove(c.secret())
		c.provideInventory("workloads: {cilium: v1, certs: v1, web: v1}\n")
		startOperator()
		c.waitsInWaves(cilium, "does not exist")
		c.hasOnly(cilium)
	})

	It("order the labels that go from disabled to enabled", func() {
		selecting := func(name string) *addon {
			return createAddon(name, withSetSpec("generators", "[{clusters: {selector: {matchLabels: {workloads."+name+": enabled}}}}]"))
		}
		dns, shop := selecting("external-dns"), selecting("shop")
		c := registeredCluster(inThreeWaves, dns.at("disabled"), shop.at("disabled"))
		c.completesWaves()

		c.update(withSpec("labels: {workloads.external-dns: enabled, workloads.shop: enabled}"))

		c.waitsInWaves(dns, "does not exist")
		Expect(c.labels()).To(Equal(map[string]string{dns.label: "enabled", shop.label: "disabled"}))
		dns.deploy(c)
		Eventually(shop.on).WithArguments(c).Should(Equal("enabled"))
	})

	It("come up and drain under one set that cannot be evaluated, and makes the Applications of them all", func() {
		const selecting = `{clusters: {selector: {matchLabels: {"all.{{path.basename}}": enabled}}}}`
		all := createAddon("all", withSetSpec("generators", "[{matrix: {generators: ["+directoriesInGit+", "+selecting+"]}}]"),
			withSetSpec("template.metadata.name", "'{{path.basename}}-{{name}}'"), withSetSpec("template.spec.source.targetRevision", "main"))
		c := registeredCluster(withSpec("waves: [{labels: [all.a]}, {labels: [all.b]}]"), withSpec("labels: {all.a: enabled, all.b: enabled}"))
		var made []*addonApplication
		for _, name := range []string{"a", "b"} {
			Eventually(c.labels).Should(HaveLen(len(made) + 1))
			application := createAddonApplication(name+"-"+c.name, map[string]any{
				"project":     "default",
				"source":      map[string]any{"repoURL": "https://git.test/addons", "path": "all", "targetRevision": "main"},
				"destination": map[string]any{"server": c.server, "namespace": "all"},
			}, all.set)
			application.syncs(turnsHealthy)
			made = append(made, application)
		}
		c.completesWaves()

		c.update(draining())

		for i, application := range slices.Backward(made) {
			Eventually(c.labels).Should(HaveLen(i))
			c.settle()
			Expect(c.labels()).To(HaveLen(i))
			remove(application.object)
		}
		c.reportsDrained(v1alpha1.ReasonDrained)
	})

	Context("in a drain", func() {
		var (
			c    *cluster
			base client.Object
		)
		// register brings up the three waves, and an Application whose label is in none.
		register := func(edits ...edit) {
			GinkgoHelper()
			c = registeredCluster(append(edits, inThreeWaves, allThree, withSpec("labels: {base: 'on'}"))...)
			base = c.generatedBy(createDeployingSet("base", "{matchLabels: {base: 'on'}}"))
			c.comesUp(cilium, certs, web)
			c.completesWaves()
		}
		// comeOffInReverse calls stillWaits before each Application goes.
		comeOffInReverse := func(stillWaits func()) {
			GinkgoHelper()
			for left := []*addon{cilium, certs, web}; len(left) > 0; left = left[:len(left)-1] {
				going, staying := left[len(left)-1], left[:len(left)-1]
				c.hasOnly(staying...)
				// Argo CD's finalizer keeps the Application until its workloads have gone.
				Expect(k8s.Delete(ctx, going.generated[c].object)).To(Succeed())
				stillWaits()
				c.hasOnly(staying...)
				Expect(c.labels()).To(HaveKey("base"))
				going.undeploy(c)
			}
			Eventually(c.labels).Should(BeEmpty())
			stillWaits()
			remove(base)
		}
		stillDrains := func() {
			GinkgoHelper()
			c.settle()
			c.reportsDrained(v1alpha1.ReasonDraining)
			c.workloadsReport(v1alpha1.ReasonDraining, "")
		}

		It("come off in reverse as one removal, with the keys in no wave last, and come up in order again", func() {
			startGuardingOperator("--removal-budget=1", "--removal-delay=1s")
			register()

			c.update(draining())

			c.reports(v1alpha1.ReasonRemovalPending)
			comeOffInReverse(func() {
				stillDrains()
				Expect(c.get().Status.Removal).To(BeNil())
			})
			c.reportsDrained(v1alpha1.ReasonDrained)
			isRecord := func(r testenv.Request) bool { return r.IsWrite() && r.Resource == "configmaps" && r.Code < 400 }
			Expect(requests(isRecord)).To(HaveLen(1))

			c.patch("spec: {drain: {active: false}}")
			c.waitsInWaves(cilium, "does not exist")
			Expect(c.labels()).To(Equal(map[string]string{cilium.label: "v1", "base": "on"}))
			c.comesUp(cilium)
			c.hasOnly(cilium, certs)
		})

		It("need one approval on a protected cluster, even through a kill", func() {
			startGuardingOperator("--removal-budget=10%")
			register(protected)
			c.update(draining())
			Expect(c.reports(v1alpha1.ReasonRemovalHeld)).To(And(ContainSubstring("cilium-"+c.name), ContainSubstring("web-"+c.name)))
			c.hasOnly(cilium, certs, web)

			c.approve()

			c.hasOnly(cilium, certs)
			crashOperator()
			startOperator("--removal-budget=10%")
			comeOffInReverse(stillDrains)
			c.reportsDrained(v1alpha1.ReasonDrained)
		})

		It("stay while the removal of a later wave's label, which has left the spec meanwhile, is held", func() {
			startGuardingOperator("--removal-budget=0")
			register()
			c.update(draining())
			c.reports(v1alpha1.ReasonRemovalHeld)
			c.approve()
			c.hasOnly(cilium, certs)
			c.patch("spec: {labels: {workloads.certs: null}}")
			c.reports(v1alpha1.ReasonRemovalHeld)

			web.undeploy(c)

			stillDrains()
			c.hasOnly(cilium, certs)

			c.approve()
			c.hasOnly(cilium)
			stillDrains()
			c.hasOnly(cilium)
			certs.undeploy(c)
			c.hasOnly()
		})

		It("come off in reverse before the unregistration under deletionPolicy: Drain, on one approval", func() {
			startGuardingOperator("--removal-budget=0")
			register(drainingOnDeletion)
			c.delete()
			c.reports(v1alpha1.ReasonRemovalHeld)

			c.approve()

			comeOffInReverse(func() {
				// settle cannot be used under this policy. A rotation also takes a whole reconcile.
				token := uniqueName("token")
				c.provideToken(token)
				Eventually(c.token).Should(Equal(token))
				c.reports(v1alpha1.ReasonDeleting)
			})
			c.disappears()
			Expect(registrations()).To(BeEmpty())
		})
	})
})
