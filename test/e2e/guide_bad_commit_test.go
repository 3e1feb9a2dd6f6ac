package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
)

var _ = Describe("The guide", Label("guides"), func() {
	It("to a bad commit undoes a held removal, a held deletion, a failed update, and a removal that went through", func() {
		guardWith("--removal-delay=" + removalDelay.String())
		f, g := newRollingFleet(3), openGuide("bad-commit.md")
		first := f.clusters[0]
		look, revert := g.aside(), g.aside()
		repo := newFleetRepository(g.dir)
		repo.merge(harness.Files{"defaults.yaml": f.DefaultsManifest(f.Defaults(harness.GoodVersion))})
		for _, c := range f.clusters {
			repo.merge(harness.Files{c.name + ".yaml": f.Manifest(c.name)})
		}
		f.settlesAt(harness.GoodVersion)
		databases := f.databases()
		Expect(databases).To(HaveLen(len(f.clusters)))

		By("a misspelt label")
		repo.merge(harness.Files{"defaults.yaml": f.DefaultsManifest("workloads: {misspelt: v2}")})
		allReport(f.clusters, v1alpha1.ReasonRemovalHeld)
		Expect(look()).To(And(ContainSubstring("workloads."+f.Service), ContainSubstring("fleetcluster approve")))
		Expect(revert()).To(ContainSubstring("3 of 3 healthy"))

		By("deleted FleetClusters")
		repo.prune(f.clusters[1].name+".yaml", f.clusters[2].name+".yaml")
		allReport(f.clusters[1:], v1alpha1.ReasonRemovalHeld)
		Expect(look()).To(ContainSubstring("fleetcluster reject"))
		g.next()
		f.clusters[1].disappears()
		f.clusters[2].disappears()
		Expect(revert()).To(ContainSubstring("3 of 3 healthy"))

		By("an unhealthy version")
		repo.merge(harness.Files{"defaults.yaml": f.DefaultsManifest(f.Defaults(harness.UnhealthyVersion))})
		Eventually(f.reached).WithArguments(harness.UnhealthyVersion).ShouldNot(BeEmpty())
		failed := f.reached(harness.UnhealthyVersion)[0]
		allReport(f.others(failed), v1alpha1.ReasonUpdateHeld)
		Expect(look()).To(ContainSubstring(f.application(failed) + " has become Degraded"))
		Expect(revert()).To(ContainSubstring("3 of 3 healthy"))
		Expect(f.reached(harness.UnhealthyVersion)).To(ConsistOf(failed))
		Expect(f.databases()).To(Equal(databases))

		By("one cluster's removal, which is within the budget")
		withoutInventory, _, _ := strings.Cut(f.Manifest(first.name), "  inventoryRef:")
		repo.merge(harness.Files{first.name + ".yaml": withoutInventory})
		Eventually(f.databases).ShouldNot(HaveKey(first.name))
		first.becomesReady()
		Expect(look()).To(ContainSubstring("3 of 3 healthy"))
		Expect(g.next()).To(MatchRegexp(`%s .*workloads\.%s`, first.name, f.Service))
		Expect(revert()).To(ContainSubstring("3 of 3 healthy"))
		Expect(f.databases()).To(HaveKeyWithValue(first.name, Not(Equal(databases[first.name]))))
	})
})

func allReport(clusters []*cluster, reason string) {
	GinkgoHelper()
	for _, c := range clusters {
		c.reports(reason)
	}
}

// aside takes the next block out of the order, and returns a function that runs it.
func (g *guide) aside() func() string {
	block := g.blocks[0]
	g.blocks = g.blocks[1:]
	return func() string {
		GinkgoHelper()
		g.blocks = slices.Insert(g.blocks, 0, block)
		return g.next()
	}
}

// fleetRepository is the reader's checkout. Each commit to its folder fleet/ reaches the hub, as under GitOps.
type fleetRepository struct{ folder string }

func newFleetRepository(dir string) fleetRepository {
	GinkgoHelper()
	r := fleetRepository{folder: filepath.Join(dir, "fleet")}
	Expect(os.Mkdir(r.folder, 0o755)).To(Succeed())
	r.git("init", dir)
	r.git("config", "user.name", "test")
	r.git("config", "user.email", "test@example.com")
	return r
}

func (r fleetRepository) merge(files harness.Files) {
	GinkgoHelper()
	for name, content := range files {
		Expect(os.WriteFile(filepath.Join(r.folder, name), []byte(content), 0o644)).To(Succeed())
	}
	r.commit()
	kubectl("apply", "--filename", r.folder)
}

func (r fleetRepository) prune(names ...string) {
	GinkgoHelper()
	for _, name := range names {
		path := filepath.Join(r.folder, name)
		kubectl("delete", "--wait=false", "--filename", path)
		Expect(os.Remove(path)).To(Succeed())
	}
	r.commit()
}

func (r fleetRepository) commit() {
	GinkgoHelper()
	r.git("add", "--all", ".")
	r.git("commit", "--message=Change the fleet")
}

func (r fleetRepository) git(args ...string) {
	GinkgoHelper()
	out, err := exec.Command("git", append([]string{"-C", r.folder}, args...)...).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(out))
}
