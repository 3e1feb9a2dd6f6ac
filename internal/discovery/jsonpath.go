package discovery

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// A set and its objects may be a tenant's, and a path could repeat a large field until the operator's memory is gone.
const (
	maxPathFields = 8
	// maxSignLength is past any name, URL or list of names.
	maxSignLength = 16 << 10
)

// templateOf takes a bare path as kubectl does.
func templateOf(path v1alpha1.JSONPath) string {
	if path == "" || strings.Contains(string(path), "{") {
		return string(path)
	}
	return "{." + strings.TrimLeft(string(path), "$.") + "}"
}

func checkPath(field string, path v1alpha1.JSONPath) error {
	parsed, err := jsonpath.Parse("", templateOf(path))
	if err != nil || branches(parsed.Root) {
		return invalid("%s: %s is not the JSONPath of one field; write it as .spec.region", field, quote(string(path)))
	}
	isText := func(node jsonpath.Node) bool { return node.Type() == jsonpath.NodeText }
	if len(slices.DeleteFunc(parsed.Root.Nodes, isText)) > maxPathFields {
		return invalid("%s: %s joins more than %d fields; use fewer", field, quote(string(path)), maxPathFields)
	}
	return nil
}

// branches reports whether a path has a loop, a union or a recursive descent, which could take any time,
// or a wildcard, which makes a value of each byte of a string.
func branches(node jsonpath.Node) bool {
	switch node := node.(type) {
	case *jsonpath.ListNode:
		return slices.ContainsFunc(node.Nodes, branches)
	case *jsonpath.FilterNode:
		return branches(node.Left) || branches(node.Right)
	case *jsonpath.IdentifierNode, *jsonpath.UnionNode, *jsonpath.RecursiveNode, *jsonpath.WildcardNode:
		return true
	default:
		return false
	}
}

// valueAt is textAt for a name or a sign. It is empty for one that is too long.
func valueAt(template string, object *unstructured.Unstructured) string {
	text, _ := textAt(template, object, maxSignLength)
	return text
}

// textAt is empty if any field in the template is missing, null or empty. It stops once the text is longer than limit.
// Several matches have a space between them, as in kubectl.
func textAt(template string, object *unstructured.Unstructured, limit int) (text string, fits bool) {
	if !strings.Contains(template, "{") {
		return template, true
	}
	parsed := jsonpath.New("")
	if err := parsed.Parse(template); err != nil {
		return "", true
	}
	parts, err := parsed.FindResults(object.Object)
	if err != nil {
		return "", true
	}
	var whole strings.Builder
	for _, matches := range parts {
		before := whole.Len()
		separator := ""
		for _, match := range matches {
			word := spell(match.Interface())
			if word == "" {
				continue
			}
			if whole.Len()+len(separator)+len(word) > limit {
				return "", false
			}
			whole.WriteString(separator)
			whole.WriteString(word)
			separator = " "
		}
		if whole.Len() == before {
			return "", true
		}
	}
	return whole.String(), true
}

// spell returns a string as it is, nothing for what is null or empty, and all else as JSON.
func spell(value any) string {
	if text, is := value.(string); is {
		return text
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	text := strings.TrimSpace(encoded.String())
	if text == "null" || text == "[]" || text == "{}" {
		return ""
	}
	return text
}
