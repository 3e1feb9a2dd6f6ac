package appsettest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"dario.cat/mergo"
	"github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

// Parts of an ApplicationSet's spec, for Parse.
const (
	ProdClusters = `{clusters: {selector: {matchLabels: {env: prod}}}}`
	GitFiles     = `{git: {repoURL: REPO, files: [{path: 'apps/*/config.yaml'}]}}`
	GitFolders   = `{git: {repoURL: REPO, directories: [{path: 'apps/*'}]}}`
	Plugin       = `{plugin: {configMapRef: {name: apps}}}`
	ProdSet      = "generators: [" + ProdClusters + "]\n"
	GoTemplate   = "goTemplate: true\n"
)

const baseSpec = `{template: {metadata: {name: '{{.name}}-app'}, spec: {project: default, source: {path: app},
  destination: {server: '{{.server}}', namespace: app}, syncPolicy: {automated: {prune: true}}}}}`

// Parse takes a set's spec as YAML. REPO is the repository's URL, and tabs are dropped.
// Its template is laid over one that deploys <name>-app to <server>, and prunes.
func Parse(t testing.TB, spec string) *generate.Set {
	t.Helper()
	g := gomega.NewWithT(t)
	var parsed, merged Object
	spec = strings.NewReplacer("\t", "", "REPO", RepoURL).Replace(spec)
	g.Expect(yaml.Unmarshal([]byte(spec), &parsed)).To(gomega.Succeed())
	base := baseSpec
	if parsed["goTemplate"] != true {
		base = strings.ReplaceAll(base, "{{.", "{{")
	}
	g.Expect(yaml.Unmarshal([]byte(base), &merged)).To(gomega.Succeed())
	g.Expect(mergo.Merge(&merged, parsed, mergo.WithOverride)).To(gomega.Succeed())
	manifest, err := json.Marshal(Object{"metadata": Object{"namespace": "team", "name": "set"}, "spec": merged})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	return generate.Parse(manifest)
}

// Matrix returns a generator.
func Matrix(first, second string) string {
	return "{matrix: {generators: [" + first + ", " + second + "]}}"
}

// Merge returns a generator.
func Merge(keys string, generators ...string) string {
	return "{merge: {mergeKeys: [" + keys + "], generators: [" + strings.Join(generators, ", ") + "]}}"
}

// Generators returns that field of a spec.
func Generators(all ...string) string { return "generators: [" + strings.Join(all, ", ") + "]\n" }

// Deploys returns a template with a name and a namespace.
func Deploys(name, namespace string) string {
	return fmt.Sprintf("template: {metadata: {name: %q}, spec: {destination: {namespace: %q}}}\n", name, namespace)
}

// Patch returns a templatePatch.
func Patch(text string) string { return fmt.Sprintf("templatePatch: %q\n", text) }
