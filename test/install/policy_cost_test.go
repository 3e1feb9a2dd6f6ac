package install_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// A policy that runs past the API server's cost limit denies. These objects are as large as the CRDs allow, and each label
// matches only the last entry of a list that is as long as docs/security.md promises.
var _ = Describe("The admission policies, at the bounds of the CRDs,", Ordered, ContinueOnFailure, func() {
	const (
		listedKeys, listedPrefixes = 500, 32
		otherListEntries           = 500
	)
	var (
		h      *hub
		tenant author
		// longDomain leaves room for nothing more in a key's prefix.
		longDomain = strings.Repeat(strings.Repeat("d", 62)+".", 4)[:252] + "d"
		// otherDomain is under no listed prefix.
		otherDomain = longDomain[:252] + "e"
	)
	longKeys := func(count int, origin string) []string { return numbered(count, longDomain+"/"+origin+"%062d") }

	fullSpec := func(sourceNamespace string) v1alpha1.FleetClusterSpec {
		return v1alpha1.FleetClusterSpec{
			SecretRef:       &v1alpha1.SecretReference{Namespace: sourceNamespace, Name: longDomain},
			Project:         "shop",
			ArgoCDNamespace: "argocd-teams",
			Labels:          mapOf(longKeys(256, "s"), v1alpha1.LabelValue(strings.Repeat("v", 63))),
			Annotations:     mapOf(longKeys(256, "a"), v1alpha1.AnnotationValue(strings.Repeat("v", 256))),
			Namespaces:      numbered(512, "n%062d"),
			InventoryRef:    &v1alpha1.InventoryReference{Name: longDomain, Labels: new(longKeys(64, "i"))},
			Connection:      &v1alpha1.Connection{CAData: make([]byte, 96<<10)},
			Auth:            &v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{}},
			AnnotationsFrom: fromSecrets(numbered(16, longDomain[:250]+"%03d")...),
		}
	}
	// fullOverrides are 32, which take Secrets from three namespaces, and have the same keys.
	fullOverrides := func(inMetadata, inSpec, globs []string) (overrides []v1alpha1.TemplateOverride) {
		for i := range 32 {
			spec := v1alpha1.FleetClusterSpec{
				SecretRef:       &v1alpha1.SecretReference{Namespace: []string{"infra", "third", "fourth"}[i%3], Name: longDomain},
				Project:         "shop",
				ArgoCDNamespace: "argocd-teams",
				Labels:          mapOf(inSpec, v1alpha1.LabelValue("v")),
				InventoryRef:    &v1alpha1.InventoryReference{Labels: &globs},
				Auth:            &v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{}},
			}
			overrides = append(overrides, v1alpha1.TemplateOverride{Template: v1alpha1.FleetClusterTemplate{
				Metadata: v1alpha1.TemplateMetadata{Labels: mapOf(inMetadata, v1alpha1.AnnotationValue("v"))},
				Spec:     &runtime.RawExtension{Raw: must(json.Marshal(spec))},
			}})
		}
		return overrides
	}
	fullSet := func(sourceNamespace string) *v1alpha1.FleetClusterSet {
		set := newSet("shop", "{source: {preset: Inventory}, selector: {}}")
		set.Spec.CopyLabels, set.Spec.CopyAnnotations = longKeys(64, "c"), longKeys(64, "d")
		set.Spec.LabelsFrom = mapOf(longKeys(64, "f"), v1alpha1.JSONPath("."+strings.Repeat("p", 511)))
		set.Spec.Template.Metadata.Labels = mapOf(longKeys(256, "t"), v1alpha1.AnnotationValue("v"))
		set.Spec.Template.Metadata.Annotations = mapOf(longKeys(256, "u"), v1alpha1.AnnotationValue("v"))
		set.Spec.Template.Spec = &runtime.RawExtension{Raw: must(json.Marshal(fullSpec(sourceNamespace)))}
		return set
	}
	takeSecretsFrom := func(namespace string) string {
		return fmt.Sprintf("spec: {template: {spec: {secretRef: {namespace: %q}}}}", namespace)
	}

	BeforeAll(func() {
		h = startHub("shop", "infra", "other", "third", "fourth", "closed")
		h.kubectl("apply", "--kustomize=config/crd")
		Expect(h.AwaitCRDs(ctx)).To(Succeed())
		h.kubectl("apply", "--kustomize=config/policy/source-access")
		h.kubectl("apply", "--kustomize=config/policy/tenant-limits")
		list := func(entries []string, last ...string) string { return strings.Join(append(entries, last...), ",") }
		limits := corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Labels: map[string]string{"fleetcluster.dev/tenant": "true"},
			Annotations: map[string]string{
				"fleetcluster.dev/allowed-projects":          list(numbered(otherListEntries-1, "p%062d"), "shop"),
				"fleetcluster.dev/allowed-argocd-namespaces": list(numbered(otherListEntries-1, "a%062d"), "argocd-teams"),
				"fleetcluster.dev/allowed-auth":              "source,serviceAccount",
				"fleetcluster.dev/allowed-label-keys": list(append(numbered(listedKeys, otherDomain+"/%063d"), numbered(listedPrefixes-3, longDomain+"/y%02d*")...),
					"themes.*", "workloads.*", longDomain+"/*"),
			},
		}}
		shop := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
		Expect(h.Patch(ctx, shop, client.RawPatch(types.MergePatchType, must(json.Marshal(limits))))).To(Succeed())

		tenant = h.newSetAuthor("tenant", "shop", rule("*", "*", "*"))
		for _, namespace := range []string{"infra", "other", "third", "fourth"} {
			h.grant("tenant", namespace, rule("get", "", "secrets"))
		}
		closed := newFleetCluster("shop")
		closed.Spec.Project, closed.Spec.SecretRef.Namespace = "shop", "closed"
		Eventually(tenant.tryCreate).WithArguments(closed).Should(beRefused("must be able to get Secret closed/"))
		Eventually(tenant.tryCreate).WithArguments(newFleetCluster("shop")).Should(beRefused("allowed-projects"))
		Eventually(tenant.tryCreate).WithArguments(newSet("shop")).Should(beRefused("allowed-projects"))
		Eventually(tenant.tryCreate).WithArguments(fullSet("closed")).Should(beRefused("Secrets in shop and closed;"))
	})

	It("admit a set, and each edit of it, whichever namespaces its Secrets come from", func() {
		set := fullSet("infra")
		Expect(tenant.Create(ctx, set)).To(Succeed())

		Expect(tenant.tryChange(set, "spec: {selector: {matchLabels: {a: b}}}")).To(Succeed())
		Expect(tenant.tryChange(set, takeSecretsFrom("other"))).To(Succeed())
		Expect(tenant.tryChange(set, takeSecretsFrom("shop"))).To(Succeed())
	})

	It("still ask about each of those namespaces, and about each label", func() {
		set, former := fullSet("infra"), fullSet("closed")
		Expect(h.Create(ctx, set)).To(Succeed())
		Expect(h.Create(ctx, former)).To(Succeed())

		Expect(tenant.tryChange(set, takeSecretsFrom("closed"))).To(beRefused("Secrets in shop and closed and infra;"))
		Expect(tenant.tryChange(former, takeSecretsFrom("infra"))).To(beRefused("Secrets in shop and infra and closed;"))
		Expect(tenant.tryChange(set, "spec: {copyLabels: [tier]}")).To(beRefused("remove the label tier "))
	})

	It("admit such a set with 32 overrides and 512 labels in them, whether a prefix or the list allows those", func() {
		set := fullSet("infra")
		set.Spec.Overrides = fullOverrides(longKeys(6, "m"), longKeys(6, "s"), longKeys(4, "g"))
		Expect(tenant.Create(ctx, set)).To(Succeed())
		Expect(tenant.tryChange(set, takeSecretsFrom("other"))).To(Succeed())
		Expect(tenant.tryChange(set, "spec: {copyLabels: [tier]}")).To(beRefused("remove the label tier "))

		listed := numbered(256, otherDomain+"/%063d")
		set = fullSet("infra")
		set.Spec.CopyLabels = listed[:64]
		set.Spec.LabelsFrom = mapOf(listed[:64], v1alpha1.JSONPath(".p"))
		set.Spec.Template.Metadata.Labels = mapOf(listed, v1alpha1.AnnotationValue("v"))
		spec := fullSpec("infra")
		spec.Labels = mapOf(listed, v1alpha1.LabelValue("v"))
		spec.InventoryRef.Labels = new(listed[:64])
		set.Spec.Template.Spec.Raw = must(json.Marshal(spec))
		set.Spec.Overrides = fullOverrides(listed[:6], listed[:6], listed[:4])
		Expect(tenant.tryCreate(set)).To(Succeed())
	})

	It("say that overrides with every label that they can hold are too many to check, unless any key is allowed", func() {
		set := fullSet("infra")
		set.Spec.Overrides = fullOverrides(numbered(256, "m%d"), numbered(256, "s%d"), numbered(64, "g%d"))
		Expect(tenant.tryCreate(set)).To(beRefused("the overrides give more than 512 labels"))

		h.kubectl("annotate", "namespace", "other", "fleetcluster.dev/allowed-projects=*", "fleetcluster.dev/allowed-auth=*",
			"fleetcluster.dev/allowed-label-keys=*", "fleetcluster.dev/allowed-argocd-namespaces=*")
		h.kubectl("label", "namespace", "other", "fleetcluster.dev/tenant=true")
		set.Namespace = "other"
		Expect(h.Create(ctx, set, client.DryRunAll)).To(Succeed())
	})

	It("admit the largest FleetCluster that such a set makes, and a change of its source", func() {
		fc := newFleetCluster("shop")
		fc.Spec = fullSpec("infra")
		layer := v1alpha1.InventoryLayer{Name: longDomain, KeyFrom: longKeys(1, "s")[0]}
		fc.Spec.InventoryRef.Defaults = new(slices.Repeat([]v1alpha1.InventoryLayer{layer}, 16))
		fc.Labels = mapOf(longKeys(384, "m"), "v")
		for _, key := range numbered(256, longDomain[:228]+".toolkit.fluxcd.io/%063d") {
			fc.Labels[key] = "v"
		}
		Expect(tenant.Create(ctx, fc)).To(Succeed())

		Expect(tenant.tryChange(fc, "spec: {secretRef: {namespace: other}}")).To(Succeed())
		otherOutputs := must(json.Marshal(fromSecrets(numbered(16, otherDomain[:249]+"e%03d")...)))
		Expect(tenant.tryChange(fc, "spec: {secretRef: {namespace: other}, annotationsFrom: "+string(otherOutputs)+"}")).To(Succeed())
		Expect(tenant.tryChange(fc, "metadata: {labels: {tier: gold}}")).To(beRefused("remove the label tier,"))
	})
})

func mapOf[V any](keys []string, value V) map[string]V {
	result := map[string]V{}
	for _, key := range keys {
		result[key] = value
	}
	return result
}
