package examples_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("The Cluster API example", Ordered, ContinueOnFailure, func() {
	const namespace = "capi"
	var operator *testenv.Operator

	kubectl := func(args ...string) error {
		_, err := hub.Kubectl(ctx, append(args, "--namespace="+namespace)...)
		return err
	}
	tryDelete := func(name string) error {
		return kubectl("delete", "clusters.cluster.x-k8s.io/"+name, "--dry-run=server")
	}
	declare := func(name, spec string) *object {
		return decode(fmt.Sprintf("apiVersion: fleetcluster.dev/v1alpha1\nkind: FleetCluster\nmetadata: {namespace: %s, name: %s}\nspec: %s", namespace, name, spec))[0]
	}
	createCluster := func(name string) {
		GinkgoHelper()
		Expect(hub.Apply(ctx, fmt.Sprintf("apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {namespace: %s, name: %s}", namespace, name))).To(Succeed())
	}
	createRegistered := func(name string) {
		GinkgoHelper()
		createCluster(name)
		register(declare(name, "{secretRef: {name: "+name+"-kubeconfig}, labels: {env: prod}}"), namespace, name+"-kubeconfig", "value")
		Eventually(tryDelete).WithArguments(name).Should(MatchError(ContainSubstring("FleetCluster " + name + " has not drained")))
	}
	drain := func(name, drain string) {
		GinkgoHelper()
		Expect(kubectl("patch", "fleetcluster/"+name, "--type=merge", "--patch=spec: {drain: "+drain+"}")).To(Succeed())
	}

	BeforeAll(func() {
		startHub()
		Expect(hub.InstallStandIns(ctx, testenv.ClusterAPICRD)).To(Succeed())
		Expect(hub.CreateNamespace(ctx, namespace)).To(Succeed())
		Expect(hub.Apply(ctx, read(inRepository("examples/cluster-api/policy.yaml")), "--validate=strict")).To(Succeed())
		operator = must(hub.StartOperator(ctx, testenv.OperatorOptions{Flags: []string{"--allow-loopback-servers"}}))
		DeferCleanup(operator.Kill)
	})

	It("refuses a Cluster's deletion until its FleetCluster is gone", func() {
		createRegistered("deleted")
		Expect(kubectl("delete", "fleetcluster/deleted")).To(Succeed())
		Eventually(tryDelete).WithArguments("deleted").Should(Succeed())
	})

	It("lets clusterctl move delete it", func() {
		createRegistered("moved")
		Expect(kubectl("annotate", "clusters.cluster.x-k8s.io/moved", "clusterctl.cluster.x-k8s.io/delete-for-move=")).To(Succeed())
		Expect(tryDelete("moved")).To(Succeed())
	})

	It("ignores the FleetClusters of other clusters", func() {
		createCluster("other")
		Expect(hub.Apply(ctx, encode(declare("hub", "{inCluster: true}").Object))).To(Succeed())
		Expect(hub.Apply(ctx, encode(declare("namesake", "{secretRef: {namespace: fleet, name: other-kubeconfig}}").Object))).To(Succeed())
		createRegistered("neighbour") // The policy has seen the two above once it has seen this one.
		Expect(tryDelete("other")).To(Succeed())
	})

	It("allows the deletion once it is drained, but not on a condition that is out of date", func() {
		createRegistered("drained")
		drain("drained", "{active: true}")
		Eventually(tryDelete).WithArguments("drained").Should(Succeed())

		Expect(operator.Stop()).To(Succeed())
		drain("drained", "null")
		Eventually(tryDelete).WithArguments("drained").Should(MatchError(ContainSubstring("has not drained")))
	})
})
