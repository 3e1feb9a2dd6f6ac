package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("An update that turns out badly", Ordered, ContinueOnFailure, func() {
	var web *addon

	// holds sees a cluster held by another, for just this cause, and returns the message.
	holds := func(failed, held *cluster, result v1alpha1.UpdateResult) string {
		GinkgoHelper()
		message := held.reports(v1alpha1.ReasonUpdateHeld)
		Expect(message).To(And(ContainSubstring(failed.name), ContainSubstring("fleetcluster approve")))
		Expect(held.stalls()).To(Equal(message))
		Expect(held.updateOf(web).HeldBy()).To(And(HaveField("Cluster", failed.key().String()), HaveField("Results", ConsistOf(result))))
		Expect(web.on(held)).To(Equal("v1"))
		failed.becomesReady()
		Eventually(failed.events).Should(ContainElement("Warning UpdateFailed"))
		Expect(failed.updateOf(web).Failure()).To(Equal(held.updateOf(web).HeldBy()))
		return message
	}

	BeforeAll(installArgoCRDs)
	BeforeEach(func() { web = createAddon("web") })

	DescribeTable("holds the rest until its Application is well again, if",
		func(outcome syncOutcome, cause v1alpha1.UpdateCause, words string) {
			clusters := web.runsOn(2)
			first, rest := web.goesWrong("v2", outcome, clusters)
			Expect(holds(first, rest[0], v1alpha1.UpdateResult{Cause: cause})).To(MatchRegexp("web-%s.*%s", first.name, words))

			web.generate(first).syncs(staysProgressing)
			web.reaches("v2", 1, clusters)
			web.generate(first).becomes("Healthy")

			web.rollsOn("v2", turnsHealthy, rest)
			rolloutEnds(clusters)
			Expect(rest[0].condition(v1alpha1.ConditionStalled)).To(BeZero())
		},
		Entry("its sync fails", failsToSync, v1alpha1.UpdateCauseSyncFailed, "failed"),
		Entry("it becomes Degraded", turnsDegraded, v1alpha1.UpdateCauseDegraded, "Degraded"),
	)

	It("holds the rest if it has not settled in time, until it does", func() {
		startOperator("--update-timeout=2s")
		clusters := web.runsOn(2)
		web.commit("v2", clusters...)
		reached, rest := web.reaches("v2", 1, clusters)
		web.generate(reached[0]).syncs(staysProgressing)

		holds(reached[0], rest[0], v1alpha1.UpdateResult{Cause: v1alpha1.UpdateCauseTimedOut})

		web.generate(reached[0]).becomes("Healthy")
		web.rollsOn("v2", turnsHealthy, rest)
		rolloutEnds(clusters)
	})

	It("holds the rest if it prunes, however well it is, and an approval accepts those kinds for that rollout only", func() {
		clusters := web.runsOn(4)
		first, rest := web.goesWrong("v2", prunesKinds("StatefulSet", "ConfigMap", "Secret"), clusters)
		Expect(holds(first, rest[0], v1alpha1.UpdateResult{Cause: v1alpha1.UpdateCausePruned, Kind: "StatefulSet.apps"})).To(ContainSubstring("StatefulSet"))
		web.generate(first).syncs(prunesKinds("StatefulSet", "ConfigMap", "Secret")) // It has nothing left to prune.
		rest[0].annotateApproval("another-failure")
		web.staysHeld("v2", rest)

		rest[0].acceptFailure()

		second, rest := web.reaches("v2", 1, rest)
		web.generate(second[0]).syncs(prunesKinds("StatefulSet"))
		third, rest := web.reaches("v2", 1, rest)
		web.generate(third[0]).syncs(prunesKinds("StatefulSet", "PersistentVolumeClaim"))
		Expect(rest[0].reports(v1alpha1.ReasonUpdateHeld)).To(And(ContainSubstring(third[0].name), ContainSubstring("PersistentVolumeClaim")))

		By("taking an approval on the cluster where it went wrong")
		third[0].acceptFailure()
		web.rollsOn("v2", prunesKinds("StatefulSet", "PersistentVolumeClaim"), rest)
		rolloutEnds(clusters)

		By("rolling a version that prunes only ConfigMaps and Secrets, and then holding the same prune as before")
		web.commit("v3", clusters...)
		web.rollsOn("v3", prunesKinds("ConfigMap", "Secret"), clusters)
		rolloutEnds(clusters)
		web.goesWrong("v4", prunesKinds("StatefulSet"), clusters)
	})

	It("goes on after an approval of its ill health, but is held by another cause", func() {
		clusters := web.runsOn(4)
		_, rest := web.goesWrong("v2", turnsDegraded, clusters)

		rest[0].acceptFailure()

		second, rest := web.reaches("v2", 1, rest)
		web.generate(second[0]).syncs(turnsDegraded)
		third, rest := web.reaches("v2", 1, rest)
		web.generate(third[0]).syncs(failsToSync)
		holds(third[0], rest[0], v1alpha1.UpdateResult{Cause: v1alpha1.UpdateCauseSyncFailed})
	})

	DescribeTable("is not rolled back, and a revert ends the hold, after it",
		func(outcome syncOutcome) {
			clusters := web.runsOn(3)
			first, _ := web.goesWrong("v2", outcome, clusters)
			Expect(web.on(first)).To(Equal("v2"))
			forgetRequests()

			web.commit("v1", clusters...)

			web.reaches("v1", 3, clusters)
			eachReports(v1alpha1.ReasonReconciled, clusters)
			web.deploy(first)
			rolloutEnds(clusters)
			Expect(secretWrites()).To(HaveLen(1))

			By("holding the same version again")
			web.goesWrong("v2", outcome, clusters)
		},
		Entry("became Degraded", turnsDegraded),
		Entry("pruned", prunesKinds("StatefulSet")),
	)

	It("is reverted also on the clusters that were done, and the revert may prune what it added", func() {
		clusters := web.runsOn(4)
		for _, c := range clusters {
			web.generate(c).syncs(prunesKinds("PersistentVolumeClaim")) // So it is v2 that adds one.
		}
		first, rest := web.startsRolling("v2", clusters)
		web.generate(first).syncs(turnsHealthy)
		second, rest := web.reaches("v2", 1, rest)
		web.deploy(second...)
		third, rest := web.reaches("v2", 1, rest)
		web.generate(third[0]).syncs(turnsDegraded)
		web.staysHeld("v2", rest)

		web.commit("v1", clusters...)

		web.rollsOn("v1", prunesKinds("PersistentVolumeClaim"), []*cluster{first, second[0], third[0]})
		rolloutEnds(clusters)
		Expect(web.on(rest[0])).To(Equal("v1"))
	})

	It("lets a further change through where it went wrong, and the rest follow only if they have that change and it is good", func() {
		clusters := web.runsOn(3)
		first, rest := web.goesWrong("v2", turnsDegraded, clusters)

		web.commit("v3", clusters...)
		Eventually(web.on).WithArguments(first).Should(Equal("v3"))
		web.reaches("v3", 0, rest)
		web.generate(first).syncs(turnsDegraded)
		web.staysHeld("v3", rest)

		By("not taking a fix on that cluster alone for proof of the version that the rest wait with")
		web.commit("v4", first)
		web.rollsOn("v4", turnsHealthy, []*cluster{first})
		first.settle()
		Expect([]string{web.on(rest[0]), web.on(rest[1])}).To(ContainElement("v1"))

		web.commit("v4", rest...)
		web.rollsOn("v4", turnsHealthy, rest)
		rolloutEnds(clusters)
	})

	It("keeps a pruning version from the rest when only the cluster where it went wrong is reverted", func() {
		first, rest := web.goesWrong("v2", prunesKinds("StatefulSet"), web.runsOn(2))

		web.commit("v1", first)
		web.rollsOn("v1", turnsHealthy, []*cluster{first})

		first.settle()
		web.staysHeld("v2", rest)
	})

	It("holds a later update although nobody waited, and even once its cluster is suspended or deleted", func() {
		clusters := web.runsOn(2)
		first, later := clusters[0], clusters[1:]
		web.commit("v2", first)
		web.rollsOn("v2", turnsDegraded, clusters[:1])
		Eventually(first.events).Should(ContainElement("Warning UpdateFailed"))

		web.commit("v2", later...)
		web.staysHeld("v2", later)
		first.update(suspended)
		first.settle()
		web.staysHeld("v2", later)
		first.delete()
		web.undeploy(first)
		first.disappears()
		web.staysHeld("v2", later)
		crashOperator()
		startOperator()
		web.staysHeld("v2", later)

		later[0].acceptFailure()
		web.rollsOn("v2", turnsHealthy, later)
		rolloutEnds(later)
	})

	It("holds no rotation, repair, other key, new Application, new cluster or drain, and a new Secret has the old version", func() {
		dns := createAddon("dns")
		_, rest := web.goesWrong("v2", turnsDegraded, web.runsOn(3))
		c := rest[0]

		c.provideToken("second-token")
		Eventually(c.token).Should(Equal("second-token"))
		c.update(withSpec("labels: {workloads.dns: v1, team: a}"))
		flowing := map[string]string{web.label: "v1", dns.label: "v1", "team": "a"}
		Eventually(c.labels).Should(Equal(flowing))
		c.tamper(func(s *corev1.Secret) { delete(s.Labels, web.label) })
		Eventually(c.labels).Should(Equal(flowing))
		c.tamper(func(s *corev1.Secret) { s.Labels[web.label] = "tampered" })
		Eventually(c.labels).Should(Equal(flowing))
		c.tamper(func(s *corev1.Secret) { s.Labels = map[string]string{secretTypeLabel: "cluster"}; s.Annotations = nil })
		Eventually(c.labels).Should(Equal(flowing))

		c.deleteSecret()
		web.undeploy(c)
		Eventually(registrations).Should(HaveLen(3))
		Eventually(c.isRegistered).Should(BeTrue())
		Expect(c.labels()).To(Equal(flowing))
		web.staysHeld("v2", rest)

		Expect(web.on(registeredCluster(web.at("v2")))).To(Equal("v2"))
		rest[1].update(draining())
		Eventually(rest[1].labels).Should(BeEmpty())
		web.staysHeld("v2", rest[:1])
	})

	It("is told without a value from a Secret, in an Application's name or in what it renders", func() {
		dns := createAddon("dns",
			withSetSpec("template.metadata.name", "dns-{{metadata.annotations.tenant}}-{{name}}"),
			withSetSpec("template.spec.source.path", "zones/{{metadata.annotations.zone}}"))
		clusters := dns.runsOn(2, withSecretValues("private-tenant", "private-old"))

		provideSecretValues("private-tenant", "private-new")
		dns.commit("v2", clusters...)

		reached, rest := dns.reaches("v2", 1, clusters)
		rest[0].reports(v1alpha1.ReasonUpdatePending)
		Expect(rest[0].annotations()).To(HaveKeyWithValue("zone", "private-old"))
		Expect(statusesEventsAndLog()).NotTo(ContainSubstring("private-"))
		dns.generate(reached[0]).syncs(turnsDegraded)
		Expect(rest[0].reports(v1alpha1.ReasonUpdateHeld)).To(ContainSubstring("dns-***-" + reached[0].name))
		Eventually(reached[0].events).Should(ContainElement("Warning UpdateFailed"))
		Expect(statusesEventsAndLog()).NotTo(ContainSubstring("private-"))
	})
})
