package generate

import "fleetcluster.dev/fleetcluster/internal/appset/template"

// Contents returns a copy of the generators and the templates, from which all in an Application comes.
// A nil set has none.
func (s *Set) Contents() template.Object {
	if s == nil {
		return nil
	}
	generators := make([]any, len(s.generators))
	for i, generator := range s.generators {
		generators[i] = generator.raw
	}
	return template.Clone(object{"generators": generators, "template": s.spec.Template, "templatePatch": s.spec.TemplatePatch})
}
