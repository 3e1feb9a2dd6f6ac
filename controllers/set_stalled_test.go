package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

func (s clusterSet) stalled() *metav1.Condition {
	GinkgoHelper()
	return meta.FindStatusCondition(s.get().Status.Conditions, v1alpha1.ConditionStalled)
}

func (s clusterSet) metrics() []string {
	GinkgoHelper()
	return seriesOf(s.GetNamespace(), s.GetName())
}

func stalledBy(reason string) OmegaMatcher {
	return And(Not(BeNil()), HaveField("Status", metav1.ConditionTrue), HaveField("Reason", reason))
}

var _ = Describe("A FleetClusterSet that is failing", func() {
	It("is Stalled only while one of its clusters needs a person, and its metrics go with it", func() {
		capiKind.install()
		c := newCluster()
		c.producedByCAPI()
		set := createSet(capiSource)
		set.counts(1, 1, 0)
		Expect(set.metrics()).To(ConsistOf(`set_ready{reason="Reconciled"} 1`, "set_stalled 0"))

		source := c.provideAs("value", secretData{"kubeconfig": []byte("{")})
		Eventually(set.stalled).Should(stalledBy(v1alpha1.ReasonClustersFailing))
		Expect(set.metrics()).To(ConsistOf(`set_ready{reason="ClustersFailing"} 0`, `set_problems{reason="SourceInvalid"} 1`, "set_stalled 1"))

		By("waiting for a source, which its producer may write again")
		remove(source)
		set.reportsFor(c, v1alpha1.ReasonSourceNotFound)
		Expect(set.stalled()).To(BeNil())

		remove(set.get())
		Eventually(set.metrics).Should(BeEmpty())
	})

	It("is Stalled while its spec is invalid, and says so after a restart", func() {
		set := createSet(capiSource, "template: {metadata: {labels: {env: '{{.nonsense}}'}}}")
		Eventually(set.stalled).Should(stalledBy(v1alpha1.ReasonSpecInvalid))
		startOperator()
		Eventually(set.metrics).Should(ConsistOf(`set_ready{reason="SpecInvalid"} 0`, "set_stalled 1"))
	})
})
