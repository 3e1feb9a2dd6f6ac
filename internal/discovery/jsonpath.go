package discovery

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// A set and its objects may be a tenant's, and a path could repeat a large field until the operator's memory is gone.
const (
	maxPathFields = 8
	// maxJoinedLength is past any name or label.
	maxJoinedLength = 1024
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

// valueAt is empty if any field in the template is missing, null or empty. It stops once the value is too long to be of use.
func valueAt(template string, object *unstructured.Unstructured) string {
	if !strings.Contains(template, "{") {
		return template
	}
	parsed := jsonpath.New("")
	if err := parsed.Parse(template); err != nil {
		return ""
	}
	parts, err := parsed.FindResults(object.Object)
	if err != nil {
		return ""
	}
	var value strings.Builder
	for _, part := range parts {
		if len(part) == 0 || part[0].Interface() == nil {
			return ""
		}
		before := value.Len()
		err := parsed.PrintResults(&value, part[:min(len(part), maxJoinedLength)])
		if err != nil || value.Len() == before {
			return ""
		}
		if value.Len() > maxJoinedLength {
			break
		}
	}
	return value.String()
}
