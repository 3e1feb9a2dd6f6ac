package inventory

import (
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// maxKeyLength is that of a Kubernetes key with the longest prefix.
const maxKeyLength = 253 + len("/") + 63

// place is what a value at a path becomes.
type place struct {
	path, key string
	isLabel   bool
	// isBare is whether the path is in the map of labelsAt or annotationsAt. For the map itself, the key is empty.
	isBare bool
	// section is the part of the file whose loss would take the label or the bare key along, or empty.
	section string
}

func placeOf(ref *v1alpha1.InventoryReference, path string) place {
	label, isLabel := below(path, ref.LabelsAt)
	annotation, isAnnotation := below(path, ref.AnnotationsAt)
	switch {
	case isLabel && (!isAnnotation || len(label) < len(annotation)): // If one map is inside the other, the inner one counts.
		return place{path: path, key: label, isLabel: true, isBare: true, section: labelsAt}
	case isAnnotation:
		return place{path: path, key: annotation, isBare: true, section: annotationsAt}
	}

	at := place{path: path, key: path}
	head, _, nested := strings.Cut(path, ".")
	inLabelSection := slices.Contains(labelSections, head)
	// A glob is not tried on more than a key can hold, which bounds its time.
	at.isLabel = inLabelSection || glob.Matches(path[:min(len(path), maxKeyLength)], ref.LabelGlobs()...)
	if inLabelSection || at.isLabel && nested && !strings.Contains(path, "/") && isLabelKey(head) {
		at.section = head
	}
	return at
}

// labelSources says what makes a label of the place.
func (p place) labelSources() string {
	if p.isBare {
		return "the map that " + labelsAt + " names"
	}
	return "themes, workloads and inventoryRef.labels"
}

func headOf(path string) string {
	head, _, _ := strings.Cut(path, ".")
	return head
}

// below returns the rest of a path that is at or under a map.
func below(path, mapPath string) (string, bool) {
	rest, found := strings.CutPrefix(path, mapPath)
	if mapPath == "" || !found {
		return "", false
	}
	key, nested := strings.CutPrefix(rest, ".")
	return key, rest == "" || nested && key != ""
}

// leadsToBareKeys reports whether a path is that of labelsAt or annotationsAt, or is on the way there.
func leadsToBareKeys(ref *v1alpha1.InventoryReference, path string) bool {
	_, toLabels := below(ref.LabelsAt, path)
	_, toAnnotations := below(ref.AnnotationsAt, path)
	return toLabels || toAnnotations
}

// pathOf returns where a section is in a file. It is empty for a map of bare keys that ref does not ask for.
func pathOf(ref *v1alpha1.InventoryReference, section string) string {
	switch section {
	case labelsAt:
		return ref.LabelsAt
	case annotationsAt:
		return ref.AnnotationsAt
	}
	return section
}

func reservedPrefix(key string) (string, bool) {
	lower := strings.ToLower(key)
	for _, prefix := range []string{"fleetcluster.dev/", "argocd.argoproj.io/"} {
		if strings.HasPrefix(lower, prefix) {
			return prefix, true
		}
	}
	return "", false
}

func belongsToTool(key string, isAnnotation bool) bool {
	if !strings.Contains(key, "/") { // Each tool has a prefix, and most keys are spared the globs.
		return false
	}
	if isAnnotation {
		return toolkeys.IsUnsafeAnnotation(strings.ToLower(key))
	}
	return toolkeys.IsTrackingLabel(key)
}
