package outputs

import "fleetcluster.dev/fleetcluster/api/v1alpha1"

// AsksFor reports whether an entry would give an annotation, if its object had the key.
func AsksFor(entry v1alpha1.AnnotationsSource, annotation string) bool {
	return entryResult{Object: Object{Entry: entry}}.asksFor(annotation)
}
