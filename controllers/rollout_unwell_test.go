package controllers_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("A cluster that cannot prove an update", Ordered, ContinueOnFailure, func() {
	var web *addon

	// neitherLeadsNorBlocks rolls v2 out. The doubtful clusters are changed first, and their Applications are never synced.
	neitherLeadsNorBlocks := func(doubtful, well []*cluster, flags ...string) {
		GinkgoHelper()
		stopOperator()
		web.commit("v2", slices.Concat(doubtful, well)...)
		startOperator(flags...)

		first, rest := web.reaches("v2", 1, well)
		web.reaches("v2", 0, doubtful)
		web.deploy(first...)
		web.reaches("v2", len(doubtful), doubtful)
		web.rollsOn("v2", turnsHealthy, rest)
	}

	BeforeAll(installArgoCRDs)
	BeforeEach(func() { web = createAddon("web") })

	It("neither goes first nor blocks the rest if its Application was unwell or absent, or it is suspended", func() {
		unwell := web.runsOn(1, expendable)[0]
		web.generate(unwell).becomes("Degraded")
		absent := registeredCluster(web.at("v1"), expendable)
		resting := web.runsOn(1, expendable)[0]
		resting.becomesExpendable()
		resting.update(suspended)
		web.commit("v2", resting)
		well := web.runsOn(2)

		neitherLeadsNorBlocks([]*cluster{unwell, absent}, well)

		resting.reports(v1alpha1.ReasonSuspended)
		Expect(web.on(resting)).To(Equal("v1"))
		web.generate(unwell).syncs(turnsDegraded)
		web.deploy(absent)
		rolloutEnds(append(well, unwell, absent))
		Expect(unwell.events()).NotTo(ContainElement("Warning UpdateFailed"))

		resting.update(resumed)
		web.rollsOn("v2", turnsHealthy, []*cluster{resting})
	})

	It("neither goes first nor blocks the rest if it is unreachable", func() {
		flags := []string{"--allow-loopback-servers", "--probe-interval=200ms"}
		startOperator(flags...)
		token, _ := fleetToken("")
		clusters := []*cluster{newCluster(), newCluster(), newCluster()}
		var relays []*testenv.Relay
		for _, c := range clusters {
			relays = append(relays, c.takeOwnAddress())
			c.provide(kubeconfigFor(c.server, trustingFleet, withToken(token)))
			c.declare(web.at("v1"))
			c.reportsReachable(v1alpha1.ReasonAuthenticated)
		}
		web.deploy(clusters...)
		relays[0].Down.Store(true)
		Eventually(clusters[0].condition).WithArguments(v1alpha1.ConditionReachable).Should(HaveField("Status", metav1.ConditionFalse))

		neitherLeadsNorBlocks(clusters[:1], clusters[1:], flags...)

		eachReports(v1alpha1.ReasonReconciled, clusters)
	})

	Context("where no better cluster has the update", func() {
		var clusters []*cluster

		BeforeEach(func() {
			clusters = web.runsOn(3)
			for _, c := range clusters {
				web.generate(c).becomes("Degraded")
			}
		})

		// startsWithOne keeps the first cluster's sync running, as the rest would soon go if its Application did not change.
		startsWithOne := func() (*addonApplication, []*cluster) {
			GinkgoHelper()
			stopOperator()
			web.commit("v2", clusters...)
			startOperator()
			var first int
			Eventually(func() int {
				first = slices.IndexFunc(clusters, func(c *cluster) bool { return web.on(c) == "v2" })
				return first
			}).ShouldNot(Equal(-1))
			application := web.generate(clusters[first])
			application.startsToSync()
			_, rest := web.reaches("v2", 1, clusters)
			return application, rest
		}

		It("goes first, and the rest wait only for its sync", func() {
			application, rest := startsWithOne()

			application.endsSync(turnsDegraded)

			web.reaches("v2", 2, rest)
		})

		It("still holds the rest if it prunes", func() {
			application, rest := startsWithOne()

			application.endsSync(syncOutcome{health: "Degraded", without: []string{"StatefulSet"}})

			web.staysHeld("v2", rest)
		})
	})

	It("holds others like it if its sync fails, as in a fleet that is always OutOfSync, but no cluster that is well", func() {
		clusters := web.runsOn(3)
		well, drifting := clusters[0], clusters[1:]
		for _, c := range drifting {
			web.generate(c).isCompared("OutOfSync", "Healthy")
		}
		web.goesWrong("v2", failsToSync, drifting)

		web.commit("v2", well)

		web.rollsOn("v2", turnsHealthy, []*cluster{well})
		web.reaches("v2", 3, clusters)
	})

	It("holds the rest if it is Degraded by a commit that has also edited the set", func() {
		clusters := web.runsOn(3)
		patch(web.set, "spec: {template: {spec: {source: {path: moved}}}}")
		for _, c := range clusters {
			web.generate(c)
		}

		web.goesWrong("v2", turnsDegraded, clusters)
	})

	It("holds nothing if its set leaves the Application as it is, until that changes after all", func() {
		startOperator("--update-timeout=3s")
		ignoring := createAddon("ignoring", withSetSpec("ignoreApplicationDifferences", "[{jsonPointers: [/spec/source/targetRevision]}]"))
		clusters := ignoring.runsOn(3)

		ignoring.commit("v2", clusters...)
		var first int
		Eventually(func() int {
			first = slices.IndexFunc(clusters, func(c *cluster) bool { return ignoring.on(c) == "v2" })
			return first
		}).ShouldNot(Equal(-1))
		clusters[first].updateBecomes(ignoring, v1alpha1.UpdateStateUnchanged)
		ignoring.generate(clusters[first]).syncs(prunesKinds("StatefulSet"))

		Eventually(clusters[first].updateOf).WithArguments(ignoring).Should(HaveField("Failure()", Not(BeNil())))
	})

	It("passes its turn on if its Secret cannot be written, and the budget still holds once it can", func() {
		clusters := web.runsOn(3)
		refused := clusters[0]
		path := "/secrets/" + refused.secret().Name
		var isMended atomic.Bool
		startOperatorThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, path) && !isMended.Load() {
				w.WriteHeader(http.StatusInternalServerError)
				return
			}
			next.ServeHTTP(w, r)
		})
		web.commit("v2", refused)
		refused.reports(v1alpha1.ReasonRequestFailed)

		web.commit("v2", clusters[1:]...)
		Eventually(web.on).WithArguments(clusters[1]).WithTimeout(time.Minute).Should(Equal("v2"))
		isMended.Store(true)

		web.reaches("v2", 1, clusters)
		web.rollsOn("v2", turnsHealthy, clusters)
		rolloutEnds(clusters)
	})

	It("does not wait if Argo CD has never given the Applications a status", func() {
		clusters := []*cluster{registeredCluster(web.at("v1")), registeredCluster(web.at("v1")), registeredCluster(web.at("v1"))}
		web.generate(clusters[0])
		web.generate(clusters[1])

		web.commit("v2", clusters...)

		web.reaches("v2", 3, clusters)
		for _, c := range clusters {
			Expect(c.events()).NotTo(ContainElement(ContainSubstring(v1alpha1.ReasonUpdatePending)))
		}
	})
})
