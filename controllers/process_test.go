package controllers_test

import (
	"net/http"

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
