package e2e_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// guardWith runs the operator with some flags and a full budget, for the length of a spec.
func guardWith(flags ...string) {
	GinkgoHelper()
	kubectl("delete", "configmap", guard.ConfigMap, "--namespace", testenv.ArgoCDNamespace, "--ignore-not-found")
	Expect(world.RestartOperator(ctx, flags...)).To(Succeed())
	DeferCleanup(world.RestartOperator, ctx)
}

// chartFlags are those of the chart with its default values, but for the ones that need a pod.
func chartFlags() []string {
	GinkgoHelper()
	root := must(testenv.Root())
	helm := exec.Command(filepath.Join(root, "bin", "helm"), "template", filepath.Join(root, "charts", "fleetcluster"), "--show-only=templates/deployment.yaml")
	var deployment appsv1.Deployment
	Expect(yaml.Unmarshal(must(helm.Output()), &deployment)).To(Succeed())
	return slices.DeleteFunc(deployment.Spec.Template.Spec.Containers[0].Args, func(arg string) bool {
		return arg == "controller" || strings.Contains(arg, "-bind-address") || strings.HasPrefix(arg, "--leader-elect")
	})
}

// fleetcluster runs a command of the binary as an administrator.
func fleetcluster(args ...string) string {
	GinkgoHelper()
	out, err := exec.Command(must(testenv.BuildOperator(ctx)), append(args, "--kubeconfig", world.Hub.Kubeconfig)...).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(out))
	return string(out)
}

func (c *cluster) approve() {
	GinkgoHelper()
	fleetcluster("approve", c.name, "--namespace", harness.FleetNamespace)
}

func protected(fc *v1alpha1.FleetCluster) { fc.Spec.Protected = true }
