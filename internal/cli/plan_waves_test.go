package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

const (
	threeWaves = `waves: [{labels: [workloads.cilium]}, {labels: ["workloads.external-*"]}, {labels: ["workloads.*"]}]`
	allAddons  = `workloads.cilium: "on", workloads.external-dns: "on", workloads.shop: "on"`
)

// addon returns a set that selects the label workloads.NAME.
func addon(name string, s set) string {
	s.generator = `{clusters: {selector: {matchLabels: {workloads.` + name + `: "on"}}}}`
	if s.appName == "" {
		s.appName = name + "-{{name}}"
	}
	return strings.Replace(s.String(), "name: dns}", "name: "+name+"}", 1)
}

func addons() string {
	return addon("cilium", set{}) + addon("external-dns", set{}) + addon("shop", set{}) + set{}.String()
}

func waved(name, labels, more string) string {
	return fleetCluster(name, threeWaves+", labels: {"+labels+"}, "+more)
}

func TestPlanShowsTheOrderOfWaves(t *testing.T) {
	const upInOrder = `
  # wave 1 of 3 adds label workloads.cilium (cilium-a, cilium-b)
  # wave 2 of 3 adds label workloads.external-dns (external-dns-a, external-dns-b)
  # wave 3 of 3 adds label workloads.shop (shop-a, shop-b)
`
	const downInOrder = `
  # the drain first takes off wave 3: label workloads.shop (shop-a, shop-b)
  # then it takes off wave 2: label workloads.external-dns (external-dns-a, external-dns-b)
  # then it takes off wave 1: label workloads.cilium (cilium-a, cilium-b)
  # then it takes off what is in no wave: label dns (dns-a, dns-b)
`
	both := func(more string) string {
		return waved("a", allAddons+`, dns: "on"`, more) + waved("b", allAddons+`, dns: "on"`, more)
	}
	const draining = "drain: {active: true}"
	up := waved("a", allAddons, "")
	readsShop := addon("cilium", set{path: "cilium/{{metadata.labels.workloads.shop}}"}) + addon("shop", set{})
	needsShop := addon("cilium", set{goTemplate: true, appName: "cilium-{{.name}}", path: `{{index .metadata.labels "workloads.shop"}}`})
	inGit := set{
		generator: `{matrix: {generators: [{clusters: {selector: {matchLabels: {workloads.cilium: "on"}}}}, {plugin: {configMapRef: {name: p}}}]}}`,
		appName:   "{{app}}-{{name}}",
	}.String()
	expectEach(t, map[string]change{
		"new clusters":           {both: addons(), after: both(""), code: changes, says: upInOrder},
		"in markdown":            {both: addons(), after: both(""), flags: []string{"-o", "markdown"}, code: changes, says: strings.ReplaceAll(upInOrder, "  #", "#")},
		"a drain":                {both: addons(), before: both(""), after: both(draining), code: deletes, says: downInOrder},
		"a deletion that drains": {both: addons(), before: both("deletionPolicy: Drain"), code: deletes, says: downInOrder},
		"the end of a drain":     {both: addons(), before: both(draining), after: both(""), code: changes, says: upInOrder},
		"a new label, on clusters that differ": {
			both:   addons(),
			before: waved("a", `workloads.cilium: "on"`, "") + waved("b", `workloads.mail: "on"`, ""),
			after:  waved("a", `workloads.cilium: "on", workloads.shop: "on"`, "") + waved("b", `workloads.mail: "on", workloads.shop: "on"`, ""),
			code:   changes, says: `
  # wave 1 of 3 adds no label (cilium-a)
  # wave 2 of 3 adds no label
  # wave 3 of 3 adds label workloads.shop (shop-a, shop-b)
`,
		},
		"a label that an earlier wave needs": {
			both: needsShop, after: up, code: changes, says: "label workloads.shop cannot be held back, and will come with wave 1 of 3",
		},
		"a label that stays for an earlier wave": {
			both: readsShop, before: up, after: waved("a", allAddons, draining), code: deletes,
			says: "takes off wave 1: labels workloads.cilium, workloads.shop (cilium-a, shop-a)",
		},
		"a label that is kept": {
			both: addons(), before: up, after: waved("a", allAddons, "drain: {active: true, keepLabels: [workloads.shop]}"), code: deletes,
			says: "the drain first takes off wave 2",
		},
		"a set that is not evaluated": {
			both: inGit, after: up, code: changes, says: "adds label workloads.cilium; the Applications of ApplicationSet dns cannot be named",
		},
		"a FleetClusterSet's template": {
			both: addons() + "---\n{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetClusterSet, metadata: {namespace: fleet, name: all}, " +
				"spec: {source: {preset: ClusterAPI}, template: {spec: {" + threeWaves + ", labels: {" + allAddons + "}}}}}\n",
			after: "---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: fleet, name: a}}\n",
			code:  changes, says: "wave 3 of 3 adds label workloads.shop (shop-a)",
		},
	})

	g := NewWithT(t)
	newValue := change{both: addons(), before: waved("a", "workloads.x: a", ""), after: waved("a", "workloads.x: b, tier: gold", ""), code: changes}
	g.Expect(newValue.expect(t)).NotTo(ContainSubstring("wave"))

	var got report.Report
	asJSON := change{both: needsShop, after: waved("a", `workloads.cilium: "on", workloads.shop: "on"`, ""), flags: []string{"-o", "json"}, code: changes}
	g.Expect(json.Unmarshal([]byte(asJSON.expect(t)), &got)).To(Succeed())
	cilium, shop := []string{"workloads.cilium"}, []string{"workloads.shop"}
	g.Expect(got.Clusters[0].Waves).To(HaveExactElements(
		report.Wave{Labels: cilium, Added: cilium, Early: shop, WaveApplications: report.WaveApplications{Applications: []string{"cilium-a"}}},
		report.Wave{},
		HaveField("Added", shop),
	))
}

