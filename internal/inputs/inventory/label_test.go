package inventory

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"
)

func TestLabelsAreCheckedAsKubernetesDoes(t *testing.T) {
	texts := []string{"", strings.Repeat("a", 63), strings.Repeat("a", 64), "example.com/" + strings.Repeat("a", 63), "aéa"}
	for b := range 256 {
		c := string([]byte{byte(b)})
		texts = append(texts, c, c+"a", "a"+c, "a"+c+"a", "a"+c+c+"a")
	}
	g := NewWithT(t)
	for _, text := range texts {
		g.Expect(isLabelKey(text)).To(Equal(len(validation.IsQualifiedName(text)) == 0), "the key %q", text)
		g.Expect(isLabelValue(text)).To(Equal(len(validation.IsValidLabelValue(text)) == 0), "the value %q", text)
	}
}
