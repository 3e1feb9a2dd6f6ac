package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/yaml"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("The GitOps example's workflow", func() {
	const path = "examples/gitops/.github/workflows/plan.yaml"

	It("passes actionlint", func() {
		Expect(inRepository("bin/actionlint")).To(BeARegularFile(), "run 'make bin/actionlint'")
		out, err := exec.Command(inRepository("bin/actionlint"), inRepository(path)).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", out)
	})

	DescribeTable("plans a pull request", func(file, old, replacement string, code int, says string) {
		type step struct {
			Name, Run string
			Env       map[string]string
		}
		var workflow struct {
			Jobs struct{ Plan struct{ Steps []step } }
		}
		var plan step
		Expect(yaml.Unmarshal([]byte(read(inRepository(path))), &workflow)).To(Succeed())
		Expect(workflow.Jobs.Plan.Steps).To(ContainElement(HaveField("Name", "Plan"), &plan))

		workspace, tools := GinkgoT().TempDir(), GinkgoT().TempDir()
		Expect(os.Symlink(must(testenv.BuildOperator(ctx)), filepath.Join(tools, "fleetcluster"))).To(Succeed())
		Expect(os.Symlink(filepath.Join(must(testenv.Assets(ctx)), "kubectl"), filepath.Join(tools, "kubectl"))).To(Succeed())
		run := func(script string, wantCode int) {
			GinkgoHelper()
			cmd := exec.Command("bash", "-ec", script)
			cmd.Dir, cmd.Env = workspace, []string{"PATH=" + tools + ":" + os.Getenv("PATH"), "HOME=" + tools, "GITHUB_STEP_SUMMARY=summary.md"}
			for name, value := range plan.Env {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
			out, _ := cmd.CombinedOutput() // The exit code is checked below.
			Expect(cmd.ProcessState.ExitCode()).To(Equal(wantCode), "%s", out)
		}
		const commit = "git -C after add -A && git -C after -c user.name=test -c user.email=test@example.com commit -m change"
		Expect(os.CopyFS(filepath.Join(workspace, "after"), os.DirFS(inRepository("examples/gitops")))).To(Succeed())
		run("git init after && "+commit, 0)
		file = filepath.Join(workspace, "after", file)
		Expect(os.WriteFile(file, []byte(strings.Replace(read(file), old, replacement, 1)), 0o600)).To(Succeed())
		run(commit, 0)

		run(plan.Run, code)
		Expect(read(workspace, "summary.md")).To(ContainSubstring(says))
	},
		Entry("that changes no manifest", "README.md", "fork", "copy", 0, "No change."),
		Entry("that opts in", "clusters/hub.yaml", "# default-limits", "default-limits", 0, "> joins ApplicationSet default-limits (default-limits-in-cluster)"),
		Entry("that opts out", "clusters/prod-eu.yaml", "  default-limits: deployed\n", "", 3, "! leaves ApplicationSet default-limits (default-limits-prod-eu)"),
	)
})
