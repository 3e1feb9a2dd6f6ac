package discovery_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

const (
	inProd   = "metadata: {labels: {env: prod}}, " + initialized
	whenProd = "selector: {matchLabels: {env: prod}}"
)

func TestAnOverrideIsLaidOverTheTemplateAndTakenBack(t *testing.T) {
	const source = "secretRef: {name: prod-kubeconfig, key: value}, "
	for name, test := range map[string]struct{ template, override, want string }{
		"maps merge":         {"labels: {a: t, b: t}", "labels: {b: '{{.name}}'}", source + "labels: {a: t, b: prod}"},
		"lists are replaced": {"namespaces: [a, b], drain: {keepLabels: [a]}", "namespaces: [c], drain: {keepLabels: [b]}", source + "namespaces: [c], drain: {keepLabels: [b]}"},
		"waves are replaced": {"waves: [{labels: [a, b]}, {labels: [c]}]", "waves: [{labels: ['{{.name}}.*']}]", source + "waves: [{labels: [prod.*]}]"},
		"no waves":           {"waves: [{labels: [a]}]", "waves: []", source},
		"null unsets":        {"project: a, labels: {a: t, b: t}", "project: null, labels: {a: null}, annotations: {c: null}", source + "labels: {b: t}"},
		"false and empty":    {"protected: true, project: a, namespaces: [a], shard: 1", "protected: false, project: '', namespaces: [], shard: 0", source + "shard: 0"},
		"protected":          {"expendable: true", "protected: true", source + "protected: true"},
		"expendable":         {"protected: true", "expendable: true", source + "expendable: true"},
		"not expendable":     {"protected: true", "expendable: false", source + "protected: true"},
		"another login":      {"auth: {serviceAccount: {name: a}}", "auth: {gcp: {}}", source + "auth: {gcp: {}}"},
		"the same login":     {"auth: {aws: {profile: a}}", "auth: {aws: {roleARN: b}}", source + "auth: {aws: {profile: a, roleARN: b}}"},
		"no login":           {"auth: {gcp: {}}", "auth: {gcp: null}", source},
		"a connection": {
			"connection: {caData: Y2E=, noProxy: true}", "connection: {insecureSkipTLSVerify: true, proxyURL: 'http://a.test'}",
			source + "connection: {insecureSkipTLSVerify: true, proxyURL: 'http://a.test'}",
		},
		"no credential": {
			"secretRef: {key: a}, auth: {gcp: {}}", "auth: {none: {}}, connection: {server: 'https://a.test'}",
			"auth: {none: {}}, connection: {server: 'https://a.test'}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			set := newSet(t, capi+fmt.Sprintf("template: {spec: {%s}}, overrides: [{%s, template: {spec: {%s}}}]", test.template, whenProd, test.override))
			plain := created(t, set, initialized)

			fc, problems := seen(t, set, inProd, plain)
			g.Expect(problems).To(BeEmpty())
			g.Expect(fc.Spec).To(Equal(parse[v1alpha1.FleetClusterSpec](t, "{"+test.want+"}")))
			g.Expect(created(t, set, inProd)).To(Equal(fc))

			fc, _ = seen(t, set, initialized, fc)
			g.Expect(fc).To(Equal(plain))
		})
	}
}

func TestAClusterWithNoCredentialWaitsForNoSecret(t *testing.T) {
	set := newSet(t, "source: {preset: VCluster}, template: {spec: {auth: {none: {}}, connection: {server: 'https://{{.name}}.test'}}}")
	o := observe(read(t, set, ""))
	o.Secrets = nil
	NewWithT(t).Expect(set.Decide(o).Writes).To(ConsistOf(HaveField("Spec.SecretRef", BeNil())))
}

func TestAnInventorysSourceCanComeFromAnOverride(t *testing.T) {
	set := newSet(t, "source: {preset: Inventory}, overrides: [{"+whenProd+", template: {spec: {secretRef: {name: a}}}}]")
	g := NewWithT(t)
	g.Expect(created(t, set, inProd+", data: {eu: ''}").Spec.SecretRef.Name).To(Equal("a"))
	g.Expect(set.Decide(observe(read(t, set, "data: {eu: ''}")))).To(onlyReports(v1alpha1.ReasonSpecInvalid, "needs a source"))
}

