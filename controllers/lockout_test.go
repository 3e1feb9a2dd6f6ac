package controllers_test

import (
	"net/http"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("A credential that the cluster rejects", func() {
	It("is a lockout, with its own time and event, also after an outage", func() {
		startDiallingOperator()
		c := newCluster()
		var refusal atomic.Int32
		c.reachFleetThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if status := refusal.Load(); status != 0 {
				w.WriteHeader(int(status))
				return
			}
			next.ServeHTTP(w, r)
		})
		c.declare()
		c.reportsReachable(v1alpha1.ReasonAuthenticated)

		refusal.Store(http.StatusBadGateway)
		outage := c.reportsReachable(v1alpha1.ReasonUnexpectedReply)
		Expect(outage.Message).NotTo(ContainSubstring("locked out"))
		Eventually(time.Now).Should(BeTemporally(">", outage.LastTransitionTime.Add(time.Second)))

		refusal.Store(http.StatusUnauthorized)
		lockout := c.reportsReachable(v1alpha1.ReasonUnauthorized)
		Expect(lockout.Message).To(Equal("Argo CD is locked out: the server does not accept its credential; " +
			"put a new credential in Secret " + namespace + "/" + c.source().Name))
		Expect(lockout.LastTransitionTime.Time).To(BeTemporally(">", outage.LastTransitionTime.Time))
		Expect(c.metrics()).To(ContainElement(`reachable{reason="Unauthorized"} 0`))

		refusal.Store(http.StatusForbidden)
		Expect(c.reportsReachable(v1alpha1.ReasonForbidden).LastTransitionTime).To(Equal(lockout.LastTransitionTime))

		refusal.Store(0)
		Eventually(c.events).Should(Equal([]string{"Normal Registered", "Warning Unreachable", "Warning LockedOut", "Normal Reachable"}))
	})
})
