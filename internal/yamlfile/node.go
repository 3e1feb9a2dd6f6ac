package yamlfile

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// Kind says what a Node holds.
type Kind int

// The kinds of Node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is a value with aliases and merge keys resolved. Aliases share nodes, so treat them as read-only.
type Node struct {
	Kind Kind
	Line int
	// Text is a Scalar as it was spelt: 1.10 stays 1.10. It is empty for every other kind.
	Text string
	// Plain is whether a Scalar had no quotes, and so may be meant as a number or a boolean.
	Plain  bool
	Items  []*Node
	Fields []Field
}

// Field is an entry of a Map. Keys are unique.
type Field struct {
	Key   string
	Line  int
	Value *Node
}

// Get returns the value of a Map's key. Where there is none it returns a Null on line 0, so calls can be chained.
func (n *Node) Get(key string) *Node {
	for _, field := range n.Fields {
		if field.Key == key {
			return field.Value
		}
	}
	return &Node{}
}

// Has is whether a Map has the key, if only with a null value.
func (n *Node) Has(key string) bool { return n.Get(key).Line > 0 }

// IsEmpty is whether the node is null, or an empty string, list or map.
func (n *Node) IsEmpty() bool { return n.Text == "" && len(n.Items) == 0 && len(n.Fields) == 0 }

// JSON returns the node as compact JSON with sorted keys.
// A scalar is a string unless it is a boolean or number that reads back as it was spelt.
func (n *Node) JSON() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(n.jsonValue()) // jsonValue gives only what can be encoded.
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

func (n *Node) jsonValue() any {
	switch n.Kind {
	case Scalar:
		if n.Plain && isLiteral(n.Text) {
			return json.RawMessage(n.Text)
		}
		return n.Text
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.jsonValue()
		}
		return items
	case Map:
		fields := make(map[string]any, len(n.Fields))
		for _, field := range n.Fields {
			fields[field.Key] = field.Value.jsonValue()
		}
		return fields
	default:
		return nil
	}
}

func isLiteral(text string) bool {
	if text == "true" || text == "false" {
		return true
	}
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && strconv.FormatFloat(number, 'f', -1, 64) == text && json.Valid([]byte(text))
}
