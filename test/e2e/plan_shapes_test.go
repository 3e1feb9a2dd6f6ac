package e2e_test

import "fleetcluster.dev/fleetcluster/test/e2e/internal/harness"

// shape is an ApplicationSet and one change. In its text, <<old=>new>> is what changes, SHAPE is its name,
// REPO is the repository, and SERVER is the cluster that all shapes share.
type shape struct {
	name, generators string
	// verdict is what plan must say. The workload must be deleted unless that is verdictChanges or verdictRemoves.
	verdict string

	// labels are on the shared cluster. objects are further manifests.
	labels, objects string
	// files are in Git. checkouts gives plan --repo and --base-repo.
	files     harness.Files
	checkouts bool

	// These replace the set's defaults. suffix ends the names of its Applications, and more is added to its spec.
	namespace, suffix, finalizers, path, server, destination, automated, annotations, more string
}

const (
	verdictChanges = "Changes"
	verdictDeletes = "DeletesWorkloads"
	verdictRemoves = "Removes"
	verdictUnknown = "Unknown"

	selected   = `{clusters: {selector: {matchLabels: {SHAPE: "on"}}}}`
	keepsLabel = `SHAPE: "on",`
	losesLabel = `<<SHAPE: "on",=>>>`
	goTemplate = "goTemplate: true"
	preserving = "syncPolicy: {preserveResourcesOnDeletion: true}"
)

