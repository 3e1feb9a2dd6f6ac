package generate_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

const (
	prodClusters = appsettest.ProdClusters
	prodSet      = appsettest.ProdSet
	goTemplate   = appsettest.GoTemplate
	gitFiles     = appsettest.GitFiles
	gitFolders   = appsettest.GitFolders
	plugin       = appsettest.Plugin
)

var (
	cluster    = appsettest.Cluster
	matrix     = appsettest.Matrix
	merge      = appsettest.Merge
	generators = appsettest.Generators
	deploys    = appsettest.Deploys
	patch      = appsettest.Patch
)

func lines(all ...string) []string { return all }

func argoCD(v string) generate.ArgoCD { return generate.ArgoCD{Version: version.MustParseGeneric(v)} }

func applicationsOf(t *testing.T, spec string, settings generate.ArgoCD) ([]*generate.Application, error) {
	repo := appsettest.Files{
		"apps/web/config.yaml": "app: web\nchart: {version: 2}", "apps/web/deep/config.yaml": "app: deep", "apps/db/config.yaml": "app: db",
		"apps/.hidden/x": "", "list.json": `[{"app": "x"}, {"app": "z"}]`,
	}
	clusters := []*corev1.Secret{cluster("a", "env=prod"), cluster("B_2", "env=dev")}
	return generate.Applications(appsettest.Parse(t, spec), generate.State{Clusters: clusters, Repos: repo.Repos()}, settings)
}

