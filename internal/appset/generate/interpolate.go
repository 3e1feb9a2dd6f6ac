package generate

import (
	"errors"
	"maps"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// interpolate fills in a generator's templates from the generator before it in a matrix.
func (e *Evaluator) interpolate(g *generator, outer row, depth int) (*generator, error) {
	if outer.isEmpty() || !g.isTemplated() {
		return g, nil
	}
	if len(g.children) > 0 && !e.goTemplate() {
		outer.open = false // A tag that is left may be a child's. See inherited.
	}
	raw, err := e.interpolateRaw(g, outer)
	if err != nil {
		return nil, err
	}
	if err := e.steps.Spend(100 + template.Size(raw)/template.ParsedBytesPerStep); err != nil {
		return nil, err
	}
	return parseGenerator(raw, depth), nil
}

// inherited is the outer row for the children of a nested matrix or merge, once that is interpolated.
// What that left in place may still be the outer generator's opaque parameters.
func (e *Evaluator) inherited(outer row) row {
	if !outer.open || e.goTemplate() {
		return row{}
	}
	return row{open: true, overrides: outer.overrides}
}

func (e *Evaluator) interpolateRaw(g *generator, outer row) (object, error) {
	fields, isObject := g.raw[g.kind].(object)
	if !isObject {
		return e.renderer.RenderObject(template.Prepare(g.raw), outer.scope())
	}
	values, _ := fields["values"].(object)
	fields = maps.Clone(fields)
	delete(fields, "values")
	if len(g.children) > 0 {
		delete(fields, "generators")
	}
	raw := maps.Clone(g.raw)
	raw[g.kind] = fields
	raw["template"] = g.template // The template is not used, but it can fail.
	rendered, err := e.renderer.RenderObject(template.Prepare(raw), outer.scope())
	if err != nil {
		return nil, err
	}
	raw = maps.Clone(rendered)
	delete(raw, "template")
	fields, _ = raw[g.kind].(object)
	if fields == nil {
		return raw, nil
	}
	fields = maps.Clone(fields)
	raw[g.kind] = fields
	if values != nil {
		fields["values"], err = e.interpolateValues(values, outer)
		if err != nil {
			return nil, err
		}
	}
	children := make([]any, len(g.children))
	for i, child := range g.children {
		children[i], err = e.interpolateRaw(child, outer)
		if err != nil {
			return nil, err
		}
		fields["generators"] = children
	}
	return raw, nil
}

// interpolateValues leaves a value that the outer generator cannot fill in to the generator that has it.
func (e *Evaluator) interpolateValues(values object, outer row) (object, error) {
	interpolated := object{}
	for key, value := range template.Sorted(values) {
		text, _ := value.(string)
		if !template.IsTemplate(text) {
			interpolated[key] = value
			continue
		}
		var err error
		if e.goTemplate() {
			interpolated[key], err = e.interpolateGoValue(text, outer)
		} else {
			interpolated[key], err = e.renderer.Render(text, template.Scope{Params: outer.params})
		}
		if err != nil {
			return nil, err
		}
	}
	return interpolated, nil
}

func (e *Evaluator) interpolateGoValue(text string, outer row) (string, error) {
	rendered, err := e.renderer.RenderStrictly(text, outer.scope())
	switch {
	case err == nil && !template.IsOpaque(rendered):
		return rendered, nil
	case !e.since(sinceNestedValues):
		return e.renderer.Render(text, outer.scope())
	case err == nil && !outer.open:
		return rendered, nil
	case err == nil: // It is filled in by whichever has all that it reads. See withValues.
		return e.renderer.Placeholder("", rendered) + eitherMark + text, nil
	case errors.Is(err, template.ErrMissingKey):
		return text, nil
	default:
		return "", err
	}
}

// eitherMark separates what an open outer row makes of a value from the value's template.
const eitherMark = "\uE002"

// withValues adds a generator's values, which are templates over its other parameters.
func (e *Evaluator) withValues(r row, values map[string]string, outer row) (row, error) {
	if len(values) == 0 {
		return r, nil
	}
	scope := r
	r.params = maps.Clone(r.params)
	e.steps.Charge(len(r.params) + len(values))
	nested := make(map[string]string, len(values))
	for key, text := range template.Sorted(values) {
		value, err := e.value(text, scope, outer)
		if err != nil {
			return r, err
		}
		if e.goTemplate() {
			nested[key] = value
			r.params["values"] = nested
		} else {
			r.params["values."+key] = value
		}
	}
	return r, nil
}

func (e *Evaluator) value(text string, own, outer row) (string, error) {
	byOuter, text, either := strings.Cut(text, eitherMark)
	if !either {
		text = byOuter
		if outer.open && !e.goTemplate() {
			own.open = true
			own.overrides += outer.overrides
		}
		return e.renderer.Render(text, own.scope())
	}
	// What comes of the cluster's own parameters is taken as it is, as in a template.
	own.open = true
	own.params = e.overridable(own, nil)
	byOwn, err := e.renderer.Render(text, own.scope())
	if err == nil && !template.IsOpaque(byOwn) && len(outer.clusters) == 0 {
		return byOwn, nil
	}
	if template.IsNotEvaluated(err) {
		return "", err
	}
	return e.renderer.Placeholder(text, byOuter+byOwn), nil
}
