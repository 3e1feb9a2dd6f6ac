package template

import "maps"

// A source is the same for many clusters, and a destination is the same before and after a change.
// So a Renderer makes each such object only once, within these limits. It then needs no comparing either.
const (
	maxTexts   = 3
	maxObjects = 10_000
)

// filledObject is an object, with the output of each of its templates.
type filledObject struct {
	*Prepared
	texts [maxTexts]string
}

// renderTexts is renderEntries for an object that has few texts.
func (r *Renderer) renderTexts(p *Prepared, scope Scope) (Object, error) {
	filled := filledObject{Prepared: p}
	for i, each := range p.entries {
		r.Steps.Charge(each.steps)
		var err error
		filled.texts[i], err = r.Render(each.value.(string), scope)
		if err != nil {
			return nil, err
		}
	}
	if known := r.objects[filled]; known != nil {
		return known, nil
	}
	object := maps.Clone(p.value.(Object))
	for i, each := range p.entries {
		object[each.key] = filled.texts[i]
	}
	if len(r.objects) < maxObjects {
		r.objects[filled] = object
	}
	return object, nil
}
