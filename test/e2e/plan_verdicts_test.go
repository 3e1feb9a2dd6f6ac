package e2e_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// Each change is planned alone. As no two concern the same set, they are then all made at once.
var _ = It("plan's verdict on each shape of change is what then happens to the workload", func() {
	Expect(world.Hub.CreateNamespace(ctx, "shapes-team")).To(Succeed())
	Expect(world.East.CreateNamespace(ctx, "shapes-a")).To(Succeed())
	Expect(world.East.CreateNamespace(ctx, "shapes-b")).To(Succeed())
	options := harness.ArgoCDOptions{Namespaces: []string{"shapes-team"}}
	runArgoCD(options)
	Expect(world.ArgoCD.SetPolicy(ctx, options, "sync")).To(Succeed())
	DeferCleanup(kubectl, "patch", "configmap", "argocd-cmd-params-cm", "--namespace=argocd", "--type=merge",
		`--patch={"data": {"applicationsetcontroller.policy": null}}`)

	By("deploying every shape")
	tree := newShapeTree()
	before := tree.deploy(nil)
	Expect(before).To(HaveLen(len(shapes)), "each shape begins with one workload")
	report, _ := runPlan(tree.manifests(nil))
	Expect(report.Verdict).To(Equal("NoChange"), "%+v", report)

	By("planning each change")
	reports := map[string]planReport{}
	for _, s := range shapes {
		var flags []string
		if s.checkouts {
			flags = []string{"--base-repo=" + world.Repo.URL + "=" + world.Repo.Dir, "--repo=" + world.Repo.URL + "=" + tree.checkout(s)}
		}
		reports[s.name], _ = runPlan(tree.manifests([]shape{s}), flags...)
	}

	By("making the changes")
	after := tree.deploy(shapes)
	var table strings.Builder
	var wrong []string
	for _, s := range shapes {
		Expect(before[s.name]).To(HaveLen(1), s.name)
		deleted := !slices.Contains(after[s.name], before[s.name][0])
		fmt.Fprintf(&table, "%-28s %-17s deleted: %t\n", s.name, reports[s.name].Verdict, deleted)
		spared := s.verdict == verdictChanges || s.verdict == verdictRemoves
		if reports[s.name].Verdict != s.verdict || deleted == spared {
			wrong = append(wrong, fmt.Sprintf("%s: %+v", s.name, reports[s.name]))
		}
	}
	AddReportEntry("Verdicts and outcomes", table.String(), ReportEntryVisibilityFailureOrVerbose)
	Expect(wrong).To(BeEmpty())
})

// shapeTree renders the manifests and the files of all shapes, with some of them changed.
type shapeTree struct {
	shared, drained *cluster
	placeholders    *strings.Replacer
}

func newShapeTree() *shapeTree {
	GinkgoHelper()
	t := &shapeTree{shared: newCluster(world.East), drained: newCluster(world.East)}
	t.drained.provideCertificate()
	token := must(world.East.Token(ctx, t.shared.provideToken("")))
	handMade := fmt.Sprintf(`{name: hand-made, server: %q, config: '{"bearerToken": %q, "tlsClientConfig": {"caData": %q}}'}`,
		newCluster(world.East).server, token, base64.StdEncoding.EncodeToString(world.East.CA))
	t.placeholders = strings.NewReplacer("REPO", fmt.Sprintf("%q", world.Repo.URL), "SERVER", t.shared.server,
		"SHARED", t.shared.name, "DRAINED", t.drained.name, "HANDMADE", handMade, "\t", " ")
	return t
}

var oldAndNew = regexp.MustCompile(`<<(.*?)=>(.*?)>>`)

func (t *shapeTree) render(s shape, text string, changed []shape) string {
	side := "${1}"
	if slices.ContainsFunc(changed, func(other shape) bool { return other.name == s.name }) {
		side = "${2}"
	}
	return t.placeholders.Replace(strings.ReplaceAll(oldAndNew.ReplaceAllString(text, side), "SHAPE", s.name))
}

func (t *shapeTree) manifests(changed []shape) string {
	var documents, labels []string
	for _, s := range shapes {
		documents = append(documents, t.render(s, s.set(), changed))
		if s.objects != "" {
			documents = append(documents, t.render(s, s.objects, changed))
		}
		labels = append(labels, t.render(s, s.labels, changed))
	}
	documents = append(documents, fmt.Sprintf(`apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata: {namespace: fleet, name: %[1]s}
spec: {secretRef: {name: %[1]s}, inventoryRef: {name: %[1]s}, labels: {%[2]s}}`, t.shared.name, strings.Join(labels, " ")))
	return "---\n" + strings.Join(documents, "\n---\n")
}

