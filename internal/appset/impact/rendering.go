package impact

import (
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// digestLength is that of the short hashes which status keeps.
const digestLength = 16

// SpecDigest tells apart all that decides what an Application renders: its sources and its destination.
// It is the same for a generated manifest and for the live Application, to which Argo CD adds empty fields.
// It is empty if a part is opaque.
func SpecDigest(spec template.Object) string {
	return shortDigest(template.Object{"sources": sourcesOf(spec), "destination": spec["destination"]})
}

// SourcesDigest is SpecDigest without the destination. It also takes Argo CD's accounts of a comparison and of a sync.
func SourcesDigest(spec template.Object) string {
	return shortDigest(sourcesOf(spec))
}

// sourcesOf picks as Argo CD does.
func sourcesOf(spec template.Object) any {
	for _, field := range []string{"sourceHydrator", "sources", "source"} {
		if sources := withoutEmptyValues(spec[field]); sources != nil {
			return sources
		}
	}
	return nil
}

func shortDigest(value any) string {
	value = withoutEmptyValues(value)
	isOpaque := false
	template.Flatten("", value, func(path string, leaf any) {
		isOpaque = isOpaque || template.IsOpaque(path) || template.IsOpaqueValue(leaf)
	})
	if value == nil || isOpaque {
		return ""
	}
	return template.Digest(template.Canonical(value))[:digestLength]
}

// withoutEmptyValues returns nil for a value that Argo CD would leave out.
func withoutEmptyValues(value any) any {
	switch typed := value.(type) {
	case template.Object:
		kept := template.Object{}
		for key, member := range typed {
			if key != "valuesObject" { // That is the user's own, where an empty value counts.
				member = withoutEmptyValues(member)
			}
			if member != nil {
				kept[key] = member
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	case []any:
		if len(typed) == 0 {
			return nil
		}
		kept := make([]any, len(typed))
		for i, element := range typed {
			kept[i] = withoutEmptyValues(element)
		}
		return kept
	}
	if value == "" || value == false {
		return nil
	}
	return value
}

// noteRendering tells whether an update changes what an Application renders. live can be nil.
func (j *judgement) noteRendering(change *ApplicationChange, was, is *application, live *LiveApplication) {
	change.Rolls = j.syncsAfter(was, is, live)
	if j.isGuard {
		change.SpecBefore = was.specDigest()
		change.SpecAfter = is.specDigest()
	}
}

func (a *application) specDigest() string {
	spec, _ := a.Manifest["spec"].(template.Object)
	return SpecDigest(spec)
}

// syncsAfter reports whether an Application may sync by itself once it is updated.
func (j *judgement) syncsAfter(was, is *application, live *LiveApplication) bool {
	switch {
	case live == nil:
		return is.maySync() && !j.to.set.SyncsInSteps()
	case j.to.set.SyncsInSteps(), j.to.set.IgnoresDifferences():
		// RollingSync turns the live policy off, if Argo CD has that feature on. The order is then the set's own.
		return live.Automated
	default:
		return is.maySync() || live.Automated && !was.maySync()
	}
}

// maySync reports whether it has an automated sync policy, or that is opaque.
func (a *application) maySync() bool {
	automated, _ := template.LookUp(a.Manifest, automatedPath)
	_, isPolicy := automated.(template.Object)
	return isPolicy && a.automated("enabled") != false || template.IsOpaqueValue(automated)
}

// altersRendering is true of a field that decides what is rendered or where it goes, and of an opaque value that may hold one.
func (f FieldChange) altersRendering() bool {
	isPatch := f.Path == "spec.(templatePatch)" || template.IsOpaque(f.Path)
	return isPatch || strings.HasPrefix(f.Path, "spec.source") || strings.HasPrefix(f.Path, "spec.destination")
}

// AltersRendering reports whether it is an update that may change what the Application renders.
func (a ApplicationChange) AltersRendering() bool {
	return a.Action == Updated && (len(a.Fields) == 0 || slices.ContainsFunc(a.Fields, FieldChange.altersRendering))
}

// LosesItsSource reports whether an update leaves empty a part of where an Application comes from, or goes to.
func (a ApplicationChange) LosesItsSource() bool {
	return a.Emptied && slices.ContainsFunc(a.Fields, func(field FieldChange) bool {
		parts := strings.Split(field.Path, ".")
		// spec.source.path, spec.sources.0.path and spec.destination.namespace are, and Helm's values lie deeper.
		isDirect := len(parts) == 3 || len(parts) == 4 && parts[1] == "sources"
		return isDirect && field.altersRendering()
	})
}
