package discovery_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

const (
	capi        = "source: {preset: ClusterAPI}, "
	vpcAndZone  = capi + "annotationsFrom: {vpc: .spec.vpc}, labelsFrom: {zone: .spec.zone}, "
	aKubeconfig = `'{clusters: [{cluster: {server: hidden}}], users: []}'`
)

func readyWith(spec string) string { return "spec: {" + spec + "}, " + initialized }

func TestHowAValueIsSpelt(t *testing.T) {
	const spec = `account: 111122223333, ratio: 0.5, enabled: false, subnets: [{id: b}, {id: null}, {}, {id: a}], tags: {z: <&>, a: [111122223333, null]}`
	for path, want := range map[string]string{
		".spec.account":                  "111122223333",
		".spec.ratio":                    "0.5",
		".spec.enabled":                  "false",
		".spec.tags":                     `{"a":[111122223333,null],"z":"<&>"}`,
		".spec.subnets[*].id":            "b a",
		"arn:aws:iam::{.spec.account}:a": "arn:aws:iam::111122223333:a",
	} {
		fc := created(t, newSet(t, capi+"annotationsFrom: {a: '"+path+"'}"), readyWith(spec))
		NewWithT(t).Expect(fc.Spec.Annotations).To(HaveKeyWithValue("a", BeEquivalentTo(want)), path)
	}
}

func TestAValueThatIsLackingKeepsANewClusterOutAndAnOldOneAsItIs(t *testing.T) {
	const missing, invalid = v1alpha1.ReasonValueMissing, v1alpha1.ReasonValueInvalid
	const vpc, zone = "annotationsFrom vpc at .spec.vpc", "labelsFrom zone at .spec.zone"
	for name, test := range map[string]struct{ spec, reason, entry string }{
		"absent":            {"zone: a", missing, vpc},
		"null":              {"zone: a, vpc: null", missing, vpc},
		"blank":             {"zone: a, vpc: ' '", missing, vpc},
		"an empty list":     {"zone: a, vpc: []", missing, vpc},
		"a kubeconfig":      {"zone: a, vpc: " + aKubeconfig, invalid, vpc},
		"a key in a map":    {"zone: a, vpc: {key: hidden PRIVATE KEY}", invalid, vpc},
		"too long":          {"zone: a, vpc: " + strings.Repeat("x", 64<<10+1), invalid, vpc},
		"an absent label":   {"vpc: v", missing, zone},
		"a bad label":       {"vpc: v, zone: 'hidden:a'", invalid, zone},
		"too long a label":  {"vpc: v, zone: " + strings.Repeat("x", 64), invalid, zone},
		"a list as a label": {"vpc: v, zone: [a]", invalid, zone},
	} {
		t.Run(name, func(t *testing.T) {
			g, set := NewWithT(t), newSet(t, vpcAndZone+"copyLabels: [env]")
			g.Expect(set.Decide(observe(read(t, set, "spec: {"+test.spec+"}")))).To(onlyWaits())

			clusters := read(t, set, readyWith(test.spec))
			decision := set.Decide(observe(clusters))
			g.Expect(decision).To(onlyReports(test.reason, "fleet/prod", test.entry))
			g.Expect(readyMessage(set, decision)).To(ContainSubstring(test.entry))
			g.Expect(fmt.Sprintf("%+v %+v", clusters, decision)).NotTo(ContainSubstring("hidden"))

			fc := created(t, set, readyWith("zone: a, vpc: v"))
			fc, problems := seen(t, set, "metadata: {labels: {env: prod}}, spec: {"+test.spec+"}", fc)
			g.Expect(problems).To(ConsistOf(problemOf(test.reason, test.entry)))
			g.Expect(fc.Labels).To(And(HaveKeyWithValue("zone", "a"), HaveKey("env")))
			g.Expect(fc.Spec.Annotations).To(HaveKeyWithValue("vpc", BeEquivalentTo("v")))

			fc, _ = seen(t, newSet(t, capi), "", fc)
			g.Expect(fc.Labels).NotTo(HaveKey("zone"))
			g.Expect(fc.Spec.Annotations).To(BeEmpty())
		})
	}
}

