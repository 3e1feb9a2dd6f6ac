package examples_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = DescribeTable("Argo CD runs the health check",
	func(reason, health string, others ...string) {
		home := GinkgoT().TempDir()
		manifest := filepath.Join(home, "fleetcluster.yaml")
		Expect(os.WriteFile(manifest, fmt.Appendf(nil, `
apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata: {name: prod, generation: 1}
status:
  conditions: [{type: Ready, status: "False", reason: %s, message: why, observedGeneration: 1}, %s]
`, reason, strings.Join(others, ", ")), 0o600)).To(Succeed())

		binaries := must(filepath.Glob(inRepository("bin/argocd-v[0-9]")))
		Expect(binaries).NotTo(BeEmpty(), "run 'make argocd'")
		for _, binary := range binaries {
			cmd := exec.CommandContext(ctx, binary, "admin", "settings", "resource-overrides", "health", manifest,
				"--argocd-cm-path", inRepository("config/argocd/argocd-cm.yaml"))
			cmd.Env = []string{"ARGOCD_BINARY_NAME=argocd", "HOME=" + home}
			Expect(cmd.CombinedOutput()).To(ContainSubstring("STATUS: " + health))
		}
	},
	Entry(nil, v1alpha1.ReasonRemovalPending, "Progressing"),
	Entry(nil, v1alpha1.ReasonRemovalHeld, "Degraded"),
	Entry(nil, v1alpha1.ReasonUpdatePending, "Progressing"),
	Entry(nil, v1alpha1.ReasonUpdateHeld, "Degraded"),
	Entry(nil, v1alpha1.ReasonWaitingToRegister, "Progressing"),
	Entry(nil, v1alpha1.ReasonWaitingToRegister, "Degraded", `{type: Stalled, status: "True", message: why, observedGeneration: 1}`),
)
