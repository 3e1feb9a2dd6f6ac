package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("Deleting a FleetCluster", core, func() {
	It("removes its Secret, and no other", func() {
		c, neighbour := registeredCluster(), registeredCluster()

		c.delete()

		c.disappears()
		Expect(registrations()).To(ConsistOf(*neighbour.secret()))
		Expect(current(c.source()).Data).NotTo(BeEmpty())
	})

	It("needs no source", func() {
		c := registeredCluster()
		c.removeSource()

		c.delete()

		c.disappears()
		Expect(registrations()).To(BeEmpty())
	})

	It("completes for a cluster that was never registered", func() {
		c := newCluster()
		c.declare()
		c.reports(v1alpha1.ReasonSourceNotFound)

		c.delete()

		c.disappears()
	})

	DescribeTable("while the operator is down finds the Secret later, even with",
		func(lose func(*cluster)) {
			c := registeredCluster()
			crashOperator()
			lose(c)
			c.delete()

			startOperator()

			c.disappears()
			Expect(registrations()).To(BeEmpty())
		},
		Entry("no status", func(c *cluster) {
			fc := c.get()
			fc.Status = v1alpha1.FleetClusterStatus{}
			Expect(k8s.Status().Update(ctx, fc)).To(Succeed())
		}),
		Entry("no label or annotation left on it", func(c *cluster) {
			c.tamper(func(s *corev1.Secret) { s.Labels, s.Annotations = nil, nil })
		}),
	)

	It("completes once a Secret with no owner annotation is released by someone else's finalizer, across a restart", func() {
		c := registeredCluster()
		crashOperator()
		c.tamper(func(s *corev1.Secret) { s.Annotations, s.Finalizers = nil, []string{"example.com/hold"} })
		c.delete()
		startOperator()
		Expect(c.reports(v1alpha1.ReasonDeleting)).To(ContainSubstring("example.com/hold"))

		c.tamper(func(s *corev1.Secret) { s.Finalizers = nil })

		c.disappears()
	})

	It("is still guarded after the finalizer was swapped for another", func() {
		c := registeredCluster()

		c.update(func(fc *v1alpha1.FleetCluster) { fc.Finalizers = []string{"example.com/hold"} })

		Eventually(c.get).Should(HaveField("Finalizers", ContainElement(v1alpha1.Finalizer)))
		c.update(func(fc *v1alpha1.FleetCluster) { fc.Finalizers = []string{v1alpha1.Finalizer} })
	})

	It("under Orphan leaves the Secret, annotated, for a FleetCluster of the same name to take back", func() {
		labels := withLabels(specLabels{"env": "prod"})
		c := registeredCluster(orphaning, labels)
		before := c.secret()

		c.delete()
		c.disappears()

		orphan := current(before)
		Expect(orphan.Annotations).To(HaveKeyWithValue(v1alpha1.OrphanedAnnotation, "true"))
		Expect(orphan.Data).To(Equal(before.Data))
		Expect(orphan.Labels).To(Equal(before.Labels))
		Eventually(c.events).Should(ContainElement("Normal Orphaned"))

		By("refusing it to a FleetCluster of another name")
		other := newCluster()
		other.server = c.server
		other.provideToken(firstToken)
		other.declare()
		other.reports(v1alpha1.ReasonConflict)

		By("taking it back")
		c.register(labels)
		Expect(c.secret().UID).To(Equal(before.UID))
		Expect(c.secret().Annotations).NotTo(HaveKey(v1alpha1.OrphanedAnnotation))
	})

	Context("when the operator may no longer look for the Secret", func() {
		var c *cluster

		restoreAccess := func() { Expect(hub.GrantArgoCD(ctx, testenv.OperatorAccount, secondArgoCD)).To(Succeed()) }

		BeforeEach(func() {
			c = registeredCluster(inArgoCD(secondArgoCD))
			expectingForbidden = true
			Expect(hub.RevokeArgoCD(ctx, testenv.OperatorAccount, secondArgoCD)).To(Succeed())
			DeferCleanup(restoreAccess)

			c.delete()

			Expect(c.reports(v1alpha1.ReasonDeleting)).To(And(ContainSubstring("forbidden"), ContainSubstring("Orphan")))
			Expect(c.get().Finalizers).To(ConsistOf(v1alpha1.Finalizer))
		})

		It("holds until Orphan releases it", func() {
			c.update(orphaning)

			c.disappears()
			Expect(registrations()).To(HaveLen(1))
		})

		It("holds until the permission is back", func() {
			restoreAccess()

			c.disappears()
			Expect(registrations()).To(BeEmpty())
		})
	})
})

var _ = Describe("WaitForApplications", func() {
	It("has nothing to wait for where Argo CD's CRDs are absent", func() {
		c := registeredCluster(waitingForApplications)

		c.delete()
		c.disappears()
		Expect(registrations()).To(BeEmpty())
	})
})
