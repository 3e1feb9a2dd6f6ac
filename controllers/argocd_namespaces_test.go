package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("Several Argo CDs", func() {
	It("can each have the same server and name", func() {
		first := registeredCluster(withName("shared"))
		second := newCluster()
		second.server = first.server
		second.register(withName("shared"), inArgoCD(secondArgoCD))

		Expect(first.secret().Namespace).To(Equal(firstArgoCD))
		Expect(second.secret().Namespace).To(Equal(secondArgoCD))
	})

	It("are only those in --argocd-namespace", func() {
		c := newCluster()
		c.provideToken(firstToken)
		c.declare(inArgoCD("kube-system"))

		Expect(c.reports(v1alpha1.ReasonNotAllowed)).To(ContainSubstring("--argocd-namespace"))
		Expect(secretWrites()).To(BeEmpty())
	})

	It("keep their clusters when the flags are reordered", func() {
		c := registeredCluster()
		uid := c.secret().UID

		startOperator("--argocd-namespace="+secondArgoCD, "--argocd-namespace="+firstArgoCD)

		Expect(c.reports(v1alpha1.ReasonMoveRefused)).To(ContainSubstring(secondArgoCD))
		c.provideToken("second-token")
		Eventually(c.token).Should(Equal("second-token"))
		Expect(registrations()).To(ConsistOf(HaveField("UID", uid)))

		By("sending only new clusters to the new default")
		Expect(registeredCluster().secret().Namespace).To(Equal(secondArgoCD))

		By("deleting the Secret where it is")
		c.delete()
		c.disappears()
		Expect(registrations()).To(ConsistOf(HaveField("Namespace", secondArgoCD)))
	})
})
