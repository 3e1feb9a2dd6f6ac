package impact_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

// shapes are written after the ways in which public fleets write their sets. Each selects clusters with env=prod.
var shapes = map[string]struct {
	spec string
	// spared is whether workloads outlive their Application. unknown is why there is no answer without the hub.
	spared  bool
	unknown string
}{
	"one generator for each environment": {spec: `
		generators:
		- clusters: {selector: {matchLabels: {env: dev}}, values: {revision: next}}
		- clusters: {selector: {matchLabels: {env: prod}}, values: {revision: stable}}
		template: {metadata: {name: '{{name}}-ingress'}, spec: {source: {targetRevision: '{{values.revision}}'}, destination: {server: '', name: '{{name}}'}}}`},
	"an add-on with a version for each stage": {spared: true, spec: preserve + `
		generators:
		- merge:
		    mergeKeys: [server]
		    generators:
		    - clusters:
		        values: {chart: metrics, version: 1.0.0}
		        selector: {matchExpressions: [{key: hosted, operator: NotIn, values: ['true']}, {key: env, operator: In, values: [prod]}]}
		    - clusters: {selector: {matchLabels: {stage: canary}}, values: {version: 1.1.0}}
		template:
		  metadata: {name: 'addon-{{name}}-{{values.chart}}'}
		  spec: {sources: [{repoURL: '{{metadata.annotations.repo}}', ref: values}, {chart: '{{values.chart}}', targetRevision: '{{values.version}}'}]}`},
	"an add-on whose version is in a stack's file": {spared: true, spec: preserve + goTemplate + `
		goTemplateOptions: [missingkey=error]
		generators:
		- merge:
		    mergeKeys: [server]
		    generators:
		    - matrix:
		        generators:
		        - clusters: {selector: {matchLabels: {env: prod}}, values: {chart: dns}}
		        - git: {repoURL: '{{.metadata.annotations.repo}}', revision: '{{.metadata.annotations.revision}}', files: [{path: 'stacks/{{.metadata.labels.stage}}.yaml'}]}
		    - clusters: {selector: {matchLabels: {stage: canary}}, values: {chart: dns-next}}
		template: {metadata: {name: '{{.values.chart}}-{{.name}}'}, spec: {source: {targetRevision: '{{.dns.version}}'}, destination: {namespace: '{{default "dns" (index .metadata.annotations "dns_namespace")}}'}}}`},
	"a bootstrap parent on the hub": {spec: goTemplate + prodSet + `
		template: {metadata: {name: 'bootstrap-{{.nameNormalized}}'}, spec: {source: {helm: {valuesObject: {cluster: '{{.name}}'}}}, destination: {server: 'https://kubernetes.default.svc', namespace: argocd}}}`},
	"directories on every cluster": {spec: generators(matrix(gitFolders, prodClusters)) + deploys("{{path.basename}}-{{name}}", "{{path.basename}}")},
	"directories in the cluster's own repository": {spec: goTemplate + `
		goTemplateOptions: [missingkey=error]
		generators:
		- matrix:
		    generators:
		    - clusters: {selector: {matchLabels: {env: prod}}}
		    - git: {repoURL: '{{index .metadata.annotations "repo"}}', revision: '{{index .metadata.annotations "revision"}}', directories: [{path: 'apps/*'}, {path: apps/old, exclude: true}]}
		template: {metadata: {name: '{{.name}}-{{.path.basenameNormalized}}'}, spec: {destination: {namespace: '{{index .path.segments 1}}'}}}`},
	"a file for each app, with a patch for syncing": {spec: goTemplate + generators(matrix(prodClusters, gitFiles)) + deploys("{{.name}}-{{.app}}", `{{dig "namespace" .app .}}`) +
		patch("{{- if .autoSync }}\nspec:\n  syncPolicy:\n    automated:\n      prune: {{ .prune }}\n{{- end }}\n")},
	"a file for each app, with a patch for its source": {spec: goTemplate + generators(matrix(gitFiles, prodClusters)) + deploys("{{.path.basename}}-{{.nameNormalized}}", "{{.namespace}}") +
		patch("{{- $files := .valueFiles | default list }}\nspec:\n  source:\n    helm:\n      valueFiles:\n      {{- range $files }}\n      - {{ . }}\n      {{- end }}\n  {{- with .ignore }}\n  ignoreDifferences: {{- toYaml . | nindent 4 }}\n  {{- end }}\n")},
	"a file chooses its clusters": {spec: goTemplate + generators(matrix(gitFiles, `{clusters: {selector: {matchLabels: {env: '{{.environment}}'}}}}`)) + deploys("{{.app}}-{{.name}}", "{{.app}}")},
	"a directory chooses its label": {spec: goTemplate + deploys("{{.path.basename}}-{{.name}}", "app") +
		generators(matrix(gitFolders, `{clusters: {selector: {matchLabels: {env: prod, 'apps.example.com/{{.path.basename}}': enabled}}}}`))},
	"a catalogue in one file": {spec: goTemplate + deploys("{{.name}}-{{.chart}}", "{{.namespace}}") +
		generators(matrix(matrix(`{git: {repoURL: REPO, files: [{path: catalogue.yaml}]}}`, `{list: {elements: [], elementsYaml: '{{.charts | toJson}}'}}`), prodClusters))},
	"components in an annotation": {spec: goTemplate + deploys("{{.name}}-{{.component}}", "{{.component}}") +
		generators(matrix(prodClusters, `{list: {elementsYaml: '[{{range splitList "," .metadata.annotations.components}}{"component": "{{.}}"},{{end}}]'}}`))},
	"components that a cluster can skip": {spared: true, spec: goTemplate + "syncPolicy: {applicationsSync: create-update}\n" + deploys("{{.name}}-{{.component}}", "infra") + `
		generators:
		- matrix:
		    generators:
		    - clusters: {selector: {matchLabels: {env: prod}}}
		    - list: {elements: [{component: dns, skip: '{{has "dns" (index .metadata.annotations "skip" | default "[]" | fromJson)}}'}]}
		  selector: {matchExpressions: [{key: skip, operator: NotIn, values: ['true']}]}`},
	"directories, with overrides for each cluster": {spec: deploys("{{name}}-{{path.basename}}", "{{path.basename}}") + generators(merge("name, path.basename",
		matrix(prodClusters, gitFolders), matrix(`{clusters: {}}`, `{git: {repoURL: REPO, files: [{path: 'clusters/{{name}}/*/override.yaml'}]}}`)))},
	"layers of files, merged by values": {spec: deploys("{{values.app}}-{{name}}", "{{namespace}}") + generators(merge("values.app, server",
		matrix(prodClusters, `{git: {repoURL: REPO, files: [{path: 'base/*/app.yaml'}], values: {app: '{{path.basename}}'}}}`),
		matrix(prodClusters, `{git: {repoURL: REPO, files: [{path: '{{metadata.labels.stage}}/*/app.yaml'}], values: {app: '{{path.basename}}'}}}`)))},
	"a cluster's settings in a file": {spec: goTemplate + generators(merge("name", prodClusters, `{git: {repoURL: REPO, files: [{path: 'clusters/*.yaml'}]}}`)) + deploys("{{.name}}-platform", `{{.namespace | default "platform"}}`)},
	"a cluster's file names a platform version": {spec: deploys("{{name}}-{{component}}", "platform") + generators(matrix(
		matrix(prodClusters, `{git: {repoURL: REPO, pathParamPrefix: own, files: [{path: 'clusters/{{name}}/cluster.yaml'}]}}`),
		merge("component", `{git: {repoURL: REPO, files: [{path: 'versions/{{platform}}/*.yaml'}]}}`, `{git: {repoURL: REPO, files: [{path: 'clusters/{{name}}/pins/*.yaml'}]}}`)))},
	"previews of pull requests": {spec: goTemplate + deploys("pr-{{.number}}-{{.branch | slugify 20}}-{{.name}}", "pr-{{.number}}") +
		generators(matrix(`{pullRequest: {github: {owner: o, repo: r, labels: [preview]}, requeueAfterSeconds: 60}}`, prodClusters))},
	"every repository of an organisation": {spec: generators(matrix(`{scmProvider: {gitlab: {group: apps}, filters: [{pathsExist: [deploy]}]}}`, prodClusters)) + deploys("{{repository}}-{{name}}", "{{repository}}")},
	"tenants from a plugin":               {spec: goTemplate + generators(matrix(prodClusters, `{plugin: {configMapRef: {name: tenants}, input: {parameters: {cluster: '{{.name}}'}}}}`)) + deploys("{{.tenant}}-{{.name}}", "{{.tenant}}")},
	"a placement, narrowed by a label": {spec: generators(matrix(`{clusterDecisionResource: {configMapRef: placement, labelSelector: {matchLabels: {placement: edge}}}}`,
		`{clusters: {selector: {matchLabels: {env: prod, name: '{{name}}'}}}}`))},
	"a rollout in steps": {spec: goTemplate + prodSet + `
		strategy: {type: RollingSync, rollingSync: {steps: [{matchExpressions: [{key: stage, operator: In, values: [canary]}], maxUpdate: 10%}]}}
		ignoreApplicationDifferences: [{jsonPointers: [/spec/syncPolicy]}]
		preservedFields: {annotations: [owner]}
		template: {metadata: {name: '{{printf "%s-%s" .name "mesh" | trunc 53}}', labels: {stage: '{{.metadata.labels.stage}}'}}}`},
	"generators with templates of their own": {spec: generators(`{clusters: {selector: {matchLabels: {env: prod}}, template: {metadata: {name: '{{name}}-agent'}, spec: {source: {path: agent}}}}}`,
		`{list: {elements: [{name: hub, server: 'https://kubernetes.default.svc'}]}}`)},
	"a whole patch in each file, preserving resources": {
		unknown: "whether it has a resources finalizer",
		spec:    preserve + goTemplate + generators(matrix(prodClusters, gitFiles)) + deploys("{{.name}}-{{.path.basename}}", "app") + patch("{{ toYaml .application }}"),
	},
}

