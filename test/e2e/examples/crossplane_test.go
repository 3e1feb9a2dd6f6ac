package examples_test

import (
	"strings"
	"text/template"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("The Crossplane example", Ordered, ContinueOnFailure, func() {
	file := func(name string) string { return read(inRepository("examples/crossplane"), name) }

	BeforeAll(func() {
		startHub()
		installCRDs(
			read(crossplane.dir(), "cluster/crds/apiextensions.crossplane.io_compositions.yaml"),
			read(crossplane.dir(), "cluster/crds/apiextensions.crossplane.io_compositeresourcedefinitions.yaml"),
			read(crossplane.dir(), "cluster/crds/protection.crossplane.io_usages.yaml"),
			read(goTemplating.dir(), "package/input/gotemplating.fn.crossplane.io_gotemplates.yaml"),
			read(externalSecrets.dir(), "config/crds/bases/external-secrets.io_externalsecrets.yaml"),
			read("testdata/civokubernetes-crd.yaml"),
			crdFor(decode(file("definition.yaml"))[0]),
		)
		operator := must(hub.StartOperator(ctx, testenv.OperatorOptions{Flags: []string{"--allow-loopback-servers"}}))
		DeferCleanup(operator.Stop)
	})

	DescribeTable("fits the schemas",
		func(name string) {
			manifest := file(name)
			Expect(validate(manifest)).To(Succeed())

			misspelt := decode(manifest)[0].Object
			field[map[string]any](misspelt, "spec")["misspelt"] = true
			Expect(validate(encode(misspelt))).To(MatchError(ContainSubstring("misspelt")), "the schema must be strict enough to catch a typo")
		},
		Entry(nil, "definition.yaml"), Entry(nil, "composition.yaml"), Entry(nil, "cluster.yaml"), Entry(nil, "external-secret.yaml"),
	)

	It("grants Crossplane a role by the label that its chart aggregates", func() {
		const label = "rbac.crossplane.io/aggregate-to-crossplane"
		Expect(validate(file("rbac.yaml"))).To(Succeed())
		Expect(decode(file("rbac.yaml"))[0].GetLabels()).To(HaveKeyWithValue(label, "true"))
		Expect(read(crossplane.dir(), "cluster/charts/crossplane/templates/clusterrole.yaml")).To(ContainSubstring(label + `: "true"`))
	})

	It("composes a cluster, and a FleetCluster that registers its connection Secret", func() {
		manifest := compose(decode(file("composition.yaml"))[0], decode(file("cluster.yaml"))[0])
		Expect(validate(manifest)).To(Succeed())
		Expect(identities(manifest)).To(Equal([]string{"CivoKubernetes/prod-eu", "FleetCluster/prod-eu", "Usage/prod-eu"}))

		composed := decode(manifest)
		ref := field[map[string]any](composed[0].Object, "spec.writeConnectionSecretToRef")
		Expect(register(composed[1], field[string](ref, "namespace"), field[string](ref, "name"), "kubeconfig").Labels).To(Equal(map[string]string{
			clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster,
			"themes.environment":          "production",
			"workloads.priority-classes":  "deployed",
			"workloads.default-limits":    "deployed",
		}))
	})

	It("composes a Usage of the cluster by a FleetCluster that drains it", func() {
		composed := decode(compose(decode(file("composition.yaml"))[0], decode(file("cluster.yaml"))[0]))
		cluster, fc, usage := composed[0], composed[1], composed[2]
		Expect(field[string](fc.Object, "spec.deletionPolicy")).To(Equal("Drain"))
		for side, o := range map[string]*object{"spec.of": cluster, "spec.by": fc} {
			Expect(field[string](usage.Object, side+".apiVersion")).To(Equal(o.GetAPIVersion()))
			Expect(field[string](usage.Object, side+".kind")).To(Equal(o.GetKind()))
			Expect(field[string](usage.Object, side+".resourceRef.name")).To(Equal(o.GetName()))
		}
		Expect(field[string](usage.Object, "spec.of.resourceRef.namespace")).To(Equal(cluster.GetNamespace()))
		Expect(usage.GetNamespace()).To(Equal(fc.GetNamespace()), "Crossplane looks for the user there")

		Expect(validate(encode(usage.Object))).To(Succeed())
		field[map[string]any](usage.Object, "spec")["misspelt"] = true
		Expect(validate(encode(usage.Object))).To(MatchError(ContainSubstring("misspelt")))
	})

	It("composes a cluster that has no workloads", func() {
		composite := decode(file("cluster.yaml"))[0]
		delete(field[map[string]any](composite.Object, "spec"), "workloads")
		Expect(validate(compose(decode(file("composition.yaml"))[0], composite))).To(Succeed())
	})

	It("registers the Secret that the ExternalSecret writes", func() {
		objects := decode(file("external-secret.yaml"))
		external, fc := objects[0], objects[1]
		key := field[string](first(external.Object, "spec.data"), "secretKey")
		Expect(register(fc, external.GetNamespace(), field[string](external.Object, "spec.target.name"), key).Labels).
			To(HaveKeyWithValue("themes.environment", "production"))
	})
})

// crdFor returns a CRD with a definition's own schema. Crossplane would add its machinery's fields.
func crdFor(definition *object) string {
	GinkgoHelper()
	spec, version := field[map[string]any](definition.Object, "spec"), first(definition.Object, "spec.versions")
	return encode(map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "CustomResourceDefinition",
		"metadata":   definition.Object["metadata"],
		"spec": map[string]any{
			"group": spec["group"], "names": spec["names"], "scope": spec["scope"],
			"versions": []any{map[string]any{"name": version["name"], "schema": version["schema"], "served": true, "storage": true}},
		},
	})
}

