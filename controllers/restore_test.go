package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("A FleetCluster restored from a backup", func() {
	var (
		c      *cluster
		secret *corev1.Secret
	)

	// The FleetCluster is lost without its finalizer running, and comes back with a new UID and no status.
	BeforeEach(func() {
		labels := withLabels(specLabels{"env": "prod"})
		c = registeredCluster(labels)
		secret = c.secret()

		stopOperator()
		c.update(func(fc *v1alpha1.FleetCluster) { fc.Finalizers = nil })
		c.delete()
		c.declare(labels)
		forgetRequests()
	})

	It("takes its Secret back without a write, and still knows which labels are its own", func() {
		startOperator()

		c.becomesReady()
		Expect(c.get().Status.ArgoCDSecretRef.UID).To(Equal(secret.UID))
		Expect(secretWrites()).To(BeEmpty())

		c.update(withLabels(nil))
		Eventually(c.labels).Should(BeEmpty())
	})

	It("takes back a Secret that was restored too, even before the source is", func() {
		c.removeSource()
		Expect(k8s.Delete(ctx, secret)).To(Succeed())
		secret.UID, secret.ResourceVersion = "", ""
		Expect(k8s.Create(ctx, secret)).To(Succeed())

		startOperator()

		c.reports(v1alpha1.ReasonSourceNotFound)
		Expect(c.isRegistered()).To(BeTrue())
		Expect(c.get().Status.ArgoCDSecretRef.UID).To(Equal(secret.UID))
		Expect(secretWrites()).To(BeEmpty())
	})

	It("finds its Secret in an Argo CD that is no longer the default", func() {
		startOperator("--argocd-namespace="+secondArgoCD, "--argocd-namespace="+firstArgoCD)

		c.reports(v1alpha1.ReasonMoveRefused)
		Expect(registrations()).To(ConsistOf(HaveField("UID", secret.UID)))
	})
})
