package install_test

import (
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// withLoopback lets an unchanged Deployment register the member.
var withLoopback = testenv.OperatorOptions{Flags: []string{"--allow-loopback-servers"}}

var _ = Describe("config/default", Ordered, func() {
	var h *hub

	BeforeAll(func() {
		h = startHub("fleet")
		h.kubectl("apply", "--kustomize=config/default")
		Expect(h.AwaitCRDs(ctx)).To(Succeed())
	})

	It("is the chart with its default values, and a Namespace", func() {
		bodies := func(objects manifest) map[string]any {
			byName := map[string]any{}
			for _, object := range objects {
				name := path.Join(object.GetKind(), object.GetNamespace(), object.GetName())
				unstructured.RemoveNestedField(object.Object, "metadata")
				unstructured.RemoveNestedField(object.Object, "spec", "template", "metadata", "labels", "app.kubernetes.io/version")
				unstructured.RemoveNestedField(object.Object, "spec", "template", "metadata", "labels", "app.kubernetes.io/managed-by")
				byName[name] = object.Object
			}
			return byName
		}
		kustomized := bodies(parse(h.kubectl("kustomize", "config/default")))
		delete(kustomized, "Namespace/"+systemNamespace)
		Expect(kustomized).To(BeComparableTo(bodies(render(""))))
	})

	It("tells Argo CD never to prune a CRD, as the chart does", func() {
		for _, objects := range []manifest{parse(h.kubectl("kustomize", "config/default")), render("")} {
			crds := objects.all("CustomResourceDefinition")
			Expect(crds).To(HaveLen(2))
			for _, crd := range crds {
				Expect(crd.GetAnnotations()).To(HaveKeyWithValue("argocd.argoproj.io/sync-options", "Prune=false,Delete=false"))
			}
		}
	})

	It("has a pod that Pod Security admits as restricted", func() { h.admitsRestrictedPod("fleetcluster") })

	It("registers, rotates and deletes a cluster", func() {
		h.runDeployment("fleetcluster", withLoopback)
		h.seeThrough("fleet")
	})

	It("leaves the CRD, FleetClusters and registrations when uninstalled as documented", func() {
		operator := h.runDeployment("fleetcluster", withLoopback)
		fc := h.register("fleet")
		Expect(operator.Stop()).To(Succeed())
		h.keepsOnUninstall(fc, func() { h.follow("Remove only the operator", 1) })
	})
})
