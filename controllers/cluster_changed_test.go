package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// The hub's own API server plays the other cluster.
var _ = Describe("A source that gets a working kubeconfig", func() {
	var c *cluster

	server := func() string { return c.fields()["server"] }

	BeforeEach(func() {
		startDiallingOperator("--removal-budget=off", "--gone-after=2s")
		c = newFleetCluster()
	})

	It("of another cluster is held, with no budget and across a restart, while labels flow, until it is approved", func() {
		c.provideCertificate(fleet)
		c.declare()
		c.becomesReady()

		c.provideCertificate(hub)

		c.reports(v1alpha1.ReasonClusterChanged)
		Expect(c.stalls()).To(ContainSubstring(hub.Server))
		id := c.get().Status.Removal.ID
		startDiallingOperator()
		c.update(withLabels(specLabels{"still": "flowing"}))
		Eventually(c.labels).Should(HaveKey("still"))
		c.reports(v1alpha1.ReasonClusterChanged)
		Expect(c.get().Status.Removal.ID).To(Equal(id))
		Expect(server()).To(Equal(fleet.Server))

		Expect(run("approve", "--all")).To(ContainSubstring("another cluster"))
		c.becomesReady()
		Expect(server()).To(Equal(hub.Server))
	})

	It("of another cluster by mistake is let go of when that is reverted", func() {
		c.provideCertificate(fleet)
		c.declare()
		c.becomesReady()
		c.provideCertificate(hub)
		c.reports(v1alpha1.ReasonClusterChanged)

		c.provideCertificate(fleet)

		c.becomesReady()
		Expect(c.get().Status.Removal).To(BeNil())
		Expect(server()).To(Equal(fleet.Server))
	})

	It("of another cluster is held by its server and CA, where kube-system may not be read", func() {
		apps := newFleetNamespace()
		token, _ := fleetToken(apps)
		c.provideFleetToken(token)
		c.declare(limitedTo(apps))
		c.reportsReachable(v1alpha1.ReasonAuthenticated)

		c.provideCertificate(hub)

		c.reports(v1alpha1.ReasonClusterChanged)
	})

	It("of another cluster is held by its server and CA with probes off, even if the Secret is then deleted", func() {
		startOperator("--allow-loopback-servers")
		c.provideCertificate(fleet)
		c.declare()
		c.becomesReady()
		c.provideCertificate(hub)
		c.reports(v1alpha1.ReasonClusterChanged)

		c.deleteSecret()

		Eventually(c.isRegistered).Should(BeFalse())
		c.reports(v1alpha1.ReasonClusterChanged)
		c.approve()
		c.becomesReady()
	})

	It("of the same cluster flows, though its server and its CA are new", func() {
		c.provideCertificate(fleet)
		c.declare()
		c.becomesReady()

		moved := c.reachFleetThrough(passOn)

		Eventually(server).Should(Equal(moved.URL))
	})

	It("of a cluster that was rebuilt flows, once the old one has stopped answering", func() {
		old := c.reachFleetThrough(passOn)
		c.declare()
		c.reportsReachable(v1alpha1.ReasonAuthenticated)
		old.Close()

		c.provideCertificate(hub)

		Eventually(server).Should(Equal(hub.Server))
	})

	It("of another cluster stays held through an outage of the right one, however long", func() {
		old := c.reachFleetThrough(passOn)
		c.declare()
		c.reportsReachable(v1alpha1.ReasonAuthenticated)
		c.provideCertificate(hub)
		c.reports(v1alpha1.ReasonClusterChanged)

		old.Close()

		Eventually(c.reportsReachable).WithArguments(v1alpha1.ReasonConnectionRefused).Should(HaveField("Message", ContainSubstring("counts as destroyed")))
		c.settle()
		c.reports(v1alpha1.ReasonClusterChanged)
		Expect(server()).To(Equal(old.URL))
	})

	It("of another cluster leaves no service account on either, if the FleetCluster is then deleted", func() {
		c.provideCertificate(fleet)
		c.declare(withAuth(v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{Name: c.name}}))
		c.becomesReady()
		c.provideCertificate(hub)
		c.reports(v1alpha1.ReasonClusterChanged)
		expectingForbidden = true // The hub's log shows the account's own requests too.

		c.delete()

		c.disappears()
		Expect(c.accountObjects()).To(BeEmpty())
		Expect(kubectl("-n", "kube-system", "get", "serviceaccounts", "-o", "name")).NotTo(ContainSubstring(c.name))
	})
})