func TestShapesOfPublicFleets(t *testing.T) {
	member := func(name string, more ...string) *corev1.Secret {
		return cluster(name, append(more, "name="+name, "stage=canary", "apps.example.com/web=enabled", "@repo="+appsettest.RepoURL, "@revision=main", "@components=dns,mesh")...)
	}
	before, unknown := fleet(member("a", "env=prod"), member("b", "env=prod")), 0
	for name, shape := range shapes {
		if shape.unknown != "" {
			unknown++
		}
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			effect := scenario{set: shape.spec, before: before, after: fleet(member("a"), before[1])}.effect(t)
			if shape.unknown != "" {
				g.Expect(effect.Unknown).To(ConsistOf(HaveField("Why", ContainSubstring(shape.unknown))))
			} else {
				g.Expect(effect.Unknown).To(BeEmpty())
				g.Expect(effect.Applications).To(HaveEach(And(HaveField("Action", impact.Deleted), HaveField("Cluster.Name", "a"), HaveField("DeletesWorkloads", !shape.spared))))
			}
			unread := scenario{set: shape.spec, before: before, after: fleet(member("a", "env=prod", "other=new"), before[1])}.effect(t)
			g.Expect(describe(unread)).To(BeEmpty(), "a label that nothing reads changes nothing")
		})
	}
	NewWithT(t).Expect(unknown * 20).To(BeNumerically("<=", len(shapes)))
}
