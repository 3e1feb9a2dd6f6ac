package controllers_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("An update", Ordered, ContinueOnFailure, func() {
	BeforeAll(installArgoCRDs)

	It("reaches one cluster, then two more for each that settles well, up to a budget that is rounded up", func() {
		startOperator("--update-budget=35%")
		web := createAddon("web")
		clusters := web.runsOn(9)

		first, rest := web.startsRolling("v2", clusters)
		first.becomesReady()
		Expect(first.updateOf(web).IsInFlight()).To(BeTrue())
		Expect(rest[0].updateOf(web).Waiting).NotTo(BeNil())
		Expect(rest[0].condition(v1alpha1.ConditionStalled)).To(BeZero())

		web.deploy(first)
		two, rest := web.reaches("v2", 2, rest)
		first.updateBecomes(web, v1alpha1.UpdateStateSettled)
		web.deploy(two...)
		four, rest := web.reaches("v2", 4, rest)
		web.deploy(four[0])
		fifth, rest := web.reaches("v2", 1, rest)

		web.rollsOn("v2", turnsHealthy, slices.Concat(four[1:], fifth, rest))
		rolloutEnds(clusters)
	})

	It("has not settled by health that is older than it, and costs no request for other Applications or once it is done", core, func() {
		web, other := createAddon("web"), createAddon("other")
		clusters := web.runsOn(2, other.at("v1"))
		other.deploy(clusters...)
		first, rest := web.startsRolling("v2", clusters)

		By("waiting while the set has not updated the Application, whatever Argo CD says of the old spec")
		application := web.generated[first]
		application.flaps()
		application.syncs(turnsHealthy)
		web.reaches("v2", 1, clusters)
		causeNoRequest(other.generate(rest[0]))

		By("waiting while the status is of the old spec, and then until the new one is Synced and Healthy")
		web.generate(first)
		web.reaches("v2", 1, clusters)
		application.startsToSync()
		web.reaches("v2", 1, clusters)
		application.endsSync(staysProgressing)
		web.reaches("v2", 1, clusters)
		rest[0].reports(v1alpha1.ReasonUpdatePending)

		application.becomes("Healthy")
		web.rollsOn("v2", turnsHealthy, rest)
		rolloutEnds(clusters)
		causeNoRequest(application, other.generate(first))
	})

	It("goes to expendable clusters first and to protected ones last, and to one at a time in a small fleet", func() {
		web := createAddon("web", neverPruning)
		// Neither the names nor the commit are in that order.
		last, second, first, third := web.runsOn(1, protected)[0], web.runsOn(1)[0], web.runsOn(1, expendable)[0], web.runsOn(1)[0]
		first.becomesExpendable()
		stopOperator()
		web.commit("v2", last, second, third, first)
		startOperator()

		reached, rest := web.reaches("v2", 1, []*cluster{first, second, third, last})
		Expect(reached).To(ConsistOf(first))
		for range 2 {
			web.deploy(reached...)
			reached, rest = web.reaches("v2", 1, rest)
		}
		Expect(rest).To(ConsistOf(last))
		web.rollsOn("v2", turnsHealthy, append(reached, last))
	})

	It("that may prune is first put to the guard on a protected cluster, and then takes its turn on that one approval", func() {
		startGuardingOperator("--removal-budget=10%")
		web := createAddon("web")
		first, guarded := web.runsOn(1)[0], web.runsOn(1, protected)[0]
		web.commit("v2", first, guarded)
		guarded.reports(v1alpha1.ReasonRemovalHeld)
		Eventually(web.on).WithArguments(first).Should(Equal("v2"))

		guarded.approve()

		guarded.reports(v1alpha1.ReasonUpdatePending)
		guarded.settle()
		Expect(web.on(guarded)).To(Equal("v1"))
		web.rollsOn("v2", turnsHealthy, []*cluster{first, guarded})
		rolloutEnds([]*cluster{first, guarded})
	})

	It("that is a removal too goes on by itself once the guard's budget allows it", func() {
		startGuardingOperator("--removal-budget=100%", "--removal-delay=0s")
		web := createAddon("web", withSetSpec("template.spec.source.path", "zones/{{metadata.annotations.zone}}"))
		c := web.runsOn(1, withSpec("annotations: {zone: north}"))[0]

		c.patch("spec: {annotations: null}")

		Eventually(c.annotations).ShouldNot(HaveKey("zone"))
	})

	It("of one cluster flows with no wait, and again before it has settled", func() {
		web := createAddon("web")
		c := web.runsOn(2)[0]

		for _, version := range []string{"v2", "v3"} {
			web.commit(version, c)
			Eventually(web.on).WithArguments(c).Should(Equal(version))
		}

		web.deploy(c)
		rolloutEnds([]*cluster{c})
		Expect(c.events()).NotTo(ContainElement(ContainSubstring(v1alpha1.ReasonUpdatePending)))
	})

	It("is no change that nothing renders, nor one to an Application that is synced by hand or by RollingSync", func() {
		web := createAddon("web", withSetSpec("template.metadata.labels", "{team: '{{metadata.labels.team}}'}"))
		manual := createAddon("manual", withSetSpec("template.spec.syncPolicy", "{}"))
		stepped := createAddon("stepped", withSetSpec("strategy", "{type: RollingSync}"))
		clusters := web.runsOn(2, manual.at("v1"), stepped.at("v1"), withSpec("labels: {team: a, unread: a}"))
		manual.deploy(clusters...)
		stepped.deploy(clusters...)
		for _, c := range clusters {
			patch(stepped.generated[c].object, "spec: {syncPolicy: null}") // As RollingSync does.
		}

		for _, c := range clusters {
			c.update(withSpec("labels: {workloads.manual: v2, workloads.stepped: v2, team: b, unread: b}"))
		}

		for _, c := range clusters {
			Eventually(c.labels).Should(Equal(map[string]string{web.label: "v1", manual.label: "v2", stepped.label: "v2", "team": "b", "unread": "b"}))
		}
		rolloutEnds(clusters)
	})

	It("stops waiting under --update-budget=off, while a budget of 0 is refused", func() {
		web := createAddon("web")
		clusters := web.runsOn(2)
		web.goesWrong("v2", turnsDegraded, clusters)

		startOperator("--update-budget=off")

		web.reaches("v2", 2, clusters)
		web.commit("v3", clusters...)
		web.reaches("v3", 2, clusters)
		rolloutEnds(clusters)

		refused := must(hub.LaunchOperator(ctx, testenv.OperatorOptions{Flags: []string{"--update-budget=0"}}))
		DeferCleanup(refused.Kill)
		Eventually(refused.Running).Should(BeFalse())
		Expect(refused.Log()).To(MatchRegexp("update-budget.*off"))
	})

	It("of two sets rolls for each by itself", func() {
		web, dns := createAddon("web"), createAddon("dns")
		clusters := web.runsOn(3, dns.at("v1"))
		dns.deploy(clusters...)
		for _, c := range clusters {
			c.update(withSpec("labels: {workloads.web: v2, workloads.dns: v2}"))
		}
		broken, held := web.reaches("v2", 1, clusters)
		dns.reaches("v2", 1, clusters)

		web.generate(broken[0]).syncs(turnsDegraded)

		web.staysHeld("v2", held)
		dns.rollsOn("v2", turnsHealthy, clusters)
		web.staysHeld("v2", held)
	})

	It("of an annotation that two sets read waits for both, and is held by either", func() {
		source := withSetSpec("template.spec.source.helm", "{parameters: [{name: channel, value: '{{metadata.annotations.channel}}'}]}")
		web, dns := createAddon("web", source), createAddon("dns", source)
		clusters := web.runsOn(2, dns.at("v1"), withSpec("annotations: {channel: stable}"))
		dns.deploy(clusters...)
		first, second := clusters[0], clusters[1]
		first.update(withSpec("annotations: {channel: edge}"))
		Eventually(first.annotations).Should(HaveKeyWithValue("channel", "edge"))
		second.update(withSpec("annotations: {channel: edge}"))
		second.reports(v1alpha1.ReasonUpdatePending)

		web.deploy(first)
		dns.generate(first).syncs(turnsDegraded)

		Expect(second.reports(v1alpha1.ReasonUpdateHeld)).To(ContainSubstring("dns-" + first.name))
		Expect(second.annotations()).To(HaveKeyWithValue("channel", "stable"))
		dns.generate(first).becomes("Healthy")
		Eventually(second.annotations).Should(HaveKeyWithValue("channel", "edge"))
	})

	It("to a newer version in mid-rollout starts again with one cluster, for which the old results do not vouch", func() {
		startOperator("--update-budget=100%")
		web := createAddon("web")
		clusters := web.runsOn(5)
		first, rest := web.startsRolling("v2", clusters)
		web.deploy(first)
		inFlight, waiting := web.reaches("v2", 2, rest)

		// The clusters that wait come first, so that none of them is still due for v2 when a place is free.
		web.commit("v3", slices.Concat(waiting, inFlight, []*cluster{first})...)
		web.deploy(inFlight...)

		reached, rest := web.reaches("v3", 1, clusters)
		web.generate(reached[0]).syncs(turnsDegraded)
		web.staysHeld("v3", rest)
		Expect(web.on(waiting[0])).NotTo(Equal("v2"))
	})

	DescribeTable("rolls, and is held, for a set that has",
		func(generator string) {
			apps := createOpaqueAddon("apps", generator)
			clusters := apps.runsOn(3)
			first, rest := apps.goesWrong("v2", turnsDegraded, clusters)

			apps.generate(first).becomes("Healthy")

			apps.reaches("v2", 1, rest)
			apps.rollsOn("v2", turnsHealthy, rest)
			rolloutEnds(clusters)
		},
		Entry("a Git generator", directoriesInGit),
		Entry("a plugin", elementsOfAPlugin),
	)

	It("of an app of apps waits for the children, and is held by their health and their prunes", func() {
		root := createAddon("root")
		clusters := root.runsOn(2)
		children := map[*cluster]*addonApplication{}
		for _, c := range clusters {
			children[c] = root.generate(c).deploysChild("child-" + c.name)()
			children[c].syncs(turnsHealthy)
			root.deploy(c)
		}
		first, rest := root.startsRolling("v2", clusters)
		parent, child := root.generate(first), children[first]

		parent.startsToSync()
		child.respecify(parent.spec)
		parent.endsSync(turnsHealthy)
		root.reaches("v2", 1, clusters)
		child.syncs(turnsDegraded)
		Expect(rest[0].reports(v1alpha1.ReasonUpdateHeld)).To(ContainSubstring(child.name))

		child.syncs(prunesKinds("StatefulSet"))
		Eventually(rest[0].reports).WithArguments(v1alpha1.ReasonUpdateHeld).Should(ContainSubstring("StatefulSet"))
		root.staysHeld("v2", rest)
	})

	It("holds back no wave of a new cluster", func() {
		cilium, web := createAddon("cilium"), createAddon("web")
		web.goesWrong("v2", turnsDegraded, web.runsOn(2))

		c := registeredCluster(inThreeWaves, cilium.at("v1"), web.at("v2"))

		c.comesUp(cilium, web)
		c.completesWaves()
	})
})
