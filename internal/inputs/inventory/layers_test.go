package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile/yamlfiletest"
)

// fleetCluster has a spec that is given as the inside of a YAML mapping.
func fleetCluster(spec string) *v1alpha1.FleetCluster {
	fc := &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet"}}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &fc.Spec); err != nil {
		panic(err)
	}
	return fc
}

// read takes the cluster's own file, and the files of the ConfigMap "defaults".
func read(fc *v1alpha1.FleetCluster, own string, defaults pairs) (inventory.Inventory, error) {
	return inventory.Read(fc, map[string]*corev1.ConfigMap{"own": {Data: pairs{"own.yaml": own}}, "defaults": {Data: defaults}})
}

// stack reads two layers and the cluster's own file.
func stack(first, second, own string) (inventory.Inventory, error) {
	fc := fleetCluster(`inventoryRef: {name: own, labelsAt: meta.labels, annotationsAt: annotations,
		defaults: [{name: defaults, key: first.yaml}, {name: defaults, key: second.yaml}]}`)
	return read(fc, own, pairs{"first.yaml": first, "second.yaml": second})
}

func TestLayersMerge(t *testing.T) {
	for name, tc := range map[string]struct {
		first, second, own  string
		labels, annotations pairs
	}{
		"the later wins": {
			"workloads: {a: 1, b: 1, c: 1}", "workloads: {b: 2, c: 2}", "workloads: {c: 3}",
			pairs{"workloads.a": "1", "workloads.b": "2", "workloads.c": "3"}, pairs{},
		},
		"a list is replaced":       {"zones: [a, b]", "zones: [c]", "{}", pairs{}, pairs{"zones": `["c"]`}},
		"a list replaces a label":  {"themes: {a: x}", "{}", "themes: {a: [y]}", pairs{}, pairs{"themes.a": `["y"]`}},
		"a scalar replaces a map":  {"a: {b: x}", "a: y", "{}", pairs{}, pairs{"a": "y"}},
		"a map replaces a scalar":  {"a: {b: x}", "a: y", "a: {c: z}", pairs{}, pairs{"a.c": "z"}},
		"two spellings of a path":  {"a.b: 1\nc: {d: 1}", "{}", "a: {b: 2}\nc.d: 2", pairs{}, pairs{"a.b": "2", "c.d": "2"}},
		"a key that starts as one": {"themes: {a.b: x}", "{}", "themes: {a: y}", pairs{"themes.a.b": "x", "themes.a": "y"}, pairs{}},
		"null unsets": {
			"workloads: {a: x, b: x, c: {d: x}, c.e: x, f: x}\nnote: x", `{"workloads": {"a": null}}`,
			"workloads: {b: ~, c: NULL, absent: null}\nnote: null", pairs{"workloads.f": "x"}, pairs{},
		},
		"null through an alias":   {"a: x\nb: x", "{}", "a: &none ~\nb: *none", pairs{}, pairs{}},
		"null in quotes is text":  {"themes: {a: x}", "{}", "themes: {a: 'null'}", pairs{"themes.a": "null"}, pairs{}},
		"a section starts afresh": {"workloads: {a: x}", "workloads: null", "workloads: {b: y}", pairs{"workloads.b": "y"}, pairs{}},
		"what is empty unsets nothing": {
			"workloads: {a: x}\nconfig: {b: y}\nannotations: {c: z}", "workloads: {a: {}}\nannotations:", "workloads:\nconfig:",
			pairs{"workloads.a": "x"}, pairs{"config.b": "y", "config": "", "c": "z"},
		},
		"bare keys": {
			"meta: {labels: {env: dev, app: a, app.example.com/tier: gold}, owner: me}", "annotations: {env: Development}",
			"meta.labels: {env: prod, app: null, mesh: {mode: ambient}}",
			pairs{"env": "prod", "app.example.com/tier": "gold", "mesh.mode": "ambient"}, pairs{"env": "Development", "meta.owner": "me"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(stack(tc.first, tc.second, tc.own)).To(And(HaveField("Labels", tc.labels), HaveField("Annotations", tc.annotations)))
		})
	}
}

