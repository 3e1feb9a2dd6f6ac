package impact

import (
	"cmp"
	"slices"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// finding is a change, with what is generated for it before and after. Either of those can be nil.
type finding struct {
	ApplicationChange
	was, is *application
}

func (j *judgement) record(was, is *application, change ApplicationChange) {
	j.findings = append(j.findings, &finding{change, was, is})
}

// conclude puts the findings into the effect.
func (j *judgement) conclude() {
	slices.SortStableFunc(j.findings, func(a, b *finding) int { return cmp.Compare(a.Name, b.Name) })
	j.effect.Applications = slices.Grow(j.effect.Applications, len(j.findings))
	for _, f := range j.findings {
		f.Before = j.manifestOf(f.was)
		f.After = j.manifestOf(f.is)
		j.effect.Applications = append(j.effect.Applications, f.ApplicationChange)
	}
	j.effect.Refusals = sortRefusals(j.effect.Refusals)
}

// markPutOff notes the deletions that wait. Argo CD ends a reconcile before them if the API server refuses a name.
// They count all the same: they follow as soon as the name is mended, and no plan of that change would show them.
// An empty name puts off nothing on 3.6, which passes over it.
func (j *judgement) markPutOff() {
	blocks := func(r Refusal) bool { return r.Reason == InvalidName && r.Application != "" }
	if !slices.ContainsFunc(j.effect.Refusals, blocks) {
		return
	}
	for _, f := range j.findings {
		if f.Action == Deleted && f.Goes {
			f.Note = joinNotes(f.Note, "Argo CD puts that off while the set generates an invalid name")
		}
	}
}

func joinNotes(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

// manifestOf returns nil unless manifests are asked for.
func (j *judgement) manifestOf(a *application) template.Object {
	if a == nil || a.Manifest == nil || !j.keepManifests {
		return nil
	}
	return j.showObject(a.Manifest)
}

func (j *judgement) showObject(fields template.Object) template.Object {
	shown := make(template.Object, len(fields))
	for key, value := range fields {
		shown[j.show(key)] = j.showValue(value)
	}
	return shown
}

func (j *judgement) showValue(value any) any {
	switch value := value.(type) {
	case string:
		return j.show(value)
	case template.Object:
		return j.showObject(value)
	case []any:
		shown := make([]any, len(value))
		for i, each := range value {
			shown[i] = j.showValue(each)
		}
		return shown
	default:
		return value
	}
}
