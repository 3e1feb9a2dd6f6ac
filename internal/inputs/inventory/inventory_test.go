package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

type pairs = map[string]string

const example = `cluster:
  name: prod-eu
  friendlyName: Zürich
themes:
  environment: production
workloads:
  cert-manager: deployed
  # gatekeeper: deployed
config:
  repoURL: https://git.example.com/platform.git
`

var exampleInventory = inventory.Inventory{
	ClusterName: "prod-eu",
	Labels:      pairs{"themes.environment": "production", "workloads.cert-manager": "deployed"},
	Annotations: pairs{"cluster.name": "prod-eu", "cluster.friendlyName": "Zürich", "config.repoURL": "https://git.example.com/platform.git"},
	Sections:    []string{"themes", "workloads"},
}

func beTheExample() OmegaMatcher {
	return And(
		HaveField("ClusterName", exampleInventory.ClusterName), HaveField("Labels", exampleInventory.Labels),
		HaveField("Annotations", exampleInventory.Annotations), HaveField("Sections", exampleInventory.Sections),
		HaveField("Omissions", BeEmpty()),
	)
}

func beRefusedWith(fragment string) OmegaMatcher {
	return And(MatchError(ContainSubstring(fragment)), WithTransform(problem.Reason, Equal(v1alpha1.ReasonInventoryInvalid)))
}

func TestParse(t *testing.T) {
	for name, tc := range map[string]struct {
		file                string
		labels, annotations pairs
	}{
		"spelling is kept": {"themes: {a: 1.10, b: on, c: 010, d: ''}", pairs{"themes.a": "1.10", "themes.b": "on", "themes.c": "010", "themes.d": ""}, pairs{}},
		"nested labels":    {"workloads: {mesh: {mode: ambient}}", pairs{"workloads.mesh.mode": "ambient"}, pairs{}},
		"empty sections":   {"cluster:\nthemes:\nworkloads: {}", pairs{}, pairs{}},
		"server":           {"cluster: {server: 'https://a.example.com'}", pairs{}, pairs{"cluster.server": "https://a.example.com"}},
		"null annotation":  {"config: {note: }", pairs{}, pairs{"config.note": ""}},
		"lists": {
			"config: {ports: [80, 1.10, {b: x, a: y}]}\nthemes: {zones: [a]}",
			pairs{}, pairs{"config.ports": `[80,"1.10",{"a":"y","b":"x"}]`, "themes.zones": `["a"]`},
		},
		"merge keys": {
			"base: &base {a: x, b: x}\nworkloads: {<<: *base, b: z}",
			pairs{"workloads.a": "x", "workloads.b": "z"}, pairs{"base.a": "x", "base.b": "x"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(inventory.Parse([]byte(tc.file))).To(And(HaveField("Labels", tc.labels), HaveField("Annotations", tc.annotations)))
		})
	}
}

func TestParseRefuses(t *testing.T) {
	var longPaths strings.Builder
	longPaths.WriteString(strings.Repeat("k", 55) + ":\n")
	for i := range 5000 {
		fmt.Fprintf(&longPaths, " a%d: b\n", i)
	}
	for name, tc := range map[string]struct{ file, want string }{
		"empty":                  {"# nothing\n", "is empty"},
		"empty map":              {"{}", "is empty"},
		"a list":                 {"- a", "not a map"},
		"duplicate":              {"themes: {}\nthemes: {}", "duplicate"},
		"two documents":          {"themes: {}\n---\nworkloads: {}", "second YAML document"},
		"scalar section":         {"themes: prod", "themes is not a map"},
		"list section":           {"workloads: [a]", "workloads is not a map"},
		"section's case":         {"Workloads: {a: b}", `spell it "workloads"`},
		"dotted section":         {"workloads.a: b", "nest it under workloads"},
		"no space after a colon": {"cluster: {name:prod}", "put a space after the colon"},
		"cut line":               {"workloads:\n  a:", `line 2 of the inventory: "workloads.a" has no value`},
		"label value":            {"themes: {a: two words}", "no label can hold"},
		"long label value":       {"themes: {a: " + strings.Repeat("x", 64) + "}", "no label can hold"},
		"key":                    {"themes: {a b: c}", "can have the key"},
		"long key":               {"themes: {" + strings.Repeat("k", 1000) + ": {}}", "can have the key"},
		"two paths, one key":     {"themes:\n  a.b: x\n  a: {b: y}", "also given by line 2"},
		"our prefix":             {"fleetcluster: {dev/owner: x}", "reserved prefix fleetcluster.dev/"},
		"Argo CD's prefix":       {"argocd.argoproj.io/refresh: x", "reserved prefix argocd.argoproj.io/"},
		"name is a list":         {"cluster: {name: [a]}", "cluster.name is not text"},
		"name has two lines":     {`cluster: {name: "a\nb"}`, "one line"},
		"encrypted":              {"config: {a: 'ENC[AES256_GCM,data:eA==]'}", "still encrypted"},
		"too large":              {"a: " + strings.Repeat("x", 256<<10), "256 KiB"},
		"too deep":               {strings.Repeat("{a: ", 17) + "b" + strings.Repeat("}", 17), "16 levels"},
		"annotations too big":    {longPaths.String(), "that Kubernetes allows"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := inventory.Parse([]byte(tc.file))
			NewWithT(t).Expect(err).To(beRefusedWith(tc.want))
		})
	}
}