func TestALayerIsRefused(t *testing.T) {
	large := func(key string) string { return key + ": " + strings.Repeat("x", 200<<10) }
	for want, layer := range map[string]string{
		"the inventory is empty":                              "# nothing",
		`line 2 of the inventory: "workloads.a" has no value`: "workloads:\n  a:",
		"every cluster the same name":                         "cluster: {name: a}",
		`"meta.labels" is not a map`:                          "meta: {labels: [a]}",
		`"meta" is not a map`:                                 "meta: x",
		"reserved prefix argocd.argoproj.io/":                 "meta: {labels: {argocd.argoproj.io/secret-type: repository}}",
		"reserved prefix fleetcluster.dev/":                   "annotations: {fleetcluster: {dev/owner: x}}",
		`"app.kubernetes.io/instance" belongs to a tool`:      "meta: {labels: {app.kubernetes.io/instance: x}}",
		`"kubed.appscode.com/sync" belongs to a tool`:         "annotations: {kubed.appscode.com/sync: ''}",
		`"meta.helm.sh/release-name" belongs to a tool`:       "meta.helm.sh/release-name: x",
		`"region" is also given by line 1`:                    "region: a\nannotations: {region: b}",
		"keep it out of the map that inventoryRef.labelsAt":   "meta: {labels: {a: two words}}",
		"annotations come to more than":                       large("other"),
	} {
		_, err := stack("{}", layer, "workloads: {a: deployed}\n"+large("own"))
		NewWithT(t).Expect(err).To(And(beRefusedWith(want), beRefusedWith("ConfigMap fleet/defaults, file second.yaml: ")))
	}
	for _, refusal := range yamlfiletest.Refused("themes: {a: b}") {
		_, err := stack(string(refusal.File), "{}", "{}")
		NewWithT(t).Expect(err).To(And(beRefusedWith(refusal.Cause), beRefusedWith("first.yaml")))
	}
}

func TestTheFilesHaveALimitTogether(t *testing.T) {
	fc := fleetCluster(fmt.Sprintf("inventoryRef: {defaults: [%s]}", strings.Repeat("{name: defaults},", 6)))
	_, err := read(fc, "", pairs{"all.yaml": "a: " + strings.Repeat("x", 200<<10)})
	NewWithT(t).Expect(err).To(beRefusedWith("more than 1024 KiB"))
}

func TestEverySpellingOfALayerGivesOneResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"themes:\n  a: null\n  b: 1.10", `{"themes": {"a": null, "b": 1.10}}`}).Draw(t, "text")
		layer := string(yamlfiletest.Saved(text).Draw(t, "file"))
		NewWithT(t).Expect(stack("themes: {a: x}", layer, "{}")).To(HaveField("Labels", pairs{"themes.b": "1.10"}))
	})
}

func TestEachKeyHasItsFile(t *testing.T) {
	g := NewWithT(t)
	first := inventory.File{ConfigMap: "defaults", Key: "first.yaml"}
	second := inventory.File{ConfigMap: "defaults", Key: "second.yaml"}
	own := inventory.File{ConfigMap: "own", Key: "own.yaml", Own: true}
	got, err := stack("themes: {a: x, b: x}", "annotations: {themes.a: y}", "themes: {b: z}")
	g.Expect(got.Files, err).To(Equal([]inventory.File{first, second, own}))
	g.Expect(got.Omissions).To(ConsistOf(`the inventory has no map "meta.labels", which inventoryRef.labelsAt names`))

	found := func(file inventory.File, _ bool) inventory.File { return file }
	g.Expect(found(got.LabelFrom("themes.a"))).To(Equal(first))
	g.Expect(found(got.AnnotationFrom("themes.a"))).To(Equal(second))
	g.Expect(found(got.LabelFrom("themes.b"))).To(Equal(own))
	g.Expect(found(got.LabelFrom("absent"))).To(BeZero())
}

