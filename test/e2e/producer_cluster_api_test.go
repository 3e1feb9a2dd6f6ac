package e2e_test

import (
	"fmt"
	"net/url"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// quickToSeeSilence are the operator's flags for a spec that destroys a cluster.
var quickToSeeSilence = []string{"--probe-interval=1s", "--gone-after=3s"}

var _ = Describe("With the real Cluster API controller", Label("producers"), func() {
	var controller *testenv.Process
	BeforeEach(func() {
		controller = must(world.StartClusterAPI(ctx))
		DeferCleanup(controller.Kill)
		letOperatorRead("clusters", "cluster.x-k8s.io")
	})
	AfterEach(func() { cleanUpProducer(controller) })

	It("a set follows a Cluster from its creation, through a rotation and a move, to its deletion", func() {
		Expect(world.RestartOperator(ctx, quickToSeeSilence...)).To(Succeed())
		DeferCleanup(world.RestartOperator, ctx)
		target := must(world.StartClusterWithCA(ctx))
		stopTarget := sync.OnceValue(target.Stop)
		DeferCleanup(stopTarget)
		w := offeredWorkload("default")
		c := &capiCluster{cluster: &cluster{name: uniqueName("capi"), plane: target.ControlPlane}, authority: target.Authority, workload: w}
		guide, status := openGuide("cluster-api.md", "prod-eu", c.name), statusOfSet("capi")
		guide.next()

		By("waiting for the control plane, though there is a kubeconfig")
		c.create()
		first := c.mintedCertificate()
		Eventually(status).Should(haveCounts(1, 0, 1))

		By("deploying once Cluster API calls the control plane initialized")
		c.initialize()
		Eventually(status).Should(haveCounts(1, 1, 0))
		uid := w.arrivesOn(c.plane)
		Expect(guide.next()).To(MatchRegexp(`Set: +fleet/capi`))
		Expect(c.registeredConfig()).To(HaveField("TLS.CertData", BeEquivalentTo(first)))
		fc, secret := c.manifest(), must(c.secret())
		Expect(reload(fc)).To(Succeed())

		By("following a rotation")
		Expect(hub.Delete(ctx, c.secretFor("kubeconfig"))).To(Succeed())
		c.wakeController()
		second := c.mintedCertificate()
		Expect(second).NotTo(Equal(first))
		Eventually(c.registeredConfig).Should(HaveField("TLS.CertData", BeEquivalentTo(second)))
		w.keeps(uid, c.plane)

		By("keeping the FleetCluster and the workload through a move")
		c.moveAway()
		Eventually(status).Should(And(HaveField("Found", BeZero()), HaveField("Problems", ConsistOf(HaveField("Reason", v1alpha1.ReasonObjectMoved)))))
		w.keeps(uid, c.plane)
		kept := c.manifest()
		Expect(reload(kept)).To(Succeed())
		Expect(kept.ObjectMeta).To(And(HaveField("UID", fc.UID), HaveField("DeletionTimestamp", BeNil())))
		Expect(c.secret()).To(HaveField("UID", secret.UID))

		By("taking the Cluster up again when it comes back")
		c.create()
		c.initialize()
		Eventually(c.registeredConfig).Should(HaveField("TLS.CertData", BeEquivalentTo(c.mintedCertificate())))
		Eventually(status).Should(haveCounts(1, 1, 0))

		By("keeping the workload when the Cluster is deleted, while its API server answers")
		Expect(hub.Delete(ctx, c.object())).To(Succeed())
		disappears(c.object())
		Eventually(status).Should(HaveField("Problems", ConsistOf(HaveField("Reason", v1alpha1.ReasonObjectMissing))))
		w.keeps(uid, c.plane)

		By("unregistering once it is silent")
		Expect(stopTarget()).To(Succeed())
		c.disappears()
		disappears(secret)
		disappears(w.generatedFor(c.name))
		Eventually(status).Should(haveCounts(0, 0, 0))
	})
})

// capiCluster is a Cluster with no control plane provider, for which Cluster API itself mints the kubeconfig.
type capiCluster struct {
	*cluster
	authority testenv.KeyPair
	workload  *workload
}

const capiClusterManifest = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {namespace: %s, name: %s, labels: {workloads.%s: deployed, %s}}
spec: {controlPlaneEndpoint: {host: %s, port: %s}}
`

// The Machine lacks the watch filter, as no infrastructure provider is there to run it.
const capiMachineManifest = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {namespace: %[1]s, name: %[2]s, labels: {cluster.x-k8s.io/cluster-name: %[2]s, cluster.x-k8s.io/control-plane: ""}}
spec:
  clusterName: %[2]s
  bootstrap: {dataSecretName: %[2]s}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: LocalMachine, name: %[2]s}
`

func (c *capiCluster) object() *unstructured.Unstructured {
	port := must(url.Parse(c.plane.Server)).Port()
	return objectOf(fmt.Sprintf(capiClusterManifest, harness.FleetNamespace, c.name, c.workload.name, harness.WatchFilter, harness.CAHost, port))
}

func (c *capiCluster) secretFor(purpose string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: harness.FleetNamespace, Name: c.name + "-" + purpose}}
}

