package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("The GitOps example's discovered clusters", func() {
	var chart string
	render := func() string {
		GinkgoHelper()
		helm := exec.Command(inRepository("bin/helm"), "template", chart)
		helm.Stderr = GinkgoWriter
		return strings.TrimPrefix(string(must(helm.Output())), "---\n")
	}

	BeforeEach(func() {
		chart = GinkgoT().TempDir()
		Expect(os.CopyFS(chart, os.DirFS(inRepository("examples/gitops/discovered")))).To(Succeed())
	})

	It("are valid, and none of it can be pruned", func() {
		application := read(chart, "application.yaml")
		Expect(validate(application)).To(Succeed())
		Expect(field[string](decode(application)[0].Object, "spec.source.path")).To(Equal("discovered"))
		Expect(validate(render())).To(Succeed())
		Expect(decode(render())).To(HaveEach(
			HaveField("GetAnnotations()", HaveKeyWithValue("argocd.argoproj.io/sync-options", "Prune=false,Delete=false"))))
	})

	It("take one new file each", func() {
		startHub()
		operator := must(hub.StartOperator(ctx, testenv.OperatorOptions{Flags: []string{"--probe-interval=0"}}))
		DeferCleanup(operator.Stop)
		for _, name := range []string{"staging-eu", "staging-us"} {
			kubeconfig := strings.ReplaceAll(string(must(hub.TokenKubeconfig("unused"))), hub.Server, "https://"+name+".fleet.test")
			must(hub.Clientset.CoreV1().Secrets("fleet").Create(ctx, &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Name: name + "-kubeconfig"}, StringData: map[string]string{"kubeconfig": kubeconfig},
			}, metav1.CreateOptions{}))
		}
		optedIn := func() (names []string) {
			secrets := must(hub.Clientset.CoreV1().Secrets(testenv.ArgoCDNamespace).List(ctx, metav1.ListOptions{LabelSelector: "workloads.default-limits=deployed"}))
			for _, secret := range secrets.Items {
				names = append(names, string(secret.Data["name"]))
			}
			return names
		}
		Expect(hub.Apply(ctx, render())).To(Succeed())
		Eventually(optedIn).Should(ConsistOf("staging-eu"))

		added := strings.ReplaceAll(read(chart, "clusters/staging-eu.yaml"), "staging-eu", "staging-us")
		Expect(os.WriteFile(filepath.Join(chart, "clusters/staging-us.yaml"), []byte(added), 0o600)).To(Succeed())
		Expect(hub.Apply(ctx, render())).To(Succeed())
		Eventually(optedIn).Should(ConsistOf("staging-eu", "staging-us"))
	})
})
