package discovery

import (
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// signal is a sign that an object can show.
type signal func(*unstructured.Unstructured) bool

// is shows if a field's value matches a pattern. A field that is not there is empty.
func is(path, pattern string) signal {
	value := regexp.MustCompile("^(?i:" + pattern + ")$")
	return func(object *unstructured.Unstructured) bool { return value.MatchString(valueAt(path, object)) }
}

func condition(name string) signal {
	return is(`{.status.conditions[?(@.type=="`+name+`")].status}`, "true")
}

// has shows if a field is there, even empty.
func has(path ...string) signal {
	return func(object *unstructured.Unstructured) bool {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		return value != nil
	}
}

func annotated(key string) signal { return has("metadata", "annotations", key) }

func not(s signal) signal {
	return func(object *unstructured.Unstructured) bool { return !s(object) }
}

func always(*unstructured.Unstructured) bool { return true }
