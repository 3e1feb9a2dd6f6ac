package install_test

import (
	"fmt"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// inREADME returns the first fenced block of a language that has some text.
func inREADME(language, text string) string {
	GinkgoHelper()
	block := regexp.MustCompile("```" + language + "\n([^`]*" + regexp.QuoteMeta(text) + "[^`]*)```")
	found := block.FindStringSubmatch(read(inRepository("README.md")))
	Expect(found).NotTo(BeEmpty(), "README.md has no %s block with %q", language, text)
	return found[1]
}

var _ = Describe("The README", func() {
	It("has a first example that registers a cluster, after its install command", func() {
		h := startHub()
		Expect(h.InstallStandIns(ctx, append(testenv.ArgoCDCRDs, testenv.ClusterAPICRD)...)).To(Succeed())
		must(run("env", "PATH="+inRepository("bin"), "KUBECONFIG="+h.Kubeconfig, "/bin/sh", "-ec", inREADME("sh", "helm install")))
		Expect(h.AwaitCRDs(ctx)).To(Succeed())
		h.runDeployment("fleetcluster", withLoopback)

		By("playing Cluster API")
		fc := &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "prod-eu"}}
		token := adminToken()
		Expect(h.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: fc.Namespace, Name: fc.Name + "-kubeconfig"},
			Data:       map[string][]byte{"value": must(member.TokenKubeconfig(token))},
		})).To(Succeed())
		Expect(h.ControlPlane.Apply(ctx, fmt.Sprintf(`
apiVersion: %s
kind: Cluster
metadata: {name: %s, labels: {env: prod}}
status: {initialization: {controlPlaneInitialized: true}}`, testenv.ClusterAPICRD.APIVersion(), fc.Name))).To(Succeed())

		Expect(h.ControlPlane.Apply(ctx, inREADME("yaml", ""))).To(Succeed())

		h.awaitRegistration(fc)
		Expect(h.registration(fc)).To(And(holdToken(token), HaveField("Labels", HaveKeyWithValue("env", "prod"))))
	})
})
