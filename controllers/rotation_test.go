package controllers_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("Rotation", core, func() {
	var c *cluster

	BeforeEach(func() { c = registeredCluster() })

	It("updates the Secret in place, with one write", func() {
		uid := c.secret().UID

		c.provideToken("second-token")

		Eventually(c.token).Should(Equal("second-token"))
		c.settle()
		Expect(c.secret().UID).To(Equal(uid))
		Expect(secretWrites()).To(HaveExactElements("create", "update"))
	})

	It("moves lastRotationTime, which a change of labels does not", func() {
		lastRotation := func() time.Time { return c.get().Status.LastRotationTime.Time }
		first := lastRotation()
		// Status counts in whole seconds.
		Eventually(time.Now).Should(BeTemporally(">", first.Add(time.Second)))

		c.update(withLabels(specLabels{"env": "prod"}))
		c.becomesReady()
		Expect(lastRotation()).To(BeTemporally("==", first))

		c.provideToken("second-token")
		Eventually(lastRotation).Should(BeTemporally(">", first))
	})

	It("leaves nothing of the old credential when the kind changes", func() {
		pair, err := hub.ClientCertificate("argocd")
		Expect(err).NotTo(HaveOccurred())

		c.provide(kubeconfigFor(c.server, withUser(clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key})))

		Eventually(c.get).Should(HaveField("Status.AuthType", v1alpha1.AuthTypeClientCertificate))
		Expect(c.config()).To(Equal(argoConfig{TLS: argoTLS{CAData: hub.CA, CertData: pair.Cert, KeyData: pair.Key}}))
	})

	It("follows a cluster to a new address", func() {
		uid := c.secret().UID
		c.server = "https://rebuilt.fleet.test"

		c.provideToken("second-token")

		Eventually(c.get).Should(HaveField("Status.Server", c.server))
		Expect(c.fields()).To(HaveKeyWithValue("server", c.server))
		Expect(c.secret().UID).To(Equal(uid))
	})

	It("ends on the last of a burst", func() {
		for i := range 20 {
			c.provideToken(fmt.Sprint("token-", i))
		}

		Eventually(c.token).Should(Equal("token-19"))
	})

	It("follows secretRef to another Secret, and watches that one", func() {
		other := newCluster()
		other.server = c.server
		other.provideToken("second-token")

		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.SecretRef.Name = other.name })
		Eventually(c.token).Should(Equal("second-token"))

		other.provideToken("third-token")
		Eventually(c.token).Should(Equal("third-token"))
	})

	It("catches up on what changed while the operator was down", func() {
		crashOperator()
		c.provideToken("second-token")

		startOperator()

		Eventually(c.token).Should(Equal("second-token"))
	})
})

var _ = Describe("A busy operator", func() {
	It("rotates ahead of other work, also of a cluster that was rotated before", func() {
		relabelled := newCluster()
		rotated := newCluster()
		slow := newCluster()
		var hubIsSlow sync.RWMutex
		var waiting atomic.Int32
		startOperatorThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/secrets/"+slow.name) {
				waiting.Add(1)
				hubIsSlow.RLock()
				defer hubIsSlow.RUnlock()
			}
			next.ServeHTTP(w, r)
		}, "--concurrency=1")
		queued := func() (clusters float64) {
			for _, priority := range []string{"0", "100"} {
				series := fmt.Sprintf(`workqueue_depth{controller="fleetcluster",name="fleetcluster",priority=%q}`, priority)
				depth, _ := operator.Metric(ctx, series) // A priority that was never used has no series.
				clusters += depth
			}
			return clusters
		}

		By("rotating one cluster to a token whose expiry sets a timer")
		relabelled.register()
		rotated.register()
		expiring := sourcetest.JWT(time.Now(), time.Now().Add(time.Hour))
		relabelled.provideToken(expiring)
		Eventually(relabelled.token).Should(Equal(expiring))
		relabelled.settle()

		By("keeping the only worker busy while a new label and then a new token arrive")
		hubIsSlow.Lock()
		release := sync.OnceFunc(hubIsSlow.Unlock)
		DeferCleanup(release)
		slow.declare()
		Eventually(waiting.Load).ShouldNot(BeZero())
		relabelled.update(withLabels(specLabels{"env": "prod"}))
		Eventually(queued).Should(BeNumerically(">=", 1))
		rotated.provideToken("second-token")
		Eventually(queued).Should(BeNumerically(">=", 2))
		forgetRequests()
		release()

		relabelled.becomesReady()
		Eventually(rotated.token).Should(Equal("second-token"))
		updates := requests(func(r testenv.Request) bool { return r.Resource == "secrets" && r.Verb == "update" })
		Expect(updates).To(HaveExactElements(HaveField("Name", rotated.secret().Name), HaveField("Name", relabelled.secret().Name)))
	})
})
