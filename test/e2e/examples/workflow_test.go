package examples_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

const workflowPath = "examples/gitops/.github/workflows/plan.yaml"

// workspace is a runner's folder, with a copy of the example checked out in after/.
type workspace struct{ dir, tools string }

func newWorkspace() workspace {
	GinkgoHelper()
	w := workspace{dir: GinkgoT().TempDir(), tools: GinkgoT().TempDir()}
	for name, program := range map[string]string{
		"fleetcluster": must(testenv.BuildOperator(ctx)),
		"kubectl":      filepath.Join(must(testenv.Assets(ctx)), "kubectl"),
		"helm":         inRepository("bin/helm"),
	} {
		Expect(os.Symlink(program, filepath.Join(w.tools, name))).To(Succeed())
	}
	Expect(os.CopyFS(filepath.Join(w.dir, "after"), os.DirFS(inRepository("examples/gitops")))).To(Succeed())
	w.run("git init after", nil, 0)
	return w
}

func (w workspace) run(script string, env map[string]string, code int) string {
	GinkgoHelper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = w.dir
	cmd.Env = []string{"PATH=" + w.tools + ":" + os.Getenv("PATH"), "HOME=" + w.tools, "GITHUB_STEP_SUMMARY=summary.md"}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, _ := cmd.CombinedOutput()                                // The exit code is checked below.
	summary, _ := os.ReadFile(filepath.Join(w.dir, "summary.md")) // Only the workflow writes one.
	printed := string(out) + string(summary)
	Expect(cmd.ProcessState.ExitCode()).To(Equal(code), printed)
	return printed
}

// edit changes the files of a checkout.
type edit func(checkout string)

func replacing(file, old, replacement string) edit {
	return func(checkout string) {
		GinkgoHelper()
		Expect(read(checkout, file)).To(ContainSubstring(old))
		writing(file, strings.Replace(read(checkout, file), old, replacement, 1))(checkout)
	}
}

func writing(file, content string) edit {
	return func(checkout string) {
		Expect(os.WriteFile(filepath.Join(checkout, file), []byte(content), 0o600)).To(Succeed())
	}
}

func deleting(path string) edit {
	return func(checkout string) { Expect(os.RemoveAll(filepath.Join(checkout, path))).To(Succeed()) }
}

func listing(file string) edit {
	return replacing("kustomization.yaml", "resources:\n", "resources:\n- "+file+"\n")
}

func (w workspace) commit(edits ...edit) {
	GinkgoHelper()
	for _, apply := range edits {
		apply(filepath.Join(w.dir, "after"))
	}
	w.run("git -C after add -A && git -C after -c user.name=test -c user.email=test@example.com commit -m change", nil, 0)
}

// plan runs the workflow's step of that name, and returns all that it prints.
func (w workspace) plan(code int) string {
	GinkgoHelper()
	type step struct {
		Name, Run string
		Env       map[string]string
	}
	var workflow struct {
		Jobs struct{ Plan struct{ Steps []step } }
	}
	var plan step
	Expect(yaml.Unmarshal([]byte(read(inRepository(workflowPath))), &workflow)).To(Succeed())
	Expect(workflow.Jobs.Plan.Steps).To(ContainElement(HaveField("Name", "Plan"), &plan))
	return w.run(plan.Run, plan.Env, code)
}

// edgeSet selects Secrets, which are never in Git.
const edgeSet = `
apiVersion: fleetcluster.dev/v1alpha1
kind: FleetClusterSet
metadata: {name: edge, namespace: fleet}
spec:
  source: {preset: Secret}
  selector: {matchLabels: {edge: "true"}}
  template:
    metadata:
      labels: {workloads.default-limits: deployed, themes.environment: edge}
`

