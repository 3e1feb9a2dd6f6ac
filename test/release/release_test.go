package release

import (
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

func TestShallowCloneNamesTheFix(t *testing.T) {
	g := NewWithT(t)
	root, err := testenv.Root()
	g.Expect(err).NotTo(HaveOccurred())
	clone := t.TempDir()
	g.Expect(run(t.Context(), clone, "git", "clone", "--depth=1", "file://"+root, ".")).To(Succeed())
	t.Chdir(clone)

	_, err = Released(t.Context(), First)

	g.Expect(err).To(MatchError(ContainSubstring("git fetch --unshallow")))
}
