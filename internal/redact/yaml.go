package redact

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Node is a part of a YAML document.
type Node struct {
	*yaml.Node
	// Path has the keys that lead to it. It is empty for a key.
	Path []string
}

// Nodes returns a node and all that is in it, in the order of the text.
func Nodes(node *yaml.Node, path ...string) []Node {
	nodes := []Node{{node, path}}
	for i, child := range node.Content {
		var childPath []string
		switch {
		case node.Kind == yaml.MappingNode && i%2 == 0:
		case node.Kind == yaml.MappingNode:
			childPath = memberPath(path, node.Content[i-1].Value, nameIn(node))
		case i > 0:
			childPath = itemPath(path, node.Content[i-1].Value)
		default:
			childPath = path
		}
		nodes = append(nodes, Nodes(child, childPath...)...)
	}
	return nodes
}

func nameIn(mapping *yaml.Node) string {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == "name" {
			return pair[1].Value
		}
	}
	return ""
}

// memberPath calls a value by the name beside it, as that of a parameter or of an environment variable.
func memberPath(path []string, key, name string) []string {
	if key == "value" && name != "" {
		return []string{name}
	}
	return append(slices.Clip(path), key)
}

// itemPath calls an argument by the flag before it.
func itemPath(path []string, previous string) []string {
	if strings.HasPrefix(previous, "-") && !strings.ContainsAny(previous, "= ") {
		return []string{previous}
	}
	return path
}

var (
	templateLine   = regexp.MustCompile(`(?m)^[ \t]*\{\{.*\}\}[ \t]*$`)
	templateAction = regexp.MustCompile(`\{\{.*?\}\}`)
)

// actionFiller takes the place of each character of a template's action, so that the rest parses where it stands.
const actionFiller = "$"

// hideInYAML hides the values that are named as credentials, and leaves the other lines as they are.
// It returns those values too.
func hideInYAML(text string) (shown string, hidden []named) {
	if !strings.Contains(text, ":") || !mentionsCredential(text) {
		return text, nil
	}
	plain := templateAction.ReplaceAllStringFunc(templateLine.ReplaceAllString(text, ""), func(action string) string {
		return strings.Repeat(actionFiller, len([]rune(action)))
	})
	var root yaml.Node
	if yaml.Unmarshal([]byte(plain), &root) != nil {
		return text, nil
	}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	nextLine := len(lines) + 1
	for _, node := range slices.Backward(Nodes(&root)) {
		path := strings.Join(node.Path, ".")
		isAction := strings.HasPrefix(node.Value, actionFiller+actionFiller+actionFiller)
		if node.Kind == yaml.ScalarNode && !isAction && isNamedCredential(path, node.Value) && !isPublic(path) {
			if node.Line > len(lines) || node.Column > len([]rune(lines[node.Line-1])) {
				return Hidden, nil // YAML knows more kinds of line break.
			}
			lines = hideScalar(lines, node.Node, nextLine)
			hidden = append(hidden, named{path, strings.TrimSpace(node.Value)})
		}
		nextLine = min(node.Line, len(lines)+1)
	}
	return strings.Join(lines, "\n") + text[len(strings.TrimRight(text, "\n")):], hidden
}

// hideScalar takes out all up to the next node's line, unless the value is spelt out on its own line.
func hideScalar(lines []string, node *yaml.Node, nextLine int) []string {
	line := []rune(lines[node.Line-1])
	start := string(line[:node.Column-1])
	rest := string(line[node.Column-1:])
	isBare := node.Anchor == "" && node.Style&(yaml.LiteralStyle|yaml.FoldedStyle|yaml.TaggedStyle) == 0
	if isBare && strings.Contains(rest, node.Value) {
		lines[node.Line-1] = start + strings.Replace(rest, node.Value, Hidden, 1)
		return lines
	}
	lines[node.Line-1] = start + Hidden
	return slices.Delete(lines, node.Line, max(node.Line, nextLine-1))
}
