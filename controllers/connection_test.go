package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("The connection", func() {
	var c *cluster

	BeforeEach(func() { c = newCluster() })

	It("is overridden field by field", func() {
		c.provide(kubeconfigFor("https://localhost:8443", withToken(firstToken), func(entry *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
			entry.CertificateAuthorityData = nil
		}))
		c.declare(withConnection(v1alpha1.Connection{
			Server:             c.server,
			CAData:             hub.CA,
			TLSServerName:      "localhost",
			ProxyURL:           "socks5://proxy.fleet.test:1080",
			DisableCompression: new(true),
		}))
		c.becomesReady()

		Expect(c.fields()).To(HaveKeyWithValue("server", c.server))
		Expect(c.config()).To(Equal(argoConfig{
			BearerToken:        firstToken,
			TLS:                argoTLS{CAData: hub.CA, ServerName: "localhost"},
			ProxyURL:           "socks5://proxy.fleet.test:1080",
			DisableCompression: true,
		}))
	})

	It("needs --allow-loopback-servers for a loopback address", func() {
		c.provide(kubeconfigFor(hub.Server, withToken(firstToken)))
		c.declare()

		Expect(c.reports(v1alpha1.ReasonNotAllowed)).To(ContainSubstring("--allow-loopback-servers"))
		Expect(registrations()).To(BeEmpty())
	})

	It("needs --allow-insecure-tls to skip verification, and then drops the CA, as Argo CD demands", func() {
		c.provideToken(firstToken)
		c.declare(withConnection(v1alpha1.Connection{InsecureSkipTLSVerify: new(true)}))
		Expect(c.reports(v1alpha1.ReasonNotAllowed)).To(ContainSubstring("--allow-insecure-tls"))

		startOperator("--allow-insecure-tls")

		c.becomesReady()
		Expect(c.config().TLS).To(Equal(argoTLS{Insecure: true}))
	})

	It("comes from spec.context, which must choose when the kubeconfig does not", func() {
		c.provide(asSource(clientcmdapi.Config{
			Clusters:  map[string]*clientcmdapi.Cluster{"a": {Server: "https://other.fleet.test"}, "b": {Server: c.server}},
			AuthInfos: map[string]*clientcmdapi.AuthInfo{"a": {Token: "other"}, "b": {Token: "wanted"}},
			Contexts: map[string]*clientcmdapi.Context{
				"laptop": {Cluster: "a", AuthInfo: "a"}, "production": {Cluster: "b", AuthInfo: "b"},
			},
		}))
		c.declare()
		Expect(c.reports(v1alpha1.ReasonSourceInvalid)).To(And(ContainSubstring("laptop"), ContainSubstring("production")))

		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.Context = "production" })

		c.becomesReady()
		Expect(c.token()).To(Equal("wanted"))
		Expect(c.fields()).To(Equal(map[string]string{"name": c.name, "server": c.server}))
	})

	It("comes from secretRef.key, before any well-known key", func() {
		data := kubeconfigFor(c.server, withToken("other"))
		data["viewer"] = kubeconfigFor(c.server, withToken("wanted"))["kubeconfig"]
		c.provide(data)
		c.declare(func(fc *v1alpha1.FleetCluster) { fc.Spec.SecretRef.Key = "viewer" })

		c.becomesReady()
		Expect(c.token()).To(Equal("wanted"))
	})
})
