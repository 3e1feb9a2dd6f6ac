package generate

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// leak makes opaque a map that several rows share, if they are not overridden alike.
// Argo CD merges into that map in place, so one row's override shows in the others, in any order.
func (e *Evaluator) leak(before, after []row) {
	type sharedMap struct {
		origin *row
		key    string
	}
	sharers := map[sharedMap][]int{}
	for i, r := range before {
		for key, origin := range r.shared {
			sharers[sharedMap{origin, key}] = append(sharers[sharedMap{origin, key}], i)
		}
	}
	for shared, indexes := range sharers {
		isOverridden := func(i int) bool {
			return !reflect.DeepEqual(before[i].params[shared.key], after[i].params[shared.key])
		}
		if len(indexes) < 2 || !slices.ContainsFunc(indexes, isOverridden) {
			continue
		}
		all := make([]any, len(indexes))
		for j, i := range indexes {
			all[j] = after[i].params[shared.key]
		}
		leaked := e.unsettle(shared.key, all)
		if !template.IsOpaque(template.Canonical(leaked)) {
			continue
		}
		cause := fmt.Sprintf("its merge overrides %s, which Argo CD shares among the rows of a matrix; "+
			"give that in the matrix's second generator", shared.key)
		for _, i := range indexes {
			after[i].params = maps.Clone(after[i].params)
			after[i].params[shared.key] = leaked
			after[i] = after[i].because(cause)
		}
	}
}

// unsettle returns what may be any of some values: opaque where they differ, and known where they do not.
func (e *Evaluator) unsettle(path string, values []any) any {
	distinct := map[string]bool{}
	for _, value := range values {
		text := template.Canonical(value)
		distinct[text] = true
		if err := e.steps.Spend(3 + len(text)/template.BytesPerStep); err != nil {
			return nil
		}
	}
	if len(distinct) == 1 {
		return values[0]
	}
	byKey := map[string][]any{}
	for i, value := range values {
		if !template.IsMap(value) {
			return e.renderer.Parameter(path, slices.Sorted(maps.Keys(distinct)))
		}
		for entry := reflect.ValueOf(value).MapRange(); entry.Next(); {
			key := entry.Key().String()
			if byKey[key] == nil {
				if err := e.steps.Spend(len(values)); err != nil {
					return nil
				}
				byKey[key] = make([]any, len(values))
			}
			byKey[key][i] = entry.Value().Interface()
		}
	}
	merged := object{}
	texts := map[string]string{}
	for key, each := range byKey {
		merged[key] = e.unsettle(path+"."+key, each)
		texts[key], _ = merged[key].(string)
	}
	if _, isTexts := values[0].(map[string]string); isTexts {
		return texts
	}
	return merged
}
