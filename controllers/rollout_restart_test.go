package controllers_test

import (
	"net/http"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("A rollout whose operator is killed", Ordered, ContinueOnFailure, func() {
	var web *addon

	whileDown := func(happen func()) {
		GinkgoHelper()
		crashOperator()
		happen()
		startOperator()
	}

	BeforeAll(installArgoCRDs)
	BeforeEach(func() { web = createAddon("web") })

	It("keeps what is in flight, held and accepted, and learns of the results that came meanwhile", func() {
		clusters := web.runsOn(4)
		first, rest := web.startsRolling("v2", clusters)
		whileDown(func() {})
		web.reaches("v2", 1, clusters)

		whileDown(func() { web.deploy(first) })
		second, rest := web.reaches("v2", 1, rest)

		whileDown(func() { web.generate(second[0]).syncs(turnsDegraded) })
		web.staysHeld("v2", rest)
		failure := rest[0].updateOf(web).HeldBy()
		whileDown(func() {})
		web.staysHeld("v2", rest)
		Expect(rest[0].updateOf(web).HeldBy()).To(Equal(failure))

		whileDown(rest[0].acceptFailure)
		third, rest := web.reaches("v2", 1, rest)
		whileDown(func() { web.generate(third[0]).syncs(turnsDegraded) })
		web.rollsOn("v2", turnsHealthy, rest)
		rolloutEnds(clusters)
	})

	It("sees a prune whose result a later sync has replaced, and then a revert", func() {
		clusters := web.runsOn(2)
		first, rest := web.startsRolling("v2", clusters)

		whileDown(func() {
			web.generate(first).syncs(prunesKinds("StatefulSet"))
			web.generate(first).syncs(prunesKinds("StatefulSet"))
		})

		Expect(rest[0].reports(v1alpha1.ReasonUpdateHeld)).To(ContainSubstring("StatefulSet"))
		whileDown(func() { web.commit("v1", clusters...) })
		web.rollsOn("v1", turnsHealthy, []*cluster{first})
		rolloutEnds(clusters)
	})

	DescribeTable("reaches one cluster, and is held by it, if the kill comes",
		func(secretIsWritten bool) {
			clusters := web.runsOn(3)
			// From the first write of a Secret on, the hub hears no more of this operator.
			var isCutOff atomic.Bool
			lost := make(chan struct{})
			startOperatorThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				writesSecret := r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/secrets/")
				if writesSecret && isCutOff.CompareAndSwap(false, true) {
					defer close(lost)
					if secretIsWritten {
						next.ServeHTTP(w, r)
						return
					}
				}
				if isCutOff.Load() {
					w.WriteHeader(http.StatusServiceUnavailable)
					return
				}
				next.ServeHTTP(w, r)
			})
			web.commit("v2", clusters...)
			Eventually(lost).Should(BeClosed())

			whileDown(func() {
				Expect(clusters).To(ContainElement(Satisfy(func(c *cluster) bool { return c.updateOf(web).IsInFlight() })))
			})

			first, rest := web.reaches("v2", 1, clusters)
			web.generate(first[0]).syncs(prunesKinds("StatefulSet"))
			web.staysHeld("v2", rest)
		},
		Entry("just before the first Secret is written", false),
		Entry("just after it", true),
	)
})