func TestAKeyThatATemplateGivesNeedsNoValue(t *testing.T) {
	g := NewWithT(t)
	set := newSet(t, vpcAndZone+"overrides: [{selector: {matchLabels: {metal: 'yes'}}, template: {spec: {labels: {zone: z}, annotations: {vpc: none}}}}]")
	fc := created(t, set, "metadata: {labels: {metal: 'yes'}}, "+initialized)

	after, problems := seen(t, set, initialized, fc)
	g.Expect(problems).To(ConsistOf(problemOf(v1alpha1.ReasonValueMissing, "vpc", "zone")))
	g.Expect(after.Spec).To(Equal(fc.Spec))
	origins, _ := discovery.OriginsOf(after)
	g.Expect(origins.SpecAnnotations).To(HaveKeyWithValue("vpc", discovery.LastValue))

	after, _ = seen(t, newSet(t, capi+"labelsFrom: {zone: .spec.zone, typo: .spec.typo}"), "spec: {zone: a}", after)
	g.Expect(after.Spec.Annotations).To(Equal(fc.Spec.Annotations))
	g.Expect(after.Spec.Labels).To(BeEmpty(), "a kept value gives way to the object's")
}

func TestAMistypedEntryRemovesNoKey(t *testing.T) {
	g, object := NewWithT(t), readyWith("zone: a, vpc: v")
	typo := newSet(t, capi+"labelsFrom: {zoen: .spec.zoen}")
	fc, problems := seen(t, typo, object, created(t, newSet(t, vpcAndZone), object))
	g.Expect(problems).To(ConsistOf(problemOf(v1alpha1.ReasonValueMissing, "zoen", "taken out")))
	g.Expect(fc.Labels).To(HaveKeyWithValue("zone", "a"))
	g.Expect(fc.Spec.Annotations).To(HaveKey("vpc"))

	fc, _ = seen(t, typo, "spec: {zoen: a}", fc)
	g.Expect(fc.Labels).NotTo(HaveKey("zone"))
	g.Expect(fc.Spec.Annotations).To(BeEmpty())
}

func TestAnEntryOfAnOverrideStaysUntilTheObjectHasTheValue(t *testing.T) {
	g := NewWithT(t)
	set := newSet(t, vpcAndZone+"overrides: [{"+whenProd+", template: {spec: {annotationsFrom: [{configMapRef: {name: c}, keys: [vpc]}]}}}]")
	fc, problems := seen(t, set, "spec: {zone: a}", created(t, set, "spec: {zone: a}, "+inProd))
	g.Expect(problems).To(ConsistOf(problemOf(v1alpha1.ReasonValueMissing, "vpc")))
	g.Expect(fc.Spec.AnnotationsFrom).To(HaveLen(1))

	fc, _ = seen(t, set, "spec: {zone: a, vpc: v}", fc)
	g.Expect(fc.Spec.AnnotationsFrom).To(BeEmpty())
}

func TestAFleetClusterThatIsNotRegisteredWaitsForAValueToo(t *testing.T) {
	g, set := NewWithT(t), newSet(t, vpcAndZone)
	for status, suspended := range map[string]bool{"observedGeneration: 1": true, "observedGeneration: -1": false, "observedGeneration: 1, name: prod": false} {
		fc := created(t, newSet(t, capi), initialized)
		fc.Status = parse[v1alpha1.FleetClusterStatus](t, "{"+status+"}")
		fc, _ = seen(t, set, "spec: {zone: a}", fc)
		g.Expect(fc.Spec.Suspend).To(Equal(suspended), status)
		fc, _ = seen(t, set, "spec: {zone: a, vpc: v}", fc)
		g.Expect(fc.Spec.Suspend).To(BeFalse())
	}
}

func TestTheSourcesOwnTokenIsRefused(t *testing.T) {
	g, set := NewWithT(t), newSet(t, vpcAndZone+"copyLabels: [env]")
	o := observe(read(t, set, readyWith("zone: a, vpc: an-opaque-token")))
	g.Expect(set.Decide(o).Writes).To(ConsistOf(HaveField("HasNewValues", true)))
	o.TokensAndPasswords = map[types.NamespacedName][]string{{Namespace: "fleet", Name: "prod"}: {"an-opaque-token"}}
	g.Expect(set.Decide(o)).To(onlyReports(v1alpha1.ReasonValueInvalid, "own credential"))

	fc := created(t, set, readyWith("zone: a, vpc: v"))
	relabelled := read(t, set, "metadata: {labels: {env: prod}}, spec: {zone: a, vpc: v}")
	g.Expect(set.Decide(observe(relabelled, fc)).Writes).To(ConsistOf(HaveField("HasNewValues", false)))
}