var shapes = []shape{
	{name: "selector", verdict: verdictDeletes, generators: selected, labels: losesLabel},
	{name: "other-namespace", verdict: verdictDeletes, generators: selected, labels: losesLabel, namespace: "shapes-team"},
	{name: "overridden-policy", verdict: verdictDeletes, generators: selected, labels: losesLabel, more: "syncPolicy: {applicationsSync: create-update}"},
	{name: "excluded", verdict: verdictDeletes, labels: keepsLabel + `<<=>frozen: "yes",>>`,
		generators: `{clusters: {selector: {matchLabels: {SHAPE: "on"}, matchExpressions: [{key: frozen, operator: DoesNotExist}]}}}`},
	{name: "second-generator", verdict: verdictChanges, labels: `<<SHAPE: "on"=>SHAPE: also>>,`,
		generators: selected + `, {clusters: {selector: {matchLabels: {SHAPE: also}}}}`},
	{name: "elements-yaml", verdict: verdictDeletes, labels: keepsLabel + "addon-x: <<v1=>v2>>,", suffix: "{{ .addon }}", more: goTemplate,
		generators: `{matrix: {generators: [` + selected + `, {list: {elements: [], elementsYaml: ` +
			`'[{{ range $k, $v := .metadata.labels }}{{ if hasPrefix "addon-" $k }}{"addon": "{{ $k }}-{{ $v }}"},{{ end }}{{ end }}]'}}]}}`},
	{name: "post-selector", verdict: verdictDeletes, labels: keepsLabel + "stage: <<one=>two>>,", more: goTemplate,
		generators: `{clusters: {selector: {matchLabels: {SHAPE: "on"}}}, ` +
			`selector: {matchExpressions: [{key: metadata.labels.stage, operator: NotIn, values: [two]}]}}`},
	{name: "moved-pruning", verdict: verdictDeletes, generators: selected, labels: keepsLabel + "home: <<a=>b>>,",
		destination: "shapes-{{ .metadata.labels.home }}", more: goTemplate},
	{name: "moved-not-pruning", verdict: verdictChanges, generators: selected, labels: keepsLabel + "site: <<a=>b>>,",
		destination: "shapes-{{metadata.labels.site}}", automated: "{}"},
	{name: "renamed", verdict: verdictDeletes, generators: selected, labels: keepsLabel + "ring: <<a=>b>>,", suffix: "{{metadata.labels.ring}}"},
	{name: "renamed-preserved", verdict: verdictRemoves, generators: selected, labels: keepsLabel + "wave: <<a=>b>>,",
		suffix: "{{metadata.labels.wave}}", more: preserving},
	{name: "preserved-own-finalizer", verdict: verdictDeletes, generators: selected, labels: losesLabel, more: preserving,
		finalizers: "resources-finalizer.argocd.argoproj.io"},
	{name: "preserved-patched-finalizer", verdict: verdictDeletes, generators: selected, labels: losesLabel,
		more: goTemplate + "\n  " + preserving + "\n  templatePatch: 'metadata: {finalizers: [resources-finalizer.argocd.argoproj.io]}'"},
	{name: "annotated", verdict: verdictChanges, generators: selected, labels: keepsLabel + "owner: <<a=>b>>,",
		annotations: `owner: "{{metadata.labels.owner}}"`},
	{name: "merge-preserved", verdict: verdictRemoves, labels: keepsLabel + `enable_metrics: "<<true=>false>>",`, more: preserving,
		generators: `{merge: {mergeKeys: [server], generators: [` +
			`{clusters: {selector: {matchLabels: {enable_metrics: "true"}}, values: {chart: "1"}}}, ` +
			`{clusters: {selector: {matchLabels: {SHAPE: "on"}}, values: {chart: "2"}}}]}}`},
	{name: "merge-overrides", verdict: verdictDeletes, labels: losesLabel,
		generators: `{merge: {mergeKeys: [nameNormalized], generators: [` + selected + `, {list: {elements: [{nameNormalized: SHARED, size: big}]}}]}}`},

	{name: "path-edited", verdict: verdictChanges, generators: selected, labels: keepsLabel, path: "shapes/<<app=>copy>>"},
	{name: "selector-edited", verdict: verdictDeletes, labels: keepsLabel, generators: `{clusters: {selector: {matchLabels: {SHAPE: "<<on=>yes>>"}}}}`},
	{name: "element-removed", verdict: verdictDeletes, labels: keepsLabel, suffix: "{{tier}}",
		generators: `{matrix: {generators: [` + selected + `, {list: {elements: [{tier: <<gold=>silver>>}]}}]}}`},

	{name: "git-file", verdict: verdictDeletes, checkouts: true, server: "SERVER", suffix: "{{cluster.name}}",
		generators: `{git: {repoURL: REPO, revision: main, files: [{path: "shapes/clusters/*.yaml"}]}}`,
		files:      harness.Files{"shapes/clusters/one.yaml": "cluster: {name: <<old=>new>>}"}},
	{name: "git-inventory", verdict: verdictUnknown, server: "SERVER", suffix: "{{site.name}}",
		generators: `{git: {repoURL: REPO, revision: main, files: [{path: "shapes/sites/*.yaml"}]}}`,
		files:      harness.Files{"shapes/sites/site.yaml": "{workloads: {}, site: {name: <<old=>new>>}}"},
		objects: `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: fleet, name: SHARED},
			data: {site.yaml: "{workloads: {}, site: {name: <<old=>new>>}}"}}`},
	{name: "git-directory", verdict: verdictDeletes, checkouts: true, labels: keepsLabel, suffix: "{{path.basename}}",
		generators: `{matrix: {generators: [{git: {repoURL: REPO, revision: main, directories: [{path: "shapes/addons/*"}]}}, ` + selected + `]}}`,
		files:      harness.Files{"shapes/addons/dns/README": "<<DNS=>>>", "shapes/addons/mesh/README": "<<=>Mesh>>"}},
	{name: "git-unrelated", verdict: verdictChanges, labels: "env: <<dev=>prod>>,", server: "SERVER", suffix: "{{env}}",
		generators: `{git: {repoURL: REPO, revision: main, files: [{path: "shapes/environments/*/config.yaml"}]}}`,
		files:      harness.Files{"shapes/environments/dev/config.yaml": "env: dev"}},

	{name: "hand-made", verdict: verdictDeletes, generators: selected,
		objects: `{apiVersion: v1, kind: Secret, stringData: HANDMADE,
			metadata: {namespace: argocd, name: SHAPE, labels: {` + losesLabel + ` argocd.argoproj.io/secret-type: cluster}}}`},
	{name: "drained", verdict: verdictDeletes, generators: selected,
		objects: `{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetCluster, metadata: {namespace: fleet, name: DRAINED},
			spec: {secretRef: {name: DRAINED}, labels: {SHAPE: "on"}, drain: {active: <<false=>true>>}}}`},
}
