package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/status"
)

var _ = Describe("The commands, during waves and rollouts", func() {
	BeforeEach(installArgoCRDs)

	It("show why a rollout is held, approve it, and wait for its end", func() {
		web := createAddon("web")
		fleet := web.runsOn(3)
		first, rest := web.startsRolling("v2", fleet)
		Expect(errorOf(run("status", "--check"))).To(MatchError(ContainSubstring("Rollout of argocd/web: 0 done, 1 in flight, 2 waiting\n")))
		Expect(errorOf(run("status", first.name, "--applications", "--check"))).To(MatchError(ContainSubstring("UpdateInFlight")))
		Expect(errorOf(run("status", "--wait=1ms"))).To(MatchError(ContainSubstring("Not settled after 1ms: Rollout of argocd/web: 0 done")))

		web.generate(first).syncs(prunesKinds("StatefulSet"))
		eachReports(v1alpha1.ReasonUpdateHeld, rest)
		Expect(errorOf(run("status", "--check", "--show", web.label))).To(MatchError(And(
			MatchRegexp(`0 done, 0 in flight, 2 waiting, 1 failed; held, as it went wrong on `+first.key().String()+`: .*StatefulSet`),
			MatchRegexp(first.name+` +Failed +v2 `), MatchRegexp(rest[0].name+` +Held +v1 `),
		)))
		Expect(errorOf(run("status", first.name, "--check"))).To(MatchError(ContainSubstring("UpdateFailed")))
		var detail status.Detail
		Expect(yaml.UnmarshalStrict([]byte(must(run("status", rest[0].name, "-o=json"))), &detail)).To(Succeed())
		Expect(detail).To(And(
			HaveField("Updates", ConsistOf(HaveField("HeldBy.Cluster", first.key().String()))),
			HaveField("WaitingKeys", ConsistOf(status.WaitingKey{Key: web.label})),
			HaveField("Rollouts", ConsistOf(HaveField("Held", 2))),
		))

		for _, selection := range []string{"--all-namespaces", first.name, rest[0].name} {
			Expect(errorOf(run("status", selection, "--wait=1m"))).To(MatchError(MatchRegexp(`^exit status 2(?s:.*)\nStopped waiting: .*StatefulSet`)))
		}

		Expect(errorOf(run("reject", rest[0].name))).To(MatchError(ContainSubstring("revert it")))
		Expect(run("reject", "--all")).To(ContainSubstring("No deletion is held"))
		shown := must(run("approve", "--all"))
		Expect(strings.Count(shown, "(failed update ")).To(Equal(1))
		Expect(shown).To(ContainSubstring("even if resources of the kind StatefulSet.apps are pruned"))
		web.rollsOn("v2", prunesKinds("StatefulSet"), rest)
		Expect(run("status", "--wait=1m")).To(HavePrefix("3 of 3 healthy\n"))
	})

	It("keep waiting for a held rollout whose end is on its way", func() {
		web := createAddon("web")
		shared := newCluster()
		commit := func(version string) { shared.provideInventory("workloads: {web: " + version + "}") }
		commit("v1")
		fromShared := withSpec("inventoryRef: {name: " + shared.name + "}")
		fleet := []*cluster{registeredCluster(fromShared), registeredCluster(fromShared)}
		web.deploy(fleet...)
		commit("v2")
		reached, rest := web.reaches("v2", 1, fleet)
		first, held := reached[0], rest[0]
		web.generate(first).syncs(turnsDegraded)
		held.reports(v1alpha1.ReasonUpdateHeld)
		eachWaitEndsWith := func(ending string) {
			GinkgoHelper()
			for _, c := range fleet {
				Expect(fleetcluster("status", c.name, "-n", namespace, "--wait=1ms")).To(And(HaveField("Code", 2), HaveField("Stderr", MatchRegexp("(?m)^"+ending))))
			}
		}
		const stops, runsOut = "Stopped waiting", "Not settled after"
		eachWaitEndsWith(stops)

		By("seeing a revert and a fix before the operator has")
		stopOperator()
		commit("v1")
		eachWaitEndsWith(runsOut)
		commit("v3")
		eachWaitEndsWith(runsOut)

		By("giving the fix its chance")
		startOperator()
		web.reaches("v3", 1, fleet)
		eachWaitEndsWith(runsOut)
		web.generate(first).syncs(staysProgressing)
		eachWaitEndsWith(runsOut)
		web.generated[first].becomes("Degraded")
		eachWaitEndsWith(stops)

		By("seeing an approval before the operator has")
		stopOperator()
		held.update(func(fc *v1alpha1.FleetCluster) { fc.Labels = map[string]string{"ring": "late"} })
		Expect(run("approve", "-l=ring=none")).To(ContainSubstring("no update has failed"))
		Expect(run("approve", "-l=ring=late")).To(HaveSuffix("Approved " + held.key().String() + ".\n"))
		held.update(func(fc *v1alpha1.FleetCluster) { fc.Labels = nil })
		eachWaitEndsWith(runsOut)
		startOperator()
		web.reaches("v3", 2, fleet)
	})

	It("accept a failed update that holds nobody", func() {
		web := createAddon("web")
		c := web.runsOn(1)[0]
		web.commit("v2", c)
		web.rollsOn("v2", prunesKinds("StatefulSet"), []*cluster{c})
		Expect(errorOf(run("status", "--wait=1m"))).To(MatchError(ContainSubstring("Stopped waiting")))
		Expect(errorOf(run("status", "--check"))).To(MatchError(MatchRegexp(c.name + ` +Failed `)))

		By("stopping the wait although a further change has followed, as that is no revert")
		web.commit("v3", c)
		web.rollsOn("v3", prunesKinds(), []*cluster{c})
		Eventually(c.updateOf).WithArguments(web).Should(HaveField("Started.FollowsFailure", true))
		Expect(errorOf(run("status", "--wait=1m"))).To(MatchError(ContainSubstring("Stopped waiting")))

		Expect(paste(printedCommand("approve", "status", "-A")).Stdout).To(ContainSubstring("has pruned StatefulSet.apps database"))
		Expect(run("status", "--wait=1m")).To(HavePrefix("1 of 1 healthy\n"))
	})

	It("show the wave that is waited for, and pass once the last is up", func() {
		network := createAddon("network")
		shop := createAddon("shop")
		c := registeredCluster(withSpec(`labels: {workloads.network: v1, workloads.shop: v1},
  waves: [{labels: [workloads.network]}, {labels: ["workloads.*"]}]`))
		Expect(errorOf(run("status", c.name, "--check"))).To(MatchError(And(
			MatchRegexp(`WorkloadsReady: +False: .*network-`+c.name), ContainSubstring("2. workloads.*; held back: workloads.shop\n"),
		)))
		Expect(errorOf(run("status", "--applications", "--check"))).To(MatchError(ContainSubstring(v1alpha1.ReasonWaitingForWave)))

		network.deploy(c)
		Eventually(c.labels).Should(HaveKey(shop.label))
		shop.deploy(c)
		Expect(run("status", "--wait=1m")).To(MatchRegexp(c.name + ` +Healthy +2 Healthy`))
	})
})
