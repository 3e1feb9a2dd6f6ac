package controllers_test

import (
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// restingTime is longer than two rounds of any polling that would serve a user.
const restingTime = 2500 * time.Millisecond

// fleetClusterSetReconciles counts those of all sets since the operator started.
func fleetClusterSetReconciles() int {
	GinkgoHelper()
	total := 0
	for line := range strings.Lines(must(operator.Metrics(ctx))) {
		if strings.HasPrefix(line, `controller_runtime_reconcile_total{controller="fleetclusterset"`) {
			total += must(strconv.Atoi(strings.Fields(line)[1]))
		}
	}
	Expect(total).To(BeNumerically(">", 0))
	return total
}

// fleetClusterSetsRest waits until no set is reconciled any more, and returns how often they have been.
func fleetClusterSetsRest() int {
	GinkgoHelper()
	var reconciles int
	Eventually(func(g Gomega) {
		reconciles = fleetClusterSetReconciles()
		g.Consistently(fleetClusterSetReconciles, restingTime, 100*time.Millisecond).Should(Equal(reconciles))
	}).Should(Succeed())
	return reconciles
}

var _ = Describe("A FleetClusterSet rests", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		capiKind.install()
		serviceKind.grant(testenv.OperatorAccount)
	})

	It("while other FleetClusters and Secrets change, until the Secret comes that a cluster waits for", func() {
		c := newCluster()
		c.vclusterService("")
		set := createSet(vclusterSource, "template: {spec: {secretRef: {name: '{{.name}}-kubeconfig'}}}")
		set.counts(1, 0, 1)
		before := fleetClusterSetsRest()

		registeredCluster()
		c.provideVCluster(c.kubeconfig())
		Expect(fleetClusterSetsRest()).To(Equal(before))

		c.provideAs("config", c.kubeconfig())
		set.counts(1, 1, 0)
	})

	It("until a FleetCluster that is in its way goes", func() {
		c := registeredCluster()
		c.producedByCAPI()
		set := createSet(capiSource)
		set.reportsFor(c, v1alpha1.ReasonConflict)
		fleetClusterSetsRest()

		c.delete()
		set.counts(1, 1, 0)
	})

	It("until the probe ends that a deletion waits for", func() {
		startOperator("--allow-loopback-servers", "--probe-interval=1h")
		c := newCluster()
		var hanging atomic.Bool
		asked, release := make(chan struct{}, 1), make(chan struct{})
		// The proxy never answers, so the set goes by the object's deletion, once it has asked the cluster again.
		proxy := c.reachFleetThrough(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
			if hanging.CompareAndSwap(true, false) {
				asked <- struct{}{}
				select {
				case <-release:
				case <-r.Context().Done():
				}
			}
			panic(http.ErrAbortHandler)
		})
		c.provideAs("value", kubeconfigFor(c.server, trusting(proxy), withToken(firstToken)))
		object := capiKind.produce(c, initialized)
		createSet(capiSource)
		c.isDiscovered()
		c.reportsReachable(v1alpha1.ReasonConnectionFailed)

		hanging.Store(true)
		remove(object)
		Eventually(asked).Should(Receive())
		fleetClusterSetsRest()
		c.isKept()

		close(release)
		c.disappears()
	})
})

var _ = Describe("A FleetClusterSet whose first list does not arrive", Ordered, ContinueOnFailure, func() {
	BeforeAll(capiKind.install)

	DescribeTable("says why, and goes on once it does, if the list is", func(obstruct http.HandlerFunc, message string) {
		var obstructed atomic.Bool
		obstructed.Store(true)
		startOperatorThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if obstructed.Load() && strings.HasSuffix(r.URL.Path, "/"+capiKind.Plural()) {
				obstruct(w, r)
				return
			}
			next.ServeHTTP(w, r)
		})
		newCluster().producedByCAPI()
		set := createSet(capiSource)
		Eventually(set.get).WithTimeout(time.Minute).Should(HaveField("Status.Conditions", Not(BeEmpty())))
		Expect(set.reports(v1alpha1.ReasonRequestFailed)).To(ContainSubstring(message))

		obstructed.Store(false)
		set.counts(1, 1, 0)
		set.reports(v1alpha1.ReasonReconciled)
	},
		Entry("throttled", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusTooManyRequests)
		}, "throttles the operator's list of clusters.cluster.x-k8s.io"),
		// client-go follows this advice ten times before it returns an error.
		Entry("put off again and again", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3")
			w.WriteHeader(http.StatusTooManyRequests)
		}, "the first list of clusters.cluster.x-k8s.io has not arrived"),
	)
})