func (t *shapeTree) files(changed []shape) harness.Files {
	files := harness.Files{}
	for _, s := range shapes {
		for path, content := range s.files {
			files[path] = t.render(s, content, changed)
		}
	}
	return files
}

// checkout returns a folder that has the files with one shape's change.
func (t *shapeTree) checkout(s shape) string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	for path, content := range t.files([]shape{s}) {
		if content != "" {
			Expect(os.MkdirAll(filepath.Join(dir, filepath.Dir(path)), 0o700)).To(Succeed())
			Expect(os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600)).To(Succeed())
		}
	}
	return dir
}

// commit puts the files in Git, with workloads of a new revision.
func (t *shapeTree) commit(changed []shape) (revision string) {
	GinkgoHelper()
	revision = uniqueName("revision")
	files := t.files(changed)
	files["shapes/app/main.jsonnet"] = fmt.Sprintf(`function(name, shape)
		{apiVersion: "v1", kind: "ConfigMap", metadata: {name: name, labels: {shape: shape}}, data: {revision: %q}}`, revision)
	files["shapes/copy/main.jsonnet"] = files["shapes/app/main.jsonnet"]
	commit(files)
	return revision
}

// deploy applies the tree, waits until Argo CD has done all that follows, and returns each shape's workloads.
func (t *shapeTree) deploy(changed []shape) (uids map[string][]types.UID) {
	GinkgoHelper()
	t.commit(changed)
	Expect(world.Hub.Apply(ctx, t.manifests(changed))).To(Succeed())
	t.shared.becomesReady()
	t.drained.becomesReady()
	reconcileSets()
	// Argo CD syncs a revision once, so an Application that has moved since needs another.
	revision := t.commit(changed)

	Eventually(func(g Gomega) {
		workloads, err := world.East.Clientset.CoreV1().ConfigMaps("").List(ctx, metav1.ListOptions{LabelSelector: "shape"})
		g.Expect(err).NotTo(HaveOccurred())
		var applications argov1.ApplicationList
		g.Expect(hub.List(ctx, &applications)).To(Succeed())
		for _, application := range applications.Items {
			g.Expect(application.DeletionTimestamp).To(BeNil(), application.Name)
			g.Expect(application.Operation).To(BeNil(), application.Name)
			g.Expect(slices.ContainsFunc(workloads.Items, func(w corev1.ConfigMap) bool {
				return w.Name == application.Name && w.Namespace == application.Spec.Destination.Namespace && w.Data["revision"] == revision
			})).To(BeTrue(), "%s has not synced: %v", application.Name, application.Status.Conditions)
		}
	}).WithTimeout(3 * time.Minute).WithPolling(time.Second).Should(Succeed())

	uids = map[string][]types.UID{}
	for _, w := range must(world.East.Clientset.CoreV1().ConfigMaps("").List(ctx, metav1.ListOptions{LabelSelector: "shape"})).Items {
		if w.DeletionTimestamp == nil {
			uids[w.Labels["shape"]] = append(uids[w.Labels["shape"]], w.UID)
		}
	}
	return uids
}

func (s shape) set() string {
	server := "{{server}}"
	if strings.Contains(s.more, goTemplate) {
		server = "{{ .server }}"
	}
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: %[1]s, name: SHAPE}
spec:
  %[2]s
  generators: [%[3]s]
  template:
    metadata: {name: "SHAPE-%[4]s", finalizers: [%[5]s], annotations: {%[6]s}}
    spec:
      project: default
      source:
        repoURL: REPO
        path: %[7]s
        directory: {jsonnet: {tlas: [{name: name, value: "SHAPE-%[4]s"}, {name: shape, value: SHAPE}]}}
      destination: {server: "%[8]s", namespace: "%[9]s"}
      syncPolicy: {automated: %[10]s}`,
		cmp.Or(s.namespace, testenv.ArgoCDNamespace), s.more, s.generators, cmp.Or(s.suffix, "app"), s.finalizers, s.annotations,
		cmp.Or(s.path, "shapes/app"), cmp.Or(s.server, server), cmp.Or(s.destination, "shapes-a"), cmp.Or(s.automated, "{prune: true}"))
}

// reconcileSets returns once every ApplicationSet has been reconciled since the call.
func reconcileSets() {
	GinkgoHelper()
	Expect(world.ArgoCD.RefreshSets(ctx)).To(Succeed())
	Eventually(func(g Gomega) {
		var sets argov1.ApplicationSetList
		g.Expect(hub.List(ctx, &sets)).To(Succeed())
		for _, set := range sets.Items {
			g.Expect(set.Annotations[harness.SetRefreshAnnotation]).To(BeEmpty(), "%s: %v", set.Name, set.Status.Conditions)
		}
	}).WithTimeout(fleetTimeout).WithPolling(500 * time.Millisecond).Should(Succeed())
}