func TestALabelPicksALayer(t *testing.T) {
	g := NewWithT(t)
	files := pairs{"dev.yaml": "picked: dev", "stage.yml": "picked: stage", "prod.json": `{"picked": "prod"}`, "all.yaml": "labels: {env: dev}"}
	fc := fleetCluster("inventoryRef: {name: own, labelsAt: labels, defaults: [{name: defaults, key: all.yaml}, {name: defaults, keyFrom: env}]}")
	pick := func(value string) OmegaMatcher { return HaveField("Annotations", HaveKeyWithValue("picked", value)) }
	refusal := func(own string) error {
		_, err := read(fc, own, files)
		return err
	}

	g.Expect(refusal("{}")).To(And(beRefusedWith(`no label "env"`), beRefusedWith(`"stage.yml"`)))
	g.Expect(refusal("labels: {env: prd}")).To(And(beRefusedWith(`picks "prd.yaml"`), beRefusedWith(`"prod.json"`)))
	g.Expect(refusal("env: dev")).To(beRefusedWith("name it in inventoryRef.labels"))
	g.Expect(refusal("labels: [")).To(beRefusedWith("file own.yaml"))

	(*fc.Spec.InventoryRef.Defaults)[1].Optional = true
	g.Expect(read(fc, "labels: {env: prd}", files)).To(HaveField("Omissions", ConsistOf(ContainSubstring(`"env" picks "prd.yaml"`))))
	g.Expect(read(fc, "env: dev", files)).To(HaveField("Omissions", ContainElement(ContainSubstring("name it in inventoryRef.labels"))))
	g.Expect(read(fc, "{}", files)).To(HaveField("Omissions", ConsistOf(ContainSubstring("comes from a layer"))))

	g.Expect(read(fc, "labels: {env: dev}", files)).To(pick("dev"))
	fc.Labels = pairs{"env": "stage"}
	g.Expect(read(fc, "labels: {env: dev}", files)).To(pick("stage"))
	fc.Spec.Labels = map[string]v1alpha1.LabelValue{"env": "prod"}
	g.Expect(read(fc, "labels: {env: dev}", files)).To(pick("prod"))
}

func TestALostPartIsRefusedIfItShows(t *testing.T) {
	const (
		spec = `labels: {region: eu}, inventoryRef: {name: own, labelsAt: labels, annotationsAt: annotations, labels: ["addons.*"],
			defaults: [{name: defaults, key: all.yaml}, {name: defaults, keyFrom: region, optional: true}]}`
		all = "workloads: {dns: x, keda: x}\nlabels: {tier: a}\nannotations: {team: a}\naddons: {mesh: x}\n"
		own = "themes: {env: prod}\nworkloads: {keda: null}\n"
	)
	files := func() pairs {
		return pairs{"own": own, "all.yaml": all, "eu.yaml": "workloads: {gdpr: x}", "us.yaml": "themes: {coast: east}"}
	}
	without := func(text, line string) string { return strings.Replace(text, line+"\n", "", 1) }
	for name, tc := range map[string]struct {
		// respell replaces text in the spec. An edit to "" deletes the file.
		respell []string
		edits   pairs
		want    string
	}{
		"a layer loses a section":        {edits: pairs{"all.yaml": without(all, "workloads: {dns: x, keda: x}")}, want: "all.yaml: the inventory has no workloads"},
		"or the section of a glob":       {edits: pairs{"all.yaml": without(all, "addons: {mesh: x}")}, want: "`addons: {}`"},
		"or its labels":                  {edits: pairs{"all.yaml": without(all, "labels: {tier: a}")}, want: "`labels: {}`"},
		"or its annotations":             {edits: pairs{"all.yaml": without(all, "annotations: {team: a}")}, want: "`annotations: {}`"},
		"the own file loses a null":      {edits: pairs{"own": "themes: {env: prod}"}, want: "own.yaml: the inventory has no workloads"},
		"a typo in labelsAt":             {respell: []string{"labelsAt: labels", "labelsAt: lables"}, want: "no map lables"},
		"a typo in an optional pick":     {respell: []string{"region: eu", "region: ue"}, want: "`{}`"},
		"its label is dropped":           {respell: []string{"region: eu", ""}, want: `has used "eu.yaml"`},
		"its file is deleted":            {edits: pairs{"eu.yaml": ""}, want: `has used "eu.yaml"`},
		"a typo in its ConfigMap's name": {respell: []string{"defaults, keyFrom", "default, keyFrom"}, want: "does not exist"},
		"a typo in its keyFrom":          {respell: []string{"keyFrom: region", "keyFrom: regoin"}, want: `no label "regoin"`},

		"a cut after a section's key": {edits: pairs{"eu.yaml": "workloads:"}, want: "`workloads: {}`"},
		"or after that of the labels": {edits: pairs{"all.yaml": without(all, "labels: {tier: a}") + "labels:"}, want: "`labels: {}`"},

		"another file is picked": {respell: []string{"region: eu", "region: us"}},
		"an entry is taken out":  {respell: []string{"{name: defaults, key: all.yaml},", ""}},
		"labelsAt is taken out":  {respell: []string{"labelsAt: labels,", ""}},
		"a glob is taken out":    {respell: []string{`"addons.*"`, ""}},
		"a layer is emptied":     {edits: pairs{"eu.yaml": "{}"}},
		"a section is emptied":   {edits: pairs{"eu.yaml": "workloads: {}"}},
		"a lost layer has moved": {edits: pairs{"eu.yaml": "", "own": "themes: {env: prod}\nworkloads: {keda: null, gdpr: x}"}},
		"a section moves, beside an edit": {
			edits: pairs{"own": "workloads: {keda: null, dns: y}", "all.yaml": all + "themes: {env: prod, more: x}"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			texts := files()
			fc := fleetCluster(spec)
			before, err := read(fc, own, texts)
			g.Expect(err).NotTo(HaveOccurred())
			given := inventory.Given{Labels: before.Labels, Annotations: before.Annotations, Files: before.Outlines(fc.Spec.InventoryRef)}

			for key, text := range tc.edits {
				texts[key] = text
				if text == "" {
					delete(texts, key)
				}
			}
			fc = fleetCluster(strings.NewReplacer(tc.respell...).Replace(spec))
			after, err := read(fc, texts["own"], texts)
			g.Expect(err).NotTo(HaveOccurred())
			if tc.want == "" {
				g.Expect(after.Check(fc.Spec.InventoryRef, given)).To(Succeed())
			} else {
				g.Expect(after.Check(fc.Spec.InventoryRef, given)).To(beRefusedWith(tc.want))
			}
		})
	}
}

