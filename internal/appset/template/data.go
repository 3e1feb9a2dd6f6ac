package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"
)

// Object is free-form JSON, as Argo CD's parameters and templates are.
type Object = map[string]any

// Canonical encodes free-form data so that equal values give equal text.
func Canonical(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON or YAML.
	return strings.TrimSuffix(text.String(), "\n")
}

// WithFloats makes every number a float, as Argo CD's templates see them.
func WithFloats(element Object) Object {
	converted, _ := deepCopy(element, func(value any) any {
		if number, ok := value.(int64); ok {
			return float64(number)
		}
		return value
	}).(Object)
	return converted
}

// deepCopy copies free-form data, passing each value that holds no other through leaf.
func deepCopy(value any, leaf func(any) any) any {
	switch value := value.(type) {
	case Object:
		copied := make(Object, len(value))
		for key, each := range value {
			copied[key] = deepCopy(each, leaf)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, each := range value {
			copied[i] = deepCopy(each, leaf)
		}
		return copied
	case []Object:
		copied := make([]Object, len(value))
		for i, each := range value {
			copied[i] = Clone(each)
		}
		return copied
	case map[string]string:
		return maps.Clone(value)
	default:
		return leaf(value)
	}
}

// Clone copies free-form data at any depth.
func Clone(params Object) Object {
	copied, _ := deepCopy(params, func(value any) any { return value }).(Object)
	return copied
}

// Flatten visits each value in free-form data that is not a JSON object or array, by its dotted path.
func Flatten(prefix string, value any, visit func(path string, value any)) {
	switch value := value.(type) {
	case Object:
		for key, each := range value {
			Flatten(prefix+key+".", each, visit)
		}
	case []any:
		for i, each := range value {
			Flatten(prefix+strconv.Itoa(i)+".", each, visit)
		}
	default:
		visit(strings.TrimSuffix(prefix, "."), value)
	}
}

// LookUp follows a path. If that ends early, at a string, it returns the string.
func LookUp(value any, path []string) (_ any, found bool) {
	for _, key := range path {
		switch parent := value.(type) {
		case Object:
			value, found = parent[key]
		case map[string]string:
			value, found = parent[key]
		default:
			return value, false
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}

// TextAt returns the string at a path, or the opaque value that stands for a part of the way.
func TextAt(manifest Object, path ...string) string {
	value, found := LookUp(manifest, path)
	if text, _ := value.(string); found || IsOpaque(text) {
		return text
	}
	return ""
}

// IsMap reports whether a value is a map of any type.
func IsMap(value any) bool { return reflect.ValueOf(value).Kind() == reflect.Map }

// DecodeYAML refuses aliases that expand past MaxFileSize. The library counts their nodes, but not their bytes.
func DecodeYAML[T any](text []byte, into *T) error {
	if bytes.ContainsRune(text, '&') && bytes.ContainsRune(text, '*') {
		var shared any
		if err := yamlv2.Unmarshal(text, &shared); err != nil {
			return err
		}
		if Size(shared) > MaxFileSize {
			return errTooLarge
		}
	}
	return yaml.Unmarshal(text, into)
}

// YAMLError leaves out the library's message, which quotes the text.
func YAMLError(err error, message string) error {
	if IsNotEvaluated(err) {
		return err
	}
	return errors.New(message)
}

// Sorted visits a map by its keys, so that the first error is always the same.
func Sorted[V any](entries map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		keys := make([]string, 0, len(entries))
		for key := range entries {
			keys = append(keys, key)
		}
		slices.Sort(keys)
		for _, key := range keys {
			if !yield(key, entries[key]) {
				return
			}
		}
	}
}
