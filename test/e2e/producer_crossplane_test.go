package e2e_test

import (
	"bytes"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// The Object stands for a cluster. Its connection details come from a Secret on West, which plays the cloud.
const crossplaneObject = `
apiVersion: kubernetes.crossplane.io/v1alpha2
kind: Object
metadata: {name: %[1]s, labels: {workloads.%[2]s: deployed}}
spec:
  forProvider:
    manifest: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: %[1]s}}
  connectionDetails:
    - {apiVersion: v1, kind: Secret, namespace: default, name: %[1]s, fieldPath: data.kubeconfig, toConnectionSecretKey: kubeconfig}
  writeConnectionSecretToRef: {namespace: %[3]s, name: %[1]s-connection}
`

var _ = Describe("With a real Crossplane provider", Label("producers"), Ordered, ContinueOnFailure, func() {
	var (
		provider *testenv.Process
		c        *cluster
		w        *workload
		object   *unstructured.Unstructured
	)
	BeforeAll(func() {
		provider = must(world.StartProviderKubernetes(ctx, world.West))
		DeferCleanup(provider.Kill)
	})
	BeforeEach(func() {
		c, w = newCluster(world.East), offeredWorkload("default")
		object = objectOf(fmt.Sprintf(crossplaneObject, c.name, w.name, harness.FleetNamespace))
	})
	AfterEach(func() {
		cleanUpProducer(provider)
		kubectl("delete", "objects.kubernetes.crossplane.io", "--all", "--timeout=1m")
	})

	deploysAndRotates := func() {
		GinkgoHelper()
		first := c.publishThroughProvider()
		Expect(hub.Create(ctx, object)).To(Succeed())
		uid := w.arrivesOn(c.plane)
		Expect(c.registeredConfig()).To(HaveField("TLS.CertData", BeEquivalentTo(first)))

		second := c.publishThroughProvider()
		Expect(second).NotTo(Equal(first))
		Eventually(c.registeredConfig).Should(HaveField("TLS.CertData", BeEquivalentTo(second)))
		w.keeps(uid, c.plane)
	}

	It("a FleetCluster registers the connection Secret, and follows its rotation", func() {
		guide := openGuide("crossplane.md", "prod-eu", c.name, "shop", w.name)
		guide.next()

		deploysAndRotates()
		Expect(guide.next()).To(MatchRegexp(`State: +Healthy`))
	})

	It("the guide to importing takes a fleet over from hand-made Secrets", followTheImportGuide)

	It("a set finds the Object, follows its rotation, and unregisters it once it is deleted and its cluster is silent", func() {
		letOperatorRead("objects", "kubernetes.crossplane.io")
		Expect(world.RestartOperator(ctx, append(quickToSeeSilence, "--allow-discovery="+harness.FleetNamespace)...)).To(Succeed())
		DeferCleanup(world.RestartOperator, ctx)
		status := declareSet(v1alpha1.FleetClusterSetSpec{
			Source: v1alpha1.SetSource{Preset: v1alpha1.PresetCrossplane, APIVersion: object.GetAPIVersion(), Kind: object.GetKind()},
		})

		deploysAndRotates()
		Eventually(status).Should(haveCounts(1, 1, 0))

		secret := must(c.secret())
		Expect(hub.Delete(ctx, object)).To(Succeed())
		Eventually(status).Should(HaveField("Problems", ConsistOf(HaveField("Reason", v1alpha1.ReasonObjectMissing))))
		c.relay.Close()
		c.disappears()
		disappears(secret)
		Eventually(status).Should(haveCounts(0, 0, 0))
	})
})

// newKubeconfig returns one with a new certificate.
func (c *cluster) newKubeconfig() []byte {
	GinkgoHelper()
	kubeconfig := must(c.plane.CertificateKubeconfig(must(c.plane.ClientCertificate(c.name, testenv.AdminGroup))))
	return bytes.ReplaceAll(kubeconfig, []byte(c.plane.Server), []byte(c.server))
}

// publishThroughProvider gives the provider a new kubeconfig to publish, and returns its certificate.
func (c *cluster) publishThroughProvider() []byte {
	GinkgoHelper()
	kubeconfig := c.newKubeconfig()
	Expect(world.West.Apply(ctx, string(must(yaml.Marshal(&corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: c.name},
		Data:       map[string][]byte{"kubeconfig": kubeconfig},
	}))))).To(Succeed())
	return must(clientcmd.RESTConfigFromKubeConfig(kubeconfig)).CertData
}
