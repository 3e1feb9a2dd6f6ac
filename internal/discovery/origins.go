package discovery

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// SetField is the field of a set's spec that gave a label or an annotation. Users store it.
type SetField string

// The fields that give keys, besides those of Override.
const (
	Template        SetField = "template"
	CopyLabels      SetField = "copyLabels"
	CopyAnnotations SetField = "copyAnnotations"
	LabelsFrom      SetField = "labelsFrom"
	AnnotationsFrom SetField = "annotationsFrom"
	// LastValue is for a key that another field gave, and that stays while labelsFrom or annotationsFrom lacks a value.
	LastValue SetField = "lastValue"
	// WholeSpec stands for any of them, on a FleetCluster whose record does not say which.
	WholeSpec SetField = "spec"
)

// Override returns the field of an entry of spec.overrides.
func Override(index int) SetField { return SetField(fmt.Sprintf("overrides[%d]", index)) }

// ReadsObject reports whether the field takes its values from the object.
func (f SetField) ReadsObject() bool {
	return f == CopyLabels || f == CopyAnnotations || f == LabelsFrom || f == AnnotationsFrom
}

// isValue reports whether a key of this origin stands for a value of labelsFrom or annotationsFrom.
func (f SetField) isValue() bool { return f == LabelsFrom || f == AnnotationsFrom || f == LastValue }

// Origins tells what in its set gave a FleetCluster each key. A key that it lacks was set by a person.
type Origins struct {
	Set    types.NamespacedName
	Object ObjectRef
	// Labels is about metadata.labels, and the others about spec.labels and spec.annotations.
	Labels, SpecLabels, SpecAnnotations map[string]SetField
}

// The parts of a FleetCluster whose keys go on its Argo CD Secret, as the names of their fields begin.
const (
	inLabels          = "metadata.labels."
	inSpecLabels      = "spec.labels."
	inSpecAnnotations = "spec.annotations."
)

var keyedParts = []string{inLabels, inSpecLabels, inSpecAnnotations}

// objectField returns the field in which the object would give the same label or annotation as a field does.
func objectField(name string) string {
	if key, inSpec := strings.CutPrefix(name, inSpecLabels); inSpec {
		return inLabels + key
	}
	return name
}

// OriginsOf returns false for a FleetCluster that is in no set.
func OriginsOf(fc *v1alpha1.FleetCluster) (Origins, bool) {
	set, inSet := SetOf(fc)
	if !inSet {
		return Origins{}, false
	}
	last := lastAppliedTo(fc)
	have := fieldsOf(fc)
	gave := last.givenBy(set, fc, have, nil)
	within := func(part string) map[string]SetField {
		origins := map[string]SetField{}
		for name, key := range have.keysIn(part) {
			if gave[name] == have.digest(name) {
				origins[key] = cmp.Or(last.Origins[name], WholeSpec)
			}
		}
		return origins
	}
	return Origins{
		Set:             set,
		Object:          last.Object,
		Labels:          within(inLabels),
		SpecLabels:      within(inSpecLabels),
		SpecAnnotations: within(inSpecAnnotations),
	}, true
}
