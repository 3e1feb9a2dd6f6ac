package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("Deleting the FleetCluster CRD", Ordered, ContinueOnFailure, func() {
	BeforeAll(installArgoCRDs)

	DescribeTable("orphans every registration, whatever its policy, and a deletion that was held before",
		func(options func() testenv.OperatorOptions) {
			startOperatorWith(options())
			expectingForbidden = true // Nothing can be created of a kind that is terminating.
			selected := withLabels(specLabels{"dns": "on"})
			createDeployingSet("dns", "{matchLabels: {dns: 'on'}}")
			registeredCluster()
			registeredCluster(selected, drainingOnDeletion)
			registeredCluster(selected, waitingForApplications)
			held := registeredCluster(selected, protected)
			held.delete()
			held.reports(v1alpha1.ReasonRemovalHeld)
			before := registrations()
			DeferCleanup(func() {
				stopOperator()
				Expect(hub.Install(ctx)).To(Succeed())
			})

			kubectl("delete", "crd", "fleetclusters.fleetcluster.dev", "--timeout=60s")

			after := registrations()
			Expect(after).To(HaveLen(len(before)))
			for i, secret := range after {
				Expect(secret.Annotations).To(HaveKey(v1alpha1.OrphanedAnnotation))
				Expect(secret.Labels).To(Equal(before[i].Labels))
				Expect(secret.Data).To(Equal(before[i].Data))
			}
		},
		Entry("cluster-wide", func() testenv.OperatorOptions { return testenv.OperatorOptions{} }),
		Entry("with only Roles, which cannot read a CRD", func() testenv.OperatorOptions {
			return testenv.OperatorOptions{Account: newScopedAccount(namespace), Flags: []string{"--argocd-namespace=" + firstArgoCD, "--watch-namespace=" + namespace}}
		}),
	)
})
