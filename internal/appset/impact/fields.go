package impact

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// changedFields returns the fields in which two manifests differ, sorted, and whether any of them is certain to.
func changedFields(before, after template.Object) (fields []FieldChange, certain bool) {
	var d diff
	d.objects(make([]string, 0, 8), before, after)
	slices.SortStableFunc(d.fields, func(a, b FieldChange) int { return cmp.Compare(a.Path, b.Path) })
	return d.fields, d.certain
}

// diff walks two manifests at once.
type diff struct {
	fields  []FieldChange
	certain bool
}

func (d *diff) values(path []string, before, after any) {
	wasCertain := d.certain
	d.field(path, before, after)

	wasObject, _ := before.(template.Object)
	isObject, _ := after.(template.Object)
	d.objects(path, wasObject, isObject)

	wasList, _ := before.([]any)
	isList, _ := after.([]any)
	d.lists(path, wasList, isList)

	// An opaque value may stand for the very object or list that the other side has.
	if d.certain && !wasCertain && len(wasObject)+len(isObject)+len(wasList)+len(isList) > 0 {
		d.certain = !template.IsOpaqueValue(before) && !template.IsOpaqueValue(after)
	}
}

func (d *diff) objects(path []string, before, after template.Object) {
	// What a template does not fill in is shared by all that is rendered from it.
	if reflect.ValueOf(before).UnsafePointer() == reflect.ValueOf(after).UnsafePointer() {
		return
	}
	if slices.Equal(path, specPath) {
		before, after = d.alignSources(before, after)
	}
	first := len(d.fields)
	d.members(path, before, after)

	// A parameter of Helm, Jsonnet or a plugin has its name beside its value.
	for i := first; i < len(d.fields); i++ {
		if field := &d.fields[i]; isBelow(field.Path, path, "value") {
			field.ParameterBefore, _ = before["name"].(string)
			field.ParameterAfter, _ = after["name"].(string)
		}
	}
}

func isBelow(dotted string, path []string, key string) bool {
	return strings.HasSuffix(dotted, "."+key) && dotted == strings.Join(path, ".")+"."+key
}

func (d *diff) members(path []string, before, after template.Object) {
	common := 0
	for key, was := range before {
		is, stays := after[key]
		if stays {
			common++
		}
		d.values(append(path, key), was, is)
	}
	if common == len(after) {
		return
	}
	for key, is := range after {
		if _, had := before[key]; !had {
			d.values(append(path, key), nil, is)
		}
	}
}

// field compares two values, but not what is in them.
func (d *diff) field(path []string, before, after any) {
	was, had := textOf(path, before)
	is, has := textOf(path, after)
	if had == has && was == is {
		return
	}
	change := FieldChange{Path: strings.Join(path, ".")}
	if had {
		change.Before = new(was)
	}
	if has {
		change.After = new(is)
	}
	d.fields = append(d.fields, change)
	mayStay := template.IsOpaque(change.Path) || was != is && template.MayBeEqual(was, is)
	d.certain = d.certain || !mayStay
}

// textOf takes for absent the empty fields that Argo CD drops when it writes a set back.
func textOf(path []string, value any) (text string, present bool) {
	switch value := value.(type) {
	case nil, []any:
		return "", false
	case template.Object:
		if slices.Equal(path, automatedPath) { // This one counts even with nothing in it.
			return "{}", true
		}
		return "", false
	case string:
		return value, value != "" || countsIfEmpty(path)
	case bool:
		if !value && !countsIfEmpty(path) {
			return "", false
		}
		return strconv.FormatBool(value), true
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), true
	default:
		return fmt.Sprint(value), true
	}
}

var (
	specPath      = []string{"spec"}
	sourcesPath   = []string{"spec", "sources"}
	automatedPath = []string{"spec", "syncPolicy", "automated"}
)

func countsIfEmpty(path []string) bool {
	last := len(path) - 1
	isSwitch := path[last] == "enabled" || strings.HasSuffix(path[last], ".enabled")
	return isSwitch || slices.Contains(path[:last], "valuesObject")
}

func (f FieldChange) isOpaque() bool {
	return slices.ContainsFunc([]string{f.Path, ptr.Deref(f.Before, ""), ptr.Deref(f.After, "")}, template.IsOpaque)
}
