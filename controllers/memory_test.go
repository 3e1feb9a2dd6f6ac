package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("The operator's memory", func() {
	It("does not grow with the data of unrelated Secrets and ConfigMaps", func() {
		const (
			objects = 60
			size    = 200 << 10
			// Keeping any one of the four copies below would cost twice this.
			tolerance = objects * size / 2
		)
		// The live heap is measured by the garbage collector, so have that run often.
		startOperatorWith(testenv.OperatorOptions{Binary: must(testenv.BuildOperatorWithoutRace(ctx)), Env: []string{"GOGC=25"}})
		liveHeap := func() (float64, error) { return operator.Metric(ctx, "go_gc_heap_live_bytes") }
		c := newCluster()
		c.declare(withInventory)
		c.settle()
		before, err := liveHeap()
		Expect(err).NotTo(HaveOccurred())
		Expect(before).To(BeNumerically(">", 0))

		elsewhere, bulk := newNamespace(), strings.Repeat("x", size)
		DeferCleanup(func() {
			Expect(k8s.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(elsewhere))).To(Succeed())
			Expect(k8s.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace(elsewhere))).To(Succeed())
		})
		for range objects {
			// kubectl apply keeps a second copy of the data in this annotation.
			applied := metav1.ObjectMeta{
				Namespace: elsewhere, Name: uniqueName("unrelated"),
				Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: bulk},
			}
			Expect(k8s.Create(ctx, &corev1.Secret{ObjectMeta: applied, StringData: map[string]string{"bulk": bulk}})).To(Succeed())
			Expect(k8s.Create(ctx, &corev1.ConfigMap{ObjectMeta: applied, Data: map[string]string{"bulk": bulk}})).To(Succeed())
		}

		// Watches keep order: once the operator has seen these two, it has seen all the rest.
		c.provideToken(firstToken)
		c.reports(v1alpha1.ReasonInventoryInvalid)
		c.provideInventory("themes: {environment: production}\n")
		c.becomesReady()

		Eventually(liveHeap).Should(BeNumerically("<", before+tolerance))
	})
})