func TestALayerIsNoCluster(t *testing.T) {
	const inventory, files = "source: {preset: Inventory}, template: {spec: {secretRef: {name: a}}}, ", "data: {all.yaml: '', eu.yaml: '', eu.base.yaml: ''}"
	withLayer := func(layer string) *discovery.Set {
		return newSet(t, inventory+"overrides: [{"+whenProd+", template: {spec: {inventoryRef: {defaults: [{"+layer+"}]}}}}]")
	}
	g := NewWithT(t)
	for layer, want := range map[string][]string{
		"name: prod, key: all.yaml":              {"eu", "eu.base"},
		"name: other, key: all.yaml":             {"all", "eu", "eu.base"},
		"name: prod, key: '{{.name}}.base.yaml'": {"all", "eu"},
		"name: prod, keyFrom: env":               nil,
	} {
		set := withLayer(layer)
		decision := set.Decide(observe(read(t, set, files)))
		var names []string
		for _, write := range decision.Writes {
			names = append(names, write.Name)
		}
		g.Expect(names).To(Equal(want), layer)
		g.Expect(decision.Found).To(BeEquivalentTo(len(want)))
	}

	_, problems := seen(t, withLayer("name: prod, keyFrom: env"), files, created(t, newSet(t, inventory), "data: {eu.yaml: ''}"))
	g.Expect(problems).To(BeEmpty(), "a cluster stays one")
}

func TestAnOverrideWinsWhicheverFieldGaveTheKey(t *testing.T) {
	const fromObject, copied = "labelsFrom: {k: .spec.k}, annotationsFrom: {a_k: .spec.k}", "copyLabels: [k], copyAnnotations: [a_k]"
	const unset, entry = "spec: {labels: {k: null}, annotations: {a_k: null}}", "annotationsFrom: [{configMapRef: {name: c}, prefix: a_, keys: [k]}]"
	for name, test := range map[string]struct {
		set, override string
		want          []string
	}{
		"metadata over spec":      {"template: {spec: {labels: {k: t}}}", "metadata: {labels: {k: o}}", []string{"metadata o"}},
		"spec over metadata":      {"template: {metadata: {labels: {k: t}}}", "spec: {labels: {k: o}}", []string{"spec o"}},
		"null over metadata":      {"template: {metadata: {labels: {k: t}}}", unset, nil},
		"null over a value":       {fromObject, unset, nil},
		"null over a copy":        {copied, unset, nil},
		"an entry over a value":   {"annotationsFrom: {a_k: .spec.k}", "spec: {" + entry + "}", nil},
		"an entry over a copy":    {"copyAnnotations: [a_k]", "spec: {" + entry + "}", nil},
		"an entry over a literal": {"template: {spec: {annotations: {a_k: t}}}", "spec: {" + entry + "}", nil},
	} {
		t.Run(name, func(t *testing.T) {
			g, set := NewWithT(t), newSet(t, capi+test.set+", overrides: [{"+whenProd+", template: {"+test.override+"}}]")
			plain := created(t, set, "metadata: {labels: {k: c}, annotations: {a_k: c}}, "+readyWith("k: v"))
			fc, problems := seen(t, set, "metadata: {labels: {env: prod, k: c}, annotations: {a_k: c}}, "+readyWith("k: v"), plain)
			g.Expect(problems).To(BeEmpty())
			g.Expect(created(t, set, inProd)).To(Equal(fc), "it needs no value")

			var got []string
			if value, has := fc.Labels["k"]; has {
				got = append(got, "metadata "+value)
			}
			if value, has := fc.Spec.Labels["k"]; has {
				got = append(got, "spec "+string(value))
			}
			g.Expect(got).To(Equal(test.want))
			g.Expect(fc.Spec.Annotations).To(BeEmpty())
		})
	}
}
