package examples_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var _ = Describe("The GitOps example", func() {
	var example string
	BeforeEach(func() { example = inRepository("examples/gitops") })

	It("bootstraps CRDs and namespaces, and nothing else", func() {
		manifest := kustomizeOffline(filepath.Join(example, "bootstrap"))
		Expect(validate(manifest)).To(Succeed())
		Expect(identities(manifest)).To(ConsistOf(
			"Namespace/argocd", "Namespace/fleet", "Namespace/fleetcluster-system",
			"CustomResourceDefinition/applications.argoproj.io", "CustomResourceDefinition/applicationsets.argoproj.io",
			"CustomResourceDefinition/appprojects.argoproj.io", "CustomResourceDefinition/fleetclusters.fleetcluster.dev",
			"CustomResourceDefinition/fleetclustersets.fleetcluster.dev",
		))
	})

	It("installs Argo CD with our health check, and without CRDs", func() {
		manifest := kustomizeOffline(filepath.Join(example, "argocd"))
		Expect(validate(manifest)).To(Succeed())
		Expect(identities(manifest)).To(ContainElement("ClusterRoleBinding/argocd-application-controller"))
		Expect(identities(manifest)).NotTo(ContainElement(HavePrefix("CustomResourceDefinition/")))

		var settings *object
		Expect(decode(manifest)).To(ContainElement(HaveField("GetName()", "argocd-cm"), &settings))
		original := decode(read(inRepository("config/argocd/argocd-cm.yaml")))[0]
		// Argo CD's own manifest has further keys.
		checks, _, err := unstructured.NestedStringMap(original.Object, "data")
		Expect(err).NotTo(HaveOccurred())
		Expect(checks).NotTo(BeEmpty())
		for key, check := range checks {
			Expect(settings.Object).To(HaveKeyWithValue("data", HaveKeyWithValue(key, check)))
		}
	})

	It("has a valid root, none of which can be pruned", func() {
		manifest := kustomize(example)
		Expect(validate(manifest)).To(Succeed())
		Expect(decode(manifest)).To(HaveEach(And(
			HaveField("GetAnnotations()", HaveKeyWithValue("argocd.argoproj.io/sync-options", "Prune=false,Delete=false")),
			HaveField("GetFinalizers()", BeEmpty()),
		)))
	})

	It("leaves no file out of the root", func() {
		root := read(example, "kustomization.yaml")
		for _, pattern := range []string{"apps/*", "clusters/*", "registrations/*", "workloads/*/applicationset.yaml"} {
			files := must(fs.Glob(os.DirFS(example), pattern))
			Expect(files).NotTo(BeEmpty())
			for _, file := range files {
				Expect(root).To(ContainSubstring(file))
			}
		}
	})
})

var remoteBase = regexp.MustCompile(`(https://\S+)//(\S+)\?(ref=\S+)`)

// kustomizeOffline builds a copy of dir in which each remote base is a local one, of the version that it names.
func kustomizeOffline(dir string) string {
	GinkgoHelper()
	checkouts := map[string]string{
		"https://github.com/argoproj/argo-cd.git?ref=" + argoCD.version: argoCD.dir(),
		"https://git.example.com/fleetcluster.git?ref=main":             inRepository("."),
	}
	scratch := must(filepath.EvalSymlinks(GinkgoT().TempDir()))
	Expect(os.CopyFS(scratch, os.DirFS(dir))).To(Succeed())
	local := remoteBase.ReplaceAllStringFunc(read(dir, "kustomization.yaml"), func(url string) string {
		parts := remoteBase.FindStringSubmatch(url)
		repository, path := parts[1]+"?"+parts[3], parts[2]
		Expect(checkouts).To(HaveKey(repository))
		return must(filepath.Rel(scratch, filepath.Join(checkouts[repository], path))) // kustomize refuses an absolute path
	})
	Expect(local).NotTo(ContainSubstring("://"))
	Expect(os.WriteFile(filepath.Join(scratch, "kustomization.yaml"), []byte(local), 0o600)).To(Succeed())
	return kustomize(scratch)
}

func identities(manifest string) (names []string) {
	GinkgoHelper()
	for _, o := range decode(manifest) {
		names = append(names, o.GetKind()+"/"+o.GetName())
	}
	return names
}
