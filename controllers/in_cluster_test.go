package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("Argo CD's own cluster", func() {
	const ownServer = "https://kubernetes.default.svc"

	inCluster := func(fc *v1alpha1.FleetCluster) { fc.Spec.SecretRef, fc.Spec.InCluster = nil, true }

	It("is refused from a namespace outside --allow-in-cluster, by either way of naming it", func() {
		startOperator("--allow-in-cluster=platform")
		direct, bySource := newCluster(), newCluster()
		direct.declare(inCluster)
		bySource.provide(kubeconfigFor(ownServer, withToken(firstToken)))
		bySource.declare()

		Expect(direct.reports(v1alpha1.ReasonNotAllowed)).To(ContainSubstring("--allow-in-cluster"))
		Expect(bySource.reports(v1alpha1.ReasonNotAllowed)).To(ContainSubstring("--allow-in-cluster"))
		Expect(registrations()).To(BeEmpty())
	})

	It("carries labels and no credential, and is left behind on deletion unless Delete is spelt out", func() {
		startOperator("--allow-in-cluster=" + namespace)
		c := newCluster()
		c.declare(inCluster, withLabels(specLabels{"role": "hub"}))
		c.becomesReady()

		Expect(c.fields()).To(Equal(map[string]string{"name": "in-cluster", "server": ownServer}))
		Expect(c.config()).To(BeZero())
		Expect(c.labels()).To(Equal(map[string]string{"role": "hub"}))
		Expect(c.get().Status.AuthType).To(Equal(v1alpha1.AuthTypeInCluster))

		c.delete()
		c.disappears()
		Expect(registrations()).To(ConsistOf(HaveField("Annotations", HaveKey(v1alpha1.OrphanedAnnotation))))

		c.declare(inCluster, func(fc *v1alpha1.FleetCluster) { fc.Spec.DeletionPolicy = v1alpha1.DeletionPolicyDelete })
		c.becomesReady()
		c.delete()
		c.disappears()
		Expect(registrations()).To(BeEmpty())
	})

	It("is not Ready while Argo CD refuses to deploy there", func() {
		startOperator("--allow-in-cluster=" + namespace)
		settings := configureArgoCD("argocd-cm", `cluster.inClusterEnabled: "false"`)
		c := newCluster()
		c.declare(inCluster)
		Expect(c.reports(v1alpha1.ReasonInClusterDisabled)).To(ContainSubstring("cluster.inClusterEnabled"))
		registeredCluster()

		remove(settings)
		c.becomesReady()

		configureArgoCD("argocd-cm", `cluster.inClusterEnabled: "false"`)
		c.reports(v1alpha1.ReasonInClusterDisabled)
		Expect(c.isRegistered()).To(BeTrue())
	})

	It("is left behind on deletion also when a source named it", func() {
		startOperator("--allow-in-cluster=" + namespace)
		c := newCluster()
		c.server = ownServer
		c.register()

		c.delete()

		c.disappears()
		Expect(registrations()).To(ConsistOf(HaveField("Annotations", HaveKey(v1alpha1.OrphanedAnnotation))))
	})
})
