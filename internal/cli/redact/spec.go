package redact

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// Spec hides, in place, the credentials in a decoded Application, or in the spec of a set.
func Spec(spec map[string]any) {
	// A parameter of Helm's or of a plugin has its name beside its value.
	name, _ := spec["name"].(string)
	for key, value := range spec {
		switch {
		case slices.Contains(publicFields, key):
		case key == "value":
			spec[key] = shownValue(name, value)
		default:
			spec[key] = shownValue(key, value)
		}
	}
}

// publicFields only seem to hold credentials, as in the label ecr-credentials: deployed.
var publicFields = []string{"labels", "matchLabels", "matchExpressions", "caData"}

func shownValue(name string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		Spec(value)
	case []any:
		for i, item := range value {
			value[i] = shownValue("", item)
		}
	case string:
		shown := Text(value)
		if assigned := name + ": " + value; shown == value && Text(assigned) != assigned {
			return Hidden
		}
		return shown
	}
	return value
}

// RestoreSpec undoes Spec, in place, for each value that another version of the spec would show alike.
func RestoreSpec(shown, other map[string]any) {
	otherShown := runtime.DeepCopyJSON(other)
	Spec(otherShown)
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
