package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func toJSON(t *testing.T, manifest string) string {
	encoded, err := yaml.YAMLToJSON([]byte(manifest))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(encoded)
}

func TestEveryObjectIsRead(t *testing.T) {
	a, b, dns := toJSON(t, labelled("a", `dns: "on"`)), toJSON(t, handMade("b", `dns: "on"`)), toJSON(t, set{}.String())
	list := func(apiVersion, kind string, items ...string) string {
		return fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "items": [%s]}`, apiVersion, kind, strings.Join(items, ","))
	}
	untyped := strings.NewReplacer(`"apiVersion":"v1",`, "", `"kind":"Secret",`, "").Replace(b)
	for name, input := range map[string]string{
		"JSON objects":           a + "\n" + b + dns,
		"JSON, then a comment":   a + b + dns + "\n# the end",
		"JSON, then YAML":        a + b + "\n" + set{}.String(),
		"the same, with no ---":  a + b + strings.TrimPrefix(set{}.String(), "---"),
		"a JSON array":           "[" + a + "," + b + "]\n[" + dns + "]",
		"a YAML array":           "- " + a + "\n- " + b + "\n- " + dns,
		"nested lists":           list("v1", "List", a, list("v1", "List", b, list("argoproj.io/v1alpha1", "ApplicationSetList", dns))),
		"a list from the server": list("v1", "SecretList", untyped) + list("fleetcluster.dev/v1alpha1", "FleetClusterList", a) + dns,
		"document ends":          labelled("a", `dns: "on"`) + "...\n" + handMade("b", `dns: "on"`) + "...\n# end\n" + set{}.String(),
		"others' kinds": a + b + dns + `{"apiVersion": "secrets.example.com/v1", "kind": "Secret"}` +
			`{"apiVersion": "fleet.example.com/v1", "kind": "FleetCluster"}{"apiVersion": "example.com/v1", "kind": "AllowList"}`,
		"anchors": a + dns + `
apiVersion: v1
kind: Secret
metadata:
  namespace: argocd
  name: cluster-b
  labels:
    <<: [&kind {argocd.argoproj.io/secret-type: cluster, dns: "off"}, *kind]
    dns: "on"
stringData: {name: b, server: "https://b.fleet.test", config: '{"bearerToken": "never-shown"}'}
`,
	} {
		t.Run(name, func(t *testing.T) {
			base := labelled("a", `dns: "on"`) + handMade("b", `dns: "on"`) + set{}.String()
			change{before: base, after: input, code: noChange}.expect(t)
		})
	}
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	object := func(apiVersion, kind string) string {
		return fmt.Sprintf("{apiVersion: %q, kind: %s, metadata: {name: a}}\n", apiVersion, kind)
	}
	const block = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	const writeSet = "write apiVersion: argoproj.io/v1alpha1 and kind: ApplicationSet"
	first := toJSON(t, block) + "\n"
	for input, says := range map[string]string{
		first + `{"never-shown": 1, "never-shown": 2}`:       "line 2: the JSON that ends here has a key twice",
		first + "a: 1\na: 2\n":                               "line 3: document 1 has a key twice",
		block + "data: &d {a: b}\nx: *d\nx: never-shown\n":   "line 6 has a duplicate",
		block + "data: {1: a, '1': never-shown}":             "one twice",
		block + "data: &d {a: *d}":                           "alias inside its own anchor",
		block + "...\n" + block:                              "more after its end",
		" a: b\n" + block:                                    "more after its end",
		object("v1", "Secret") + object("v1", "ConfigMap"):   "more after its end",
		"---\n" + first + first:                              "more after its end",
		"[a, b]":                                             "not a Kubernetes object",
		"{apiVersion: v1, kind: List, items: [{a: b}]}":      "not a Kubernetes object",
		"{apiVersion: v1, kind: list, items: []}":            "write kind: List",
		"{apiVersion: v1, kind: SecretList, Items: []}":      "has no items",
		object("argoproj.io/v1alpha1", "Applicationset"):     writeSet,
		object("argoproj.io/v1alpha1", "AplicationSets"):     writeSet,
		object("argoproj.io/v1", "ApplicationSet"):           writeSet,
		object("argoproj.io", "ApplicationSet"):              writeSet,
		object("argocd.argoproj.io/v1", "ApplicationSet"):    writeSet,
		object("", "ApplicationSet"):                         writeSet,
		object("core/v1", "Secret"):                          "write apiVersion: v1 and kind: Secret",
		object("v1", "configmap"):                            "write apiVersion: v1 and kind: ConfigMap",
		object("fleetcluster.io/v1alpha1", "FleetCluster"):   "write apiVersion: fleetcluster.dev/v1alpha1",
		object("fleetcluster.dev/v1alpha1", "ClusterSet"):    "FleetCluster or FleetClusterSet",
		object("", "Deployment"):                             "no apiVersion",
		handMade("a", "dns: true"):                           "metadata.labels",
		object("kustomize.config.k8s.io/v1alpha1", "Widget"): "kubectl kustomize",
	} {
		t.Run(says, func(t *testing.T) { change{before: block, after: input, code: refused, says: says}.expect(t) })
	}
}

func TestAliasesAreBounded(t *testing.T) {
	document := func(size, aliases int, alias string) string {
		return fmt.Sprintf("---\napiVersion: example.com/v1\nkind: Widget\na: &a {b: %s}\nc: [%s]\n",
			strings.Repeat("x", size), strings.Repeat(alias+",", aliases))
	}
	laughs := "a0: &a0 [x, x]\n"
	for i := range 60 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, input := range map[string]string{
		"one document":   document(500_000, 5000, "*a"),
		"merge keys":     document(500_000, 5000, "{<<: *a}"),
		"many documents": strings.Repeat(document(10_000, 100, "*a"), 100),
		"nested aliases": laughs,
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			change{before: labelled("a", ""), after: input, code: refused, says: "past the limit of 8192 KiB"}.expect(t)
			runtime.ReadMemStats(&after)
			NewWithT(t).Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 200<<20))
		})
	}
}

func TestNothingInAFolderIsPassedOver(t *testing.T) {
	g := NewWithT(t)
	folderWith := func(files map[string]string) string { return strings.TrimPrefix(checkout(t, files), repoURL+"=") }
	link := func(target, dir, name string) string {
		g.Expect(os.Symlink(target, filepath.Join(dir, name))).To(Succeed())
		return filepath.Join(dir, name)
	}
	dir := folderWith(map[string]string{
		"a.YML":                     labelled("a", ""),
		".hidden/b.yaml":            labelled("b", ""),
		".github/workflows/ci.yaml": "on: push",
		".sops.yaml":                "creation_rules: []",
		".git/rr-cache/preimage":    labelled("x", ""),
		"README.md":                 labelled("x", ""),
		"LICENSE":                   "Be kind: share.",
	})
	link(folderWith(map[string]string{"c.yaml": labelled("c", "")}), dir, "linked")
	link(fileWith(t, labelled("d", "")), dir, "d.yaml")
	link("a.YML", dir, "again.yaml")
	link(".", dir, "loop")
	base := fileWith(t, labelled("a", "")+labelled("b", "")+labelled("c", "")+labelled("d", ""))
	got := run(t, "", "plan", "--base", base, "-f", link(dir, t.TempDir(), "root"))
	g.Expect(got.code).To(Equal(noChange), got.stdout+got.stderr)

	expectRefusal(t, run(t, "", "plan", "--base", base, "-f", dir, "-f", fileWith(t, "# nothing")), "no Kubernetes object")
	expectRefusal(t, run(t, "", "plan", "--base", base, "-f", folderWith(map[string]string{"a.yaml.off": labelled("a", "")})),
		"a.yaml.off has manifests")
	link("absent", dir, "broken")
	expectRefusal(t, run(t, "", "plan", "--base", base, "-f", dir), "broken link")
}
