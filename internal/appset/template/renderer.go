// Package template renders one template of an ApplicationSet as Argo CD does, in either dialect. Start at Renderer.
//
// It reads neither the environment nor the network, and its time and memory are bounded. What it cannot evaluate flows
// through as an opaque value.
package template

import (
	"errors"
	"reflect"
	"slices"
	"strings"
)

// Renderer renders templates, and remembers what their opaque values stand for. It is for one goroutine.
type Renderer struct {
	// GoTemplate and GoTemplateOptions are those of the ApplicationSet.
	GoTemplate        bool
	GoTemplateOptions []string
	// Steps is the work that is left.
	Steps Steps

	templates map[templateKey]*goTemplate
	patches   map[string]Object
	// expressions has what each placeholder came from.
	expressions map[string]string
	// expectsHidden is whether parameters may hold opaque values that are not among those.
	expectsHidden bool
	// tplDepth is how many calls of tpl are under way.
	tplDepth int
	// holders are the values of the present rendering that hold a map, and so grow when that is changed in place.
	// It is nil for a template that changes none.
	holders map[uintptr]reflect.Value
}

// NewRenderer returns a Renderer that has no steps yet.
func NewRenderer() *Renderer {
	return &Renderer{
		templates:   map[templateKey]*goTemplate{},
		patches:     map[string]Object{},
		expressions: map[string]string{},
	}
}

// Scope is what a template is filled in from.
type Scope struct {
	Params Object
	// Open is whether an opaque generator adds parameters of its own, so that any that is missing is opaque.
	Open bool
	// Overrides stands for the opaque parameters that a matrix or a merge may have laid over these.
	Overrides string
	// OfCluster is whether a cluster gave some of the parameters.
	OfCluster bool
}

// MayLack reports whether a parameter that is missing could come from an opaque generator.
// No generator is taken to add to a cluster's labels and annotations.
func (s Scope) MayLack(path string) bool {
	isMetadata := strings.HasPrefix(path, "metadata.labels") || strings.HasPrefix(path, "metadata.annotations")
	return s.Open && (!s.OfCluster || !isMetadata)
}

// IsTemplate reports whether a text may have something to fill in.
func IsTemplate(text string) bool { return strings.Contains(text, "{{") }

// Render fills in one template.
func (r *Renderer) Render(text string, scope Scope) (string, error) {
	switch {
	case !IsTemplate(text):
		return text, nil
	case r.GoTemplate:
		return r.renderGo(text, scope, "")
	default:
		return r.renderTags(text, scope)
	}
}

// RenderStrictly fills in a Go template, and fails with ErrMissingKey whatever the options say.
func (r *Renderer) RenderStrictly(text string, scope Scope) (string, error) {
	return r.renderGo(text, scope, "missingkey=error")
}

// RenderObject renders each string in free-form data, and each key.
func (r *Renderer) RenderObject(object Object, scope Scope) (Object, error) {
	rendered := make(Object, len(object))
	for key, value := range Sorted(object) {
		key, err := r.Render(key, scope)
		if err != nil {
			return nil, err
		}
		rendered[key], err = r.renderValue(value, scope)
		if err != nil {
			return nil, err
		}
	}
	return rendered, r.Steps.Spend(StepsPerMap + 2*len(object))
}

func (r *Renderer) renderList(list []any, scope Scope) ([]any, error) {
	rendered := make([]any, len(list))
	for i, value := range list {
		var err error
		rendered[i], err = r.renderValue(value, scope)
		if err != nil {
			return nil, err
		}
	}
	return rendered, r.Steps.Spend(len(list))
}

func (r *Renderer) renderValue(value any, scope Scope) (any, error) {
	switch typed := value.(type) {
	case string:
		r.Steps.Charge(len(typed) / 1024)
		if IsTemplate(typed) {
			return r.Render(typed, scope)
		}
	case []any:
		return r.renderList(typed, scope)
	case Object:
		return r.RenderObject(typed, scope)
	}
	return value, nil
}

// renderTags replaces each {{tag}} that names a string, and leaves any other as it is.
func (r *Renderer) renderTags(text string, scope Scope) (string, error) {
	if !slices.ContainsFunc(strings.Split(text, "\n"), hasTag) {
		return text, nil
	}
	var rendered strings.Builder
	for {
		literal, rest, opened := strings.Cut(text, "{{")
		rendered.WriteString(literal)
		if !opened {
			return rendered.String(), r.Steps.Spend(rendered.Len() / BytesPerStep)
		}
		tag, rest, closed := strings.Cut(rest, "}}")
		if !closed {
			return "", errors.New("one of its templates has a {{ without a }}")
		}
		rendered.WriteString(r.renderTag(tag, scope))
		if rendered.Len() > maxValueSize {
			return "", errTooLarge
		}
		text = rest
	}
}

func hasTag(line string) bool {
	_, tag, opened := strings.Cut(line, "{{")
	return opened && strings.Contains(tag, "}}")
}

func (r *Renderer) renderTag(tag string, scope Scope) string {
	r.Steps.Charge(1)
	name := strings.TrimSpace(tag)
	if value, known := scope.Params[name].(string); known {
		return value
	}
	if scope.MayLack(name) {
		return r.Parameter(name, scope.Overrides)
	}
	return "{{" + tag + "}}"
}
