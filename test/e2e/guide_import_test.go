package e2e_test

import (
	"cmp"
	"encoding/json"
	"fmt"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// The Object's ConfigMap, on West, plays a cloud's network.
const clusterWithNetwork = `
apiVersion: kubernetes.crossplane.io/v1alpha2
kind: Object
metadata: {name: %[1]s, labels: {environment: %[2]s}}
spec:
  forProvider:
    manifest: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: %[1]s}, data: {vpcId: %[3]s}}
  connectionDetails:
    - {apiVersion: v1, kind: Secret, namespace: default, name: %[1]s, fieldPath: data.kubeconfig, toConnectionSecretKey: kubeconfig}
  writeConnectionSecretToRef: {namespace: fleet, name: %[1]s-connection}
`

const bridgeSecret = `
apiVersion: v1
kind: Secret
metadata:
  namespace: argocd
  name: %[1]s
  labels: {argocd.argoproj.io/secret-type: cluster, environment: %[2]s, enable_cert_manager: "true", enable_external_dns: "false"}
  annotations: {aws_vpc_id: vpc-%[2]s, addons_revision: HEAD}
stringData: {name: %[1]s, server: %[3]q, config: %[4]q}
`

const addOnSet = `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: argocd, name: %[1]s}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators: [{clusters: {selector: {matchLabels: {%[2]s: "true"}}}}]
  template:
    metadata: {name: "%[1]s-{{.name}}"}
    spec:
      project: default
      source: {repoURL: %[3]q, path: %[1]s, targetRevision: "{{.metadata.annotations.addons_revision}}"}
      destination: {server: "{{.server}}", namespace: default}
      info: [{name: vpc, value: "{{.metadata.annotations.aws_vpc_id}}"}]
      syncPolicy: {automated: {prune: true, selfHeal: true}}
`

// followTheImportGuide is a spec that needs the Crossplane provider.
func followTheImportGuide() {
	letOperatorRead("objects", "kubernetes.crossplane.io")
	Expect(world.RestartOperator(ctx, "--allow-discovery="+harness.FleetNamespace)).To(Succeed())
	DeferCleanup(world.RestartOperator, ctx)
	certManager := offeredAddOn("enable_cert_manager")
	externalDNS := offeredAddOn("enable_external_dns")
	dev := madeByCrossplaneAndRegisteredByHand(world.East, "dev")
	prod := madeByCrossplaneAndRegisteredByHand(world.West, "prod")
	onDev := certManager.arrivesOn(dev.plane)
	onProd := certManager.arrivesOn(prod.plane)
	before := applicationSpecs()
	Expect(before).To(HaveLen(2))
	changes := watchClusterMetadata()
	g := openGuide("gitops-bridge-import.md", "dev-eu", dev.name, "prod-eu", prod.name)

	By("importing the Secrets, and handing them to the set")
	g.next()
	imported := must(dev.registeredConfig())
	g.next()
	g.next()
	Expect(g.next()).To(And(
		MatchRegexp(`enable_cert_manager=true .*all\.yaml`),
		MatchRegexp(`aws_vpc_id=vpc-dev .*annotationsFrom`),
	))
	Eventually(dev.registeredConfig).ShouldNot(Equal(imported), "the provider's credential takes over")
	Eventually(prod.secret).Should(HaveField("Annotations", HaveKey(v1alpha1.ProtectedAnnotation)))
	Expect(must(dev.secret()).Annotations).NotTo(HaveKey(v1alpha1.ProtectedAnnotation))
	certManager.keeps(onDev, dev.plane)
	Expect(certManager.arrivesOn(prod.plane)).To(Equal(onProd))
	Expect(changes()).To(BeEmpty(), "no ApplicationSet has seen a change, even for a moment")
	Expect(applicationSpecs()).To(Equal(before))

	By("following the provider's output")
	Expect(world.Hub.Apply(ctx, fmt.Sprintf(clusterWithNetwork, dev.name, "dev", "vpc-new"))).To(Succeed())
	Eventually(applicationSpecs).Should(ContainElement(HaveField("Info", ConsistOf(HaveField("Value", "vpc-new")))))

	By("turning an add-on on for one environment")
	kubectl("patch", "configmap/addons", "--namespace="+harness.FleetNamespace, `--patch=data: {dev.yaml: 'labels: {enable_external_dns: "true"}'}`)
	externalDNS.arrivesOn(dev.plane)
	Expect(applicationSpecs()).To(HaveLen(3))
	externalDNS.isAbsentFrom(prod.plane)
}

func offeredAddOn(label string) *workload {
	GinkgoHelper()
	w := newWorkload("default")
	Expect(world.Hub.Apply(ctx, fmt.Sprintf(addOnSet, w.name, label, world.Repo.URL))).To(Succeed())
	return w
}

// madeByCrossplaneAndRegisteredByHand returns a cluster with one certificate in Argo CD, and another from its provider.
func madeByCrossplaneAndRegisteredByHand(plane *testenv.ControlPlane, environment string) *cluster {
	GinkgoHelper()
	c := newCluster(plane)
	c.adopts = c.name
	login := must(clientcmd.RESTConfigFromKubeConfig(c.newKubeconfig()))
	config := must(json.Marshal(argov1.ClusterConfig{
		TLSClientConfig: argov1.TLSClientConfig{CAData: login.CAData, CertData: login.CertData, KeyData: login.KeyData},
	}))
	Expect(world.Hub.Apply(ctx, fmt.Sprintf(bridgeSecret, c.name, environment, c.server, config))).To(Succeed())
	c.publishThroughProvider()
	Expect(world.Hub.Apply(ctx, fmt.Sprintf(clusterWithNetwork, c.name, environment, "vpc-"+environment))).To(Succeed())
	return c
}

// applicationSpecs returns each Application's spec by its UID.
func applicationSpecs() map[types.UID]argov1.ApplicationSpec {
	GinkgoHelper()
	var list argov1.ApplicationList
	Expect(hub.List(ctx, &list)).To(Succeed())
	specs := map[types.UID]argov1.ApplicationSpec{}
	for _, application := range list.Items {
		specs[application.UID] = application.Spec
	}
	return specs
}

// watchClusterMetadata returns a function that ends the watch, and gives the changes that generators could see meanwhile.
func watchClusterMetadata() func() clustersecret.Diff {
	GinkgoHelper()
	secrets := world.Hub.Clientset.CoreV1().Secrets(testenv.ArgoCDNamespace)
	watch := must(secrets.Watch(ctx, metav1.ListOptions{LabelSelector: clustersecret.SecretTypeLabel}))
	DeferCleanup(watch.Stop)
	seen := make(chan clustersecret.Diff, 1)
	go func() {
		var changes clustersecret.Diff
		last := map[string]*corev1.Secret{}
		for event := range watch.ResultChan() {
			if secret, isSecret := event.Object.(*corev1.Secret); isSecret {
				changes = append(changes, clustersecret.Changes(cmp.Or(last[secret.Name], secret), secret).SeenByGenerators()...)
				last[secret.Name] = secret
			}
		}
		seen <- changes
	}()
	return func() clustersecret.Diff {
		watch.Stop()
		return <-seen
	}
}
