package template

import (
	"strings"
	"text/template/parse"
)

// Reads returns the paths of the parameters that a template can read, each with all that is below it.
// The empty path is everything. A template that is random, or is not understood, is taken to read that.
func Reads(text string, goTemplate bool) [][]string {
	if !IsTemplate(text) {
		return nil
	}
	if !goTemplate {
		return tagsOf(text)
	}
	everything := [][]string{{}}
	trees, err := parseTrees(text)
	if err != nil {
		return everything
	}
	root := trees[rootName].Root
	unrollFlatList(root)
	u := usageOf(root, trees)
	for _, name := range u.functions {
		if !isKnownFunction(name) {
			return everything
		}
	}
	return u.paths
}

// unrollFlatList puts the body of each {{ range .clusters }} in its place. An element of a flatList has the parameters
// of a cluster, so the loop reads of each cluster only what its body would read of one.
func unrollFlatList(root *parse.ListNode) {
	for i, node := range root.Nodes {
		loop, isLoop := node.(*parse.RangeNode)
		if isLoop && loop.Pipe.String() == ".clusters" && loop.ElseList == nil {
			root.Nodes[i] = loop.List
		}
	}
}

func tagsOf(text string) [][]string {
	var paths [][]string
	for _, rest := range strings.Split(text, "{{")[1:] {
		tag, _, _ := strings.Cut(rest, "}}")
		paths = append(paths, PathOf(strings.TrimSpace(tag)))
	}
	return paths
}

// PathOf splits a dotted name, such as metadata.labels.example.com/tier, in which a cluster's key may have dots too.
func PathOf(name string) []string { return strings.SplitN(name, ".", 3) }

// Unescape returns the output of a Go template that has only text and quoted strings, as in {{ "{{ .name }}" }}.
// That is how a template is passed through one rendering to the next.
func Unescape(text string) (output string, isConstant bool) {
	trees, err := parseTrees(text)
	if err != nil {
		return "", false
	}
	var joined strings.Builder
	for _, node := range trees[rootName].Root.Nodes {
		constant, isConstant := constantOf(node)
		if !isConstant {
			return "", false
		}
		joined.WriteString(constant)
	}
	return joined.String(), true
}

func constantOf(node parse.Node) (text string, isConstant bool) {
	if literal, isText := node.(*parse.TextNode); isText {
		return string(literal.Text), true
	}
	quoted, isQuoted := soleArgument(node).(*parse.StringNode)
	if !isQuoted {
		return "", false
	}
	return quoted.Text, true
}
