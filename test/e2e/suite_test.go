// These tests put real Argo CD behind the operator, and look at what happens to workloads.
//
//	ARGOCD_VERSION  v2 or v3 (the default), for bin/argocd-v2 or bin/argocd-v3
//	E2E_TRIES       how often each race is tried; the default is 2
//	E2E_OPERATOR    the absolute path of an operator to test in place of this repository's
package e2e_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var (
	ctx     = context.Background()
	version = cmp.Or(os.Getenv("ARGOCD_VERSION"), "v3")
	world   *harness.World
	// hub is an administrator's client.
	hub   client.Client
	tries int
)

// core marks the specs that also run on Argo CD 2.14.
var core = Label("core")

func TestMain(m *testing.M) { os.Exit(harness.Sandbox(m.Run)) }

func TestArgoCD(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "FleetCluster with Argo CD "+version)
}

var _ = BeforeSuite(func() {
	var err error
	tries, err = strconv.Atoi(cmp.Or(os.Getenv("E2E_TRIES"), "2"))
	Expect(err == nil && tries > 0).To(BeTrue(), "set E2E_TRIES to a positive number")
	world, err = harness.Start(ctx, harness.Options{ArgoCDVersion: version, OperatorBinary: os.Getenv("E2E_OPERATOR")})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(world.Stop)

	hub = world.Hub.Client
	Expect(argov1.AddToScheme(hub.Scheme())).To(Succeed())
})

var _ = AfterEach(func() {
	if CurrentSpecReport().Failed() {
		GinkgoWriter.Println(world.ArgoCD.Logs(15))
		GinkgoWriter.Println(kubectl("get", "fleetclusters,applications", "--all-namespaces", "--output=wide"))
	}
	Expect(world.ArgoCD.Resume()).To(Succeed())
	emptyTheHub()
})

// emptyTheHub leaves the next spec no ApplicationSet, Application, FleetCluster, registration or source.
func emptyTheHub() {
	inArgoCD := client.InNamespace(testenv.ArgoCDNamespace)
	Eventually(func(g Gomega) {
		var sets argov1.ApplicationSetList
		g.Expect(hub.List(ctx, &sets)).To(Succeed())
		for _, set := range sets.Items {
			g.Expect(client.IgnoreNotFound(hub.Delete(ctx, &set))).To(Succeed())
		}
		var applications argov1.ApplicationList
		g.Expect(hub.List(ctx, &applications)).To(Succeed())
		for _, application := range applications.Items {
			g.Expect(client.IgnoreNotFound(hub.Delete(ctx, &application))).To(Succeed())
			_ = hub.Patch(ctx, &application, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))) // It may be gone.
		}
		g.Expect(applications.Items).To(BeEmpty())

		var fleet v1alpha1.FleetClusterList
		g.Expect(hub.List(ctx, &fleet)).To(Succeed())
		for _, fc := range fleet.Items {
			g.Expect(client.IgnoreNotFound(hub.Delete(ctx, &fc))).To(Succeed())
		}
		g.Expect(fleet.Items).To(BeEmpty())
	}).Should(Succeed())
	Expect(hub.DeleteAllOf(ctx, &corev1.Secret{}, inArgoCD, client.MatchingLabels{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster})).To(Succeed())
	Expect(hub.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(harness.FleetNamespace))).To(Succeed())
}

// runArgoCD restarts Argo CD with other options for the length of a spec.
func runArgoCD(options harness.ArgoCDOptions) {
	GinkgoHelper()
	Expect(world.ArgoCD.Restart(ctx, options)).To(Succeed())
	DeferCleanup(world.ArgoCD.Restart, ctx, harness.ArgoCDOptions{})
}

var serial int

func uniqueName(prefix string) string {
	serial++
	return fmt.Sprintf("%s-%d", prefix, serial)
}

func kubectl(args ...string) string {
	GinkgoHelper()
	out, err := world.Hub.Kubectl(ctx, args...)
	Expect(err).NotTo(HaveOccurred())
	return out
}

func commit(files harness.Files) {
	GinkgoHelper()
	Expect(world.Commit(ctx, files)).To(Succeed())
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