func TestAHandedOverAnnotationFollowsItsOutput(t *testing.T) {
	g, set := NewWithT(t), newSet(t, capi+"annotationsFrom: {vpc: .spec.vpc}, template: {spec: {inventoryRef: {defaults: [{name: all}]}}}")
	imported := handedOver(t, "secretRef: {name: prod-kubeconfig}, annotations: {vpc: v, repo: r}")
	fc := imported
	for _, spec := range []string{"", "vpc: v"} {
		fc, _ = seen(t, set, readyWith(spec), fc)
		g.Expect(fc.Spec.Annotations).To(Equal(imported.Spec.Annotations))
	}
	g.Expect(fc.Spec.InventoryRef.Layers()).To(HaveLen(1))

	writes := set.Decide(observe(read(t, set, readyWith("vpc: w")), fc)).Writes
	g.Expect(writes).To(ConsistOf(HaveField("Undone", BeEmpty())))
	g.Expect(writes[0].Spec.Annotations).To(Equal(map[string]v1alpha1.AnnotationValue{"vpc": "w", "repo": "r"}))
}

func TestOrigins(t *testing.T) {
	g := NewWithT(t)
	set := newSet(t, vpcAndZone+`copyLabels: ['*'], copyAnnotations: ['*'], template: {metadata: {labels: {a: t, b: t}}, spec: {annotations: {c: t}}},
		overrides: [{selector: {matchLabels: {no: match}}, template: {metadata: {labels: {a: o}}}}, {template: {metadata: {labels: {b: o}}, spec: {labels: {d: o}}}}]`)
	fc := created(t, set, "metadata: {labels: {a: c, zone: c, env: c, edited: c}, annotations: {c: c, vpc: c, note: c}}, "+readyWith("zone: f, vpc: f"))
	g.Expect(fc.Labels).To(And(HaveKeyWithValue("a", "t"), HaveKeyWithValue("b", "o"), HaveKeyWithValue("zone", "f")))
	g.Expect(fc.Spec.Annotations).To(Equal(map[string]v1alpha1.AnnotationValue{"c": "t", "vpc": "f", "note": "c"}))

	fc, _ = seen(t, set, "metadata: {labels: {env: c, edited: c}, annotations: {note: c}}", fc)
	fc.Labels["edited"] = "by-hand"
	fc.Spec.Annotations["mine"] = "by-hand"
	discovery.EditValues(fc, func() { fc.Spec.Annotations["note"] = "hidden" })
	origins, inSet := discovery.OriginsOf(fc)
	g.Expect(inSet).To(BeTrue())
	g.Expect(origins).To(Equal(discovery.Origins{
		Set:             set.Key(),
		Object:          discovery.ObjectRef{Kind: set.Kind(), Namespace: "fleet", Name: "prod"},
		Labels:          map[string]discovery.SetField{"a": "template", "b": "overrides[1]", "zone": "labelsFrom", "env": "copyLabels"},
		SpecLabels:      map[string]discovery.SetField{"d": "overrides[1]"},
		SpecAnnotations: map[string]discovery.SetField{"c": "template", "vpc": "annotationsFrom", "note": "copyAnnotations"},
	}))
}

func TestTrimKeepsValuesAndNoCredential(t *testing.T) {
	g, set := NewWithT(t), newSet(t, capi+"annotationsFrom: {all: .spec, vpc: .spec.vpc, config: .spec.config}")
	object := &unstructured.Unstructured{Object: parse[map[string]any](t, "{spec: {vpc: [a, b], other: a, config: "+aKubeconfig+"}}")}
	discovery.Trim(object, []*discovery.Set{set}, func(discovery.Cluster) bool { return true })
	g.Expect(json.Marshal(object.Object)).To(MatchJSON(`{"spec": {"vpc": ["a", "b"]}}`))

	g.Expect(set.Covers(newSet(t, capi+"labelsFrom: {a: .spec.vpc}"))).To(BeTrue())
	g.Expect(set.Covers(newSet(t, capi+"annotationsFrom: {a: .spec.other}"))).To(BeFalse())
}

func TestAPlanSeesAClusterWhoseValuesAreStillToCome(t *testing.T) {
	set := newSet(t, vpcAndZone)
	decision := set.Decide(observe([]discovery.Cluster{read(t, set, "spec: {zone: a}")[0].Finished()}))
	NewWithT(t).Expect(decision).To(And(HaveField("Writes", HaveLen(1)), HaveField("Problems", ConsistOf(problemOf(v1alpha1.ReasonValueMissing)))))
}
