package source

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

const (
	flattenFix     = "names a file, which is never opened; embed it with `kubectl config view --minify --flatten`"
	impersonateFix = "asks for impersonation, which Argo CD cannot do, and dropping it would raise privilege; " +
		"use a credential of that identity"
)

// Every other field of clientcmd's types is carried over. A test fails when client-go gains one.
var (
	// A context's namespace is only kubectl's default, and execExtension reads the one extension that counts.
	ignoredFields = []string{"extensions", "namespace"}
	refusedFields = map[string]string{
		"certificate-authority": flattenFix + ", or set connection.caData",
		"client-certificate":    flattenFix,
		"client-key":            flattenFix,
		"tokenFile":             "names a file, which is never opened; put the token itself in the field token",
		"as":                    impersonateFix,
		"as-uid":                impersonateFix,
		"as-groups":             impersonateFix,
		"as-user-extra":         impersonateFix,
		"auth-provider":         "has no equivalent in Argo CD; use a token, a client certificate, auth.gcp or auth.azure",
	}
)

// load gives clientcmd.Load one cluster or user, of type T, without the skipped fields. Its name in the result is "".
//
// Load cannot have the whole file. Measured: it drops a misspelt field and the first of two tokens in silence, fails on
// a broken entry that is not used and on the password 0123, quotes tokens in its errors, and allocates 153 MiB for
// 100 KB with aliases. The rest of clientcmd, its validation included, opens the paths in a kubeconfig.
func load[T any](kind string, body *yamlfile.Node, skipped map[string]bool, omitted *omissions) (*clientcmdapi.Config, error) {
	object, err := objectJSON(body, reflect.TypeFor[T](), skipped, omitted)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.Load(fmt.Appendf(nil, `{"%[1]ss":[{%[1]q:%[2]s}]}`, kind, object))
	if err != nil {
		return nil, invalid("the kubeconfig's %s has a value that client-go cannot read; "+
			"remove any unprintable character from it", kind)
	}
	return config, nil
}

// fieldsOf returns the fields of one of clientcmd's v1 types, by their names in a kubeconfig.
func fieldsOf(object reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range object.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = field.Type
	}
	return fields
}

// objectJSON checks a map against one of clientcmd's v1 types, while there are still line numbers to report.
func objectJSON(node *yamlfile.Node, object reflect.Type, skipped map[string]bool, omitted *omissions) (json.RawMessage, error) {
	if !node.IsMap() && !node.IsEmpty() {
		return nil, invalidAt(node.Line, "`field: value` lines are expected here; "+
			"check the indentation, and the space after each colon")
	}
	known := fieldsOf(object)
	fields := map[string]json.RawMessage{}
	for key, value := range node.Fields() {
		var err error
		switch name := key.Value; {
		case known[name] == nil:
			err = checkUnknown(key, value, slices.Sorted(maps.Keys(known)), omitted)
		case value.IsEmpty(), skipped[name], slices.Contains(ignoredFields, name):
		case refusedFields[name] != "":
			err = invalidAt(value.Line, "the field %s %s", name, refusedFields[name])
		default:
			fields[name], err = valueJSON(name, value, known[name], omitted)
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}

// valueJSON writes a value as its field's type needs it, so the password 0123 stays text.
func valueJSON(name string, node *yamlfile.Node, field reflect.Type, omitted *omissions) (json.RawMessage, error) {
	isData := field == reflect.TypeFor[[]byte]()
	switch kind := field.Kind(); {
	case kind == reflect.Pointer:
		return valueJSON(name, node, field.Elem(), omitted)
	case kind == reflect.Struct:
		return objectJSON(node, field, nil, omitted)
	case kind == reflect.Slice && !isData:
		return listJSON(name, node, field.Elem(), omitted)
	case kind == reflect.Bool:
		return boolJSON(name, node)
	case node.IsMap(), node.IsList():
		return nil, invalidAt(node.Line, "%s must be text; check the indentation, or quote it", name)
	case isEncrypted(node.Value):
		return nil, invalidAt(node.Line, "%s cannot be used: %v", name, errEncrypted)
	case node.Value == "REDACTED", node.Value == "DATA+OMITTED":
		return nil, invalidAt(node.Line, "%s was blanked by `kubectl config view`; run it with --flatten or --raw", name)
	case isData:
		return json.Marshal(dataOf(node.Value))
	}
	return json.Marshal(node.Value)
}

// dataOf removes the layer of base64 that a -data field should have. People also paste PEM there as it is.
func dataOf(value string) []byte {
	if decoded, encoded := yamlfile.DecodeText(value); encoded {
		return []byte(decoded)
	}
	return []byte(value)
}

// boolJSON takes the booleans of YAML 1.1, as kubectl does.
func boolJSON(name string, node *yamlfile.Node) (json.RawMessage, error) {
	switch strings.ToLower(node.Value) {
	case "true", "yes", "y", "on":
		return json.Marshal(true)
	case "false", "no", "n", "off":
		return json.Marshal(false)
	}
	return nil, invalidAt(node.Line, "%s must be true or false", name)
}

func listJSON(name string, node *yamlfile.Node, itemType reflect.Type, omitted *omissions) (json.RawMessage, error) {
	if !node.IsList() {
		return nil, invalidAt(node.Line, "%s must be a list; start each item with a dash", name)
	}
	var items []json.RawMessage
	for _, value := range node.Items() {
		item, err := valueJSON(name, value, itemType, omitted)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return json.Marshal(items)
}
