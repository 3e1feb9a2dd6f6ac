package discovery

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/outputs"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// maxAnnotationLength is the CRD's limit for a value of spec.annotations.
const maxAnnotationLength = 64 << 10

// valuePath is an entry of labelsFrom or annotationsFrom.
type valuePath struct {
	from SetField
	key  string
	path v1alpha1.JSONPath
}

// value is what an object has at a valuePath. At most one of the other fields is set, and none if it has nothing.
type value struct {
	valuePath
	text       string
	credential outputs.Credential
	// unfit is for a value that no label or annotation can hold.
	unfit bool
}

func valuePathsOf(spec v1alpha1.FleetClusterSetSpec) []valuePath {
	var paths []valuePath
	for _, key := range slices.Sorted(maps.Keys(spec.LabelsFrom)) {
		paths = append(paths, valuePath{LabelsFrom, key, spec.LabelsFrom[key]})
	}
	for _, key := range slices.Sorted(maps.Keys(spec.AnnotationsFrom)) {
		paths = append(paths, valuePath{AnnotationsFrom, key, spec.AnnotationsFrom[key]})
	}
	return paths
}

func (s *Set) checkValuePath(p valuePath) error {
	field := "spec." + string(p.from)
	template := templateOf(p.path)
	switch {
	case p.from == LabelsFrom && (!isQualifiedName(p.key) || strings.HasPrefix(p.key, v1alpha1.Prefix)):
		return invalid("%s: %s cannot be the key of a label; choose another", field, quote(p.key))
	case p.from == AnnotationsFrom && !isQualifiedName(strings.ToLower(p.key)):
		return invalid("%s: %s cannot be the key of an annotation; choose another", field, quote(p.key))
	case p.from == AnnotationsFrom && toolkeys.IsUnsafeAnnotation(p.key):
		return invalid("%s: %s belongs to a tool that would act on the Argo CD Secret; choose another key", field, quote(p.key))
	case s.Source.IsSecret() && strings.Contains(template, "{.data"):
		return invalid("%s: %s is in a Secret's data, which a set never reads; "+
			"name the key in the template's spec.annotationsFrom", field, quote(string(p.path)))
	}
	return checkPath(field, p.path)
}

func isQualifiedName(key string) bool { return len(validation.IsQualifiedName(key)) == 0 }

// field is the name of the FleetCluster's field that takes the value.
func (p valuePath) field() string {
	if p.from == LabelsFrom {
		return inLabels + p.key
	}
	return inSpecAnnotations + p.key
}

// specField is where the key is in the FleetCluster's spec, which wins over its metadata.
func (p valuePath) specField() string {
	if p.from == LabelsFrom {
		return inSpecLabels + p.key
	}
	return p.field()
}

// readValues keeps no credential, and no more text than a Secret's annotations can hold.
func (s *Set) readValues(object *unstructured.Unstructured) []value {
	var values []value
	room := apivalidation.TotalAnnotationSizeLimitB
	for _, p := range s.valuePaths {
		longest := validation.LabelValueMaxLength
		if p.from == AnnotationsFrom {
			longest = min(maxAnnotationLength, room)
		}
		text, fits := textAt(templateOf(p.path), object, longest)
		if p.from == AnnotationsFrom {
			room -= len(text)
		}
		values = append(values, p.accept(text, fits))
	}
	return values
}

func (p valuePath) accept(text string, fits bool) value {
	v := value{valuePath: p, credential: outputs.CredentialIn(text, nil), unfit: !fits}
	if v.credential != "" || strings.TrimSpace(text) == "" {
		return v
	}
	if p.from == LabelsFrom {
		text = strings.ReplaceAll(text, "+", "_") // No label can have the + of v1.34.1+k3s1.
		v.unfit = len(validation.IsValidLabelValue(text)) > 0
	}
	if !v.unfit {
		v.text = text
	}
	return v
}

