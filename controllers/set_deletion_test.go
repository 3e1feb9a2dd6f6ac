package controllers_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("A FleetClusterSet, when an object goes and no cluster is probed,", Ordered, ContinueOnFailure, func() {
	var c *cluster

	BeforeAll(func() {
		installArgoCRDs()
		capiKind.install()
		hiveKind.install()
		crossplaneKind.install()
		serviceKind.grant(testenv.OperatorAccount)
	})

	BeforeEach(func() { c = newCluster() })

	It("deletes the FleetCluster once a deletion that it watched is complete", func() {
		object := c.producedByCAPI("metadata: {finalizers: [cluster.cluster.x-k8s.io/teardown]}")
		set := createSet(capiSource, "copyLabels: [env]")
		c.isDiscovered()

		Expect(k8s.Delete(ctx, object)).To(Succeed())
		patch(object, "metadata: {labels: {env: ending}}")
		Eventually(c.labels).Should(HaveKey("env"))
		c.isKept()

		remove(object)
		c.disappears()
		Expect(registrations()).To(BeEmpty())
		set.counts(0, 0, 0)
		set.reports(v1alpha1.ReasonReconciled)
	})

	It("leaves that deletion to the guard", func() {
		startGuardingOperator("--removal-budget=0")
		object := c.producedByCAPI()
		set := createSet(capiSource)
		c.isDiscovered()
		c.generatedBy(createDeployingSet("dns", "{}"))

		remove(object)
		set.reportsFor(c, v1alpha1.ReasonRemovalHeld)
		Expect(registrations()).To(HaveLen(1))
		Expect(c.objectGone()).To(BeTrue())
	})

	It("keeps the FleetCluster if it did not watch", func() {
		object := c.producedByCAPI()
		set := createSet(capiSource)
		c.isDiscovered()

		stopOperator()
		remove(object)
		startOperator()
		set.reportsFor(c, v1alpha1.ReasonObjectMissing)
		c.isKept()
	})

	It("keeps the FleetCluster of an object that stops matching, whatever becomes of that later", func() {
		object := c.producedByCAPI(selectedObject)
		set := createSet(capiSource, fleetSelector, "copyLabels: [fleet]")
		set.counts(1, 1, 0)
		before := c.get()

		patch(object, "metadata: {labels: null}")
		set.reportsFor(c, v1alpha1.ReasonObjectMissing)
		Expect(c.get()).To(Equal(before))

		By("deleting the object out of sight, and giving the set cause to look again")
		remove(object)
		patch(c.get(), "metadata: {annotations: {looked: again}}")
		newCluster().producedByCAPI(selectedObject)
		set.counts(1, 1, 0)
		c.isKept()
	})

	DescribeTable("follows Hive", func(change string, kept bool) {
		c.provideAs("kubeconfig", c.kubeconfig())
		object := hiveKind.produce(c, fmt.Sprintf("spec: {installed: true, clusterMetadata: {adminKubeconfigSecretRef: {name: %s-kubeconfig}}}", c.name))
		set := createSet("source: {preset: Hive}")
		c.isDiscovered()
		patch(object, "metadata: {annotations: {hive.openshift.io/relocate: west/outgoing}}")
		set.reportsFor(c, v1alpha1.ReasonObjectMoved)

		patch(object, change)
		remove(object)
		if !kept {
			c.disappears()
			return
		}
		set.counts(0, 0, 0)
		set.reportsFor(c, v1alpha1.ReasonObjectMoved)
		c.isKept()
	},
		Entry("through a relocation", "metadata: {annotations: {hive.openshift.io/relocate: west/complete}}", true),
		Entry("through an aborted one, and a deletion", "metadata: {annotations: null}", false),
		Entry("through a deletion with preserveOnDelete", "{metadata: {annotations: null}, spec: {preserveOnDelete: true}}", true),
	)

	DescribeTable("spares a cluster that may outlive its object", func(kind producerKind, source, change string) {
		c.provideAs("value", c.kubeconfig())
		ready := fmt.Sprintf("{spec: {writeConnectionSecretToRef: {name: %s-kubeconfig}}, status: {conditions: [{type: Ready, status: 'True'}]}}", c.name)
		object := kind.produce(c, ready, initialized)
		set := createSet(source)
		c.isDiscovered()

		patch(object, change)
		remove(object)
		set.reportsFor(c, v1alpha1.ReasonObjectMissing)
		Eventually(c.objectGone).Should(BeTrue())
		c.staysKept(time.Second)
	},
		Entry("a paused Cluster API object", capiKind, capiSource, "spec: {paused: true}"),
		Entry("a paused Crossplane object", crossplaneKind, crossplaneSource, "metadata: {annotations: {crossplane.io/paused: 'true'}}"),
		Entry("a Crossplane composite", crossplaneKind, crossplaneSource, "spec: {resourceRefs: [{kind: Cluster, name: part}]}"),
	)

	It("lets a vcluster's Service be made again, and deletes the FleetCluster once it has stayed away", func() {
		startOperator("--gone-after=5s")
		c.provideVCluster(c.kubeconfig())
		service := c.vclusterService("")
		set := createSet(vclusterSource)
		c.isDiscovered()
		uid := c.get().UID

		remove(service)
		Eventually(c.objectGone).Should(BeTrue())
		c.staysKept(2 * time.Second)
		service = c.vclusterService("")
		Eventually(c.objectGone).Should(BeFalse())
		set.counts(1, 1, 0)
		c.staysKept(4 * time.Second)
		Expect(c.get().UID).To(Equal(uid))

		remove(service)
		c.disappears()
	})

	It("says so on a FleetCluster that is being deleted already, until the object returns", func() {
		object := c.producedByCAPI()
		createSet(capiSource)
		c.isDiscovered()
		c.holdDeletion()
		c.delete()

		remove(object)
		Eventually(c.objectGone).Should(BeTrue())
		c.producedByCAPI()
		Eventually(c.objectGone).Should(BeFalse())
	})
})
