package redact

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Value is the one rule for a field of an Application or of a set, given its dotted path or its parameter's name.
// It hides only the credential where it can tell that from the rest.
func (k Known) Value(path, value string) string {
	if isNamedCredential(path, value) && !isPublic(path) {
		return Hidden
	}
	shown, _ := hideInYAML(k.Without(value))
	shown = Text(shown)
	// A set cannot be evaluated without its patch.
	if path != "templatePatch" && (isCopy(shown) || slices.ContainsFunc(base64Texts(shown), credentials{all: k}.showIn)) {
		return Hidden
	}
	return shown
}

// isPublic is for fields that only seem to be named as credentials, as in the label ecr-credentials: deployed.
func isPublic(path string) bool { return containsAny("."+path, []string{".labels.", ".matchLabels."}) }

// Spec hides, in place, the credentials in a decoded Application, or in the spec of a set.
func (k Known) Spec(spec map[string]any) { edited(spec, nil, k.Value) }

// AddSpec adds what a set names as a credential, since its template can put that under any other name.
func (k Known) AddSpec(spec map[string]any) {
	edited(spec, nil, func(path, value string) string {
		_, found := hideInYAML(value)
		if isNamedCredential(path, value) && !isPublic(path) {
			found = append(found, named{path, value})
		}
		for _, credential := range slices.DeleteFunc(found, named.mayNameSecret) {
			for _, spelling := range spellings(credential.value) {
				k.add(spelling, Hidden)
			}
		}
		return value
	})
}

// named is a value that is named as a credential.
type named struct{ path, value string }

// mayNameSecret is for such as secret: external-dns, which is also the name of a chart and of a namespace.
func (n named) mayNameSecret() bool {
	name := letters(n.path)
	isName := len(validation.IsDNS1123Subdomain(n.value)) == 0
	return isName && (strings.HasSuffix(name, "secret") || strings.HasSuffix(name, "credentials"))
}

// edited changes, in place, each text and number in a value.
func edited(value any, path []string, edit func(path, value string) string) any {
	switch value := value.(type) {
	case map[string]any:
		name, _ := value["name"].(string)
		for key, member := range value {
			if key != "matchExpressions" && key != "caData" {
				value[key] = edited(member, memberPath(path, key, name), edit)
			}
		}
	case []any:
		previous := ""
		for i, item := range value {
			value[i] = edited(item, itemPath(path, previous), edit)
			previous, _ = item.(string)
		}
	case string:
		return edit(strings.Join(path, "."), value)
	case int64, float64:
		if edit(strings.Join(path, "."), fmt.Sprint(value)) == Hidden {
			return Hidden
		}
	}
	return value
}

// RestoreSpec undoes Spec, in place, for each value that another version of the spec would show alike.
func RestoreSpec(shown, other map[string]any) {
	otherShown := runtime.DeepCopyJSON(other)
	Known(nil).Spec(otherShown)
	restored(shown, other, otherShown)
}

func restored(shown, other, otherShown any) any {
	switch shown := shown.(type) {
	case map[string]any:
		members, _ := other.(map[string]any)
		shownMembers, _ := otherShown.(map[string]any)
		for key, member := range shown {
			shown[key] = restored(member, members[key], shownMembers[key])
		}
	case []any:
		items, _ := other.([]any)
		shownItems, _ := otherShown.([]any)
		for i := range min(len(shown), len(items)) {
			shown[i] = restored(shown[i], items[i], shownItems[i])
		}
	case string:
		if otherShown == shown {
			return other
		}
	}
	return shown
}
