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
	impersonateFix = "asks for impersonation, which Argo CD cannot do, and dropping it would raise privilege; use a credential of that identity"
)

// Every other field of clientcmd's types is carried over. A test fails when client-go gains one.
var (
	ignoredFields = []string{"extensions", "namespace"} // A context's namespace is only kubectl's default.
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
// Given a whole file, Load would drop any unknown field in silence, fail on unused entries, and quote its input.
// The rest of clientcmd, its validation included, opens the paths in a kubeconfig.
func load[T any](kind string, body *yamlfile.Node, skipped map[string]bool, omitted *omissions) (*clientcmdapi.Config, error) {
	object, err := omitted.objectJSON(body, reflect.TypeFor[T](), skipped)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.Load(fmt.Appendf(nil, `{"%[1]ss":[{%[1]q:%[2]s}]}`, kind, object))
	if err != nil {
		return nil, invalid("the kubeconfig's %s has a value that client-go cannot read; remove any unprintable character from it", kind)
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
func (o *omissions) objectJSON(node *yamlfile.Node, object reflect.Type, skipped map[string]bool) (json.RawMessage, error) {
	if !node.IsMap() && !node.IsEmpty() {
		return nil, invalidAt(node.Line, "`field: value` lines are expected here; check the indentation, and the space after each colon")
	}
	known, fields := fieldsOf(object), map[string]json.RawMessage{}
	for key, value := range node.Fields() {
		var err error
		switch name := key.Value; {
		case known[name] == nil:
			err = o.skipUnknown(key, value, slices.Sorted(maps.Keys(known)))
		case value.IsEmpty(), skipped[name], slices.Contains(ignoredFields, name):
		case refusedFields[name] != "":
			err = invalidAt(value.Line, "the field %s %s", name, refusedFields[name])
		default:
			fields[name], err = o.valueJSON(name, value, known[name])
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}

// valueJSON writes a value as its field's type needs it, so the password 0123 stays text.
func (o *omissions) valueJSON(name string, node *yamlfile.Node, field reflect.Type) (json.RawMessage, error) {
	isData := field == reflect.TypeFor[[]byte]()
	switch kind := field.Kind(); {
	case kind == reflect.Pointer:
		return o.valueJSON(name, node, field.Elem())
	case kind == reflect.Struct:
		return o.objectJSON(node, field, nil)
	case kind == reflect.Slice && !isData:
		return o.listJSON(name, node, field.Elem())
	case kind == reflect.Bool: // kubectl takes the booleans of YAML 1.1.
		if i := slices.Index([]string{"true", "yes", "y", "on", "false", "no", "n", "off"}, strings.ToLower(node.Value)); i >= 0 {
			return json.Marshal(i < 4)
		}
		return nil, invalidAt(node.Line, "%s must be true or false", name)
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

func (o *omissions) listJSON(name string, node *yamlfile.Node, item reflect.Type) (_ json.RawMessage, err error) {
	if !node.IsList() {
		return nil, invalidAt(node.Line, "%s must be a list; start each item with a dash", name)
	}
	items := make([]json.RawMessage, len(node.Content))
	for i, value := range node.Items() {
		if items[i], err = o.valueJSON(name, value, item); err != nil {
			return nil, err
		}
	}
	return json.Marshal(items)
}