var _ = Describe("The GitOps example's workflow", Ordered, ContinueOnFailure, func() {
	const inCluster = "--allow-in-cluster=fleet"
	// first is the snapshot of a hub that has the root. grown is that once it has discovered/ and edgeSet too.
	var first, grown string

	BeforeAll(func() {
		startHub()
		operator := must(hub.StartOperator(ctx, testenv.OperatorOptions{Flags: []string{"--probe-interval=0", inCluster}}))
		DeferCleanup(operator.Stop)
		provide := func(name string, labels map[string]string) {
			kubeconfig := strings.ReplaceAll(string(must(hub.TokenKubeconfig("unused"))), hub.Server, "https://"+name+".fleet.test")
			must(hub.Clientset.CoreV1().Secrets("fleet").Create(ctx, &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, StringData: map[string]string{"kubeconfig": kubeconfig},
			}, metav1.CreateOptions{}))
		}
		snapshotWith := func(clusters int) string {
			Eventually(func() string {
				return must(hub.Kubectl(ctx, "get", "fleetclusters", "-n", "fleet", "-o",
					`jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}`))
			}).Should(Equal(strings.TrimSpace(strings.Repeat("True ", clusters))))
			got := must(testenv.Run(hub.Command(ctx, must(testenv.BuildOperator(ctx)), "snapshot", inCluster)))
			Expect(got.Code).To(BeZero(), got.Stderr)
			return got.Stdout
		}

		provide("prod-eu-kubeconfig", nil)
		Expect(hub.Apply(ctx, kustomize(inRepository("examples/gitops")))).To(Succeed())
		first = snapshotWith(2)

		provide("staging-eu-kubeconfig", nil)
		provide("edge-1", map[string]string{"edge": "true"})
		discovered := must(exec.Command(inRepository("bin/helm"), "template", inRepository("examples/gitops/discovered")).Output())
		Expect(hub.Apply(ctx, fmt.Sprintf("%s\n---%s", discovered, edgeSet))).To(Succeed())
		grown = snapshotWith(4)
	})

	It("passes actionlint", func() {
		Expect(inRepository("bin/actionlint")).To(BeARegularFile(), "run 'make bin/actionlint'")
		out, err := exec.Command(inRepository("bin/actionlint"), inRepository(workflowPath)).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", out)
	})

	It("has the snapshot that the example's hub gives", func() {
		Expect(read(inRepository("examples/gitops/snapshot.yaml"))).To(Equal(first), "snapshot.yaml should be:\n%s", first)
	})

	It("fails if the program exits with 2 and prints no plan, as Go's runtime can", func() {
		w := newWorkspace()
		w.commit()
		w.commit(replacing("README.md", "fork", "copy"))
		program := filepath.Join(w.tools, "fleetcluster")
		Expect(os.Remove(program)).To(Succeed())
		Expect(os.WriteFile(program, []byte("#!/bin/sh\necho 'fatal error: out of memory' >&2\nexit 2\n"), 0o700)).To(Succeed())
		Expect(w.plan(1)).To(ContainSubstring("printed no plan"))
	})

	const limits = "workloads/default-limits/applicationset.yaml"
	var (
		refreshed  edit = func(checkout string) { writing("snapshot.yaml", grown)(checkout) }
		outdated   edit = func(checkout string) { writing("snapshot.yaml", first)(checkout) }
		noSnapshot      = deleting("snapshot.yaml")
		listed          = listing("discovered/application.yaml")
		withEdge        = []edit{writing("edge.yaml", edgeSet), listing("edge.yaml")}

		optsOut     = replacing("discovered/clusters/staging-eu.yaml", "  default-limits: deployed\n", "")
		losesLabel  = replacing("edge.yaml", "workloads.default-limits: deployed, ", "")
		leavesEdges = replacing(limits, "        matchLabels:\n",
			"        matchExpressions: [{key: themes.environment, operator: In, values: [production, staging]}]\n        matchLabels:\n")
	)
	edits := func(all ...edit) []edit { return all }

	DescribeTable("plans a pull request", func(base, change []edit, code int, says string) {
		w := newWorkspace()
		w.commit(base...)
		w.commit(change...)
		Expect(w.plan(code)).To(ContainSubstring(says))
	},
		Entry("that changes no manifest", nil, edits(replacing("README.md", "fork", "copy")), 0, "the snapshot was committed"),
		Entry("that opts in", nil, edits(replacing("clusters/hub.yaml", "# default-limits", "default-limits")), 0, "default-limits-in-cluster"),
		Entry("that lists discovered/", nil, edits(listed), 0, ""),
		Entry("that deletes discovered/, unused", nil, edits(deleting("discovered")), 0, "is not pruned"),
		Entry("that refreshes the snapshot", nil, edits(refreshed), 0, "No change."),
		Entry("that adds the first snapshot", edits(noSnapshot), edits(refreshed), 0, "No change."),
		Entry("that labels clusters which only the snapshot shows", append(withEdge, refreshed),
			edits(replacing("edge.yaml", "labels: {work", "labels: {team: a, work")), 0, "edge-1"),

		Entry("that opts out", nil, edits(replacing("clusters/prod-eu.yaml", "  default-limits: deployed\n", "")), 3, "default-limits-prod-eu"),
		Entry("that opts out in discovered/, before it is listed", nil, edits(optsOut), 3, "default-limits-staging-eu"),
		Entry("that opts out in discovered/, with no snapshot", edits(listed, noSnapshot), edits(optsOut), 3, "default-limits-staging-eu"),
		Entry("that opts out in discovered/, of a cluster in the snapshot", edits(listed, refreshed), edits(optsOut), 3, "default-limits-staging-eu"),
		Entry("in which a set's template loses a label", append(withEdge, refreshed), edits(losesLabel), 3, "default-limits-edge-1"),
		Entry("in which it does so, with no snapshot", append(withEdge, noSnapshot), edits(losesLabel), 4, "fleetcluster snapshot"),
		Entry("in which it does so, with a snapshot from before the set", withEdge, edits(losesLabel), 4, "when the snapshot was taken"),
		Entry("whose selector leaves a cluster that only the snapshot shows", edits(refreshed), edits(leavesEdges), 3, "default-limits-edge-1"),
		Entry("that also takes that cluster out of the snapshot", edits(refreshed), edits(leavesEdges, outdated), 3, "default-limits-edge-1"),
		Entry("that drops a key which a template reads", edits(replacing("clusters/prod-eu.yaml", "revision: HEAD", "revision: v1")),
			edits(replacing("clusters/prod-eu.yaml", "revision: v1", "revison: v1")), 5, "config.revision"),
		Entry("that deletes the snapshot", nil, edits(noSnapshot), 1, "write it again"),
	)
})
