package inventory_test

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/unicode/norm"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile/yamlfiletest"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

func TestEverySpellingGivesOneResult(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(example))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{example, string(asJSON), norm.NFD.String(example)}).Draw(t, "text")
		NewWithT(t).Expect(inventory.Parse(yamlfiletest.Saved(text).Draw(t, "file"))).To(beTheExample())
	})
}

func TestDamagedFilesGiveValidMetadataOrAProblem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := yamlfiletest.Damaged(example).Draw(t, "file")
		checkInvariants(NewWithT(t), file)
		checkLayeredInvariants(NewWithT(t), file)
	})
}

// keyGlob matches what the CRD admits in inventoryRef.labels.
var keyGlob = regexp.MustCompile(`[-A-Za-z0-9_./*?]{1,317}`)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{example, `{"themes":{"a":1.10}}`, "a: &a {b: [c, {d: e}]}\nworkloads: {<<: *a}", "\xff\xfea\x00:\x00 \x00b\x00"} {
		for _, labelGlobs := range []string{"", "cluster.*", "a.? themes.a *e", "*"} {
			f.Add([]byte(seed), labelGlobs)
		}
	}
	f.Fuzz(func(t *testing.T, file []byte, labelGlobs string) {
		checkInvariants(NewWithT(t), file, keyGlob.FindAllString(labelGlobs, 64)...)
		checkLayeredInvariants(NewWithT(t), file, keyGlob.FindAllString(labelGlobs, 64)...)
	})
}

// checkInvariants holds for any file: it gives a short Problem, or metadata that the API server would accept.
func checkInvariants(g Gomega, file []byte, labelGlobs ...string) {
	got, err := inventory.Parse(file, labelGlobs...)
	if err != nil {
		g.Expect(problem.Reason(err)).To(Equal(v1alpha1.ReasonInventoryInvalid))
		g.Expect(len(err.Error())).To(BeNumerically("<", 1024))
		return
	}
	g.Expect(metav1validation.ValidateLabels(got.Labels, nil)).To(BeEmpty())
	g.Expect(apivalidation.ValidateAnnotations(got.Annotations, nil)).To(BeEmpty())
	g.Expect(got.CheckSections(inventory.SectionsOf(got.Labels))).To(Succeed())
	g.Expect(got.CheckLabels(got.Labels, labelGlobs)).To(Succeed())
	for key := range got.Labels {
		g.Expect(key).NotTo(Or(HavePrefix("fleetcluster.dev/"), HavePrefix("argocd.argoproj.io/")))
		if section, _, _ := strings.Cut(key, "."); !glob.Matches(key, labelGlobs...) {
			g.Expect(got.Sections).To(ContainElement(section))
		}
	}
	for key, value := range got.Annotations {
		g.Expect(key).NotTo(Or(HavePrefix("fleetcluster.dev/"), HavePrefix("argocd.argoproj.io/")))
		g.Expect(norm.NFC.String(value)).To(Equal(value))
	}
}

// checkLayeredInvariants is for a file that is a layer, and for one that lies over a layer, both with maps of bare keys.
func checkLayeredInvariants(g Gomega, file []byte, labelGlobs ...string) {
	const other = "a: {b: x, c.d: y}\nconfig: {repoURL: null, b: z}\nworkloads: {b: deployed}"
	ref := &v1alpha1.InventoryReference{
		Defaults: &[]v1alpha1.InventoryLayer{{Name: "defaults"}}, Labels: &labelGlobs, LabelsAt: "a", AnnotationsAt: "config",
	}
	for _, texts := range [][2]string{{string(file), other}, {other, string(file)}} {
		layer := inventory.Source{File: inventory.File{ConfigMap: "defaults"}, Text: texts[0]}
		got, err := inventory.Merge(ref, layer, inventory.Source{File: inventory.File{Own: true}, Text: texts[1]})
		if err != nil {
			g.Expect(problem.Reason(err)).To(Equal(v1alpha1.ReasonInventoryInvalid))
			g.Expect(len(err.Error())).To(BeNumerically("<", 1024))
			continue
		}
		g.Expect(metav1validation.ValidateLabels(got.Labels, nil)).To(BeEmpty())
		g.Expect(apivalidation.ValidateAnnotations(got.Annotations, nil)).To(BeEmpty())
		g.Expect(got.Check(ref, inventory.Given{Labels: got.Labels, Unknown: true, Files: got.Outlines(ref)})).To(Succeed())
		for _, keys := range []pairs{got.Labels, got.Annotations} {
			g.Expect(keys).NotTo(HaveKey(Or(HavePrefix("fleetcluster.dev/"), HavePrefix("argocd.argoproj.io/"))))
		}
	}
}
