package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("A cache that lags", func() {
	It("does not bring back a deleted FleetCluster, or its service account", func() {
		proxy := startOperatorBehindProxy("/fleetclusters", "--allow-loopback-servers")
		c := newFleetCluster()
		c.provideCertificate(fleet)
		c.declare(withAuth(v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{}}))
		c.becomesReady()
		c.settle()

		// From here on the cache shows it alive. After a write that the cache has not seen, it is read live.
		proxy.stallWatch()
		c.removeSource()
		c.reports(v1alpha1.ReasonSourceNotFound)
		c.delete()
		c.provideCertificate(fleet)
		c.disappears()

		for range 2 { // Finding it gone must not make the operator trust the cache again.
			forgetRequests()
			c.provideCertificate(fleet)
			Eventually(func() []testenv.Request {
				return requests(func(r testenv.Request) bool { return r.Resource == "fleetclusters" && r.Verb == "get" })
			}).ShouldNot(BeEmpty())
			Expect(requests(func(r testenv.Request) bool { return r.IsWrite() && r.Code == http.StatusNotFound })).To(BeEmpty())
		}
		Expect(c.accountObjects()).To(BeEmpty())
	})

	It("does not make the operator grant a role that is no longer declared", func() {
		startOperator("--allow-loopback-servers")
		c, apps := newFleetCluster(), newFleetNamespace()
		admin, _ := fleetToken("")
		c.provideFleetToken(admin)
		c.declare(withAuth(v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{}}), limitedTo(apps))
		c.becomesReady()
		c.removeSource()
		c.reports(v1alpha1.ReasonSourceNotFound)
		c.update(limitedTo())
		c.reports(v1alpha1.ReasonSourceNotFound)
		// A new operator has written nothing, and so trusts its cache.
		proxy := startOperatorBehindProxy("/fleetclusters", "--allow-loopback-servers")
		Eventually(operatorLog).Should(ContainSubstring(v1alpha1.ReasonSourceNotFound))

		proxy.stallWatch()
		c.update(limitedTo(apps))
		onFleet := must(fleet.Audit())
		c.provideFleetToken(admin)

		c.becomesReady()
		Expect(onFleet.Requests()).NotTo(ContainElement(Satisfy(testenv.Request.IsWrite)))
	})

	It("does not pass off a deleted Secret as that of a FleetCluster which is applied again", func() {
		proxy := startOperatorBehindProxy("/namespaces/" + firstArgoCD + "/secrets")
		c := registeredCluster()
		c.provideToken("second-token")
		Eventually(c.token).Should(Equal("second-token"))
		deleted := c.secret().UID

		proxy.stallWatch()
		c.delete()
		c.disappears()
		c.declare()

		c.becomesReady()
		Expect(c.get().Status.ArgoCDSecretRef.UID).NotTo(Equal(deleted))
		Expect(registrations()).To(HaveLen(1))
	})
})
