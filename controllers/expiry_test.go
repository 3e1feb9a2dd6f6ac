package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
)

var _ = Describe("Expiry", func() {
	tokenUntil := func(expiry time.Time) string { return sourcetest.JWT(expiry.Add(-time.Hour), expiry) }

	DescribeTable("turns Ready false at that moment, with no event to prompt it",
		func(change edit) {
			c, expiry := newCluster(), time.Now().Add(4*time.Second).Truncate(time.Second)
			c.provideToken(tokenUntil(expiry))
			c.declare()
			Eventually(c.isRegistered).Should(BeTrue())
			c.update(change)
			Expect(c.get().Status.CredentialsExpireAt.Time).To(BeTemporally("==", expiry))

			c.reports(v1alpha1.ReasonCredentialsExpired)
			Expect(time.Now()).To(BeTemporally(">=", expiry))
			Expect(c.isRegistered()).To(BeTrue())
		},
		Entry("while running", resumed),
		Entry("while suspended", suspended),
	)

	It("never lets an expired credential replace one that is not, and stays empty where unknown", func() {
		c := registeredCluster()
		c.provideToken(tokenUntil(time.Now()))

		c.reports(v1alpha1.ReasonCredentialsExpired)
		Expect(c.token()).To(Equal(firstToken))
		Expect(c.get().Status.CredentialsExpireAt).To(BeNil())
	})

	It("keeps a new cluster with an expired certificate out of Argo CD", func() {
		c, pki := newCluster(), sourcetest.NewPKIUntil(time.Now().Add(-time.Minute))
		c.provide(secretData{"kubeconfig": sourcetest.Kubeconfig(pki.Cluster(c.server), pki.User())})
		c.declare()

		c.reports(v1alpha1.ReasonCredentialsExpired)
		Expect(registrations()).To(BeEmpty())
	})
})
