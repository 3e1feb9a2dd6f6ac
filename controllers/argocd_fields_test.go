package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("Argo CD's fields", func() {
	It("are written as Argo CD parses them, and removed when no longer declared", func() {
		c := registeredCluster(func(fc *v1alpha1.FleetCluster) {
			fc.Spec.Project = "payments"
			fc.Spec.Namespaces = []string{"web", "db"}
			fc.Spec.ClusterResources = true
			fc.Spec.Shard = new(int32(0))
		})
		Expect(c.fields()).To(Equal(map[string]string{
			"name": c.name, "server": c.server,
			"project": "payments", "namespaces": "db,web", "clusterResources": "true", "shard": "0",
		}))

		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec = c.manifest().Spec })

		c.becomesReady()
		Expect(c.fields()).To(Equal(map[string]string{"name": c.name, "server": c.server}))
	})
})
