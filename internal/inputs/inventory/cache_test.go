package inventory

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

func TestALayerIsParsedOnceUntilItMakesRoom(t *testing.T) {
	g := NewWithT(t)
	c := newCache(2 * yamlfile.Memory("a: 1"))
	tree := func(text string) *yamlfile.Node {
		root, err := c.parser(text)()
		g.Expect(err).NotTo(HaveOccurred())
		return root
	}
	a := tree("a: 1")
	b := tree("b: 1")
	tree("larger: " + strings.Repeat("x", 10_000))
	g.Expect(tree(strings.Clone("a: 1"))).To(BeIdenticalTo(a))

	tree("c: 1")
	g.Expect(tree("a: 1")).To(BeIdenticalTo(a))
	g.Expect(tree("b: 1")).NotTo(BeIdenticalTo(b))
}
