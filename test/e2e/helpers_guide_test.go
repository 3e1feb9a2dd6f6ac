package e2e_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// guide is a page of docs/guides, whose shell blocks are run in order.
type guide struct {
	blocks []string
	dir    string
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// openGuide takes pairs of a name in the page and the name that the spec uses. The spec fails unless it runs every block.
func openGuide(page string, names ...string) *guide {
	GinkgoHelper()
	text := string(must(os.ReadFile(filepath.Join(must(testenv.Root()), "docs", "guides", page))))
	text = strings.NewReplacer(append(names, "https://git.example.com/platform.git", world.Repo.URL)...).Replace(text)
	g := &guide{dir: GinkgoT().TempDir()}
	for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
		g.blocks = append(g.blocks, block[1])
	}
	Expect(os.Symlink(must(testenv.BuildOperator(ctx)), filepath.Join(g.dir, "fleetcluster"))).To(Succeed())
	Expect(os.Symlink(world.Hub.KubectlPath(), filepath.Join(g.dir, "kubectl"))).To(Succeed())
	DeferCleanup(func() {
		if !CurrentSpecReport().Failed() {
			Expect(g.blocks).To(BeEmpty(), "these commands of %s were not run", page)
		}
	})
	return g
}

// next runs the next block, and returns what it printed.
func (g *guide) next() string {
	GinkgoHelper()
	Expect(g.blocks).NotTo(BeEmpty())
	block := g.blocks[0]
	g.blocks = g.blocks[1:]
	limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(limited, "bash", "-euo", "pipefail", "-c", block)
	cmd.Dir, cmd.WaitDelay = g.dir, time.Second
	cmd.Env = []string{"KUBECONFIG=" + world.Hub.Kubeconfig, "HOME=" + g.dir, "PATH=" + g.dir + ":" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	GinkgoWriter.Printf("%s\n%s\n", block, out)
	Expect(err).NotTo(HaveOccurred(), "%s\n%s", block, out)
	return string(out)
}
