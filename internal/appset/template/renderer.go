// Package template renders one template of an ApplicationSet as Argo CD does, in either dialect. Start at Renderer.
//
// It reads neither the environment nor the network, and its time and memory are bounded. What it cannot evaluate flows
// through as an opaque value.
package template

import (
	"errors"
	"reflect"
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
	outputs   map[execution]output
	objects   map[filledObject]Object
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
		outputs:     map[execution]output{},
		objects:     map[filledObject]Object{},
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

// renderTags replaces each {{tag}} that names a string, and leaves any other as it is.
func (r *Renderer) renderTags(text string, scope Scope) (string, error) {
	if !hasTag(text) {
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

// hasTag reports whether a tag opens and closes on one line.
func hasTag(text string) bool {
	for line := range strings.Lines(text) {
		_, tag, opened := strings.Cut(line, "{{")
		if opened && strings.Contains(tag, "}}") {
			return true
		}
	}
	return false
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
