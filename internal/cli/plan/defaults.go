package plan

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
)

// openAPISchema is as much of a custom resource's schema as gives its defaults.
type openAPISchema struct {
	Kinds      []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
	Default    any                       `json:"default"`
	Properties map[string]*openAPISchema `json:"properties"`
	Items      *openAPISchema            `json:"items"`
}

// addDefaults gives a manifest that differs from its live object the defaults of its CRD, as the API server would.
// Otherwise a default could not be told from a field that the manifest has dropped.
func (r *run) addDefaults(ctx context.Context, changes []objectChange, concerns concerns) {
	schemas := map[schema.GroupVersionKind]*openAPISchema{}
	for _, change := range changes {
		concern := concerns.aboutChange(change)
		if concern == nil || change.before == nil || change.after == nil || !concern.differs(change.before, change.after) {
			continue
		}
		kind := change.after.GroupVersionKind()
		if _, asked := schemas[kind]; !asked && isCustom(kind.GroupKind()) {
			schemas[kind] = r.Hub.schemaOf(ctx, kind)
		}
		schemas[kind].addDefaults(change.after.Object)
	}
}

// schemaOf is nil if the hub does not give it. A default then counts as a change, which errs towards unknown.
func (h *Hub) schemaOf(ctx context.Context, kind schema.GroupVersionKind) *openAPISchema {
	var document struct {
		Components struct {
			Schemas map[string]*openAPISchema `json:"schemas"`
		} `json:"components"`
	}
	request := h.Raw.Get().AbsPath("/openapi/v3/apis", kind.Group, kind.Version)
	encoded, err := request.SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil || json.Unmarshal(encoded, &document) != nil {
		return nil
	}
	for _, found := range document.Components.Schemas {
		if slices.Contains(found.Kinds, metav1.GroupVersionKind(kind)) {
			return found
		}
	}
	return nil
}

func (s *openAPISchema) addDefaults(value any) {
	if s == nil {
		return
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			s.Items.addDefaults(item)
		}
	case map[string]any:
		for name, property := range s.Properties {
			if value[name] == nil && property.Default != nil {
				value[name] = property.Default
			}
			property.addDefaults(value[name])
		}
	}
}
