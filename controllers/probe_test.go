package controllers_test

import (
	"fmt"
	"io"
	"net"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("Probing", func() {
	var c *cluster

	BeforeEach(func() {
		startDiallingOperator("--allow-cloud-auth=127.0.0.1")
		c = newFleetCluster()
	})

	It("finds the version, and then makes no request to the hub while nothing changes", func() {
		token, _ := fleetToken("")
		c.provideFleetToken(token)
		c.declare()
		Expect(c.reportsReachable(v1alpha1.ReasonAuthenticated).Status).To(Equal(metav1.ConditionTrue))
		Expect(c.get().Status.KubernetesVersion).To(Equal(must(fleet.Clientset.Discovery().ServerVersion()).GitVersion))

		probes := must(fleet.Audit())
		Eventually(func() int { return len(must(probes.Requests())) }).Should(BeNumerically(">=", 4))
		forgetRequests()
		probes = must(fleet.Audit())
		Eventually(func() int { return len(must(probes.Requests())) }).Should(BeNumerically(">=", 6))
		Expect(requests(func(testenv.Request) bool { return true })).To(BeEmpty())
	})

	It("tells a credential that cannot list from one that is unknown, and leaves Ready alone", func() {
		token, account := fleetToken()
		c.provideFleetToken(token)
		c.declare()
		Expect(c.reportsReachable(v1alpha1.ReasonForbidden).Status).To(Equal(metav1.ConditionFalse))

		apps := newFleetNamespace()
		makeAdmin(account, apps)
		c.update(limitedTo(apps))
		c.reportsReachable(v1alpha1.ReasonAuthenticated)

		c.delete()
		c.disappears()
		c.provideFleetToken("unknown")
		c.declare()
		c.reportsReachable(v1alpha1.ReasonUnauthorized)
		c.becomesReady()
	})

	It("says that it checked only the connection where Argo CD logs in by itself", func() {
		c.provideFleetToken("unused")
		c.declare(withAuth(v1alpha1.Auth{GCP: &v1alpha1.GCPAuth{}}))
		Expect(c.reportsReachable(v1alpha1.ReasonConnectionOnly).Message).To(ContainSubstring("only the connection"))
	})

	It("leaves no probe result behind once it is turned off", func() {
		c.provideCertificate(fleet)
		c.declare()
		c.reportsReachable(v1alpha1.ReasonAuthenticated)

		startOperator("--allow-loopback-servers")
		Eventually(func() *metav1.Condition {
			return meta.FindStatusCondition(c.get().Status.Conditions, v1alpha1.ConditionReachable)
		}).Should(BeNil())
	})

	// It is Serial because it keeps two cores busy under the race detector, which would starve the specs beside it.
	It("holds up no other cluster for 200 that accept connections and never answer", Serial, func() {
		const silent = 200
		server, open := silentServer()
		var hung []*cluster
		for i := range silent {
			h := newCluster()
			h.server = fmt.Sprintf("%s/%d", server, i)
			h.provideToken(firstToken)
			h.declare()
			hung = append(hung, h)
		}
		Eventually(registrations).Should(HaveLen(silent))
		for _, h := range hung {
			h.provideToken("second-token")
		}
		Eventually(open.Load).Should(BeNumerically(">", 8), "more connections hang than there are workers")

		// Workers that dialled would need 200 time-outs of 5 s, between the 8 of them, to get this far.
		first, _ := fleetToken("")
		second, _ := fleetToken("")
		c.provideFleetToken(first)
		c.declare()
		c.becomesReady()
		c.provideFleetToken(second)
		Eventually(c.token).Should(Equal(second))

		Eventually(hung[silent-1].token).Should(Equal("second-token"), "a cluster that cannot be reached is rotated too")
		hung[0].becomesReady()
	})
})

// silentServer returns the URL of a server that never answers, and the number of connections that wait for it.
func silentServer() (string, *atomic.Int32) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	DeferCleanup(listener.Close)
	var open atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			open.Add(1)
			go func(conn net.Conn) {
				_, _ = io.Copy(io.Discard, conn) // Until the client gives up.
				conn.Close()
				open.Add(-1)
			}(conn)
		}
	}()
	return "https://" + listener.Addr().String(), &open
}
