package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("A FleetClusterSet whose kind cannot be read", func() {
	var (
		c *cluster
		// The suite's client remembers each kind, so this one is no other spec's.
		k0smotron = producerKind{testenv.StandInCRD{Group: "k0smotron.io", Version: "v1beta1", Kind: "Cluster"}}
	)
	const source = "source: {preset: K0smotron}"

	BeforeEach(func() {
		c = newCluster()
		c.provideAs("value", c.kubeconfig())
	})

	It("picks up a CRD that is installed later, in whichever version, and deletes nothing when that is removed", func() {
		k0smotron.grant(testenv.OperatorAccount)
		set := createSet(source)
		Expect(set.reports(v1alpha1.ReasonKindNotFound)).To(ContainSubstring("Cluster.k0smotron.io"))
		Expect(set.stalled()).To(stalledBy(v1alpha1.ReasonKindNotFound))

		k0smotron.installCRD()
		k0smotron.produce(c, "status: {ready: true}")
		set.counts(1, 1, 0)
		before := c.get()

		By("removing the CRD, which an object with a finalizer draws out")
		slow := k0smotron.produce(newCluster(), "metadata: {finalizers: [example.com/hold]}")
		kubectl("delete", "--wait=false", "crd/"+k0smotron.Name())
		Expect(set.reportsFor(c, v1alpha1.ReasonKindNotFound)).To(ContainSubstring("went with its CRD"))
		remove(slow)
		set.reports(v1alpha1.ReasonKindNotFound)

		By("installing it again, within a minute of the deletion")
		k0smotron.installCRD()
		patch(c.get(), "metadata: {annotations: {looked: again}}")
		set.reportsFor(c, v1alpha1.ReasonObjectMissing)
		Expect(c.get()).To(And(HaveField("UID", before.UID), HaveField("Spec", before.Spec)))
		c.isKept()
	})

	It("names the missing permission, goes on once it comes, and deletes nothing when it goes", func() {
		expectingForbidden = true
		k0smotron.installCRD()
		k0smotron.produce(c, "status: {ready: true}")
		set := createSet(source)
		Expect(set.reports(v1alpha1.ReasonRequestFailed)).To(ContainSubstring("may not list and watch clusters.k0smotron.io"))
		Expect(set.stalled()).To(stalledBy(v1alpha1.ReasonRequestFailed))

		binding := k0smotron.grant(testenv.OperatorAccount)
		set.counts(1, 1, 0)
		Expect(set.stalled()).To(BeNil())
		before := c.get()

		remove(binding)
		Eventually(k0smotron.mayList).WithArguments(testenv.OperatorAccount).Should(BeFalse())
		startOperator()
		set.reports(v1alpha1.ReasonRequestFailed)
		Expect(c.get()).To(Equal(before))
	})
})
