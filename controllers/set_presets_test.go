package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("A FleetClusterSet's preset", Ordered, ContinueOnFailure, func() {
	const (
		synced        = "vcluster.loft.sh/managed-by: host"
		rancherSource = "source: {preset: Rancher}"
	)
	var (
		rancherKind = producerKind{testenv.StandInCRD{Group: "provisioning.cattle.io", Version: "v1", Kind: "Cluster"}}
		c           *cluster
	)
	produceLocal := func() {
		GinkgoHelper()
		c.name = "local"
		c.provideAs("value", c.kubeconfig())
		rancherKind.produce(c, "status: {ready: true, clusterName: local, clientSecretName: local-kubeconfig}")
	}

	BeforeAll(func() {
		rancherKind.install()
		serviceKind.grant(testenv.OperatorAccount)
	})

	BeforeEach(func() { c = newCluster() })

	It("VCluster ignores a Service that was synced for a tenant", func() {
		tenant := newCluster()
		tenant.provideVCluster(tenant.kubeconfig())
		tenant.vclusterService(synced)
		c.provideVCluster(c.kubeconfig())
		c.vclusterService("")

		createSet(vclusterSource).counts(1, 1, 0)
		Expect(c.exists()).To(BeTrue())
		Expect(tenant.exists()).To(BeFalse())
	})

	It("VCluster keeps the FleetCluster that 0.2.0 made for one", func() {
		startOperator("--gone-after=1s")
		c.provideVCluster(c.kubeconfig())
		c.vclusterService(synced)
		set := createSet(vclusterSource)
		c.storeAsReleased(set, "Service", "", "secretRef: {name: vc-"+c.name+", key: config}")

		c.becomesReady()
		Expect(set.reportsFor(c, v1alpha1.ReasonObjectMissing)).To(ContainSubstring("no longer selected"))
		c.staysKept(2 * time.Second)
		Expect(c.objectGone()).To(BeFalse())
	})

	It("Rancher registers local only with --allow-in-cluster, and keeps it without", func() {
		produceLocal()
		set := createSet(rancherSource)
		Expect(set.reportsFor(c, v1alpha1.ReasonNotAllowed)).To(ContainSubstring("--allow-in-cluster=" + namespace))
		Expect(c.exists()).To(BeFalse())

		startOperator("--allow-in-cluster=" + namespace)
		c.isDiscovered()
		set.reports(v1alpha1.ReasonReconciled)

		startOperator()
		set.reportsFor(c, v1alpha1.ReasonNotAllowed)
		c.isKept()
	})
})
