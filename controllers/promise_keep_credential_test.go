package controllers_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
)

// gateway is a proxy in front of the fleet cluster, as Rancher or Teleport is.
type gateway struct {
	*httptest.Server
	// down makes it answer 503. only, if set, lists the tokens that it lets through.
	down  atomic.Bool
	only  atomic.Pointer[string]
	mints atomic.Int32
}

func startGateway() *gateway {
	g := &gateway{}
	g.Server = must(fleet.NewProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch only := g.only.Load(); {
		case g.down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case only != nil && !strings.Contains(*only, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")):
			w.WriteHeader(http.StatusUnauthorized)
		default:
			if strings.HasSuffix(r.URL.Path, "/token") {
				g.mints.Add(1)
			}
			next.ServeHTTP(w, r)
		}
	}))
	DeferCleanup(g.Close)
	return g
}

var _ = Describe("Promise 6: a credential that works is not replaced by one that fails", func() {
	var (
		c       *cluster
		front   *gateway
		working string
	)
	offer := func(token string) { c.provide(kubeconfigFor(front.URL, trusting(front.Server), withToken(token))) }
	// deadAddress is one of this spec's own, where nothing speaks TLS.
	deadAddress := func() string {
		server := httptest.NewServer(http.NotFoundHandler())
		DeferCleanup(server.Close)
		return "https://" + server.Listener.Addr().String()
	}

	BeforeEach(func() {
		startDiallingOperator()
		c, front = newCluster(), startGateway()
		working, _ = fleetToken("")
		offer(working)
		c.declare()
		c.reportsReachable(v1alpha1.ReasonAuthenticated)
	})

	DescribeTable("the connection is kept, until rotation.skipCheck is set, when the source gets",
		func(spoil func() secretData) {
			before := c.secret()
			c.provide(spoil())

			Expect(c.reports(v1alpha1.ReasonCredentialsUnverified)).To(ContainSubstring("rotation.skipCheck"))
			Expect(c.secret()).To(Equal(before))

			c.update(skippingCheck)
			c.becomesReady()
			Expect(c.secret().Data).NotTo(Equal(before.Data))
		},
		Entry("a wrong CA", func() secretData {
			return secretData{"kubeconfig": sourcetest.Kubeconfig(sourcetest.NewPKI().Cluster(front.URL), sourcetest.User{Token: working})}
		}),
		Entry("a dead address", func() secretData { return kubeconfigFor(deadAddress(), trusting(front.Server), withToken(working)) }),
	)

	It("lets a person point spec.connection at an address that only Argo CD may reach", func() {
		private := deadAddress()
		c.update(withConnection(v1alpha1.Connection{Server: private}))

		c.becomesReady()
		Eventually(c.fields).Should(HaveKeyWithValue("server", private))
	})

	It("remembers a rejection through an outage and a restart, and writes another credential only on approval", func() {
		offer("bad-marker")
		Expect(c.reports(v1alpha1.ReasonCredentialsRejected)).To(ContainSubstring("rotation.skipCheck"))

		front.down.Store(true)
		Eventually(c.reports).WithArguments(v1alpha1.ReasonCredentialsRejected).Should(ContainSubstring("no verdict"))
		crashOperator()
		startDiallingOperator()
		c.settle()
		c.reports(v1alpha1.ReasonCredentialsRejected)
		Expect(c.token()).To(Equal(working))

		offer("untried")
		c.reports(v1alpha1.ReasonCredentialsUnverified)
		Expect(c.token()).To(Equal(working))
		crashOperator()
		fc := c.get()
		fc.Status.Connection.UnansweredSince.Time = fc.Status.Connection.UnansweredSince.Add(-15 * time.Minute)
		Expect(k8s.Status().Update(ctx, fc)).To(Succeed())
		startDiallingOperator()
		Expect(c.stalls()).To(ContainSubstring("fleetcluster approve"))
		Expect(c.token()).To(Equal(working))
		c.approve()
		Eventually(c.token).Should(Equal("untried"))

		By("writing at once, now that the present connection has never worked")
		offer("next")
		Eventually(c.token).Should(Equal("next"))
	})

	It("checks a minted token, and backs off from minting more", func() {
		front.only.Store(&working)
		c.update(withAuth(v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{}}))

		c.reports(v1alpha1.ReasonCredentialsRejected)
		start := time.Now()
		// With probes every 200 ms, the pauses are 0.2, 0.8 and 3.2 s.
		Eventually(front.mints.Load).Should(BeNumerically(">=", 4))
		Expect(time.Since(start)).To(BeNumerically(">", 2*time.Second))
		Expect(c.token()).To(Equal(working))

		front.only.Store(nil)
		c.becomesReady()
		Expect(c.get().Status.AuthType).To(Equal(v1alpha1.AuthTypeServiceAccount))
	})
})
