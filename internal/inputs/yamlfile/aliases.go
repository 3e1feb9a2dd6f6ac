package yamlfile

import (
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"
)

var (
	anchor = regexp.MustCompile(`&[\w-]+`)
	alias  = regexp.MustCompile(`\*[\w-]+`)
)

// MayHaveAliases is false for nearly every text that has none, and does not parse it.
func MayHaveAliases(text string) bool {
	anchors := sets.New(anchor.FindAllString(text, -1)...)
	isOfAnchor := func(alias string) bool { return anchors.Has("&" + alias[1:]) }
	return len(anchors) > 0 && slices.ContainsFunc(alias.FindAllString(text, -1), isOfAnchor)
}

// AliasBudget bounds the bytes that aliases add to any number of documents.
type AliasBudget struct {
	Limit int
	Spent int
}

// Spend counts what a document's aliases add, and expands none. It also refuses a duplicate key, which a strict
// decoder cannot tell from one that overrides a merged key. firstLine is where the document starts in its file.
func (b *AliasBudget) Spend(text string, firstLine int) error {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return fmt.Errorf("in the document that starts at line %d, and counting from there: %w", firstLine, explain(text, err))
	}
	shiftLines(&document, firstLine-1)
	const depth = 1000
	r := &resolver{limits: Limits{Bytes: b.Limit, Depth: depth}, size: b.Spent, onlyAliases: true}
	err := r.resolve((*Node)(&document), 0, 0)
	b.Spent = r.size
	return err
}

func shiftLines(node *yaml.Node, by int) {
	node.Line += by
	for _, child := range node.Content {
		shiftLines(child, by)
	}
}
