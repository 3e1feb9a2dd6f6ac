package impact

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// lists matches items by what they are known by, so that one that is inserted does not seem to change all the rest.
func (d *diff) lists(path []string, before, after []any) {
	if len(before) > 0 && len(before) == len(after) && &before[0] == &after[0] {
		return
	}
	isSameItem := func(was, is any) bool { return itemKey(path, was) == itemKey(path, is) }
	if slices.EqualFunc(before, after, isSameItem) {
		d.byPosition(path, before, after)
		return
	}
	were := itemKeys(path, before)
	are := itemKeys(path, after)
	if slices.ContainsFunc(slices.Concat(were, are), isUnknownKey) {
		d.byPosition(path, before, after)
		return
	}

	origins := matchItems(were, are)
	staying := slices.DeleteFunc(slices.Clone(origins), func(origin int) bool { return origin == noOrigin })
	if !slices.IsSorted(staying) {
		if slices.ContainsFunc(before, isText) { // Such items are values, which may have to be hidden one by one.
			d.byPosition(path, before, after)
			return
		}
		d.field(path, joinAt(were, slices.Sorted(slices.Values(staying))), joinAt(were, staying))
	}
	d.byOrigin(path, before, after, origins)
}

func (d *diff) byPosition(path []string, before, after []any) {
	for i := range max(len(before), len(after)) {
		d.item(path, i, itemAt(before, i), itemAt(after, i))
	}
}

// byOrigin takes a new item for an edit of the one that goes from its place.
func (d *diff) byOrigin(path []string, before, after []any, origins []int) {
	gone := slices.Clone(before)
	for _, origin := range origins {
		if origin != noOrigin {
			gone[origin] = nil
		}
	}
	next := 0
	for i, origin := range origins {
		if origin == noOrigin && itemAt(gone, next) == nil {
			d.item(path, i, nil, after[i])
			continue
		}
		if origin == noOrigin {
			origin = next
		}
		d.item(path, i, before[origin], after[i])
		gone[origin] = nil
		next = origin + 1
	}
	d.byPosition(path, gone, nil)
}

// item reports a parameter that comes or goes once, as its value has its name.
func (d *diff) item(path []string, index int, before, after any) {
	path = append(path, strconv.Itoa(index))
	first := len(d.fields)
	d.values(path, before, after)
	isValue := func(field FieldChange) bool { return isBelow(field.Path, path, "value") }
	if (before == nil || after == nil) && slices.ContainsFunc(d.fields[first:], isValue) {
		isName := func(field FieldChange) bool { return isBelow(field.Path, path, "name") }
		d.fields = append(d.fields[:first], slices.DeleteFunc(d.fields[first:], isName)...)
	}
}

func itemAt(list []any, i int) any {
	if i >= len(list) {
		return nil
	}
	return list[i]
}

func isText(item any) bool {
	_, is := item.(string)
	return is
}

// itemKey returns what an item is known by, or nothing.
func itemKey(path []string, item any) string {
	if text, is := item.(string); is {
		return text
	}
	object, _ := item.(template.Object)
	text := func(key string) string { return template.TextAt(object, key) }
	if slices.Equal(path, sourcesPath) {
		return strings.TrimSpace(text("repoURL") + " " + cmp.Or(text("chart"), text("path"), text("ref")))
	}
	return text("name")
}

func itemKeys(path []string, items []any) []string {
	keys := make([]string, len(items))
	for i, item := range items {
		keys[i] = itemKey(path, item)
	}
	return keys
}

func isUnknownKey(key string) bool { return key == "" || template.IsOpaque(key) }

const noOrigin = -1

// matchItems returns, for each key after, its index before. Those that repeat are matched in their order.
func matchItems(before, after []string) []int {
	indexes := map[string][]int{}
	for i, key := range before {
		indexes[key] = append(indexes[key], i)
	}
	origins := slices.Repeat([]int{noOrigin}, len(after))
	for i, key := range after {
		if left := indexes[key]; len(left) > 0 {
			origins[i] = left[0]
			indexes[key] = left[1:]
		}
	}
	return origins
}

func joinAt(keys []string, indexes []int) string {
	picked := make([]string, len(indexes))
	for i, index := range indexes {
		picked[i] = keys[index]
	}
	return strings.Join(picked, ", ")
}

// alignSources reports a spec's source that becomes sources, or the reverse, and returns both specs with sources.
func (d *diff) alignSources(before, after template.Object) (was, is template.Object) {
	switch {
	case hasOnlySource(before) && hasOnlySources(after):
		d.field(specPath, "source", "sources")
		return withSources(before), after
	case hasOnlySources(before) && hasOnlySource(after):
		d.field(specPath, "sources", "source")
		return before, withSources(after)
	default:
		return before, after
	}
}

func hasOnlySource(spec template.Object) bool {
	source, _ := spec["source"].(template.Object)
	return len(source) > 0 && spec["sources"] == nil
}

func hasOnlySources(spec template.Object) bool {
	sources, _ := spec["sources"].([]any)
	return len(sources) > 0 && spec["source"] == nil
}

func withSources(spec template.Object) template.Object {
	moved := maps.Clone(spec)
	moved["sources"] = []any{spec["source"]}
	delete(moved, "source")
	return moved
}
