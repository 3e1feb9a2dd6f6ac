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

// hasHealth has each version of Argo CD run the health check on an object of generation 1.
func hasHealth(health, kind string, conditions ...string) {
	GinkgoHelper()
	home := GinkgoT().TempDir()
	manifest := filepath.Join(home, "object.yaml")
	Expect(os.WriteFile(manifest, fmt.Appendf(nil, `
apiVersion: fleetcluster.dev/v1alpha1
kind: %s
metadata: {name: prod, generation: 1}
status:
  conditions: [%s]
`, kind, strings.Join(conditions, ", ")), 0o600)).To(Succeed())

	binaries := must(filepath.Glob(inRepository("bin/argocd-v[0-9]")))
	Expect(binaries).NotTo(BeEmpty(), "run 'make argocd'")
	for _, binary := range binaries {
		cmd := exec.CommandContext(ctx, binary, "admin", "settings", "resource-overrides", "health", manifest,
			"--argocd-cm-path", inRepository("config/argocd/argocd-cm.yaml"))
		cmd.Env = []string{"ARGOCD_BINARY_NAME=argocd", "HOME=" + home}
		Expect(cmd.CombinedOutput()).To(ContainSubstring("STATUS: " + health))
	}
}

const stalled = `{type: Stalled, status: "True", message: why, observedGeneration: 1}`

func notReady(reason string) string {
	return fmt.Sprintf(`{type: Ready, status: "False", reason: %s, message: why, observedGeneration: 1}`, reason)
}

var _ = DescribeTable("Argo CD runs the health check of a FleetCluster",
	func(reason, health string, others ...string) {
		hasHealth(health, v1alpha1.Kind, append(others, notReady(reason))...)
	},
	Entry(nil, v1alpha1.ReasonValueMissing, "Progressing"),
	Entry(nil, v1alpha1.ReasonRemovalPending, "Progressing"),
	Entry(nil, v1alpha1.ReasonRemovalHeld, "Degraded"),
	Entry(nil, v1alpha1.ReasonUpdatePending, "Progressing"),
	Entry(nil, v1alpha1.ReasonUpdateHeld, "Degraded"),
	Entry(nil, v1alpha1.ReasonWaitingToRegister, "Progressing"),
	Entry(nil, v1alpha1.ReasonWaitingToRegister, "Degraded", stalled),
)

var _ = DescribeTable("Argo CD runs the health check of a FleetCluster whose probe fails",
	func(reason, health string) {
		hasHealth(health, v1alpha1.Kind, `{type: Ready, status: "True", message: why, observedGeneration: 1}`,
			fmt.Sprintf(`{type: Reachable, status: "False", reason: %s, message: why, observedGeneration: 1}`, reason))
	},
	Entry(nil, v1alpha1.ReasonUnauthorized, "Degraded"),
	Entry(nil, v1alpha1.ReasonForbidden, "Degraded"),
	Entry(nil, v1alpha1.ReasonTimeout, "Healthy"),
)

var _ = DescribeTable("Argo CD runs the health check of a FleetClusterSet",
	func(health string, conditions ...string) { hasHealth(health, v1alpha1.SetKind, conditions...) },
	Entry("that is new", "Progressing"),
	Entry("that is ready", "Healthy", `{type: Ready, status: "True", message: why, observedGeneration: 1}`),
	Entry("that was ready before its last change", "Progressing", `{type: Ready, status: "True", message: why, observedGeneration: 0}`),
	Entry("whose problem passes", "Progressing", notReady(v1alpha1.ReasonClustersFailing)),
	Entry("that cannot see its kind", "Degraded", notReady(v1alpha1.ReasonKindNotFound), stalled),
)
