// These tests install the operator as a user would, with real helm and kubectl on real API servers. No kubelet runs,
// so the operator is started as a local process, with the arguments and the account of the installed Deployment.
package install_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

const (
	chart           = "charts/fleetcluster"
	argocd          = testenv.ArgoCDNamespace
	systemNamespace = testenv.OperatorNamespace
)

var (
	ctx = context.Background()
	// member is the cluster that gets registered.
	member *testenv.ControlPlane
)

func TestInstall(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Installation")
}

var _ = BeforeSuite(func() {
	must(run("make", "bin/helm"))
	member = must(testenv.Start(ctx, testenv.Options{}))
	DeferCleanup(member.Stop)
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