// refusing returns a cluster whose values have none of its source's tokens and passwords.
func (c Cluster) refusing(tokens []string) Cluster {
	if len(tokens) == 0 {
		return c
	}
	c.values = slices.Clone(c.values)
	for i, v := range c.values {
		if credential := outputs.CredentialIn(v.text, tokens); credential != "" {
			c.values[i] = value{valuePath: v.valuePath, credential: credential}
		}
	}
	return c
}

func (v value) isMissing() bool { return v.text == "" && v.credential == "" && !v.unfit }

// describe names the key, the path and the fault, and never the value.
func (v value) describe() string {
	entry := fmt.Sprintf("%s %s at %s", v.from, v.key, v.path)
	switch {
	case v.credential != "":
		return fmt.Sprintf("%s (it is %s, which every viewer of the cluster could read)", entry, v.credential)
	case v.unfit && v.from == LabelsFrom:
		return entry + " (no label can hold it; use annotationsFrom)"
	case v.unfit:
		return entry + " (an annotation holds 64 KiB, and all of them 256 KiB)"
	default:
		return entry
	}
}

// What follows from a value that is lacking.
const (
	notRegistered = "the cluster is not registered until then"
	isSuspended   = "the FleetCluster is suspended until then, so that it is not registered"
	lastIsKept    = "any last value is kept"
	formerAreKept = lastIsKept + ", even of a key that was taken out of labelsFrom or annotationsFrom"
)

// valueProblems returns one problem for the values that are bad, and one for those that are missing.
func valueProblems(object ObjectRef, lacking []value, consequence string) error {
	var bad, missing []string
	for _, v := range lacking {
		if v.isMissing() {
			missing = append(missing, v.describe())
		} else {
			bad = append(bad, v.describe())
		}
	}
	report := func(reason, fault string, entries []string) error {
		if len(entries) == 0 {
			return nil
		}
		return problem.New(reason, "%s has %s for %s; fix the object or the path, or give the key in the template; %s",
			object, fault, excerpt(problem.Names(entries)), consequence)
	}
	return errors.Join(
		report(v1alpha1.ReasonValueInvalid, "a bad value", bad),
		report(v1alpha1.ReasonValueMissing, "no value", missing),
	)
}

// keepLastValues is for a FleetCluster whose object lacks values. One that is not registered yet is suspended without them.
func (m *merge) keepLastValues(object ObjectRef, g given, current *v1alpha1.FleetCluster) error {
	var neverHad []value
	for _, v := range g.lacking {
		m.leave(v.field())
		m.leave(v.specField())
		if !m.have.has(v.field()) && !m.have.has(v.specField()) {
			neverHad = append(neverHad, v)
		}
	}
	if len(neverHad) == 0 {
		return valueProblems(object, g.lacking, lastIsKept)
	}
	m.keepFormerValues(neverHad, g, current)
	if neverRegistered(current) {
		m.give.add([]string{"spec", "suspend"}, true)
		return valueProblems(object, g.lacking, isSuspended)
	}
	return valueProblems(object, g.lacking, formerAreKept)
}

// keepFormerValues leaves what the set no longer asks for, as a value that has never come may be meant to replace it.
func (m *merge) keepFormerValues(neverHad []value, g given, current *v1alpha1.FleetCluster) {
	for name, origin := range lastAppliedTo(current).Origins {
		if origin.isValue() && !m.give.has(objectField(name)) && !g.decided.Has(objectField(name)) {
			m.leave(name)
		}
	}
	for _, v := range neverHad {
		asks := func(entry v1alpha1.AnnotationsSource) bool {
			return v.from == AnnotationsFrom && outputs.AsksFor(entry, v.key)
		}
		if slices.ContainsFunc(current.Spec.AnnotationsFrom, asks) && !slices.ContainsFunc(g.Spec.AnnotationsFrom, asks) {
			m.leave("spec.annotationsFrom")
		}
	}
}

// neverRegistered is false until the operator has looked, since a FleetCluster that is restored has no status.
func neverRegistered(fc *v1alpha1.FleetCluster) bool {
	seen := fc.Status.ObservedGeneration > 0 || fc.Spec.Suspend
	return seen && fc.Status.Name == "" && fc.Status.ArgoCDSecretRef == nil
}
