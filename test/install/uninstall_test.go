package install_test

import (
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// follow runs the nth block of commands under a heading of docs/install.md. A command that hangs fails.
func (h *hub) follow(heading string, nth int) {
	GinkgoHelper()
	_, section, found := strings.Cut(read(inRepository("docs/install.md")), "\n### "+heading+"\n")
	Expect(found).To(BeTrue(), heading)
	section, _, _ = strings.Cut(section, "\n##")
	block := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1)[nth][1]
	for line := range strings.Lines(block) {
		switch args := strings.Fields(line); args[0] {
		case "fleetcluster":
			must(run(must(testenv.BuildOperator(ctx)), append(args[1:], "--kubeconfig="+h.Kubeconfig)...))
		case "helm":
			h.helm(args[1:]...)
		case "kubectl":
			h.kubectl(append(args[1:], "--timeout=1m")...)
		default:
			Fail("the test cannot run " + line)
		}
	}
}

// The ways that remove only the operator are with the specs of each install.
var _ = Describe("Uninstalling as documented", func() {
	var (
		h        *hub
		operator *testenv.Operator
		before   []corev1.Secret
	)
	registrations := func() []corev1.Secret {
		var list corev1.SecretList
		Expect(h.List(ctx, &list, client.InNamespace(argocd))).To(Succeed())
		return list.Items
	}
	withKubectl := func() {
		h.kubectl("apply", "--kustomize=config/default")
		Expect(h.AwaitCRDs(ctx)).To(Succeed())
	}
	withHelm := func() { h.install("fleetcluster", chart, "") }

	// startFleet registers one cluster by hand and one through a set. Nothing dials their servers.
	startFleet := func(install func()) {
		h = startHub("fleet")
		install()
		collector := must(h.StartGarbageCollector(ctx)) // A Namespace is deleted only by its controller.
		DeferCleanup(collector.Kill)
		// Not runDeployment: the operator outlives its permissions here, as a pod can.
		operator = must(h.StartOperator(ctx, testenv.OperatorOptions{Flags: []string{"--probe-interval=0"}}))
		DeferCleanup(operator.Kill)
		for _, name := range []string{"by-hand", "found"} {
			source := sourcetest.Kubeconfig(sourcetest.Cluster{Server: "https://" + name + ".fleet.test"}, sourcetest.User{Token: "token"})
			h.kubectl("create", "secret", "generic", name, "--namespace=fleet", "--from-literal=kubeconfig="+string(source))
		}
		h.kubectl("label", "secret", "found", "--namespace=fleet", "fleet=yes")
		fc := newFleetCluster("fleet")
		fc.Spec.SecretRef.Name, fc.Spec.Protected = "by-hand", true
		Expect(h.Create(ctx, fc)).To(Succeed())
		Expect(h.Create(ctx, newSet("fleet", `{source: {preset: Secret}, selector: {matchLabels: {fleet: "yes"}}}`))).To(Succeed())
		Eventually(registrations).Should(And(HaveLen(2), ContainElement(HaveField("Annotations", HaveKey(v1alpha1.ProtectedAnnotation)))))
		before = registrations()
	}
	leavesOnlyRegistrations := func() {
		GinkgoHelper()
		Eventually(h.kubectl).WithArguments("get", "--all-namespaces", "--output=name",
			"crds,deployments,roles,rolebindings,clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings",
		).ShouldNot(ContainSubstring("fleetcluster"))
		after := registrations()
		Expect(after).To(HaveLen(len(before)))
		for i, secret := range after {
			Expect(secret).To(And(HaveField("UID", before[i].UID), HaveField("Data", before[i].Data), HaveField("Labels", before[i].Labels),
				HaveField("Annotations", HaveKeyWithValue(v1alpha1.OrphanedAnnotation, "true"))))
		}
	}

	It("removes everything of the chart but the registrations", func() {
		startFleet(withHelm)
		h.follow("Remove everything but the registrations", 0)
		leavesOnlyRegistrations()
	})

	It("removes everything of config/default but the registrations", func() {
		startFleet(withKubectl)
		h.follow("Remove everything but the registrations", 1)
		leavesOnlyRegistrations()
	})

	It("ends a deletion of the CRDs that the operator did not live to finish", func() {
		startFleet(withKubectl)
		Expect(operator.Stop()).To(Succeed())
		h.kubectl("delete", "--kustomize=config/default", "--wait=false")
		Eventually(h.kubectl).WithArguments("get", "crds", "--output=name").ShouldNot(ContainSubstring("fleetclustersets"))
		Eventually(h.kubectl).WithArguments("get", "fleetclusters", "--all-namespaces", "--output=jsonpath={.items[*].metadata.deletionTimestamp}").
			Should(MatchRegexp(`Z .*Z`))

		h.follow("If a deletion hangs", 0)

		leavesOnlyRegistrations()
	})
})