func TestCheckSections(t *testing.T) {
	g := NewWithT(t)
	emptied, err := inventory.Parse([]byte("themes:\nworklods: {cert-manager: deployed}"))
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(emptied.CheckSections(nil)).To(Succeed())
	g.Expect(emptied.CheckSections(inventory.SectionsOf(pairs{"themes.environment": "production", "workloads-team": "a"}))).To(Succeed())
	g.Expect(emptied.CheckSections(inventory.SectionsOf(exampleInventory.Labels))).To(beRefusedWith("`workloads: {}`"))
}

func TestALabelThatBecomesAListIsRefused(t *testing.T) {
	g := NewWithT(t)
	listed, err := inventory.Parse([]byte("workloads: {cert-manager: [deployed]}"))
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(listed.CheckLabels(pairs{"workloads.gatekeeper": "deployed"}, nil)).To(Succeed())
	g.Expect(listed.CheckLabels(pairs{"workloads.cert-manager": "deployed"}, nil)).To(beRefusedWith("is now a list"))
}

func TestAKeyThatNoAnnotationCanHaveIsLeftOutAndNamed(t *testing.T) {
	for named, rest := range map[string]string{
		"clusterGroup.namespaces.external-secrets-operator.targetNamespaces": "clusterGroup: {namespaces: {external-secrets-operator: {targetNamespaces: []}}}",
		"config.a b":    "config: {a b: c}",
		"config.größe":  "config: {größe: c}",
		"a/b.c/d":       "a/b: {c/d: e}",
		"key on line 3": "repos: {'https://me:password@example.com': x}",
		"_private":      "_private: x",
		"kkkk":          strings.Repeat("k", 1000) + ": {a: b}",
	} {
		NewWithT(t).Expect(inventory.Parse([]byte("workloads: {vault: deployed}\nnote: kept\n" + rest))).To(And(
			HaveField("Labels", pairs{"workloads.vault": "deployed"}), HaveField("Annotations", pairs{"note": "kept"}),
			HaveField("Omissions", ConsistOf(ContainSubstring(named))),
		))
	}
}

func TestLabelGlobs(t *testing.T) {
	g := NewWithT(t)
	flat := []byte("tenant: t1\nenvironment: staging\nnote: free text\ncluster: {name: a}\naddons: {mesh: {mode: ambient}, zones: [a]}")
	g.Expect(inventory.Parse(flat)).To(And(HaveField("Labels", BeEmpty()), HaveField("Omissions", ConsistOf(ContainSubstring("inventoryRef.labels")))))

	got, err := inventory.Parse(flat, "tenant", "env*", "addons.*", "cluster.name", "region")
	g.Expect(got, err).To(And(
		HaveField("Labels", pairs{"tenant": "t1", "environment": "staging", "addons.mesh.mode": "ambient", "cluster.name": "a"}),
		HaveField("Annotations", pairs{"note": "free text", "addons.zones": `["a"]`}), HaveField("ClusterName", "a"),
		HaveField("Omissions", ConsistOf(ContainSubstring(`"addons.zones"`), ContainSubstring(`"region"`))),
	))
	g.Expect(inventory.Parse(flat, "*")).Error().To(beRefusedWith(`no label can hold the value of "note"`))

	cut, err := inventory.Parse([]byte("tenant: t1"), "tenant", "env*", "addons.*")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cut.CheckLabels(got.Labels, []string{"tenant", "env*", "addons.*"})).To(beRefusedWith("`addons: {}`"))
	g.Expect(cut.CheckLabels(got.Labels, []string{"tenant", "env*"})).To(Succeed())

	cut, err = inventory.Parse([]byte("note: free text"), "tenant")
	g.Expect(cut.CheckLabels(got.Labels, []string{"tenant"}), err).To(beRefusedWith("none of the paths"))

	unpicked, err := inventory.Parse(flat)
	g.Expect(unpicked.CheckLabels(got.Labels, nil), err).To(Succeed(), "a label whose glob is removed becomes an annotation")
}

func TestTheOwnFileIsFoundInItsConfigMap(t *testing.T) {
	fromConfigMap := func(data pairs, binaryData map[string][]byte, key string) (inventory.Inventory, error) {
		fc := &v1alpha1.FleetCluster{Spec: v1alpha1.FleetClusterSpec{InventoryRef: &v1alpha1.InventoryReference{Name: "own", Key: key}}}
		return inventory.Read(fc, map[string]*corev1.ConfigMap{"own": {Data: data, BinaryData: binaryData}})
	}
	g := NewWithT(t)
	one, binary := pairs{"a.yaml": example}, map[string][]byte{"b.yaml": []byte(example)}
	g.Expect(fromConfigMap(one, nil, "")).To(beTheExample())
	g.Expect(fromConfigMap(nil, binary, "")).To(beTheExample())
	g.Expect(fromConfigMap(pairs{"README": "hello"}, binary, "b.yaml")).To(beTheExample())

	_, err := fromConfigMap(nil, nil, "")
	g.Expect(err).To(beRefusedWith("no data"))
	_, err = fromConfigMap(one, binary, "")
	g.Expect(err).To(beRefusedWith(`("a.yaml", "b.yaml"); choose one with inventoryRef.key`))
	_, err = fromConfigMap(one, nil, "c.yaml")
	g.Expect(err).To(beRefusedWith(`no key "c.yaml"`))

	for i := range 99 {
		one[fmt.Sprint(i)] = ""
	}
	_, err = fromConfigMap(one, nil, "")
	g.Expect(err).To(beRefusedWith("and 92 more"))
}
