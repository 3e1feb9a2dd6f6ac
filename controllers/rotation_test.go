package controllers_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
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
