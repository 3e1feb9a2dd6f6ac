// These tests are the operator's specification. They run the real binary against a real API server, under exactly
// the RBAC in config/rbac, and see only what a user could. Each file describes one behaviour; the helpers_ files
// hold what the specs share.
package controllers_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// The namespaces of the two Argo CDs that the operator serves.
const (
	firstArgoCD  = testenv.ArgoCDNamespace
	secondArgoCD = "argocd-second"
)

var (
	ctx = context.Background()
	hub *testenv.ControlPlane
	// k8s is an administrator's client, without a cache.
	k8s client.Client
	// namespace is new for each spec.
	namespace string
)

var (
	// core marks the specs that also run on the oldest Kubernetes that is supported.
	core = Label("core")
	// ownHub marks the specs that call startOwnHub. They are given no namespace and no operator.
	ownHub = Label("own-hub")
	// fromRelease marks the specs that build a release from Git's history.
	fromRelease = Label("release")
)

func TestControllers(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(20 * time.Second)
	// Faster polling takes the CPU from the operator that is being waited for.
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "FleetCluster controller")
}

// Each of Ginkgo's processes has a hub and a fleet of its own, so specs may run in parallel.
var _ = BeforeSuite(func() {
	useControlPlanes(startControlPlane(), startControlPlane())
	Expect(hub.Install(ctx)).To(Succeed())
	Expect(hub.GrantArgoCD(ctx, testenv.OperatorAccount, secondArgoCD)).To(Succeed())
	DeferCleanup(stopOperator)
})

var _ = BeforeEach(func() {
	if slices.Contains(CurrentSpecReport().Labels(), ownHub[0]) {
		return
	}
	namespace = newNamespace()
	startRecordingRequests()
	useDefaultOperator()
	DeferCleanup(closeProxies)
	DeferCleanup(emptyTheHub)
})

// Whatever a spec is about, it also checks that config/rbac suffices and that the operator stays healthy.
var _ = AfterEach(func() {
	if !CurrentSpecReport().Failed() && !expectingForbidden {
		Expect(requests(testenv.Request.IsForbidden)).To(BeEmpty(), "the operator lacks a permission")
	}
	if operator == nil {
		return
	}
	if CurrentSpecReport().Failed() {
		GinkgoWriter.Printf("The operator's log:\n%s", operatorLog())
	}
	Expect(operator.CheckRaces()).To(Succeed())
	Expect(operatorLog()).NotTo(ContainSubstring("panic"))
	Expect(operator.Running()).To(BeTrue(), "the operator has exited")
})

// emptyTheHub lets the next spec assume that every FleetCluster and registration is its own, and that the budget is full.
func emptyTheHub() {
	if operator == nil {
		startOperator()
	}
	Eventually(func(g Gomega) {
		var all v1alpha1.FleetClusterList
		g.Expect(k8s.List(ctx, &all)).To(Succeed())
		for _, fc := range all.Items {
			if fc.DeletionTimestamp == nil {
				g.Expect(client.IgnoreNotFound(k8s.Delete(ctx, &fc))).To(Succeed())
			}
		}
		g.Expect(all.Items).To(BeEmpty())
	}).WithTimeout(2 * time.Minute).Should(Succeed())
	for _, argoCD := range []string{firstArgoCD, secondArgoCD} {
		Expect(k8s.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(argoCD))).To(Succeed())
		removals := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: argoCD, Name: "fleetcluster-removals"}}
		Expect(client.IgnoreNotFound(k8s.Delete(ctx, removals))).To(Succeed())
	}
}

// startControlPlane returns an API server that ends with the calling node.
func startControlPlane(flags ...string) *testenv.ControlPlane {
	GinkgoHelper()
	plane := must(testenv.Start(ctx, testenv.Options{Audit: true, APIServerFlags: flags}))
	DeferCleanup(plane.Stop)
	return plane
}

// startOwnHub points every helper at an empty API server, as the hub and as the fleet, until the calling node ends.
func startOwnHub() {
	GinkgoHelper()
	stopOperator()
	DeferCleanup(useControlPlanes, hub, fleet)
	own := startControlPlane()
	useControlPlanes(own, own)
	DeferCleanup(stopOperator)
	forgetRequests()
	expectingForbidden = true // The spec installs what it likes.
}

func useControlPlanes(asHub, asFleet *testenv.ControlPlane) {
	hub = asHub
	k8s = asHub.Client
	fleet = asFleet
}

var serial int

func uniqueName(prefix string) string {
	serial++
	return fmt.Sprintf("%s-%d", prefix, serial)
}

func newNamespace() string {
	GinkgoHelper()
	name := uniqueName("team")
	Expect(hub.CreateNamespace(ctx, name)).To(Succeed())
	return name
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