func TestACutIsToldFromAnEdit(t *testing.T) {
	const (
		layered = "defaults: [{name: defaults}]"
		bare    = "labelsAt: meta.labels"
		plain   = ""
		gk      = "workloads: {gk: deployed}\n"
		three   = gk + "config: {replicas: 3}"
		tier    = "meta: {labels: {tier: a}}"
	)
	for name, tc := range map[string]struct{ ref, before, after, want string }{
		"a value would change":         {layered, three, gk, "`config: {}`"},
		"a key would go":               {layered, gk + "dns: {zone: a}", gk, "`dns: {}`"},
		"a key would come back":        {layered, gk + "config: {replicas: null}", gk, "`config: {}`"},
		"only the key is left":         {layered, three, gk + "config:", "`config: {}`"},
		"that would be the one change": {layered, gk + "config: {replicas: 1}", gk + "config:", "`config: {}`"},
		"only workloads is left":       {bare, gk, "workloads:", "`workloads: {}`"},
		"only labelsAt is left":        {bare, tier, "meta:\n  labels:", "`meta.labels: {}`"},

		"nothing would change":     {layered, gk + "config: {replicas: 1}", gk, ""},
		"a map is emptied":         {layered, three, gk + "config: {}", ""},
		"a map is unset":           {layered, three, gk + "config: null", ""},
		"scalars are removed":      {layered, gk + "note: a\nconfig.replicas: 3\nzones: [a]", gk, ""},
		"a blank key is new":       {layered, gk, gk + "note:", ""},
		"bare keys are nulled":     {bare, tier, "meta: {labels: null}", ""},
		"a map goes, with no base": {bare, three, gk, ""},
		"a plain file is cut":      {plain, three, "workloads:", ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			fc := fleetCluster("inventoryRef: {name: own, " + tc.ref + "}")
			ref := fc.Spec.InventoryRef
			defaults := pairs{"all.yaml": "config: {replicas: 1}"}
			before, err := read(fc, tc.before, defaults)
			g.Expect(err).NotTo(HaveOccurred())
			after, err := read(fc, tc.after, defaults)
			g.Expect(err).NotTo(HaveOccurred())

			err = after.Check(ref, inventory.Given{
				Labels: before.Labels, Annotations: before.Annotations, Sections: before.Sections, Files: before.Outlines(ref),
			})
			if tc.want == "" {
				g.Expect(err).NotTo(HaveOccurred())
			} else {
				g.Expect(err).To(beRefusedWith(tc.want))
			}
		})
	}
}

func TestABareKeyIsNoSection(t *testing.T) {
	fc := fleetCluster("inventoryRef: {name: own, labelsAt: labels}")
	got, err := read(fc, "themes: {a: x}\nlabels: {workloads.b: y}", nil)
	NewWithT(t).Expect(inventory.SectionsOf(got.Labels, got.Outlines(fc.Spec.InventoryRef)...), err).To(ConsistOf("themes"))
}
