package yamlfile

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Node is the YAML library's node, with aliases and merge keys resolved. Aliases share nodes, so do not change one.
// Value is a scalar as it was written, so 1.10 stays 1.10. It is empty for a null.
type Node yaml.Node

// IsMap is whether the node is a map.
func (n *Node) IsMap() bool { return n.Kind == yaml.MappingNode }

// IsList is whether the node is a list.
func (n *Node) IsList() bool { return n.Kind == yaml.SequenceNode }

// IsNull is whether the node is null.
func (n *Node) IsNull() bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// IsExplicitNull is whether the node is a null that was written out, and not a key with nothing after it.
func (n *Node) IsExplicitNull() bool { return n.IsNull() && n.Style&yaml.TaggedStyle != 0 }

// IsEmpty is whether the node is absent, null, or an empty string, list or map.
func (n *Node) IsEmpty() bool { return n.Value == "" && len(n.Content) == 0 }

// Items returns the items of a list, and none for any other node.
func (n *Node) Items() []*Node {
	if !n.IsList() {
		return nil
	}
	var items []*Node
	for _, item := range n.Content {
		items = append(items, (*Node)(item))
	}
	return items
}

// Fields yields the keys and values of a map, and none for any other node.
func (n *Node) Fields() iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) {
		if !n.IsMap() {
			return
		}
		for pair := range slices.Chunk(n.Content, 2) {
			if !yield((*Node)(pair[0]), (*Node)(pair[1])) {
				return
			}
		}
	}
}

// Get returns the value of a map's key. An absent key gives an empty node, so calls can be chained.
func (n *Node) Get(name string) *Node {
	for key, value := range n.Fields() {
		if key.Value == name {
			return value
		}
	}
	return &Node{}
}

// Has is whether a map has the key, if only with a null value.
func (n *Node) Has(name string) bool { return n.Get(name).Kind != 0 }

// Equal is whether two nodes have the same value.
func (n *Node) Equal(other *Node) bool { return bytes.Equal(n.JSON(), other.JSON()) }

// JSON returns the node as compact JSON with sorted keys.
// A scalar is a string unless it is a boolean or number that reads back as it was written.
func (n *Node) JSON() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(n.jsonValue()) // jsonValue gives only what can be encoded.
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

func (n *Node) jsonValue() any {
	switch {
	case n.IsList():
		items := []any{}
		for _, item := range n.Items() {
			items = append(items, item.jsonValue())
		}
		return items
	case n.IsMap():
		fields := map[string]any{}
		for key, value := range n.Fields() {
			fields[key.Value] = value.jsonValue()
		}
		return fields
	case n.IsNull(), n.Kind == 0:
		return nil
	case n.Style == 0 && isLiteral(n.Value):
		return json.RawMessage(n.Value)
	}
	return n.Value
}

func isLiteral(text string) bool {
	number, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil && strconv.FormatFloat(number, 'f', -1, 64) == text && json.Valid([]byte(text))
	return isNumber || text == "true" || text == "false"
}