// compose validates the input of a Composition's first step and expands its template, which uses only Go's built-in functions.
func compose(composition, composite *object) string {
	GinkgoHelper()
	Expect(field[map[string]any](composition.Object, "spec.compositeTypeRef")).
		To(Equal(map[string]any{"apiVersion": composite.GetAPIVersion(), "kind": composite.GetKind()}))
	input := &object{Object: field[map[string]any](first(composition.Object, "spec.pipeline"), "input")}
	input.SetName("input")
	Expect(validate(encode(input.Object))).To(Succeed())

	var out strings.Builder
	request := map[string]any{"observed": map[string]any{"composite": map[string]any{"resource": composite.Object}}}
	Expect(must(template.New("").Parse(field[string](input.Object, "inline.template"))).Execute(&out, request)).To(Succeed())
	Expect(out.String()).NotTo(ContainSubstring("<no value>"))
	return out.String()
}

// register applies a FleetCluster, writes a kubeconfig in its producer's place, and returns the Argo CD Secret.
func register(fc *object, namespace, name, key string) *corev1.Secret {
	GinkgoHelper()
	Expect(hub.Apply(ctx, encode(fc.Object))).To(Succeed())
	// The hub stands in for each cluster, under a path that tells them apart.
	cluster := sourcetest.Cluster{Server: hub.Server + "/" + fc.GetName(), CertificateAuthorityData: hub.CA}
	client := must(hub.ClientCertificate(fc.GetName()))
	source := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Data:       map[string][]byte{key: sourcetest.Kubeconfig(cluster, sourcetest.User{ClientCertificateData: client.Cert, ClientKeyData: client.Key})},
	}
	must(hub.Clientset.CoreV1().Secrets(namespace).Create(ctx, source, metav1.CreateOptions{}))

	secret := must(hub.Kubectl(ctx, "wait", "fleetcluster/"+fc.GetName(), "--namespace="+fc.GetNamespace(),
		"--for=condition=Ready", "--output=jsonpath={.status.argocdSecretRef.name}"))
	return must(hub.Clientset.CoreV1().Secrets(testenv.ArgoCDNamespace).Get(ctx, secret, metav1.GetOptions{}))
}

// first returns the first map in the list at a dotted path.
func first(value map[string]any, path string) map[string]any {
	GinkgoHelper()
	return field[[]any](value, path)[0].(map[string]any)
}
