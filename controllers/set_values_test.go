package controllers_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("A FleetClusterSet that gives each cluster its own", Ordered, ContinueOnFailure, func() {
	var c *cluster

	BeforeAll(func() { capiKind.install() })
	BeforeEach(func() { c = newCluster() })

	It("waits for an output, follows it, and keeps it when it goes or turns into the source's token", func() {
		object := c.producedByCAPI()
		set := createSet(capiSource, "annotationsFrom: {aws_account_id: .status.account}")
		Expect(set.reportsFor(c, v1alpha1.ReasonValueMissing)).To(ContainSubstring("aws_account_id at .status.account"))
		Expect(c.exists()).To(BeFalse())

		patch(object, "status: {account: 111122223333}")
		c.isDiscovered()
		Expect(c.annotations()).To(Equal(map[string]string{"aws_account_id": "111122223333"}))
		patch(object, "status: {account: 444455556666}")
		last := map[string]string{"aws_account_id": "444455556666"}
		Eventually(c.annotations).Should(Equal(last))

		patch(object, "status: {account: "+firstToken+"}")
		Expect(set.reportsFor(c, v1alpha1.ReasonValueInvalid)).To(ContainSubstring("own credential"))
		Expect(fmt.Sprint(set.get(), c.get())).NotTo(ContainSubstring(firstToken))

		patch(object, "status: {account: null}")
		set.reportsFor(c, v1alpha1.ReasonValueMissing)
		c.provideAs("value", kubeconfigFor(c.server, withToken("rotated")))
		Eventually(c.token).Should(Equal("rotated"))
		Expect(c.annotations()).To(Equal(last))
	})

	It("holds back a FleetCluster that is not registered yet", func() {
		object := capiKind.produce(c, initialized)
		set := createSet(capiSource)
		set.reportsFor(c, v1alpha1.ReasonSourceNotFound)
		patch(set.Object, "spec: {labelsFrom: {region: .spec.region}}")
		set.reportsFor(c, v1alpha1.ReasonValueMissing)

		c.provideAs("value", c.kubeconfig())
		c.reports(v1alpha1.ReasonSuspended)
		Expect(c.get().Status.ArgoCDSecretRef).To(BeNil())

		patch(object, "spec: {region: eu}")
		c.becomesReady()
		Expect(c.labels()).To(Equal(map[string]string{"region": "eu"}))
	})

	It("lays an override over the template while the object's label matches", func() {
		object := c.producedByCAPI()
		set := createSet(capiSource, "template: {spec: {expendable: true, shard: 1}}",
			"overrides: [{selector: {matchLabels: {env: prod}}, template: {spec: {protected: true, shard: null}}}]")
		set.counts(1, 1, 0)
		plain := c.get().Spec
		Expect(plain).To(And(HaveField("Expendable", true), HaveField("Shard", Not(BeNil()))))

		patch(object, "metadata: {labels: {env: prod}}")
		Eventually(c.get).Should(HaveField("Spec", And(HaveField("Protected", true), HaveField("Expendable", false), HaveField("Shard", BeNil()))))
		patch(object, "metadata: {labels: null}")
		Eventually(c.get).Should(HaveField("Spec", Equal(plain)))
	})

	It("puts a cluster in a second Argo CD under the same name, keeps it when the name changes, and ends it with its object", func() {
		object := c.producedByCAPI()
		createSet(capiSource)
		c.isDiscovered()
		set := createSet(capiSource, "template: {spec: {argocdNamespace: "+secondArgoCD+"}}")
		Expect(set.reportsFor(c, v1alpha1.ReasonConflict)).To(ContainSubstring("template.metadata.name"))

		patch(set.Object, "spec: {template: {metadata: {name: '{{.name}}-2'}}}")
		twin := *c
		twin.name += "-2"
		twin.isDiscovered()
		Expect(twin.secret().Namespace).To(Equal(secondArgoCD))
		Expect(twin.fields()).To(HaveKeyWithValue("name", c.name))

		patch(set.Object, "spec: {template: {metadata: {name: '{{.name}}-3', labels: {follows: 'yes'}}}}")
		Expect(set.reportsFor(&twin, v1alpha1.ReasonSpecInvalid)).To(ContainSubstring("cannot be renamed"))
		Eventually(twin.labels).Should(HaveKey("follows"))
		Expect(kubectl("get", "fc", "-n", namespace, "-o", "name")).NotTo(ContainSubstring(c.name + "-3"))

		remove(object)
		c.disappears()
		twin.disappears()
	})
})
