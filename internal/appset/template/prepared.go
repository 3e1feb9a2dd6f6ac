package template

import (
	"maps"
	"slices"
)

// Prepared is free-form data that is ready to be rendered many times. It has only to fill in its templates.
type Prepared struct {
	// value is the data as it is written.
	value any
	// entries are those of an object that have a template, sorted. items are the same of a list.
	entries []entry
	items   []item
	// hasTemplate is whether there is one at any depth, and inKeys whether one of an object's own keys is.
	hasTemplate, inKeys bool
	// hasFewTexts is whether an object's templates are all its own strings, and no more than maxTexts.
	hasFewTexts bool
	// steps is what the rest costs. It is shared, but whoever reads the result still goes through it.
	steps int
}

type entry struct {
	key string
	*Prepared
}

func (e entry) isNested() bool {
	_, isText := e.value.(string)
	return !isText
}

type item struct {
	index int
	*Prepared
}

// Prepare finds the templates in free-form data, which must not change from then on.
func Prepare(object Object) *Prepared {
	p := &Prepared{value: object, steps: StepsPerMap + 2*len(object)}
	for key := range object {
		p.inKeys = p.inKeys || IsTemplate(key)
	}
	for key, value := range Sorted(object) {
		child := prepareValue(value)
		if child.hasTemplate || p.inKeys { // Keys can come out the same, and then the last one wins.
			p.entries = append(p.entries, entry{key, child})
		} else {
			p.steps += child.steps
		}
	}
	p.hasTemplate = len(p.entries) > 0
	p.hasFewTexts = !p.inKeys && len(p.entries) <= maxTexts && !slices.ContainsFunc(p.entries, entry.isNested)
	return p
}

func prepareList(list []any) *Prepared {
	p := &Prepared{value: list, steps: len(list)}
	for i, value := range list {
		child := prepareValue(value)
		if child.hasTemplate {
			p.items = append(p.items, item{i, child})
		} else {
			p.steps += child.steps
		}
	}
	p.hasTemplate = len(p.items) > 0
	return p
}

func prepareValue(value any) *Prepared {
	switch typed := value.(type) {
	case string:
		return &Prepared{value: value, hasTemplate: IsTemplate(typed), steps: len(typed) / 1024}
	case []any:
		return prepareList(typed)
	case Object:
		return Prepare(typed)
	default:
		return &Prepared{value: value}
	}
}

// RenderObject renders each string in free-form data, and each key.
// What has no template is shared with the data and with every other result, so change only a copy.
func (r *Renderer) RenderObject(p *Prepared, scope Scope) (Object, error) {
	rendered, err := r.renderValue(p, scope)
	if err != nil {
		return nil, err
	}
	return rendered.(Object), nil // Prepare takes nothing else.
}

func (r *Renderer) renderValue(p *Prepared, scope Scope) (any, error) {
	if err := r.Steps.Spend(p.steps); err != nil {
		return nil, err
	}
	if !p.hasTemplate {
		return p.value, nil
	}
	switch value := p.value.(type) {
	case string:
		return r.Render(value, scope)
	case []any:
		return r.renderItems(slices.Clone(value), p.items, scope)
	}
	if p.hasFewTexts {
		return r.renderTexts(p, scope)
	}
	return r.renderEntries(p, scope)
}

func (r *Renderer) renderItems(list []any, items []item, scope Scope) ([]any, error) {
	for _, each := range items {
		rendered, err := r.renderValue(each.Prepared, scope)
		if err != nil {
			return nil, err
		}
		list[each.index] = rendered
	}
	return list, nil
}

func (r *Renderer) renderEntries(p *Prepared, scope Scope) (Object, error) {
	object := maps.Clone(p.value.(Object))
	if p.inKeys {
		clear(object)
	}
	for _, each := range p.entries {
		key, err := r.Render(each.key, scope)
		if err != nil {
			return nil, err
		}
		object[key], err = r.renderValue(each.Prepared, scope)
		if err != nil {
			return nil, err
		}
	}
	return object, nil
}
