package e2e_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// forkExample returns an example's files, with the local repository as their own. Once committed, they last for one spec.
func forkExample(name string) harness.Files {
	GinkgoHelper()
	example := os.DirFS(filepath.Join(must(testenv.Root()), "examples", name))
	files, removal := harness.Files{}, harness.Files{}
	Expect(fs.WalkDir(example, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(example, path)
		files[path] = strings.ReplaceAll(string(content), "https://git.example.com/platform.git", world.Repo.URL)
		top, _, _ := strings.Cut(path, "/")
		removal[top] = ""
		return err
	})).To(Succeed())
	DeferCleanup(commit, removal)
	return files
}

// amend replaces text in one of files, and returns that file alone.
func amend(files harness.Files, path, old, replacement string) harness.Files {
	GinkgoHelper()
	Expect(files[path]).To(ContainSubstring(old))
	files[path] = strings.Replace(files[path], old, replacement, 1)
	return harness.Files{path: files[path]}
}

// provideKubeconfig writes the Secret that the examples expect of whatever made a cluster.
func provideKubeconfig(name string, plane *testenv.ControlPlane) {
	GinkgoHelper()
	c := newCluster(plane)
	c.name = name + "-kubeconfig"
	c.provideCertificate()
}
