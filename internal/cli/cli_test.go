package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

type result struct {
	stdout, stderr string
	code           int
}

func run(t *testing.T, stdin string, args ...string) result {
	var stdout, stderr strings.Builder
	root := newRoot()
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	code := execute(t.Context(), root, args)
	return result{stdout.String(), stderr.String(), code}
}

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

func expectRefusal(t *testing.T, got result, fragment string) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(got.code).To(Equal(1))
	g.Expect(got.stdout).To(BeEmpty())
	g.Expect(got.stderr).To(ContainSubstring(fragment))
}

func TestControllerRefusesBadFlags(t *testing.T) {
	for flag, fragment := range map[string]string{
		"--concurrency=0":          "at least 1",
		"--argocd-namespace=":      "is empty",
		"--argocd-namespace=a,a":   "given twice",
		"--watch-namespace=team-*": "exact names",
		"--ignore-label=[":         "not a glob",
		"--kubeconfg=x":            "fleetcluster controller --help",
	} {
		t.Run(flag, func(t *testing.T) { expectRefusal(t, run(t, "", "controller", flag), fragment) })
	}
}
