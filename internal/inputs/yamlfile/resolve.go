package yamlfile

import (
	"cmp"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// knownTags leave a value as it is written. Any other, such as !vault or !!binary, stands for a value that we cannot see.
var knownTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!map", "!!seq", "!!merge"}

// resolver replaces aliases and merge keys in place, and copies nothing.
// The library's Decode takes quadratic time in the keys of a map, and counts the nodes behind an alias, but not their bytes.
type resolver struct {
	limits Limits
	size   int
	// onlyAliases leaves what is written out uncounted.
	onlyAliases bool
}

// resolve walks a node again for each alias of it, and so measures the expanded document.
// aliasLine is the line of the alias that led to the node, or 0.
func (r *resolver) resolve(node *Node, depth, aliasLine int) error {
	if aliasLine > 0 || !r.onlyAliases {
		r.size += len(node.Value) + 1
	}
	tooDeep := (node.IsMap() || node.IsList()) && depth >= r.limits.Depth
	switch {
	case aliasLine > 0 && r.size > r.limits.Bytes:
		return fmt.Errorf("by line %d, aliases expand it past the limit of %d KiB; use fewer of them",
			aliasLine, r.limits.Bytes>>10)
	case aliasLine > 0 && tooDeep:
		return fmt.Errorf("line %d has an alias inside its own anchor, or one that nests more than %d levels deep; "+
			"write the value out",
			aliasLine, r.limits.Depth)
	case tooDeep:
		return fmt.Errorf("line %d is nested more than %d levels deep; flatten it", node.Line, r.limits.Depth)
	case node.Style&yaml.TaggedStyle != 0 && !slices.Contains(knownTags, node.Tag):
		return fmt.Errorf("line %d has a YAML tag that is not supported; "+
			"write the value itself, quoted if it starts with an exclamation mark", node.Line)
	case node.IsNull() && node.Value != "":
		node.Value = ""
		node.Style = yaml.TaggedStyle // As if it were written !!null, which IsExplicitNull can still tell.
	case node.Style == 0 && hasMisplacedOddSpace(node.Value):
		return errOddSpace(node.Line)
	}
	for i, child := range node.Content {
		line := aliasLine
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
			line = cmp.Or(aliasLine, child.Line)
		}
		if err := r.resolve((*Node)(node.Content[i]), depth+1, line); err != nil {
			return err
		}
	}
	if node.IsMap() {
		return r.mergeKeys(node)
	}
	return nil
}

// mergeKeys leaves a map with unique keys. Its own keys beat merged ones, and an earlier merge beats a later one.
func (r *resolver) mergeKeys(node *Node) error {
	content := make([]*yaml.Node, 0, len(node.Content))
	var merged []*Node
	// places has the index in content of each key, which its value follows.
	places := make(map[string]int, len(node.Content)/2)
	add := func(key, value *Node) {
		places[key.Value] = len(content)
		content = append(content, (*yaml.Node)(key), (*yaml.Node)(value))
	}
	for key, value := range node.Fields() {
		place, repeated := places[key.Value]
		switch {
		case key.Tag == "!!merge" && value.IsList():
			merged = append(merged, value.Items()...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case key.Kind != yaml.ScalarNode || key.IsNull():
			return fmt.Errorf("line %d has a key that is not text; quote it, or render the file if it is a template", key.Line)
		case repeated && r.limits.RepeatedKeys && value.Equal((*Node)(content[place+1])):
		case repeated:
			return fmt.Errorf("line %d has a duplicate of the key on line %d; keep one", key.Line, content[place].Line)
		default:
			add(key, value)
		}
	}
	for _, other := range merged {
		if !other.IsMap() {
			return fmt.Errorf("line %d is merged with <<, but is not a map; merge only maps", other.Line)
		}
		for key, value := range other.Fields() {
			if _, has := places[key.Value]; !has {
				add(key, value)
			}
		}
	}
	node.Content = content
	return nil
}
