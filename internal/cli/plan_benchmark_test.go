//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// BenchmarkPlan runs the whole command on 1,000 clusters and 100 sets. Each set selects every cluster.
func BenchmarkPlan(b *testing.B) {
	const clusters, sets = 1000, 100
	for _, c := range []struct {
		name          string
		fleet         func(clusters, sets, changed int) string
		changed, code int
		limit         time.Duration
	}{
		{"none", largeFleet, 0, noChange, time.Second},
		{"one", largeFleet, 1, deletes, time.Second},
		{"all", largeFleet, clusters, deletes, 5 * time.Second},
		{"defaults", layeredFleet, clusters, deletes, 5 * time.Second},
	} {
		b.Run(c.name, func(b *testing.B) {
			g, path := NewWithT(b), filepath.Join(b.TempDir(), "base.yaml")
			base := c.fleet(clusters, sets, 0)
			after := c.fleet(clusters, sets, c.changed)
			g.Expect(os.WriteFile(path, []byte(base), 0o600)).To(Succeed())
			began := cpuTime(g)
			for b.Loop() {
				var out strings.Builder
				root := newRoot()
				root.SetIn(strings.NewReader(after))
				root.SetOut(&out)
				g.Expect(execute(b.Context(), root, []string{"plan", "--base", path, "-f", "-"})).To(Equal(c.code))
				if c.changed > 0 {
					g.Expect(out.String()).To(ContainSubstring("0 added, %d updated, %d deleted", c.changed*(sets-1), c.changed))
				}
			}
			each := (cpuTime(g) - began) / time.Duration(b.N)
			b.ReportMetric(each.Seconds(), "cpu-s/op")
			g.Expect(each).To(BeNumerically("<", c.limit))
		})
	}
}

// cpuTime is the process's, which other load on the machine does not add to.
func cpuTime(g Gomega) time.Duration {
	var usage syscall.Rusage
	g.Expect(syscall.Getrusage(syscall.RUSAGE_SELF, &usage)).To(Succeed())
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// largeFleet returns manifests in which the first changed clusters leave one set, and update all their other Applications.
func largeFleet(clusters, sets, changed int) string {
	var manifests strings.Builder
	for i := range clusters {
		manifests.WriteString(withInventory(fmt.Sprint("cluster-", i), inventoryFor(sets, i < changed)))
	}
	return manySets(sets) + manifests.String()
}

// layeredFleet is largeFleet with one file of defaults for all the clusters.
func layeredFleet(clusters, sets, changed int) string {
	var manifests strings.Builder
	for i := range clusters {
		manifests.WriteString(fleetCluster(fmt.Sprint("cluster-", i), "inventoryRef: {defaults: [{name: all}]}"))
	}
	return manySets(sets) + manifests.String() + configMap("fleet", "all", fmt.Sprintf("all.yaml: %q", inventoryFor(sets, changed > 0)))
}

func manySets(sets int) string {
	var manifests strings.Builder
	for i := range sets {
		selector := fmt.Sprintf(`{clusters: {selector: {matchLabels: {workloads.w%d: deployed}}}}`, i)
		s := set{generator: selector, goTemplate: true, appName: fmt.Sprintf("w%d-{{.name}}", i), path: `{{index .metadata.labels "themes.stage" | lower}}`}
		switch i % 4 {
		case 0:
			s = set{generator: selector, appName: fmt.Sprintf("w%d-{{name}}", i), path: "{{metadata.labels.themes.stage}}"}
		case 1:
			s.generator = `{matrix: {generators: [` + selector + `, {list: {elements: [{tier: gold}]}}]}}`
		case 2:
			s.generator = `{merge: {mergeKeys: [server], generators: [` + selector + `, {clusters: {values: {replicas: "3"}}}]}}`
		}
		manifests.WriteString(strings.Replace(s.String(), "name: dns}", fmt.Sprintf("name: w%d}", i), 1))
	}
	return manifests.String()
}

func inventoryFor(sets int, isChanged bool) string {
	stage, first := "one", 0
	if isChanged {
		stage, first = "two", 1
	}
	file := "themes: {stage: " + stage + "}\nworkloads:\n"
	for w := first; w < sets; w++ {
		file += fmt.Sprintf("  w%d: deployed\n", w)
	}
	return file
}
