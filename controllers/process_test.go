package controllers_test

import (
	"net/http"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("The operator's process", func() {
	It("serves health, readiness and metrics", func() {
		for _, url := range []string{operator.HealthURL + "/healthz", operator.HealthURL + "/readyz", operator.MetricsURL + "/metrics"} {
			Eventually(http.Get).WithArguments(url).Should(HaveHTTPStatus(http.StatusOK), url) // A leader is not ready while its caches fill.
		}
	})

	It("exits with status 0 on SIGTERM, and leaves its registrations in place", func() {
		before := registeredCluster().secret()

		stopOperator()

		Expect(registrations()).To(ConsistOf(*before))
	})

	It("with --leader-elect works only as the leader, and hands over on SIGTERM", func() {
		lease := client.ObjectKey{Namespace: testenv.OperatorNamespace, Name: uniqueName("lease")}
		flags := electing(lease.Name)
		holder := func() *string {
			var held coordinationv1.Lease
			Expect(k8s.Get(ctx, lease, &held)).To(Succeed())
			return held.Spec.HolderIdentity
		}
		startOperator(flags...)
		c := registeredCluster()
		leader := *holder()

		By("starting a standby, which is ready, so that a rolling update can go on")
		standby := launch(testenv.OperatorOptions{Flags: flags})
		DeferCleanup(func() error {
			if standby == operator {
				return nil
			}
			return standby.Stop()
		})
		c.provideToken("second-token")
		Eventually(c.token).Should(Equal("second-token"))
		Expect(standby.Metrics(ctx)).NotTo(MatchRegexp(`controller_runtime_reconcile_total\S* [1-9]`))

		By("stopping the leader, which gives up the Lease rather than let it run out")
		stopOperator()
		operator = standby
		Expect(holder()).NotTo(HaveValue(Equal(leader)))
		c.provideToken("third-token")
		Eventually(c.token).Should(Equal("third-token"))
	})
})

var _ = Describe("An operator that cannot watch the hub's Secrets", func() {
	It("is not ready until it can", func() {
		stopOperator()
		var isAllowed atomic.Bool
		proxy := must(hub.NewProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.URL.Path == "/api/v1/secrets" && !isAllowed.Load() {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			next.ServeHTTP(w, r)
		}))
		DeferCleanup(proxy.Close)
		launched := must(hub.LaunchOperator(ctx, withBaseFlags(testenv.OperatorOptions{Proxy: proxy})))
		DeferCleanup(launched.Stop)
		readyz := func() (*http.Response, error) { return http.Get(launched.HealthURL + "/readyz") }

		Eventually(launched.Log).Should(ContainSubstring("Failed to watch"))
		Consistently(readyz).Should(HaveHTTPStatus(http.StatusInternalServerError))
		isAllowed.Store(true)
		Eventually(readyz).Should(HaveHTTPStatus(http.StatusOK))
	})
})