func (c *capiCluster) create() {
	GinkgoHelper()
	ca := c.secretFor("ca")
	ca.Data = map[string][]byte{corev1.TLSCertKey: c.authority.Cert, corev1.TLSPrivateKeyKey: c.authority.Key}
	Expect(hub.Create(ctx, ca)).To(Succeed())
	Expect(hub.Create(ctx, c.object())).To(Succeed())
}

// initialize shows Cluster API a control plane Machine with a node, until it has taken note.
func (c *capiCluster) initialize() {
	GinkgoHelper()
	machine := objectOf(fmt.Sprintf(capiMachineManifest, harness.FleetNamespace, c.name))
	Expect(hub.Create(ctx, machine)).To(Succeed())
	Expect(hub.Status().Patch(ctx, machine, mergePatch(`{"status": {"nodeRef": {"name": "node"}}}`))).To(Succeed())
	Eventually(func() ([]any, error) {
		object := c.wakeController()
		conditions, _, err := unstructured.NestedSlice(object.Object, "status", "conditions")
		return conditions, err
	}).Should(ContainElement(And(HaveKeyWithValue("type", "ControlPlaneInitialized"), HaveKeyWithValue("status", "True"))))
	forceDelete(machine)
}

// wakeController spares the wait for Cluster API's next resync.
func (c *capiCluster) wakeController() *unstructured.Unstructured {
	GinkgoHelper()
	object := c.object()
	Expect(hub.Patch(ctx, object, mergePatch(`{"metadata": {"annotations": {"example.com/wake": "`+uniqueName("wake")+`"}}}`))).To(Succeed())
	return object
}

// mintedCertificate waits for the kubeconfig, and returns its client certificate.
func (c *capiCluster) mintedCertificate() []byte {
	GinkgoHelper()
	source := c.secretFor("kubeconfig")
	Eventually(reload).WithArguments(source).Should(Succeed())
	return must(clientcmd.RESTConfigFromKubeConfig(source.Data["value"])).CertData
}

// moveAway makes the writes that clusterctl move makes on the management cluster that it leaves.
func (c *capiCluster) moveAway() {
	GinkgoHelper()
	Expect(hub.Patch(ctx, c.object(), mergePatch(`{"spec": {"paused": true}}`))).To(Succeed())
	// clusterctl copies everything at this point, which gives the controller time to see the pause.
	kubectl("wait", "--for=condition=Paused", "--namespace="+harness.FleetNamespace, "clusters.cluster.x-k8s.io/"+c.name)
	for _, object := range []client.Object{c.secretFor("kubeconfig"), c.secretFor("ca"), c.object()} {
		Expect(hub.Patch(ctx, object, client.RawPatch(types.JSONPatchType,
			[]byte(`[{"op": "add", "path": "/metadata/annotations", "value": {"clusterctl.cluster.x-k8s.io/delete-for-move": ""}}]`),
		))).To(Succeed())
		forceDelete(object)
	}
}

func forceDelete(object client.Object) {
	GinkgoHelper()
	Expect(hub.Delete(ctx, object)).To(Succeed())
	Expect(client.IgnoreNotFound(hub.Patch(ctx, object, mergePatch(`{"metadata": {"finalizers": null}}`)))).To(Succeed())
	disappears(object)
}
