package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	noChange, refused, changes, deletes, cannotTell, removes = 0, 1, 2, 3, 4, 5

	repoURL   = "https://git.example.com/fleet.git"
	selecting = `{clusters: {selector: {matchLabels: {dns: "on"}}}}`
	noPrune   = `annotations: {argocd.argoproj.io/sync-options: "Delete=false, Prune=false"}`
)

func fleetCluster(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: fleetcluster.dev/v1alpha1\nkind: FleetCluster\nmetadata: {namespace: fleet, name: %s}\nspec: {secretRef: {name: %[1]s}, %s}\n", name, spec)
}

func labelled(name, labels string) string { return fleetCluster(name, "labels: {"+labels+"}") }

func configMap(namespace, name, data string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, data: {%s}}\n", namespace, name, data)
}

func argoCDSettings(data string) string { return configMap("argocd", "argocd-cmd-params-cm", data) }

func withInventory(name, file string) string {
	return fleetCluster(name, "inventoryRef: {name: "+name+"}") + configMap("fleet", name, fmt.Sprintf("%s.yaml: %q", name, file))
}

func handMade(name, labels string) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Secret
metadata: {namespace: argocd, name: cluster-%s, labels: {argocd.argoproj.io/secret-type: cluster, %s}}
stringData: {name: %[1]s, server: "https://%[1]s.fleet.test", config: '{"bearerToken": "never-shown"}'}
`, name, labels)
}

// set is the ApplicationSet dns. Its zero value deploys to the clusters labelled dns: "on".
type set struct {
	namespace, generator, appName, destination, path, more string
	goTemplate                                             bool
}

func (s set) String() string {
	name := map[bool]string{false: "{{name}}", true: "{{.name}}"}[s.goTemplate]
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: %s, name: dns}
spec:
  goTemplate: %t
  generators: [%s]
  template:
    metadata: {name: %q}
    spec:
      project: default
      source: {repoURL: %q, path: %q}
      destination: {%s}
      syncPolicy: {automated: {prune: true}}
  %s
`, cmp.Or(s.namespace, "argocd"), s.goTemplate, cmp.Or(s.generator, selecting), cmp.Or(s.appName, "dns-"+name), repoURL, cmp.Or(s.path, "dns"),
		cmp.Or(s.destination, `namespace: dns, name: "`+name+`"`), s.more)
}

// withMetadata adds to the metadata of the first object.
func withMetadata(manifest, more string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {"+more+", ", 1)
}

// checkout returns the value of --repo for a folder with these paths and contents.
func checkout(t *testing.T, files map[string]string) string {
	g, dir := NewWithT(t), t.TempDir()
	for path, content := range files {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600)).To(Succeed())
	}
	return repoURL + "=" + dir
}

// change is a plan without a hub, and what it must give.
type change struct {
	// both is in either tree.
	both, before, after string
	flags               []string
	code                int
	says                string
}

func (c change) expect(t *testing.T) string {
	t.Helper()
	g := NewWithT(t)
	got := run(t, c.both+c.after, append([]string{"plan", "--base", fileWith(t, c.both+c.before), "-f", "-"}, c.flags...)...)
	g.Expect(got.code).To(Equal(c.code), "%s", got.stdout+got.stderr)
	g.Expect(unwrapped(got.stdout + got.stderr)).To(And(ContainSubstring(c.says), Not(ContainSubstring("never-shown"))))
	return got.stdout
}

var continuation = regexp.MustCompile(`\n {4,}`)

// unwrapped joins the lines that were too long.
func unwrapped(text string) string { return continuation.ReplaceAllString(text, " ") }

func expectEach(t *testing.T, cases map[string]change) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { c.expect(t) })
	}
}
