package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func filesIn(g Gomega, folder string) map[string]string {
	files := map[string]string{}
	g.Expect(fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(folder, path))
		files[path] = string(text)
		return err
	})).To(Succeed())
	return files
}

func TestEmit(t *testing.T) {
	g := NewWithT(t)
	folder := filepath.Join(t.TempDir(), "new")
	cluster := func(name, labels, version string) string {
		return withMetadata(handMade(name, labels), "annotations: {version: "+version+", registry_password: never-shown-too}")
	}
	c := change{
		both:   addOn(versioned+`, path: "{{.metadata.annotations.registry_password}}"`, "") + cluster("same", "env: dev", "v1"),
		before: cluster("bumped", "env: dev", "v1") + cluster("leaves", "env: dev", "v1"),
		after:  cluster("bumped", "env: dev", "v2") + cluster("leaves", "", "v1") + cluster("new", "env: dev", "v1"),
		flags:  []string{"--emit", folder},
		code:   deletes,
	}
	c.expect(t)

	files := filesIn(g, folder)
	g.Expect(files).To(HaveEach(Not(ContainSubstring("never-shown"))))
	g.Expect(files).To(And(
		HaveLen(11),
		HaveKeyWithValue("before/applications/argocd_external-dns-bumped.yaml", ContainSubstring("targetRevision: v1")),
		HaveKey("before/applications/argocd_external-dns-leaves.yaml"),
		HaveKey("after/applications/argocd_external-dns-new.yaml"),
		HaveKey("before/clusters/argocd_cluster-same.yaml"),
	))
	g.Expect(files["after/applications/argocd_external-dns-bumped.yaml"]).To(MatchYAML(`{
		apiVersion: argoproj.io/v1alpha1, kind: Application,
		metadata: {namespace: argocd, name: external-dns-bumped, finalizers: [resources-finalizer.argocd.argoproj.io]},
		spec: {project: default, source: {targetRevision: v2, path: "{{.metadata.annotations.registry_password}}"}, destination: {name: bumped}}}`))
	g.Expect(files["after/clusters/argocd_cluster-bumped.yaml"]).To(MatchYAML(`{
		apiVersion: v1, kind: Secret,
		metadata: {namespace: argocd, name: cluster-bumped, labels: {argocd.argoproj.io/secret-type: cluster, env: dev},
			annotations: {version: v2, registry_password: (hidden)}},
		stringData: {name: bumped, server: "https://bumped.fleet.test", config: '{"tlsClientConfig":{"insecure":false}}'}}`))

	c.code, c.says = refused, "is not empty"
	c.expect(t)
	g.Expect(filesIn(g, folder)).To(Equal(files))
}

func TestEmitStaysInItsFolder(t *testing.T) {
	g := NewWithT(t)
	parent := t.TempDir()
	escaping := strings.Replace(handMade("a", ""), "name: cluster-a", "name: ../../../"+strings.Repeat("x", 300), 1)
	change{before: unselected, after: unselected + escaping, flags: []string{"--emit", filepath.Join(parent, "out")}, code: changes}.expect(t)
	files := filesIn(g, parent)
	g.Expect(files).To(HaveLen(3))
	for path := range files {
		g.Expect(filepath.Dir(path)).To(BeElementOf("out/before/clusters", "out/after/clusters"))
	}
}
