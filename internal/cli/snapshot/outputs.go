package snapshot

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/outputs"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

// outputEntries returns those of all the FleetClusters' annotationsFrom, by the ConfigMap that they name.
func (t *taking) outputEntries() map[types.NamespacedName][]v1alpha1.AnnotationsSource {
	entries := map[types.NamespacedName][]v1alpha1.AnnotationsSource{}
	for _, fc := range t.fleetClusters {
		for _, entry := range fc.Spec.AnnotationsFrom {
			if ref := entry.ConfigMapRef; ref != nil {
				key := types.NamespacedName{Namespace: fc.Namespace, Name: ref.Name}
				entries[key] = append(entries[key], entry)
			}
		}
	}
	return entries
}

// shownOutput hides a ConfigMap's value if an annotation that it gives is hidden.
// One that the operator refuses is left empty, so that it gives no annotation in a plan either.
func (p privacy) shownOutput(entries []v1alpha1.AnnotationsSource, key string, stored []byte) []byte {
	text, err := yamlfile.Text(stored)
	value := strings.TrimSpace(text)
	if err != nil || outputs.CredentialIn(value, nil) != "" {
		return []byte{}
	}
	for _, entry := range entries {
		if value != "" && p.hidesAnnotation(entry.Prefix+key, value) {
			return []byte(redact.Hidden)
		}
	}
	return stored
}

// hideFields hides the fields of a set's object that give a hidden annotation, or a part of one.
func (p privacy) hideFields(object *unstructured.Unstructured, annotations map[string]string) {
	const shortestPart = 8
	for key, value := range annotations {
		if !p.hidesAnnotation(key, value) {
			continue
		}
		gives := func(text string) bool {
			return text == value || len(text) >= shortestPart && strings.Contains(value, text)
		}
		for field, member := range object.Object {
			if field == "metadata" {
				member, _, _ = unstructured.NestedFieldNoCopy(object.Object, field, "annotations")
			}
			hideTexts(member, gives)
		}
	}
}

// hideTexts changes a map or a list in place, and returns any other value as it may be shown.
func hideTexts(value any, isHidden func(string) bool) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			value[key] = hideTexts(member, isHidden)
		}
	case []any:
		for i, item := range value {
			value[i] = hideTexts(item, isHidden)
		}
	case string:
		if isHidden(value) {
			return redact.Hidden
		}
	}
	return value
}
