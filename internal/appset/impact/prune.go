package impact

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// mayPrune reports whether an update can make an Application delete what it has deployed. live can be nil.
func (j *judgement) mayPrune(was, is *application, live *LiveApplication, fields []FieldChange) bool {
	if is.mayPrune() && !was.prunes() && slices.ContainsFunc(fields, FieldChange.switchesPruning) {
		return true
	}
	return j.prunesAfter(was, is, live) && slices.ContainsFunc(fields, FieldChange.givesMoreToPrune)
}

// prunesAfter reports whether an Application may prune by itself once it is updated.
func (j *judgement) prunesAfter(was, is *application, live *LiveApplication) bool {
	switch {
	case live == nil:
		return is.mayPrune()
	case j.to.set.SyncsInSteps(): // The set turns the live policy off, and then syncs by the template's.
		return is.mayPrune() || live.Prunes
	case j.to.set.IgnoresDifferences(), !was.prunes(): // The live policy may be kept apart, or the template's opaque.
		return live.Prunes
	default:
		return is.mayPrune()
	}
}

// switchesPruning is true of the fields that turn it on, and of an opaque value that may hold them.
func (f FieldChange) switchesPruning() bool {
	return f.isAtOrAbove("spec.syncPolicy.automated.prune") || f.isAtOrAbove("spec.syncPolicy.automated.enabled")
}

// givesMoreToPrune is true of a field that decides what is rendered, and of one that stops holding a prune back.
func (f FieldChange) givesMoreToPrune() bool {
	before := ptr.Deref(f.Before, "")
	switch {
	case strings.HasPrefix(f.Path, "spec.source"), f.isAtOrAbove("spec.destination.namespace"):
		return true
	case strings.HasPrefix(f.Path, "spec.syncPolicy.syncOptions"):
		return template.CouldBe(before, "Prune=false") || template.CouldBe(before, "Prune=confirm")
	case f.Path == "spec.syncPolicy.automated.allowEmpty":
		return f.After != nil
	default: // An opaque templatePatch may set anything.
		return f.Path == "spec.(templatePatch)" || template.IsOpaque(f.Path)
	}
}

func (f FieldChange) isAtOrAbove(path string) bool {
	below, found := strings.CutPrefix(path, f.Path)
	return found && (below == "" || below[0] == '.') || template.IsOpaque(f.Path)
}
