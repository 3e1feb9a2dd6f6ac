package controllers_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("Input past a limit, under a cap on memory and CPU time", Ordered, ContinueOnFailure, func() {
	// These run the binary with 256 and 512 MiB of data, and 10 s of CPU time. The kernel kills it past either.
	var capped, cappedForManifests string

	BeforeAll(func() {
		dir := GinkgoT().TempDir()
		binary := must(testenv.BuildOperatorWithoutRace(ctx))
		withCap := func(mebibytes int) string {
			path := filepath.Join(dir, fmt.Sprint("capped-", mebibytes))
			// Each thread's stack counts as data, used or not.
			script := fmt.Sprintf("#!/bin/sh\nulimit -s 1024 && ulimit -d %d && ulimit -t 10 && GOMAXPROCS=2 exec %q \"$@\"\n", mebibytes<<10, binary)
			Expect(os.WriteFile(path, []byte(script), 0o700)).To(Succeed())
			return path
		}
		// To read 64 MiB from a stream takes up to 160, and the cap also counts what Go maps and never touches.
		capped, cappedForManifests = withCap(256), withCap(512)
	})

	aliasBomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		aliasBomb += fmt.Sprintf("a%d: &a%[1]d [%s*a%d]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8), i-1)
	}
	nested := func(depth int) string { return strings.Repeat("{a: ", depth) + "x" + strings.Repeat("}", depth) + "\n" }

	listOf := func(key string, elements int) string {
		return "{list: {elements: [" + strings.Repeat("{"+key+": x}, ", elements) + "]}}"
	}

	It("is refused by the operator, which keeps the registration and goes on", func() {
		startOperatorWith(testenv.OperatorOptions{Binary: capped})
		c := newCluster()
		c.provideInventory("workloads: {dns: deployed}")
		c.register(withInventory)
		before := c.secret()

		for _, test := range []struct{ name, file, fragment string }{
			{"aliases", aliasBomb, "alias"},
			{"depth", "a: b\nc: " + nested(33), "deep"},
			{"depth that would overflow a stack", "a: b\nc: " + strings.Repeat("[", 1<<20-100), "cannot be read"},
			{"nodes", "a: b\nc: [" + strings.Repeat("x,", 500_000) + "]", "cannot be read"},
		} {
			By("a source past the limit on " + test.name)
			c.provide(secretData{"kubeconfig": []byte(test.file)})
			c.settle()
			Expect(c.reports(v1alpha1.ReasonSourceInvalid)).To(ContainSubstring(test.fragment))
		}
		c.provideToken(firstToken)

		for _, test := range []struct{ name, file, fragment string }{
			{"size", "workloads: {}\n#" + strings.Repeat("x", 256<<10), "256 KiB"},
			{"depth", "workloads: {}\nc: " + nested(17), "deep"},
			{"aliases", "workloads: {}\n" + aliasBomb, "alias"},
		} {
			By("an inventory past the limit on " + test.name)
			c.provideInventory(test.file)
			c.settle()
			Expect(c.reports(v1alpha1.ReasonInventoryInvalid)).To(ContainSubstring(test.fragment))
		}
		Expect(c.secret()).To(Equal(before))
	})

	It("is refused in a FleetClusterSet, which keeps its FleetCluster and goes on", func() {
		capiKind.install()
		startOperatorWith(testenv.OperatorOptions{Binary: capped})
		c := newCluster()
		c.producedByCAPI("spec: {large: " + strings.Repeat("x", 512<<10) + "}")
		set := createSet(capiSource)
		c.isDiscovered()
		before := c.secret()

		labelsFrom := func(count int, path string) string {
			var entries []string
			for i := range count {
				entries = append(entries, fmt.Sprintf("l%d: %q", i, path))
			}
			return "spec: {labelsFrom: {" + strings.Join(entries, ", ") + "}}"
		}
		for change, fragment := range map[string]string{
			labelsFrom(65, ".spec.a"):                "at most 64",
			labelsFrom(1, strings.Repeat(".a", 257)): "512",
		} {
			Expect(k8s.Patch(ctx, set.Object, client.RawPatch(types.MergePatchType, must(yaml.YAMLToJSON([]byte(change)))))).To(MatchError(ContainSubstring(fragment)))
		}

		By("paths within the limits that repeat a large field")
		patch(set.Object, labelsFrom(64, strings.Repeat("{.spec}", 8)))
		Expect(set.reportsFor(c, v1alpha1.ReasonValueInvalid)).To(ContainSubstring("no label can hold"))

		for _, test := range []struct{ name, change, fragment string }{
			{"fields in a path", labelsFrom(64, strings.Repeat("{.spec}", 64)), "more than 8 fields"},
			{"descent", labelsFrom(64, "{"+strings.Repeat("..*", 100)+"}"), "JSONPath of one field"},
			{"size", "spec: {labelsFrom: null, template: {spec: {name: " + strings.Repeat("x", 1<<20) + "}}}", "larger than 1 MiB"},
		} {
			By("a set past the limit on " + test.name)
			patch(set.Object, test.change)
			Expect(set.reports(v1alpha1.ReasonSpecInvalid)).To(ContainSubstring(test.fragment))
		}
		Expect(c.secret()).To(Equal(before))
	})

	DescribeTable("makes an ApplicationSet unknown to plan", func(generator, name, fragment string) {
		base, repo := GinkgoT().TempDir(), GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(repo, "large.yaml"), []byte("a: "+strings.Repeat("x", 4<<20)), 0o600)).To(Succeed())
		manifest := func(generator, name string) string {
			return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: argocd, name: costly}
spec:
  goTemplate: true
  generators: [%s]
  template: {metadata: {name: %q}, spec: {project: default, destination: {name: in-cluster}}}
`, generator, name)
		}
		Expect(os.WriteFile(filepath.Join(base, "set.yaml"), []byte(manifest(listOf("a", 1), "app")), 0o600)).To(Succeed())

		plan := exec.Command(capped, "plan", "--base", base, "-f", "-", "--repo", "https://git.test/fleet="+repo)
		plan.Stdin = strings.NewReader(manifest(generator, name))
		out, err := plan.CombinedOutput()
		Expect(err).To(MatchError("exit status 4"), "%.2000s", out)
		Expect(unwrapped(string(out))).To(ContainSubstring(fragment))
	},
		Entry("steps", listOf("a", 1), "{{range 1000000000000}}{{end}}", "too many steps"),
		Entry("the size of a value", listOf("a", 1), `{{repeat 9000000000 "x"}}`, "more than 1 MiB"),
		Entry("the size of a template", listOf("a", 1), strings.Repeat("{{if 1}}", 100_000), "larger than 256 KiB"),
		Entry("elements", "{matrix: {generators: ["+listOf("a", 1000)+", "+listOf("b", 1000)+"]}}", "app", "more than 100000"),
		Entry("the size of a file", "{git: {repoURL: 'https://git.test/fleet', files: [{path: large.yaml}]}}", "app", "larger than 4 MiB"),
	)

	It("is refused by plan, in a file of manifests", func() {
		out, err := exec.Command(cappedForManifests, "plan", "--base", GinkgoT().TempDir(), "-f", "/dev/zero").CombinedOutput()
		Expect(err).To(MatchError("exit status 1"), "%.2000s", out)
		Expect(string(out)).To(ContainSubstring("larger than 64 MiB"))
	})

	It("is refused by convert, which can be given more than a Secret holds", func() {
		out, err := exec.Command(capped, "convert", "/dev/zero", "--name=endless").CombinedOutput()
		Expect(err).To(MatchError("exit status 1"), "%.2000s", out)
		Expect(string(out)).To(ContainSubstring("larger than 1 MiB"))
	})
})
