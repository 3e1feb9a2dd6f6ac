package controllers_test

import (
	"net/http"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("A pending removal, while a probe is under way", func() {
	It("ends with a revert of which no watch has told", func() {
		installArgoCRDs()
		createDeployingSet("dns", "{matchLabels: {workloads.dns: v1}}")
		startGuardingOperator("--allow-loopback-servers", "--removal-delay=1h")
		c := newCluster()
		var hangs atomic.Bool
		c.reachFleetThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if hangs.Load() {
				<-r.Context().Done()
				return
			}
			next.ServeHTTP(w, r)
		})
		c.provideInventory("workloads: {dns: v1, logs: v1}")
		c.declare(withInventory)
		c.becomesReady()
		c.provideInventory("workloads: {logs: v1}")
		Eventually(c.get).Should(HaveField("Status.Removal", Satisfy((*v1alpha1.Removal).IsPending)))

		stopOperator()
		hangs.Store(true)
		startOperatorThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.URL.Path == "/api/v1/configmaps" && r.URL.Query().Has("watch") {
				<-r.Context().Done()
				return
			}
			next.ServeHTTP(w, r)
		}, "--allow-loopback-servers", "--probe-interval=1h", "--removal-delay=3s")
		Eventually(c.get).Should(HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring("after 3s")))))
		// Another reconcile, now that status has been written.
		c.tamper(func(s *corev1.Secret) { delete(s.Labels, "workloads.logs") })
		Eventually(c.labels).Should(HaveKey("workloads.logs"))

		c.provideInventory("workloads: {dns: v1, logs: v1}")
		Eventually(c.get).Should(HaveField("Status.Removal", BeNil()))
		Expect(c.labels()).To(HaveKey("workloads.dns"))
	})
})
