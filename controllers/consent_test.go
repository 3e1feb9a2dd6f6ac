package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("A source in another namespace", func() {
	var c *cluster

	BeforeEach(func() {
		c = newCluster()
		c.sourceNamespace = newNamespace()
	})

	It("is refused without consent, in the same words whether or not it exists", func() {
		c.declare()
		whenAbsent := c.reports(v1alpha1.ReasonSourceNotPermitted)
		Expect(whenAbsent).To(ContainSubstring(v1alpha1.AllowedNamespacesAnnotation))

		c.provideToken(firstToken)
		c.settle()

		Expect(c.reports(v1alpha1.ReasonSourceNotPermitted)).To(Equal(whenAbsent))
		Expect(registrations()).To(BeEmpty())
	})

	DescribeTable("is used for as long as there is consent on",
		func(consent func(*cluster, string)) {
			c.provideToken(firstToken)
			c.declare()
			c.reports(v1alpha1.ReasonSourceNotPermitted)

			consent(c, "another, "+namespace)
			c.becomesReady()
			c.provideToken("second-token")
			Eventually(c.token).Should(Equal("second-token"))

			By("keeping the last good registration when consent is withdrawn")
			consent(c, "another")
			c.reports(v1alpha1.ReasonSourceNotPermitted)
			c.provideToken("third-token")
			c.settle()
			Expect(c.token()).To(Equal("second-token"))
		},
		Entry("the Secret", (*cluster).consentOnSecret),
		Entry("its Namespace", (*cluster).consentOnNamespace),
	)

	It("takes only exact names as consent", func() {
		c.provideToken(firstToken)
		c.consentOnSecret("*,team-*,team," + namespace + "0")
		c.declare()

		c.reports(v1alpha1.ReasonSourceNotPermitted)
	})
})

func (c *cluster) consentOnSecret(namespaces string) {
	GinkgoHelper()
	put(c.source(), func(s *corev1.Secret) {
		metav1.SetMetaDataAnnotation(&s.ObjectMeta, v1alpha1.AllowedNamespacesAnnotation, namespaces)
	})
}

func (c *cluster) consentOnNamespace(namespaces string) {
	GinkgoHelper()
	put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.sourceNamespace}}, func(n *corev1.Namespace) {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, v1alpha1.AllowedNamespacesAnnotation, namespaces)
	})
}
