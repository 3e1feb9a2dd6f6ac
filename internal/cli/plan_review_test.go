package cli

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
)

// addOn is the ApplicationSet external-dns, which selects every cluster that has an env.
func addOn(source, syncPolicy string) string {
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: argocd, name: external-dns}
spec:
  goTemplate: true
  generators: [{clusters: {selector: {matchExpressions: [{key: env, operator: Exists}]}}}]
  template:
    metadata: {name: "external-dns-{{.name}}"}
    spec: {project: default, source: {%s}, destination: {name: "{{.name}}"}, syncPolicy: {%s}}
`, source, syncPolicy)
}

// several returns clusters that are labelled with an env, and are all on one cloud.
func several(count int, env, annotations string) string {
	var manifests strings.Builder
	for i := range count {
		spec := fmt.Sprintf(`labels: {env: %s, cloud: aws, enable_dns: "true"}, annotations: {%s}`, env, annotations)
		manifests.WriteString(fleetCluster(fmt.Sprint(env, "-", i), spec))
	}
	return manifests.String()
}

const (
	versioned = `targetRevision: "{{.metadata.annotations.version}}"`
	pruning   = "automated: {prune: true}"
)

func TestPlanShowsValues(t *testing.T) {
	const old, bumped = "version: 1.14.0", "version: 1.15.0"
	fleet := several(21, "prod", old) + several(4, "dev", old)
	helm := func(tag string) string {
		return fmt.Sprintf(`helm: {values: "cluster: {{.name}}\nimage:\n  tag: %s\nreplicas: 2"}`, tag)
	}
	long := func(middle string) string {
		return "path: " + strings.Repeat("a/", 100) + middle + strings.Repeat("/z", 100)
	}
	parameter := func(name, value string) string {
		return fmt.Sprintf("helm: {parameters: [{name: %s, value: %s}]}", name, value)
	}
	edit := func(before, after, says string) change {
		return change{both: fleet, before: addOn(before, ""), after: addOn(after, ""), code: changes, says: says}
	}
	expectEach(t, map[string]change{
		"of an environment": {
			both: addOn(versioned, "") + several(4, "dev", old), before: several(21, "prod", old), after: several(21, "prod", bumped),
			code: changes, says: "\nprod (21 clusters): external-dns targetRevision 1.14.0 → 1.15.0\n",
		},
		"of a part of one": {
			both: addOn(versioned, ""), before: fleet, after: strings.Replace(fleet, old, bumped, 5),
			code: changes, says: "\nprod (5 of 21 clusters): external-dns targetRevision 1.14.0 → 1.15.0\n",
		},
		"of the whole fleet":           edit("targetRevision: v1", "targetRevision: v2", "\nall 25 clusters: external-dns targetRevision v1 → v2\n"),
		"of a parameter":               edit(parameter("image.tag", "v1"), parameter("image.tag", "v2"), "external-dns helm.parameters[image.tag] v1 → v2\n"),
		"but for a secret parameter":   edit(parameter("db.password", "never-shown"), parameter("db.user", "a"), "(hidden) → a\n"),
		"that is new":                  edit("path: a", "path: a, chart: b", "external-dns chart (none) → b\n"),
		"by the line":                  edit(helm("v1"), helm("v2"), `all 25 clusters: external-dns helm.values "  tag: v1" → "  tag: v2"`+"\n"),
		"around the difference":        edit(long("x"), long("y"), "path …a/a/a/a/a/a/a/a/a/a/x/z/z/z/z/z/z/z/z/z/z… → …a/a/a/a/a/a/a/a/a/a/y/z"),
		"that differ everywhere":       edit(`path: "{{upper .name}}/v1"`, `path: "{{upper .name}}/v2"`, "external-dns has other values in path; -o yaml shows them"),
		"that have the cluster's name": edit(`path: "{{.name}}/v1"`, `path: "{{.name}}/v2"`, "all 25 clusters: external-dns path <cluster>/v1 → <cluster>/v2\n"),
		"but for a set's password":     edit(`repoURL: "https://u:never-shown@a.test/x"`, `repoURL: "https://u:never-shown@b.test/x"`, "b.test/x"),
	})

	asJSON := edit("targetRevision: v1", "targetRevision: v2", `"field": "spec.source.targetRevision", "before": "v1", "after": "v2"`)
	asJSON.flags = []string{"-o", "json"}
	asJSON.expect(t)
}

func TestAnUpdateThatMayPruneIsNotCalledSafe(t *testing.T) {
	g := NewWithT(t)
	bump := func(syncPolicy string) change {
		return change{both: addOn(versioned, syncPolicy), before: several(2, "prod", "version: v1"), after: several(2, "prod", "version: v2"), code: changes}
	}
	g.Expect(bump(pruning).expect(t)).To(And(
		HavePrefix("There are changes. 2 updated Applications may prune"), ContainSubstring(", and may prune"), Not(ContainSubstring("No workload")),
	))
	g.Expect(bump("").expect(t)).To(And(HavePrefix("There are changes. No workload is deleted."), Not(ContainSubstring("prune"))))
}

func TestADroppedKeyIsARemoval(t *testing.T) {
	drop := func(source string, code int, says string) change {
		return change{both: addOn(source, ""), before: several(1, "prod", "version: v1, owner: a"), after: several(1, "prod", "owner: a"), code: code, says: says}
	}
	const named = "< loses annotation version, which ApplicationSet external-dns reads"
	emptied := drop(versioned, removes, named)
	emptied.after = several(1, "prod", `version: "", owner: a`)
	expectEach(t, map[string]change{
		"read by name":       drop(versioned, removes, named),
		"with a default":     drop(`targetRevision: '{{index .metadata.annotations "version" | default "HEAD"}}'`, removes, named),
		"read in a loop":     drop(`path: '{{range .metadata.annotations}}{{.}}{{end}}'`, removes, named),
		"left with no value": emptied,
		"read by none":       drop(`path: "{{.metadata.annotations.owner}}"`, changes, "No workload is deleted"),
	})
}

func TestAValueThatBecomesUnresolvedIsARemoval(t *testing.T) {
	listed := func(goTemplate bool, path, element string) string {
		return set{goTemplate: goTemplate, path: path, generator: "{list: {elements: [{name: a, " + element + "}]}}"}.String()
	}
	edit := func(before, after string, code int) change { return change{before: before, after: after, code: code} }
	expectEach(t, map[string]change{
		"an element loses a key":    edit(listed(true, "apps/{{.dir}}", "dir: x"), listed(true, "apps/{{.dir}}", ""), removes),
		"in the other dialect":      edit(listed(false, "apps/{{dir}}", "dir: x"), listed(false, "apps/{{dir}}", ""), removes),
		"a key is misspelt":         edit(listed(true, "{{.dir}}", "dir: x"), listed(true, "{{.dri}}", "dir: x"), removes),
		"it was so before":          edit(listed(true, "a/{{.dir}}", ""), listed(true, "b/{{.dir}}", ""), changes),
		"a legend in Helm's values": edit(listed(false, "a\nb", ""), listed(false, "a\nlegend: {{instance}}", ""), changes),
	})
}

func TestAnApplicationHasOneOwner(t *testing.T) {
	second := func(s set) string { return strings.Replace(s.String(), "name: dns}", "name: second}", 1) }
	const says = "< ApplicationSet second reports a duplicate name (dns-a), as another ApplicationSet owns"
	byOther := second(set{generator: `{clusters: {selector: {matchLabels: {other: x}}}}`})
	expectEach(t, map[string]change{
		"a new set":           {both: set{}.String() + selected, after: second(set{}), code: removes, says: says},
		"a new cluster":       {both: set{}.String() + second(set{}), after: selected, code: removes, says: says},
		"a cluster joins one": {both: set{}.String() + byOther, before: selected, after: labelled("a", `dns: "on", other: x`), code: removes, says: says},
		"under another name":  {both: set{}.String() + selected, after: second(set{appName: "x-{{name}}"}), code: changes, says: "1 added"},
	})
}

func TestPlanShowsHowAClusterIsGuarded(t *testing.T) {
	expectEach(t, map[string]change{
		"unprotected": {before: fleetCluster("a", "protected: true"), after: fleetCluster("a", ""), code: changes, says: `- spec.protected: "true"`},
		"drained":     {before: fleetCluster("a", ""), after: fleetCluster("a", "deletionPolicy: Drain"), code: changes, says: `"Delete" → "Drain"`},
		"the default": {before: fleetCluster("a", ""), after: fleetCluster("a", "deletionPolicy: Delete"), code: noChange},
		"not pruned":  {both: set{}.String(), before: withMetadata(selected, noPrune), code: noChange, says: "FleetCluster fleet/a leaves the manifests"},
	})
}

func TestASetThatStopsIsARemoval(t *testing.T) {
	strict := strings.Replace(addOn(versioned, ""), "goTemplate: true", "goTemplate: true\n  goTemplateOptions: [missingkey=error]", 1)
	out := change{both: strict + several(1, "prod", "version: v1"), after: several(1, "dev", ""), code: removes}.expect(t)
	NewWithT(t).Expect(unwrapped(out)).To(And(
		HavePrefix("THIS CHANGE STOPS AN APPLICATIONSET"),
		ContainSubstring("fleet/dev-0: register\n  < ApplicationSet external-dns stops generating"),
		ContainSubstring("# lacks annotation version, which is read by ApplicationSet external-dns"),
	))
}

func TestPlanNamesWhatAClusterLacks(t *testing.T) {
	selects := func(selector string) string {
		return set{generator: "{clusters: {selector: {" + selector + "}}}"}.String()
	}
	karpenter := selects(`matchLabels: {enable_karpenter: "true"}`)
	joins := func(sets, labels, says string) change {
		return change{both: sets, after: labelled("a", labels), code: changes, says: says}
	}
	const ofKarpenter = ` nearly matches the selector enable_karpenter: "true" of ApplicationSet dns`
	expectEach(t, map[string]change{
		"a key that a template reads": joins(addOn(versioned, ""), "env: dev", "# lacks annotation version, which is read by ApplicationSet external-dns"),
		"a misspelt key":              joins(karpenter, `enable_karpentr: "true"`, `label enable_karpentr: "true"`+ofKarpenter),
		"two letters swapped":         joins(karpenter, `enable_karpentre: "true"`, ofKarpenter),
		"other punctuation":           joins(karpenter, `enable-karpenter: "true"`, ofKarpenter),
		"a key under a section":       joins(karpenter, `labels.enable_karpenter: "true"`, ofKarpenter),
		"a value in capitals":         joins(karpenter, `enable_karpenter: "True"`, `label enable_karpenter: "True"`+ofKarpenter),
		"another word for it":         joins(karpenter, `enable_karpenter: "yes"`, ofKarpenter),
		"a misspelt value":            joins(selects("matchExpressions: [{key: env, operator: In, values: [staging]}]"), "env: stagin", `selector env: "staging"`),
		"a key that only has to be":   joins(selects("matchExpressions: [{key: region, operator: Exists}]"), "Region: eu", "the selector region of"),
	})

	for _, c := range []change{
		joins(karpenter, `enable_karpenter: "false"`, ""),
		joins(karpenter, `enable_karpenter: "true", enable_karpentr: "true"`, ""),
		joins(selects(`matchLabels: {enable_ebs: "true"}`), `enable_efs: "true"`, ""),
		joins(selects("matchLabels: {region: eu-west-1, ring: ring1}"), "region: eu-west-2, ring: ring2", ""),
		joins(addOn(versioned, ""), "team: a", ""),
	} {
		NewWithT(t).Expect(c.expect(t)).NotTo(MatchRegexp("nearly|lacks"))
	}
}

func TestPlanCallsARenameARename(t *testing.T) {
	renamedSet := strings.Replace(set{}.String(), "name: dns}", "name: names}", 1)
	expectEach(t, map[string]change{
		"of an ApplicationSet": {both: selected, before: set{}.String(), after: renamedSet, code: deletes, says: "ApplicationSet dns is renamed to names"},
		"of a FleetCluster": {
			before: unselected, after: strings.Replace(unselected, "fleet, name: a}", "fleet, name: b}", 1), code: removes, says: "< is renamed to fleet/b",
		},
	})
}

func TestLinesFitAScreen(t *testing.T) {
	long := strings.Repeat("é", 300)
	c := change{
		both:   addOn(versioned, pruning),
		before: several(30, strings.Repeat("p", 40), "version: v1"),
		after:  several(15, strings.Repeat("p", 40), "version: "+long) + strings.Replace(handMade("a", "env: x"), "{name: a,", "{name: "+long+",", 1),
		code:   removes,
	}
	for _, flags := range [][]string{nil, {"-o", "markdown"}} {
		c.flags = flags
		for line := range strings.Lines(c.expect(t)) {
			NewWithT(t).Expect(utf8.RuneCountInString(strings.TrimSuffix(line, "\n"))).To(BeNumerically("<=", 120), line)
		}
	}
}

func TestMarkdownFoldsLongLists(t *testing.T) {
	c := change{both: addOn(versioned, ""), before: several(21, "prod", "version: v1"), flags: []string{"-o", "markdown"}, code: removes}
	open, folded, _ := strings.Cut(c.expect(t), "<details>")
	g := NewWithT(t)
	g.Expect(open).To(And(
		HavePrefix("**THIS CHANGE UNREGISTERS CLUSTERS AND DELETES APPLICATIONS"), ContainSubstring("prod (21 clusters): unregister"),
		ContainSubstring("and 11 more"), Not(ContainSubstring("prod-9")),
	))
	g.Expect(folded).To(And(ContainSubstring("external-dns-prod-9"), ContainSubstring("fleet/prod-9")))
}

func TestNoTemplateShowsACredentialFromAnAnnotation(t *testing.T) {
	cluster := func(token string) string {
		return withMetadata(handMade("a", "env: dev"), "annotations: {registry_password: "+token+"}")
	}
	for _, source := range []string{
		`path: "{{.metadata.annotations.registry_password}}"`,
		`path: "{{.metadata.annotations.registry_password | upper}}"`,
		`path: "{{toJson .metadata.annotations | upper}}"`,
	} {
		c := change{both: addOn(source, ""), before: cluster("never-shown-1"), after: cluster("never-shown-2"), code: changes, says: "updated by ApplicationSet"}
		NewWithT(t).Expect(c.expect(t)).NotTo(ContainSubstring("NEVER-SHOWN"))
	}
}
