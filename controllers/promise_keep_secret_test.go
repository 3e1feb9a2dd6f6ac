package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("Promise 1: only deleting the FleetCluster removes its Argo CD Secret", func() {
	DescribeTable("the last good registration stays, and Ready says why, when the source",
		func(reason string, breakSource func(*cluster)) {
			c := registeredCluster()
			before := c.secret()

			breakSource(c)
			c.reports(reason)
			c.settle()

			Expect(c.secret()).To(Equal(before))
			Expect(c.isRegistered()).To(BeTrue())
			Expect(c.get().Status.Server).To(Equal(c.server))

			By("recovering as soon as the source does")
			c.provideToken("second-token")
			c.becomesReady()
			Expect(c.token()).To(Equal("second-token"))
			Expect(c.secret().UID).To(Equal(before.UID))
		},
		Entry("is deleted", v1alpha1.ReasonSourceNotFound, (*cluster).removeSource),
		Entry("is emptied", v1alpha1.ReasonSourcePending, func(c *cluster) { c.provide(nil) }),
		Entry("is garbled", v1alpha1.ReasonSourceInvalid, func(c *cluster) {
			c.provide(secretData{"kubeconfig": []byte("clusters: [")})
		}),
		Entry("loses its credential", v1alpha1.ReasonCredentialsMissing, func(c *cluster) {
			c.provide(kubeconfigFor(c.server))
		}),
		Entry("turns to a plugin that is not allowed", v1alpha1.ReasonNotAllowed, func(c *cluster) {
			c.provide(kubeconfigFor(c.server, withExec("aws")))
		}),
	)

	It("holds when the operator starts to find the source gone", func() {
		c := registeredCluster()
		before := c.secret()

		crashOperator()
		c.removeSource()
		startOperator()

		c.reports(v1alpha1.ReasonSourceNotFound)
		Expect(c.secret()).To(Equal(before))
	})

	It("holds when the flag that allowed the cluster is taken away", func() {
		startOperator("--allow-insecure-tls")
		c := newCluster()
		c.provide(kubeconfigFor(c.server, withToken(firstToken), skippingVerification))
		c.declare()
		c.becomesReady()
		before := c.secret()

		startOperator()

		c.reports(v1alpha1.ReasonNotAllowed)
		Expect(c.secret()).To(Equal(before))
	})
})