func TestGenerators(t *testing.T) {
	apps := `{list: {elements: [{app: web}, {app: db}]}}`
	nested := generators(matrix(matrix(`{list: {elements: [{app: web}, {app: db}]}, selector: {matchLabels: {app: db}}}`, prodClusters), `{list: {elements: [{x: x}]}}`))
	excluding := generators(`{git: {repoURL: REPO, files: [{path: 'apps/*/config.yaml'}, {path: 'apps/web/*', exclude: true}]}}`)
	for name, c := range map[string]struct {
		spec, name string
		argoCD     generate.ArgoCD
		want       []string
	}{
		"every cluster, with Argo CD's own": {spec: generators(`{clusters: {}}`), name: "{{nameNormalized}}", want: lines("a", "b-2", "in-cluster")},
		"values":                            {spec: generators(`{clusters: {selector: {matchLabels: {env: dev}}, values: {v: '{{metadata.labels.env}}'}}}`), name: "{{ values.v }}-{{missing}}", want: lines("dev-{{missing}}")},
		"flatList":                          {spec: goTemplate + generators(`{clusters: {flatList: true}}`), name: "{{len .clusters}}", want: lines("3")},
		"a matrix":                          {spec: generators(matrix(prodClusters, apps)), name: "{{name}}-{{app}}", want: lines("a-db", "a-web")},
		"a matrix fills in a selector":      {spec: generators(matrix(`{list: {elements: [{e: dev}]}}`, `{clusters: {selector: {matchLabels: {env: '{{e}}'}}}}`)), name: "{{name}}", want: lines("B_2")},
		"a merge of a matrix":               {spec: goTemplate + generators(merge("app", matrix(prodClusters, apps), `{list: {elements: [{app: db, name: z}, {app: none}]}}`)), name: "{{.name}}-{{.app}}", want: lines("a-web", "z-db")},
		"a nested selector":                 {spec: nested, name: "{{app}}", want: lines("db")},
		"a nested selector in 2.14":         {spec: nested, name: "{{app}}", argoCD: argoCD("2.14"), want: lines("db", "web")},
		"directories":                       {spec: generators(gitFolders), name: "{{path[0]}}-{{path.basename}}", want: lines("apps-db", "apps-web")},
		"hidden directories":                {spec: generators(gitFolders), name: "{{path.basename}}", argoCD: generate.ArgoCD{HiddenDirectories: true}, want: lines(".hidden", "db", "web")},
		"files":                             {spec: generators(gitFiles), name: "{{app}}{{chart.version}}", want: lines("db{{chart.version}}", "deep{{chart.version}}", "web2")},
		"files under the new globbing":      {spec: generators(gitFiles), name: "{{app}}", argoCD: generate.ArgoCD{NewGlobbing: true}, want: lines("db", "web")},
		"a file with a list":                {spec: goTemplate + generators(`{git: {repoURL: 'git@git.example.com:fleet', pathParamPrefix: p, files: [{path: '*.json'}]}}`), name: "{{.app}}-{{.p.path.filename}}", want: lines("x-list.json", "z-list.json")},
		"excluded files":                    {spec: excluding, name: "{{app}}", want: lines("db")},
		"excluded files in 3.0":             {spec: excluding, name: "{{app}}", argoCD: argoCD("3.0"), want: lines("db", "deep", "web")},
		"a generator's template":            {spec: generators(prodClusters, `{list: {elements: [{app: web}], template: {metadata: {name: 'own-{{app}}'}}}}`), name: "{{name}}", want: lines("a", "own-web")},
		"templatePatch":                     {spec: goTemplate + prodSet + patch("metadata: {name: 'patched-{{.name}}'}"), name: "x", want: lines("patched-a")},
		"goTemplateOptions":                 {spec: goTemplate + prodSet + "goTemplateOptions: [missingkey=zero]\n", name: "x{{.metadata.labels.none}}", want: lines("x")},
		"functions": {
			spec: goTemplate + prodSet, want: lines("A a-b one-two 1 2 a"),
			name: `{{upper .name}} {{normalize "A_b"}} {{slugify 9 "one two three"}} {{(dict "k" 1 | toYaml | fromYaml).k}} {{fromYamlArray "[a, b]" | len}} {{tpl "{{.name}}" .}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			applications, err := applicationsOf(t, c.spec+deploys(c.name, "app"), c.argoCD)
			g := NewWithT(t)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(applications).To(HaveEach(HaveField("IsOpaque()", false)))
			g.Expect(applications).To(WithTransform(namesOf, ConsistOf(c.want)))
		})
	}
}

func namesOf(applications []*generate.Application) (names []string) {
	for _, a := range applications {
		names = append(names, a.Name)
	}
	return names
}

func TestNothingReadsTheEnvironmentOrTheClock(t *testing.T) {
	for _, call := range []string{`env "HOME"`, `expandenv "$HOME"`, `getHostByName "localhost"`, `now`, `uuidv4`, `randInt 1 9`, `shuffle "ab"`, `genPrivateKey "rsa"`, `bcrypt "x"`, `ago 1`, `toDate "2006" "2020"`} {
		applications, err := applicationsOf(t, goTemplate+prodSet+deploys("{{"+call+"}}", "app"), generate.ArgoCD{})
		g := NewWithT(t)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(applications).To(ConsistOf(And(HaveField("IsOpaque()", true), HaveField("Name", "{{"+call+"}}"))))
	}
}

func TestSetsThatArgoCDCannotGenerate(t *testing.T) {
	const values = "{source: {helm: {valuesObject: {image: {tag: x}}}}}"
	for want, spec := range map[string]string{
		"both give the Helm values":       prodSet + "template: {spec: " + values + "}\n" + patch("spec: "+values),
		"matches the directory apps/db":   generators(`{git: {repoURL: REPO, files: [{path: 'apps/d*'}]}}`),
		"give the parameter name":         generators(matrix(prodClusters, `{list: {elements: [{name: z}]}}`)),
		"the same merge keys twice":       generators(merge("none", `{clusters: {}}`, prodClusters)),
		"nested deeper":                   generators(matrix(matrix(matrix(plugin, plugin), plugin), plugin)),
		"is not a string":                 generators(`{list: {elements: [{replicas: 1}]}}`),
		"not one of Go's template option": goTemplate + prodSet + "goTemplateOptions: [strict]",
	} {
		_, err := applicationsOf(t, spec, generate.ArgoCD{NewGlobbing: true})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
