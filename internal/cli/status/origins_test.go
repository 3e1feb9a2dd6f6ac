package status

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
)

func explained(t *testing.T, fc v1alpha1.FleetCluster, metadata metav1.ObjectMeta) (Detail, string) {
	t.Helper()
	detail := hubOf().explain(&fc, &corev1.Secret{ObjectMeta: metadata}, inventory.Inventory{}, now)
	var text strings.Builder
	NewWithT(t).Expect(detail.WriteText(&text, now)).To(Succeed())
	return detail, text.String()
}

func TestAValueIsOneShortLineInTextOnly(t *testing.T) {
	long := strings.Repeat("é", 200)
	detail, text := explained(t, fleetCluster("prod"), metav1.ObjectMeta{Annotations: map[string]string{
		"lines": "one\ntwo", "long": long, "odd": "a\tb\x1b[2J",
	}})
	g := NewWithT(t)
	g.Expect(text).To(ContainSubstring("Labels: none\n\nAnnotations:\n" +
		"  lines=one...      not declared\n" +
		"  long=" + strings.Repeat("é", 63) + "...   not declared\n" +
		"  odd=a\\tb\\x1b[2J   not declared\n"))
	g.Expect(detail.Annotations).To(ContainElements(HaveField("Value", long), HaveField("Value", "one\ntwo")))
}

func TestAValueFromASecretIsHiddenWithoutTheRecordOrWithoutTheSpec(t *testing.T) {
	fc := fleetCluster("prod")
	fc.Spec.AnnotationsFrom = []v1alpha1.AnnotationsSource{
		{SecretRef: &v1alpha1.LocalReference{Name: "terraform"}, Keys: []string{"role"}, Prefix: "aws_"},
	}
	detail, text := explained(t, fc, metav1.ObjectMeta{Annotations: map[string]string{
		"aws_role": "private", "former": "private",
		v1alpha1.RecordAnnotation: `{"outputs":{"annotations":["former"],"from":{"former":{"secret":"old"}}}}`,
	}})
	g := NewWithT(t)
	g.Expect(detail.Annotations).To(And(HaveLen(2), HaveEach(And(HaveField("Hidden", true), HaveField("Value", "(hidden)")))))
	g.Expect(text).To(MatchRegexp(`former=\(hidden\) +Secret old\n`))
}

func TestAnInventoryOfDefaultsAloneShowsItsLayers(t *testing.T) {
	fc := fleetCluster("prod")
	fc.Spec.InventoryRef = &v1alpha1.InventoryReference{
		Defaults: &[]v1alpha1.InventoryLayer{{Name: "regions", KeyFrom: "region", Optional: true}},
	}
	_, text := explained(t, fc, metav1.ObjectMeta{})
	NewWithT(t).Expect(text).To(MatchRegexp(`Layer: +ConfigMap fleet/regions, key from label region, optional\n\n`))
}
