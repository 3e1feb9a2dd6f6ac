package impact_test

import (
	"strings"
	"testing"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

func TestOpaqueGenerators(t *testing.T) {
	byApp := goTemplate + deploys("{{.name}}-{{.app}}", "{{.app}}")
	byEnv := `{git: {repoURL: REPO, files: [{path: '{{.metadata.labels.other}}/*.yaml'}]}}`
	leaves := lines("Deleted a-{{.app}}: deletes workloads")
	decision := generators(`{clusterDecisionResource: {configMapRef: placement, name: all}}`)
	overridden := generators(merge("path.basename", matrix(gitFolders, prodClusters), `{list: {elements: [{path.basename: web, size: small}]}}`))
	run(t, []scenario{
		{name: "a cluster leaves a matrix with a plugin", set: byApp + generators(matrix(prodClusters, plugin)), before: inProd, after: aLeft, want: leaves},
		{name: "with pull requests", set: byApp + generators(matrix(`{pullRequest: {github: {owner: o, repo: r}}}`, prodClusters)), before: inProd, after: aLeft, want: leaves},
		{name: "with an SCM provider", set: byApp + generators(matrix(`{scmProvider: {github: {organization: o}}}`, prodClusters)), before: inProd, after: aLeft, want: leaves},
		{name: "a label that nothing reads", set: byApp + generators(matrix(prodClusters, plugin)), before: inProd, after: aLabelled},
		{
			name: "a label that a plugin is given", set: byApp + generators(matrix(prodClusters, `{plugin: {input: {parameters: {x: '{{.metadata.labels.other}}'}}}}`)),
			before: inProd, after: aLabelled, want: lines("Unknown for a: …its plugin generator is not evaluated; check"),
		},
		{name: "a label in a Git path", set: byApp + generators(matrix(prodClusters, byEnv)), before: inProd, after: aLabelled, want: lines("Unknown for a: …reads https://git.example.com/fleet.git; give plan a checkout with --repo")},
		{name: "the same, where it may move and prune", set: preserve + byApp + generators(matrix(prodClusters, byEnv)), before: inProd, after: aLabelled, want: lines("Unknown for a")},
		{
			name: "the same, where nothing can be lost", set: preserve + goTemplate + deploys("{{.name}}-{{.app}}", "app") + generators(matrix(prodClusters, byEnv)),
			before: inProd, after: aLabelled, want: lines("Updated a-{{.app}}: safe; it may be replaced"),
		},
		{
			name: "a password in the repository's URL", set: generators(`{git: {repoURL: 'https://me:hidden@git.example.com/x', directories: [{path: old}]}}`) + deploys("{{path.basename}}", "app"),
			edit: []string{"old", "new"}, want: lines("Unknown…reads https://git.example.com/x;"),
		},
		{name: "a generator that we do not know", set: generators(`{future: {}}`), before: inProd, after: aLeft, want: lines("Unknown for a: …its future generator")},
		{name: "a generator's field that we do not know", set: generators(`{clusters: {future: 1}}`), before: inProd, after: aLeft, want: lines("Unknown for a: …the field future")},
		{name: "a set's field that we do not know", set: prodSet + "future: 1", before: inProd, after: aLeft, want: lines("Unknown for a: it has the field spec.future")},
		{name: "such a field is added", set: prodSet, setAfter: prodSet + "future: 1", before: inProd, want: lines("Unknown for any: after the change, it has the field spec.future")},
		{name: "a list that Argo CD cannot use", set: generators(matrix(prodClusters, `{list: {elements: [dev]}}`)), before: inProd, after: aLeft, want: lines("Unknown for a: it cannot be decoded")},
		{name: "a decision does not read labels", set: decision, before: inProd, after: aLeft},
		{name: "a decision loses a removed cluster", set: decision, before: inProd, after: aRemoved, want: lines("Deleted a-app: spared")},
		{name: "a random name", set: goTemplate + prodSet + deploys("{{.name}}-{{randAlpha 3}}", "app"), before: inProd, after: aLabelled, want: lines("Unknown for a: …random, reads the clock")},
		{name: "the clock, in a namespace", set: goTemplate + prodSet + deploys("{{.name}}", `{{now | date "06"}}`), before: inProd, after: aLabelled, want: lines("Unknown for a: …random, reads the clock")},
		{name: "the clock, in an annotation", set: goTemplate + prodSet + "template: {metadata: {annotations: {at: '{{now}}'}}}", before: inProd, after: aLeft, want: deletesApp},
		{name: "dig reads one parameter", set: goTemplate + deploys(`{{.name}}-{{dig "app" .path.basename .}}`, `{{if hasKey . "ns"}}{{.ns}}{{end}}`) + generators(matrix(prodClusters, gitFiles)), before: inProd, after: aLabelled},
		{
			name: "a template changes opaque parameters", set: goTemplate + deploys(`{{.name}}{{$_ := set . "x" .metadata.labels.other}}`, "{{.x}}") + generators(matrix(prodClusters, plugin)),
			before: inProd, after: aLabelled, want: lines("Unknown for a: …it changes its parameters"),
		},
		{
			name: "a post-selector on a name that a file may give", before: inProd, after: aLeft, want: leaves,
			set: byApp + generators(`{matrix: {generators: [`+gitFiles+`, `+prodClusters+`]}, selector: {matchLabels: {name: web}}}`),
		},
		{name: "a destination that a file may give", set: byApp + generators(matrix(gitFiles, prodClusters)), before: inProd, after: aRemoved, want: lines("Unknown for a: …can still reach its destination")},
		{
			name: "the same, with the hub", set: byApp + generators(matrix(gitFiles, prodClusters)), before: inProd, after: aRemoved,
			live: []impact.LiveApplication{liveOn("a-web", "a")}, want: lines("Deleted a-web: spared"),
		},
		{
			name: "an override of a directory that no name reads", edit: []string{"small", "large"}, before: inProd,
			set: overridden + deploys("{{name}}-{{path.basename}}", "app"),
		},
		{
			name: "an override of a directory's namespace", edit: []string{"small", "large"}, before: inProd[:1], want: lines("Unknown for a: …moves to another namespace"),
			set: overridden + deploys("{{name}}-{{path.basename}}", "{{size}}"),
		},
		{
			name: "an override leaks to the rows that share its map", edit: []string{"small", "large"}, before: inProd[:1], want: lines("Unknown for a: whether web-…shares among the rows", "Unknown for a: whether db-"),
			set: goTemplate + deploys("{{.app}}-{{.values.size}}", "app") + generators(merge("app",
				matrix(`{list: {elements: [{server: https://a.example.com, values: {size: any}}]}}`, `{list: {elements: [{app: web}, {app: db}]}}`),
				`{list: {elements: [{app: web, values: {size: small}}]}}`)),
		},
	})
}

func TestOpaqueTemplatePatch(t *testing.T) {
	set := func(text string) string {
		return goTemplate + deploys("{{.name}}-{{.app}}", "app") + generators(matrix(prodClusters, plugin)) + patch(text)
	}
	const other, values = "{{ .metadata.labels.other }}", "  source:\n    helm:\n      valuesObject:\n"
	updated, unknown := lines("Updated a-{{.app}}…: safe"), lines("Unknown for a")
	var scenarios []scenario
	for name, c := range map[string]struct {
		patch string
		want  []string
	}{
		"Helm values that spell decisive keys": {"spec:\n" + values + "        destination: {{ .x }}\n        metadata:\n          name: " + other + "\n", updated},
		"Helm values, indented":                {"spec:\n" + values + "        {{- toYaml (list .x .metadata.labels) | nindent 8 }}\n", updated},
		"a namespace that reads nothing new":   {"spec:\n  destination:\n    namespace: {{ .ns }}\n" + values + "        x: " + other + "\n", updated},
		"a known namespace":                    {"spec:\n  destination:\n    namespace: " + other + "\n" + values + "        x: {{ .x }}\n", lines("Updated…: deletes workloads")},
		"a namespace under a condition":        {"spec:\n  project: x\n{{- if eq .x .metadata.labels.other }}\n  destination:\n    namespace: z\n{{- end }}\n", unknown},
		"a name after the spec":                {"{{ if .x }}\nspec: {}\nmetadata:\n      name: " + other + "\n{{ end }}", unknown},
		"a name in the else branch":            {"metadata:\n  labels: {}\n  {{ if .x }}annotations: {}{{ else }}name: " + other + "{{ end }}\n", unknown},
		"metadata that may be null":            {"metadata:\n{{- if eq .x .metadata.labels.other }}\n  labels: {a: b}\n{{- end }}\n", unknown},
		"a whole patch from a parameter":       {"{{ get .patches .metadata.labels.other }}", unknown},
		"a spec from a parameter":              {"spec: {{ get .specs .metadata.labels.other | toJson }}", unknown},
		"JSON":                                 {`{"spec": {"destination": {"namespace": "{{ .x }}` + other + `"}}}`, unknown},
	} {
		scenarios = append(scenarios, scenario{name: name, set: set(c.patch), before: fleet(cluster("a", "env=prod", "other=old")), after: aLabelled[:1], want: c.want})
	}
	run(t, append(scenarios,
		scenario{name: "a cluster leaves", set: set("{{- if .auto }}\nspec:\n  syncPolicy:\n    automated: {}\n{{- end }}"), before: inProd, after: aLeft, want: lines("Deleted a-{{.app}}: deletes workloads")},
		scenario{
			name: "a finalizer under a condition", set: preserve + set("{{- if .cascade }}\nmetadata:\n  finalizers:\n  - resources-finalizer.argocd.argoproj.io\n{{- end }}"),
			before: inProd, after: aLeft, want: lines("Unknown for a: …whether it has a resources finalizer"),
		},
	))
}

func TestChangesInGit(t *testing.T) {
	web, both := files{"apps/web/config.yaml": "app: web"}, files{"apps/web/config.yaml": "app: web", "apps/db/config.yaml": "app: db"}
	byApp := goTemplate + deploys("{{.name}}-{{.app}}", "app")
	apps := byApp + generators(matrix(prodClusters, gitFiles))
	edit := func(before, after, key string) []generate.InventoryEdit {
		return []generate.InventoryEdit{{Before: before, After: after, Key: key, Names: []string{"a"}}}
	}
	a, unknown := inProd[:1], lines("Unknown for a")
	run(t, []scenario{
		{name: "a file is removed", set: apps, before: a, baseRepo: both, repo: web, want: lines("Deleted a-db: deletes workloads")},
		{name: "a directory is added", set: generators(matrix(prodClusters, gitFolders)) + deploys("{{path.basename}}", "app"), before: a, baseRepo: web, repo: both, want: lines("Added db")},
		{name: "a checkout cannot stand for a tag", set: strings.Replace(apps, "files:", "revision: v1.0.0, files:", 1), edit: []string{"v1.0", "v2.0"}, before: a, repo: web, want: lines("Unknown for a: …pinned to v2.0.0")},
		{name: "nor for two branches", set: strings.Replace(apps, "files:", "revision: main, files:", 1), edit: []string{"main", "next"}, before: a, repo: web, want: lines("Unknown for a: …another revision")},
		{name: "a path that is not known", set: byApp + generators(matrix(matrix(prodClusters, plugin), `{git: {repoURL: REPO, files: [{path: '{{.folder}}'}]}}`)), before: a, baseRepo: both, repo: web, want: unknown},
		{name: "a field that is not known", set: strings.Replace(apps, "files:", "future: 1, files:", 1), before: a, baseRepo: both, repo: web, want: unknown},
		{name: "an inventory with the file's name", set: apps, before: a, inventories: edit("x: 1", "x: 2", "config.yaml"), want: unknown},
		{name: "an inventory whose section is read", set: apps, before: a, inventories: edit("app: x", "app: z", "inventory.yaml"), want: unknown},
		{
			name: "an inventory whose section is selected on", before: a, inventories: edit("tier: x", "tier: z", "inventory.yaml"), want: unknown,
			set: strings.Replace(apps, "{git:", "{selector: {matchLabels: {tier: x}}, git:", 1),
		},
		{name: "an inventory that cannot be among the files", set: apps, before: a, inventories: edit("x: 1", "x: 2", "inventory.yaml")},
		{name: "a new inventory", set: apps, before: a, inventories: edit("", "app: x", "config.yaml")},
		{name: "an inventory that may override the cluster's name", set: goTemplate + generators(merge("server", prodClusters, gitFiles)), before: a, inventories: edit("name: x", "name: z", "config.yaml"), want: unknown},
		{name: "a removed inventory, with no checkout of before", set: apps, before: a, repo: web, inventories: edit("app: db", "", "config.yaml"), want: lines("Unknown…--base-repo")},
		{name: "an inventory that is elsewhere in the checkout", set: apps, before: a, repo: files{"fleet/config.yaml": "app: z"}, inventories: edit("app: x", "app: z", "config.yaml")},
	})
}
