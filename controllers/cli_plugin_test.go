package controllers_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("As a kubectl plugin", func() {
	withPlugin := func(args ...string) testenv.Result {
		GinkgoHelper()
		plugins := GinkgoT().TempDir()
		for _, name := range []string{"kubectl-fleetcluster", "kubectl_complete-fleetcluster"} {
			Expect(os.Symlink(must(testenv.BuildOperator(ctx)), filepath.Join(plugins, name))).To(Succeed())
		}
		cmd := hub.Command(ctx, hub.KubectlPath(), args...)
		cmd.Env = append(cmd.Env, "PATH="+plugins)
		return execute(cmd)
	}

	It("calls itself kubectl fleetcluster", func() {
		Expect(withPlugin("fleetcluster", "status", "--help").Stdout).To(And(
			ContainSubstring("Usage:\n  kubectl fleetcluster status"), ContainSubstring("  kubectl fleetcluster status -A"),
		))
		applyWithToken("prod")
		Expect(withPlugin("fleetcluster", "status").Stdout).To(ContainSubstring("run: kubectl fleetcluster import cluster-prod"))
	})

	DescribeTable("is completed by kubectl as by its own script",
		func(want string, words ...string) {
			Expect(withPlugin(append([]string{"__complete", "fleetcluster"}, words...)...).Stdout).To(ContainSubstring(want))
			Expect(fleetcluster(append([]string{"__complete"}, words...)...).Stdout).To(ContainSubstring(want))
		},
		Entry("a command", "status\t", "sta"),
		Entry("a flag", "--show-credentials", "import", "--sh"),
		Entry("a format", "json\nyaml\n", "status", "-o", ""),
		Entry("a context", "envtest\n", "status", "--context", ""),
		Entry("a namespace", "kube-system\n", "import", "-n", ""),
	)

	It("leaves shell scripts to the binary's own name", func() {
		Expect(fleetcluster("completion", "bash").Stdout).To(ContainSubstring("__start_fleetcluster"))
	})
})