func TestPlanShowsOnlyTheLabelsOfTheWavesOfVeryManyClusters(t *testing.T) {
	var manifests strings.Builder
	for i := range 101 {
		manifests.WriteString(addon(fmt.Sprint("w", i), set{}) + waved(fmt.Sprint("c", i), allAddons, ""))
	}
	c := change{before: addons(), after: addons() + manifests.String(), code: changes, says: "101 clusters are shown without their Applications"}
	NewWithT(t).Expect(c.expect(t)).To(ContainSubstring("# wave 3 of 3 adds label workloads.shop\n"))
}

func TestWavesNameNoApplicationAfterAHiddenValue(t *testing.T) {
	byToken := addon("cilium", set{appName: "cilium-{{metadata.annotations.token}}"})
	const token = "annotations: {token: never-shown}, "
	expectEach(t, map[string]change{
		"up":   {both: byToken, after: waved("a", allAddons, token), code: changes, says: "wave 1 of 3 adds"},
		"down": {both: byToken, before: waved("a", allAddons, token), after: waved("a", allAddons, token+"drain: {active: true}"), code: deletes, says: "wave 1"},
	})
}

func TestPlanShowsAnEditOfWaves(t *testing.T) {
	with := func(waves string) string { return fleetCluster("a", "labels: {"+allAddons+"}, waves: ["+waves+"]") }
	hinted := func(glob, label string) change {
		says := fmt.Sprintf("label %s nearly matches %s of wave 1, which matches no label", label, glob)
		return change{before: with(""), after: with(`{labels: ["` + glob + `"]}`), code: changes, says: says}
	}
	expectEach(t, map[string]change{
		"another order": {
			before: with("{labels: [a]}, {labels: [b, c]}"), after: with("{labels: [b, c]}, {labels: [a]}"), code: changes,
			says: `~ spec.waves: "[a], [b, c]" → "[b, c], [a]"`,
		},
		"another order within one": {before: with("{labels: [b, c]}"), after: with("{labels: [c, b]}"), code: noChange},
		"a slip":                   hinted("workloads.cillium", "workloads.cilium"),
		"a slip before a star":     hinted("workload.external-*", "workloads.external-dns"),
		"no section":               hinted("external-*", "workloads.external-dns"),
	})

	unused := change{before: with(""), after: with(`{labels: [workloads.calico, "addons.*"]}`), code: changes}
	NewWithT(t).Expect(unused.expect(t)).NotTo(ContainSubstring("nearly"))
}

func TestPlanRefusesTheWavesThatTheCRDDoes(t *testing.T) {
	with := func(waves string) string { return fleetCluster("a", "waves: ["+waves+"]") }
	globs := func(n int) string {
		var all strings.Builder
		for i := range n {
			fmt.Fprintf(&all, "k%d,", i)
		}
		return "{labels: [" + all.String() + "]},"
	}
	refusal := func(waves, says string) change {
		return change{both: set{}.String(), after: with(waves), code: refused, says: says}
	}
	expectEach(t, map[string]change{
		"as many as may be": {both: set{}.String(), after: with(strings.Repeat(globs(64), 16)), code: changes},
		"too many waves":    refusal(strings.Repeat(globs(1), 17), "at most 16"),
		"too many globs":    refusal(globs(65), "at most 64"),
		"no labels":         refusal(globs(1)+"{}", "spec.waves[1].labels: it is empty"),
		"a repeated glob":   refusal("{labels: [a, a]}", "given twice"),
		"a value":           refusal(`{labels: ["a=b"]}`, "leave out the value"),
		"a long glob":       refusal("{labels: ["+strings.Repeat("a", 318)+"]}", "longer than 317"),
		"an unknown field":  refusal("{labels: [a], name: first}", "name"),
	})
}

func TestALabelThatASnapshotShowsAsHeldBackMayHaveCome(t *testing.T) {
	const waves = `waves: [{labels: [cni]}, {labels: [dns]}], labels: {"cni": "on"`
	comingUp := strings.NewReplacer(`labels: {"cni": "on", "dns": "on"}`, waves+`, "dns": "on"}`, "status: {", "status: {waves: {heldBack: [dns]}, ").
		Replace(registered(`"cni": "on", "dns": "on"`, `"cni": "on"`))
	over := []string{"--snapshot", fileWith(t, snapshotOf(comingUp))}
	declared := fleetCluster("a", waves+`, dns: "on"}`)
	expectEach(t, map[string]change{
		"it stays":      {both: declared, flags: over, code: noChange},
		"it is dropped": {before: declared, after: fleetCluster("a", waves+"}"), flags: over, code: deletes, says: leavesDNS},
	})
}
