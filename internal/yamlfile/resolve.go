package yamlfile

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// knownTags leave a value as it is spelt. Any other, such as !vault or !!binary, stands for a value that we cannot see.
var knownTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!map", "!!seq", "!!merge"}

// resolver turns the parser's tree into Nodes. An alias is charged for what it stands for, but never copied.
type resolver struct {
	limits  Limits
	size    int
	anchors map[*yaml.Node]*anchor
}

type anchor struct {
	node         *Node
	size, height int
}

// resolve returns a node that lies within depth collections, and how many levels of them it holds itself.
func (r *resolver) resolve(in *yaml.Node, depth int) (node *Node, height int, err error) {
	if in.Kind == yaml.AliasNode {
		return r.alias(in, depth)
	}
	if in.Style&yaml.TaggedStyle != 0 && !slices.Contains(knownTags, in.ShortTag()) {
		return nil, 0, fmt.Errorf("line %d has a YAML tag that is not supported; write the value itself, quoted if it starts with an exclamation mark", in.Line)
	}
	before := r.size
	r.size += len(in.Value) + 1
	if in.Kind == yaml.ScalarNode {
		node, err = scalar(in)
	} else {
		node, height, err = r.collection(in, depth)
	}
	if err == nil && in.Anchor != "" {
		r.anchors[in] = &anchor{node: node, size: r.size - before, height: height}
	}
	return node, height, err
}

func (r *resolver) alias(in *yaml.Node, depth int) (*Node, int, error) {
	target := r.anchors[in.Alias]
	if target == nil {
		return nil, 0, fmt.Errorf("line %d has an alias inside its own anchor; write the value out", in.Line)
	}
	if r.size += target.size; r.size > r.limits.Bytes {
		return nil, 0, fmt.Errorf("by line %d, aliases expand it past the limit of %d KiB; use fewer of them", in.Line, r.limits.Bytes>>10)
	}
	if depth+target.height > r.limits.Depth {
		return nil, 0, r.tooDeep(in.Line)
	}
	return target.node, target.height, nil
}

func (r *resolver) tooDeep(line int) error {
	return fmt.Errorf("line %d is nested more than %d levels deep; flatten it", line, r.limits.Depth)
}

func isNull(in *yaml.Node) bool { return in.Kind == yaml.ScalarNode && in.ShortTag() == "!!null" }

func scalar(in *yaml.Node) (*Node, error) {
	if isNull(in) {
		return &Node{Line: in.Line}, nil
	}
	plain := in.Style == 0
	if plain && hasMisplacedOddSpace(in.Value) {
		return nil, errOddSpace(in.Line)
	}
	return &Node{Kind: Scalar, Line: in.Line, Text: in.Value, Plain: plain}, nil
}

func (r *resolver) collection(in *yaml.Node, depth int) (*Node, int, error) {
	if depth >= r.limits.Depth {
		return nil, 0, r.tooDeep(in.Line)
	}
	children, tallest := make([]*Node, len(in.Content)), 0
	for i, content := range in.Content {
		child, height, err := r.resolve(content, depth+1)
		if err != nil {
			return nil, 0, err
		}
		children[i], tallest = child, max(tallest, height)
	}
	if in.Kind == yaml.SequenceNode {
		return &Node{Kind: List, Line: in.Line, Items: children}, tallest + 1, nil
	}
	fields, err := pair(in.Content, children)
	return &Node{Kind: Map, Line: in.Line, Fields: fields}, tallest + 1, err
}

// pair makes fields of alternating keys and values. A map's own keys beat merged ones, and an earlier merge a later.
func pair(written []*yaml.Node, resolved []*Node) ([]Field, error) {
	fields := make([]Field, 0, len(resolved)/2)
	lines := map[string]int{}
	var merged []*Node
	for i := 0; i < len(resolved); i += 2 {
		key, value, line := resolved[i], resolved[i+1], written[i].Line
		isMerge := written[i].ShortTag() == "!!merge"
		switch {
		case isMerge && value.Kind == List:
			merged = append(merged, value.Items...)
		case isMerge:
			merged = append(merged, value)
		case key.Kind != Scalar:
			return nil, fmt.Errorf("line %d has a key that is not text; quote it, or render the file if it is a template", line)
		case lines[key.Text] > 0:
			return nil, fmt.Errorf("line %d has a duplicate of the key on line %d; keep one", line, lines[key.Text])
		default:
			lines[key.Text] = line
			fields = append(fields, Field{Key: key.Text, Line: line, Value: value})
		}
	}
	for _, source := range merged {
		if source.Kind != Map {
			return nil, fmt.Errorf("line %d is merged with <<, but is not a map; merge only maps", source.Line)
		}
		for _, field := range source.Fields {
			if lines[field.Key] == 0 {
				lines[field.Key] = field.Line
				fields = append(fields, field)
			}
		}
	}
	return fields, nil
}
