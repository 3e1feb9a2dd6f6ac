package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("Registration", core, func() {
	It("turns a kubeconfig into one Argo CD cluster Secret", func() {
		c := registeredCluster()

		Expect(registrations()).To(HaveLen(1))
		secret := c.secret()
		Expect(secret.Namespace).To(Equal(firstArgoCD))
		Expect(secret.Name).To(MatchRegexp(`^fleetcluster-%s-[0-9a-z]+$`, c.name))
		Expect(secret.Labels).To(HaveKeyWithValue(secretTypeLabel, "cluster"))
		Expect(secret.Annotations).To(HaveKeyWithValue(v1alpha1.OwnerAnnotation, c.key().String()))
		Expect(secret.OwnerReferences).To(BeEmpty(), "no owner reference may cross a namespace")
		Expect(c.fields()).To(Equal(map[string]string{"name": c.name, "server": c.server}))
		Expect(c.config()).To(Equal(argoConfig{BearerToken: firstToken, TLS: argoTLS{CAData: hub.CA}}))
	})

	It("writes a credential that the cluster accepts", func() {
		startOperator("--allow-loopback-servers")
		certificate, err := hub.ClientCertificate("argocd", testenv.AdminGroup)
		Expect(err).NotTo(HaveOccurred())
		kubeconfig, err := hub.CertificateKubeconfig(certificate)
		Expect(err).NotTo(HaveOccurred())
		c := newCluster()
		c.provide(secretData{"kubeconfig": kubeconfig})
		c.declare()
		c.becomesReady()

		tls := c.config().TLS
		asArgoCD := kubernetes.NewForConfigOrDie(&rest.Config{
			Host:            c.fields()["server"],
			TLSClientConfig: rest.TLSClientConfig{CAData: tls.CAData, CertData: tls.CertData, KeyData: tls.KeyData},
		})
		Expect(asArgoCD.CoreV1().RESTClient().Get().Resource("namespaces").Do(ctx).Error()).To(Succeed())
		Expect(c.get().Status.AuthType).To(Equal(v1alpha1.AuthTypeClientCertificate))
	})

	It("waits for a source that does not exist yet, or is not filled yet", func() {
		c := newCluster()
		c.declare()
		Expect(c.reports(v1alpha1.ReasonSourceNotFound)).To(ContainSubstring(c.name))

		c.provide(nil)
		c.reports(v1alpha1.ReasonSourcePending)
		Expect(c.isRegistered()).To(BeFalse())
		Expect(secretWrites()).To(BeEmpty())

		c.provideToken(firstToken)
		c.becomesReady()
	})

	It("adds its finalizer before it writes the Secret", func() {
		c := registeredCluster()

		writes := requests(func(r testenv.Request) bool {
			return r.IsWrite() && r.Subresource == "" && (r.Name == c.name || r.Resource == "secrets")
		})
		Expect(len(writes)).To(BeNumerically(">=", 2))
		Expect(writes[0].Resource).To(Equal("fleetclusters"))
	})

	It("changes nothing on a FleetCluster but the finalizer and status, so that a GitOps diff stays empty", func() {
		c := registeredCluster()

		fc := c.get()
		Expect(fc.Finalizers).To(ConsistOf(v1alpha1.Finalizer))
		Expect(fc.Generation).To(BeEquivalentTo(1))
		Expect(fc.Spec).To(Equal(c.manifest().Spec))
		Expect(fc.Labels).To(BeEmpty())
		Expect(fc.Annotations).To(BeEmpty())
	})

	It("keeps apart FleetClusters of one name in two namespaces", func() {
		first := registeredCluster()
		second := newCluster()
		second.name, second.namespace = first.name, newNamespace()
		second.sourceNamespace = second.namespace
		second.register(withName("the-other-one"))

		Expect(second.secret().Name).NotTo(Equal(first.secret().Name))
		Expect(second.fields()).To(Equal(map[string]string{"name": "the-other-one", "server": second.server}))
	})

	It("registers a FleetCluster with the longest name there is", func() {
		c := newCluster()
		c.name = strings.Repeat("a.", 126) + "z"
		c.register()

		Expect(c.fields()).To(HaveKeyWithValue("name", c.name))
	})
})
