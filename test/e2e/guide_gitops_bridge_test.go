package e2e_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("The gitops-bridge guide", Label("guides"), func() {
	AfterEach(func() {
		inFleet := client.InNamespace(harness.FleetNamespace)
		Expect(hub.DeleteAllOf(ctx, &v1alpha1.FleetClusterSet{}, inFleet)).To(Succeed())
		Expect(hub.DeleteAllOf(ctx, &corev1.ConfigMap{}, inFleet)).To(Succeed())
	})

	It("leads from two kubeconfigs to an add-on that survives a bad commit", func() {
		guardWith(chartFlags()...)
		addOn := &workload{name: "external-dns", namespace: "default"}
		addOn.change()
		g := openGuide("gitops-bridge.md")
		for name, plane := range map[string]*testenv.ControlPlane{"dev-eu": world.East, "prod-eu": world.West} {
			kubeconfig := newCluster(plane).newKubeconfig()
			Expect(os.WriteFile(filepath.Join(g.dir, name+".kubeconfig"), kubeconfig, 0o600)).To(Succeed())
		}

		By("registering the clusters")
		g.next()
		g.next()
		Expect(g.next()).To(And(
			MatchRegexp(`enable_external_dns=true .*all\.yaml`),
			MatchRegexp(`aws_vpc_id=vpc-dev .*dev-eu-outputs`),
		))

		By("deploying to dev, and then to production")
		g.next()
		Expect(applicationSpecs()).To(ConsistOf(HaveField("Info", ConsistOf(HaveField("Value", "vpc-dev")))))
		onDev := addOn.arrivesOn(world.East)
		Expect(g.next()).To(ContainSubstring("1 added, 0 updated, 0 deleted"))
		onProd := addOn.arrivesOn(world.West)

		By("holding a misspelt label until it is reverted")
		Expect(g.next()).To(ContainSubstring("fleetcluster approve"))
		g.next()
		addOn.keeps(onDev, world.East)
		Expect(addOn.arrivesOn(world.West)).To(Equal(onProd))

		By("cleaning up")
		g.next()
		addOn.isAbsentFrom(world.East)
		addOn.isAbsentFrom(world.West)
		Expect(kubectl("get", "secrets", "--namespace=argocd", "--output=name")).NotTo(ContainSubstring("fleetcluster-"))
	})
})
