package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/release"
)

var _ = Describe("An upgrade from 0.2.0, with the guard at work,", ownHub, fromRelease, Ordered, ContinueOnFailure, func() {
	var (
		drained, held, deleted, guarded, later *cluster
		applications                           = map[*cluster]client.Object{}
		left                                   leftovers
	)
	isHeld := func(c *cluster, state v1alpha1.RemovalState) {
		GinkgoHelper()
		Eventually(c.get).Should(HaveField("Status.Removal", HaveValue(HaveField("State", state))), c.name)
		Expect(secretsByName()[c.name].Labels).To(HaveKey("dns"))
	}
	drain := func() metav1.Condition { return drained.condition(v1alpha1.ConditionDrained) }

	BeforeAll(func() {
		flags := []string{"--allow-loopback-servers", "--removal-budget=1", "--removal-delay=0s"}
		startVersion(releasedTree(release.Latest), flags...)
		set := createDeployingSet("dns", "{matchLabels: {dns: deployed}}")
		deployed := func(name string, edits ...edit) *cluster {
			c := dialledCluster(name).registerAs(asAdmin(), append(edits, withSpec("labels: {dns: deployed}"))...)
			applications[c] = c.generatedBy(set, synced)
			return c
		}
		drained = deployed("draining")
		held = deployed("held")
		deleted = deployed("deleted")
		guarded = deployed("protected", protected)
		later = deployed("later")

		By("spending the budget on a drain")
		drained.update(draining())
		Eventually(drain).Should(HaveField("Message", ContainSubstring("dns-draining")))
		Eventually(drained.labels).ShouldNot(HaveKey("dns"))
		Expect(recordedRemovals()).To(ContainSubstring("fleet/draining"))

		By("holding a change, a deletion, and a change to a protected cluster")
		held.patch("spec: {labels: null}")
		isHeld(held, v1alpha1.RemovalStateOverBudget)
		deleted.delete()
		isHeld(deleted, v1alpha1.RemovalStateOverBudget)
		guarded.patch("spec: {labels: null}")
		isHeld(guarded, v1alpha1.RemovalStateProtected)

		installFrom(todaysTree())
		left = replaceBinary(flags...)
	})

	It("writes no Argo CD Secret, and goes on holding", func() {
		isHeld(held, v1alpha1.RemovalStateOverBudget)
		isHeld(deleted, v1alpha1.RemovalStateOverBudget)
		isHeld(guarded, v1alpha1.RemovalStateProtected)
		Expect(attemptedWrites()).To(BeEmpty())
		Expect(secretsByName()).To(Equal(left.secrets))
		Expect(guarded.secret().Annotations).To(HaveKeyWithValue(v1alpha1.ProtectedAnnotation, "true"))
	})

	It("carries out each hold once it is approved", func() {
		for _, c := range []*cluster{held, guarded, deleted} {
			// The ID that 0.2.0 stored may be replaced a moment later, and the approval of it then counts for nothing.
			Eventually(func() map[string]string {
				fleetcluster("approve", c.name, "-n", namespace)
				return secretsByName()[c.name].Labels
			}).ShouldNot(HaveKey("dns"))
			remove(applications[c])
		}
		deleted.disappears()
	})

	It("still counts the removal that the release recorded", func() {
		later.patch("spec: {labels: null}")
		isHeld(later, v1alpha1.RemovalStateOverBudget)
	})

	It("finishes the drain, and can undo it", func() {
		Expect(drain().Status).To(Equal(metav1.ConditionFalse))
		remove(applications[drained])
		Eventually(drain).Should(HaveField("Status", metav1.ConditionTrue))

		drained.patch("spec: {drain: null}")
		Eventually(drained.labels).Should(HaveKey("dns"))
	})
})
