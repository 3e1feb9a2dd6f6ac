// These tests run the real binary's commands against a real API server, with the operator behind it.
// No cluster of theirs exists, so nothing is probed.
package cli_test

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

var (
	ctx    = context.Background()
	hub    *testenv.ControlPlane
	binary string
	// namespace is new for each spec.
	namespace string
	serial    int
)

func TestCommands(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "The commands")
}

var _ = BeforeSuite(func() {
	binary = must(testenv.BuildOperator(ctx))
	hub = must(testenv.Start(ctx, testenv.Options{}))
	DeferCleanup(hub.Stop)
	Expect(hub.Install(ctx)).To(Succeed())
	operator := must(hub.StartOperator(ctx, testenv.OperatorOptions{Flags: []string{"--probe-interval=0", "--allow-cloud-auth=*.fleet.test", "--allow-in-cluster=default"}}))
	DeferCleanup(operator.Stop)
})

var _ = BeforeEach(func() {
	serial++
	namespace = fmt.Sprint("team-", serial)
	Expect(hub.CreateNamespace(ctx, namespace)).To(Succeed())
})

var _ = AfterEach(func() {
	kubectl("delete", "fleetclusters", "--all", "--all-namespaces")
	kubectl("delete", "secrets", "--all", "--namespace=argocd")
})

type result struct {
	Stdout, Stderr string
	Code           int
}

// run runs a program as the hub's administrator, with the folder of any plugins as its PATH.
func run(program, plugins string, args ...string) result {
	GinkgoHelper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"KUBECONFIG=" + hub.Kubeconfig, "HOME=" + filepath.Join(hub.Dir, "home"), "PATH=" + plugins, "GORACE=atexit_sleep_ms=0"}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	Expect(cmd.Run()).To(Or(Succeed(), BeAssignableToTypeOf(&exec.ExitError{})))
	GinkgoWriter.Printf("$ %s %s\n%s%s", filepath.Base(program), strings.Join(args, " "), &stdout, &stderr)
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func fleetcluster(args ...string) result {
	GinkgoHelper()
	return run(binary, "", args...)
}

func kubectl(args ...string) string {
	GinkgoHelper()
	return must(hub.Kubectl(ctx, args...))
}

const token = "never-to-be-shown"

// registerByHand applies a cluster Secret, whose kubectl annotation so holds a copy of the credential.
func registerByHand(name, server, config string, labels ...string) {
	GinkgoHelper()
	Expect(hub.Apply(ctx, fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata:
  namespace: argocd
  name: cluster-%[1]s
  labels: {%[4]s}
  annotations: {domain: example.com}
stringData: {name: %[1]s, server: %[2]q, config: %[3]q}
`, name, server, config, strings.Join(append(labels, "argocd.argoproj.io/secret-type: cluster"), ", ")))).To(Succeed())
}

func registerWithToken(name string, labels ...string) {
	GinkgoHelper()
	registerByHand(name, "https://"+name+".fleet.test", `{"bearerToken": "`+token+`"}`, labels...)
}

func becomesReady(namespace string, names ...string) {
	GinkgoHelper()
	kubectl(append([]string{"wait", "--for=condition=Ready", "--namespace=" + namespace, "fleetcluster"}, names...)...)
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
