package template

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
)

var patchDirective = regexp.MustCompile(`"\$(patch|retainKeys|setElementOrder|deleteFromPrimitiveList)`)

// Patch returns an Application's manifest with a templatePatch applied.
func (r *Renderer) Patch(manifest Object, templatePatch string, scope Scope) (Object, error) {
	patch, err := r.renderPatch(manifest, templatePatch, scope)
	if err != nil {
		return nil, err
	}
	patched := r.mergePatch(manifest, patch)

	// A patch cannot change the project.
	project := TextAt(manifest, "spec", "project")
	if spec, _ := patched["spec"].(Object); spec["project"] != project {
		patched = r.mergePatch(patched, Object{"spec": Object{"project": project}})
	}
	// The finalizers are the only list of an Application that is merged.
	if added, _ := LookUp(patch, []string{"metadata", "finalizers"}); added != nil {
		both := slices.Concat(Finalizers(patch), Finalizers(manifest))
		slices.Sort(both)
		var all []any
		for _, finalizer := range slices.Compact(both) {
			all = append(all, finalizer)
		}
		patched = r.mergePatch(patched, Object{"metadata": Object{"finalizers": all}})
	}
	return patched, r.Steps.Err()
}

// Finalizers returns those of a manifest. A list that is opaque counts as one.
func Finalizers(manifest Object) []string {
	value, _ := LookUp(manifest, []string{"metadata", "finalizers"})
	list, _ := value.([]any)
	if IsOpaqueValue(value) {
		list = []any{value}
	}
	finalizers := make([]string, len(list))
	for i, each := range list {
		finalizers[i], _ = each.(string)
	}
	return finalizers
}

func (r *Renderer) renderPatch(manifest Object, templatePatch string, scope Scope) (Object, error) {
	parts, err := r.patchParts(templatePatch, scope)
	if err != nil {
		return nil, err
	}
	text := joinParts(parts)
	if IsOpaque(text) {
		return r.opaquePatch(manifest, parts), nil
	}
	patch, err := r.parsePatch(text)
	if err != nil {
		return nil, err
	}
	return patch, checkHelmValues(manifest, patch)
}

func (r *Renderer) patchParts(templatePatch string, scope Scope) ([]part, error) {
	if r.GoTemplate {
		return r.renderParts(templatePatch, scope, "")
	}
	text, err := r.Render(templatePatch, scope)
	return []part{{text: text}}, err
}

// parsePatch returns a value that is shared.
func (r *Renderer) parsePatch(text string) (Object, error) {
	patch, known := r.patches[text]
	if known {
		return patch, nil
	}
	if err := r.Steps.Spend(len(text) / 2); err != nil {
		return nil, err
	}
	if err := DecodeYAML([]byte(text), &patch); err != nil {
		return nil, YAMLError(err, "its templatePatch does not render to a YAML object")
	}
	if patchDirective.MatchString(Canonical(patch)) {
		return nil, NotEvaluated("its templatePatch has a directive such as $patch, which is not evaluated")
	}
	r.patches[text] = patch
	return patch, nil
}

// checkHelmValues fails as Argo CD does, which has no schema by which to merge below the keys of valuesObject.
func checkHelmValues(manifest, patch Object) error {
	valuesOf := func(application Object) Object {
		value, _ := LookUp(application, []string{"spec", "source", "helm", "valuesObject"})
		values, _ := value.(Object)
		return values
	}
	base := valuesOf(manifest)
	for key, value := range Sorted(valuesOf(patch)) {
		kind := reflect.ValueOf(value).Kind()
		if (kind == reflect.Map || kind == reflect.Slice) && kind == reflect.ValueOf(base[key]).Kind() {
			return fmt.Errorf("its template and its templatePatch both give the Helm values under %.80q, "+
				"which Argo CD cannot merge", key)
		}
	}
	return nil
}

// mergePatch is a JSON merge patch.
func (r *Renderer) mergePatch(base, patch Object) Object {
	merged := make(Object, len(base)+len(patch))
	r.Steps.Charge(StepsPerMap + len(base) + len(patch))
	maps.Copy(merged, base)
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(merged, key)
		case Object:
			under, _ := base[key].(Object)
			merged[key] = r.mergePatch(under, value)
		default:
			merged[key] = value
		}
	}
	return merged
}
