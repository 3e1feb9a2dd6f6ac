package upgrade_test

import (
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
	"fleetcluster.dev/fleetcluster/test/upgrade/hubtest"
)

var _ = Describe("An upgrade from 0.2.0, with the guard at work,", Ordered, ContinueOnFailure, func() {
	var (
		f            *fleet
		applications = map[string]client.Object{}
	)
	dropLabel := func(name string) { f.Patch(f.Get(name), "spec: {labels: null}") }
	isHeld := func(name string, state v1alpha1.RemovalState) {
		GinkgoHelper()
		Eventually(f.Get).WithArguments(name).Should(HaveField("Status.Removal", HaveValue(HaveField("State", state))), name)
		Expect(f.labels(name)).To(HaveKey("dns"))
	}
	approve := func(name string) {
		GinkgoHelper()
		// The ID that 0.2.0 stored may be replaced a moment later, and the approval of it then counts for nothing.
		Eventually(func() map[string]string {
			out, _ := exec.Command(current.Binary, "approve", name, "--namespace="+hubtest.Namespace, "--kubeconfig="+f.Kubeconfig).CombinedOutput()
			GinkgoWriter.Print(string(out))
			return f.labels(name)
		}).ShouldNot(HaveKey("dns"))
	}
	drained := func() metav1.Condition { return f.Condition("draining", v1alpha1.ConditionDrained) }
	record := func() map[string]string {
		var configMap corev1.ConfigMap
		Expect(f.Client.Get(ctx, client.ObjectKey{Namespace: testenv.ArgoCDNamespace, Name: "fleetcluster-removals"}, &configMap)).To(Succeed())
		return configMap.Data
	}

	BeforeAll(func() {
		f = startReleased(latest, "--allow-loopback-servers", "--removal-budget=1", "--removal-delay=0s")
		set := f.Create(hubtest.ApplicationSet("dns", hubtest.Selecting("dns: deployed"), ""))
		for name, fields := range map[string]string{"draining": "", "held": "", "deleted": "", "protected": "protected: true", "later": ""} {
			f.register(name, f.AdminLogin(), "labels: {dns: deployed}, "+fields)
			applications[name] = f.CreateApplication("dns-"+name, f.servers[name].URL, set)
		}

		By("spending the budget on a drain")
		f.Patch(f.Get("draining"), "spec: {drain: {active: true}}")
		Eventually(drained).Should(HaveField("Message", ContainSubstring("dns-draining")))
		Eventually(f.labels).WithArguments("draining").ShouldNot(HaveKey("dns"))
		Expect(record()).To(ContainElement(ContainSubstring("fleet/draining")))

		By("holding a change, a deletion, and a change to a protected cluster")
		dropLabel("held")
		isHeld("held", v1alpha1.RemovalStateOverBudget)
		f.Delete("deleted")
		isHeld("deleted", v1alpha1.RemovalStateOverBudget)
		dropLabel("protected")
		isHeld("protected", v1alpha1.RemovalStateProtected)

		f.InstallFrom(current)
		f.replaceBinary()
	})

	It("writes no Argo CD Secret, and goes on holding", func() {
		isHeld("held", v1alpha1.RemovalStateOverBudget)
		isHeld("deleted", v1alpha1.RemovalStateOverBudget)
		isHeld("protected", v1alpha1.RemovalStateProtected)
		Expect(f.secretWrites()).To(BeEmpty())
		Expect(f.secrets()).To(Equal(f.leftSecrets))
		Expect(f.secrets()["protected"].Annotations).To(HaveKeyWithValue(v1alpha1.ProtectedAnnotation, "true"))
	})

	It("carries out each hold once it is approved", func() {
		for _, name := range []string{"held", "protected", "deleted"} {
			approve(name)
			f.RemoveApplication(applications[name])
		}
		f.AwaitGone("deleted")
	})

	It("still counts the removal that the release recorded", func() {
		dropLabel("later")
		isHeld("later", v1alpha1.RemovalStateOverBudget)
	})

	It("finishes the drain, and can undo it", func() {
		Expect(drained().Status).To(Equal(metav1.ConditionFalse))
		f.RemoveApplication(applications["draining"])
		Eventually(drained).Should(HaveField("Status", metav1.ConditionTrue))

		f.Patch(f.Get("draining"), "spec: {drain: null}")
		Eventually(f.labels).WithArguments("draining").Should(HaveKey("dns"))
	})
})
