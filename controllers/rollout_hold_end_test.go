package controllers_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("The hold of a rollout", Ordered, ContinueOnFailure, func() {
	var web *addon
	prunesDatabase := prunesKinds("StatefulSet")

	BeforeAll(installArgoCRDs)
	BeforeEach(func() { web = createAddon("web") })

	It("ends with a revert, also for a cluster that had the version before the rollout", func() {
		clusters := web.runsOn(3)
		web.commit("v2", clusters[0])
		web.rollsOn("v2", turnsHealthy, clusters[:1])
		rolloutEnds(clusters)
		first, _ := web.goesWrong("v2", prunesDatabase, clusters[1:])

		web.commit("v1", clusters...)

		web.rollsOn("v1", turnsHealthy, []*cluster{first, clusters[0]})
		rolloutEnds(clusters)
	})

	It("ends with a revert of the last commit, while the one before it is still rolling", func() {
		clusters := web.runsOn(3)
		first, rest := web.startsRolling("v2", clusters)
		web.commit("v3", first)
		web.rollsOn("v3", prunesDatabase, []*cluster{first})
		web.commit("v3", rest...)
		web.staysHeld("v3", rest)

		web.commit("v2", clusters...)

		web.rollsOn("v2", turnsHealthy, clusters)
		rolloutEnds(clusters)
	})

	It("ends with a revert that the cluster which went wrong is too suspended to take", func() {
		clusters := web.runsOn(2)
		first, rest := web.goesWrong("v2", turnsDegraded, clusters)
		first.update(suspended)
		web.commit("v1", clusters...)
		rolloutEnds(rest)
		Eventually(first.updateOf).WithArguments(web).Should(HaveField("Failure()", BeNil()))

		web.commit("v3", clusters...)

		web.rollsOn("v3", turnsHealthy, rest)
	})

	It("comes for a revert too, if that turns out badly", func() {
		clusters := web.runsOn(3)
		first, rest := web.startsRolling("v2", clusters)
		web.deploy(first)
		second, rest := web.reaches("v2", 1, rest)
		web.deploy(second...)
		web.reaches("v2", 1, rest)
		web.generate(rest[0]).startsToSync()

		web.commit("v1", rest...)
		Eventually(web.on).WithArguments(rest[0]).Should(Equal("v1"))
		web.commit("v1", first, second[0])
		web.generate(rest[0]).syncs(turnsDegraded)

		web.staysHeld("v1", []*cluster{first, second[0]})
	})

	It("lasts if only the cluster that went wrong is reverted, however well it then is", func() {
		first, rest := web.goesWrong("v2", turnsDegraded, web.runsOn(2))

		web.commit("v1", first)
		web.rollsOn("v1", turnsHealthy, []*cluster{first})

		first.settle()
		web.staysHeld("v2", rest)
		Expect(rest[0].reports(v1alpha1.ReasonUpdateHeld)).NotTo(ContainSubstring("well again"))
	})

	It("lasts after a prune, though a further version settles there before the others have it", func() {
		clusters := web.runsOn(2)
		for _, version := range []string{"v2", "v3"} {
			web.commit(version, clusters[0])
			web.rollsOn(version, prunesDatabase, clusters[:1])
			Eventually(clusters[0].updateOf).WithArguments(web).Should(HaveField("Failure()", Not(BeNil())))
		}
		clusters[0].settle()

		web.commit("v3", clusters[1])

		web.staysHeld("v3", clusters[1:])
	})

	It("lasts through a typo in the shared defaults, and through a suspension in which the record is wiped", func() {
		share := func(text string) {
			defaults := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "defaults"}}
			put(defaults, func(cm *corev1.ConfigMap) { cm.Data = map[string]string{"all.yaml": text} })
		}
		share("workloads: {web: v1}\n")
		clusters := []*cluster{newCluster(), newCluster()}
		for _, c := range clusters {
			c.provideInventory("themes: {env: prod}\n")
			c.register(withInventory, withSpec("inventoryRef: {defaults: [{name: defaults, key: all.yaml}]}"))
		}
		web.deploy(clusters...)
		share("workloads: {web: v2}\n")
		first, rest := web.reaches("v2", 1, clusters)
		web.generate(first[0]).syncs(prunesDatabase)
		web.staysHeld("v2", rest)
		web.commit("v1", first...)
		web.rollsOn("v1", turnsHealthy, first)

		share("workloads: {web: v2\n")
		eachReports(v1alpha1.ReasonInventoryInvalid, clusters)
		settleEach(slices.Concat(rest, first))
		share("workloads: {web: v2}\n")
		web.staysHeld("v2", rest)

		rest[0].update(suspended)
		eachReports(v1alpha1.ReasonSuspended, rest)
		rest[0].tamper(func(s *corev1.Secret) { s.Annotations = nil })
		first[0].settle()
		rest[0].update(resumed)
		web.staysHeld("v2", rest)
	})

	It("keeps back neither a new wave's label nor the repair of an annotation", func() {
		cilium := createAddon("cilium", withSetSpec("template.spec.source.path", "zones/{{metadata.annotations.zone}}"))
		var clusters []*cluster
		for range 2 {
			c := registeredCluster(inThreeWaves, cilium.at("v1"), withSpec("annotations: {zone: north, team: red}"))
			c.comesUp(cilium)
			clusters = append(clusters, c)
		}
		_, rest := cilium.goesWrong("v2", turnsDegraded, clusters)
		held := rest[0]
		held.completesWaves()

		web.commit("v1", held)
		held.comesUp(web)
		held.completesWaves()

		stopOperator()
		held.tamper(func(s *corev1.Secret) { delete(s.Annotations, "zone") })
		held.update(withSpec("annotations: {team: blue}"))
		startOperator()
		Eventually(held.annotations).Should(And(HaveKeyWithValue("zone", "north"), HaveKeyWithValue("team", "blue")))
		cilium.staysHeld("v2", rest)
	})

	It("does not name what was pruned, if the name may have an old value from a Secret", func() {
		dns := createAddon("dns", withSetSpec("template.spec.source.path", "zones/{{metadata.annotations.zone}}"))
		c := dns.runsOn(1, withSecretValues("private-tenant", "private-old"))[0]
		application := dns.generate(c)
		application.deployed = append(application.deployed, deployedResource{Group: "cert-manager.io", Kind: "Certificate", Name: "private-old"})
		application.becomes("Healthy")

		provideSecretValues("private-tenant", "private-new")
		Eventually(c.annotations).Should(HaveKeyWithValue("zone", "private-new"))
		dns.generate(c).syncs(prunesKinds("Certificate"))

		Eventually(c.events).Should(ContainElement(ContainSubstring(v1alpha1.ReasonUpdateFailed)))
		Expect(statusesEventsAndLog()).To(And(ContainSubstring("has pruned a Certificate"), Not(ContainSubstring("private-"))))
	})
})
