// Package generate does what Argo CD's ApplicationSet controller does: it tells which Applications a set yields.
// Start at Parse and Evaluator.Generate.
//
// It reads neither the environment nor the network. What it cannot evaluate flows through as an opaque value.
// It takes three things for granted of what it cannot see:
//   - no generator replaces a cluster's labels, annotations or nameNormalized, or the server that a selector or a merge
//     goes by;
//   - an opaque value in a templatePatch stays below the key that it is indented under;
//   - a checkout stands for whichever branch a Git generator names.
package generate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	strictjson "sigs.k8s.io/json"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// object is free-form JSON.
type object = template.Object

// Set is an ApplicationSet. It never changes once it is parsed.
type Set struct {
	Namespace, Name string

	spec       setSpec
	generators []*generator
	rollout    rollout
	// keys are those of a cluster that it can read, and renderedKeys those that can alter an Application which stays.
	keys, renderedKeys Keys
	// err is why Argo CD cannot use the set either. unknownField names a field of the spec that we do not know.
	err          error
	unknownField string
}

type setSpec struct {
	Generators           []object `json:"generators"`
	GoTemplate           bool     `json:"goTemplate"`
	GoTemplateOptions    []string `json:"goTemplateOptions"`
	Template             object   `json:"template"`
	TemplatePatch        string   `json:"templatePatch"`
	ApplyNestedSelectors bool     `json:"applyNestedSelectors"`
	SyncPolicy           struct {
		ApplicationsSync            string `json:"applicationsSync"`
		PreserveResourcesOnDeletion bool   `json:"preserveResourcesOnDeletion"`
	} `json:"syncPolicy"`

	// These only delay or suppress updates.
	Strategy                     any `json:"strategy"`
	PreservedFields              any `json:"preservedFields"`
	IgnoreApplicationDifferences any `json:"ignoreApplicationDifferences"`
}

// rollout is what only delays or suppresses updates.
type rollout struct {
	digest                      string
	inSteps, ignoresDifferences bool
}

// takeRollout removes the fields that do not decide what is generated.
func (s *setSpec) takeRollout() rollout {
	fields := object{"strategy": s.Strategy, "preserved": s.PreservedFields, "ignored": s.IgnoreApplicationDifferences}
	rules, _ := s.IgnoreApplicationDifferences.([]any)
	s.Strategy = nil
	s.PreservedFields = nil
	s.IgnoreApplicationDifferences = nil
	return rollout{
		digest:             template.Digest(template.Canonical(withoutEmpty(fields))),
		inSteps:            template.TextAt(fields, "strategy", "type") == "RollingSync",
		ignoresDifferences: len(rules) > 0,
	}
}

// ignored is a field that we know, and that decides nothing here.
type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

// Parse reads a set from its JSON. It cannot fail: a broken set is unknown wherever it matters.
func Parse(data []byte) *Set {
	var manifest struct {
		Metadata struct{ Namespace, Name string }
		Spec     json.RawMessage
	}
	err := json.Unmarshal(data, &manifest)
	set := &Set{Namespace: manifest.Metadata.Namespace, Name: manifest.Metadata.Name}
	if err != nil {
		set.err = fmt.Errorf("it cannot be decoded (%w)", err)
	} else {
		set.unknownField, set.err = decode(manifest.Spec, &set.spec)
	}
	set.rollout = set.spec.takeRollout()
	set.spec.Template = withoutEmpty(set.spec.Template)
	for _, raw := range set.spec.Generators {
		g := parseGenerator(raw, 0)
		set.generators = append(set.generators, g)
		set.err = cmp.Or(set.err, g.firstError())
	}
	set.spec.Generators = nil
	set.keys = keysReadBy(set, true)
	set.renderedKeys = set.keys
	if !set.selectsAmongRows() {
		set.renderedKeys = keysReadBy(set, false)
	}
	return set
}

// decode returns the first field that into has no place for.
func decode[T any](data []byte, into *T) (unknownField string, err error) {
	unknown, err := strictjson.UnmarshalStrict(data, into, strictjson.DisallowUnknownFields)
	if err != nil {
		return "", fmt.Errorf("it cannot be decoded (%w)", err)
	}
	if len(unknown) > 0 {
		if field, ok := errors.AsType[strictjson.FieldError](unknown[0]); ok {
			return field.FieldPath(), nil
		}
	}
	return "", nil
}

// Broken reports whether the set cannot be decoded, so that nothing is known of its Applications.
func (s *Set) Broken() bool { return s.err != nil }

// Equal reports whether two sets generate the same. Either can be nil.
func (s *Set) Equal(other *Set) bool {
	if s == other || s == nil || other == nil {
		return s == other
	}
	return reflect.DeepEqual(s.spec, other.spec) &&
		s.unknownField == other.unknownField &&
		s.Broken() == other.Broken() &&
		slices.EqualFunc(s.generators, other.generators, func(a, b *generator) bool { return a.source == b.source })
}

// HasSameSpec is Equal, and also compares the fields that only delay or suppress updates.
func (s *Set) HasSameSpec(other *Set) bool {
	return s.Equal(other) && (s == other || s.rollout == other.rollout)
}

// ReadsClusters reports whether a cluster Secret can bear on what the set generates.
func (s *Set) ReadsClusters() bool {
	return s.has((*generator).readsClusters) || s.Broken() && len(s.generators) == 0
}

// ReadsGit reports whether the set has a Git generator. A nil set has none.
func (s *Set) ReadsGit() bool { return s.has((*generator).isGit) }

// PreservesResources reports whether the set has preserveResourcesOnDeletion.
func (s *Set) PreservesResources() bool { return s.spec.SyncPolicy.PreserveResourcesOnDeletion }

// SyncsInSteps reports whether the set has the strategy RollingSync.
func (s *Set) SyncsInSteps() bool { return s.rollout.inSteps }

// IgnoresDifferences reports whether the set has ignoreApplicationDifferences.
func (s *Set) IgnoresDifferences() bool { return s.rollout.ignoresDifferences }

// MayKeepSpecs reports whether Argo CD may leave an Application as it is, though the set generates it differently.
func (s *Set) MayKeepSpecs() bool { return s.IgnoresDifferences() || !(ArgoCD{}).Updates(s) }

// selectsAmongRows reports whether a selector can decide from which parameters an Application is made, and not only whether it is.
func (s *Set) selectsAmongRows() bool {
	joinsClusters := func(g *generator) bool {
		return len(g.children) > 1 && g.children[0].hasClusters() && g.children[1].hasClusters()
	}
	return len(s.generators) > 1 || s.HasFlatList() || s.has((*generator).isMerge) || s.has(joinsClusters)
}

// HasFlatList reports whether a generator lists its clusters in one row. A nil set has none.
func (s *Set) HasFlatList() bool {
	return s.has(func(g *generator) bool { return g.clusters.FlatList })
}

// TemplatesNamespace reports whether its Applications may deploy to namespaces that depend on their parameters.
func (s *Set) TemplatesNamespace() bool {
	return template.IsTemplate(template.TextAt(s.spec.Template, "spec", "destination", "namespace")) ||
		strings.Contains(s.spec.TemplatePatch, "destination") ||
		s.has(func(g *generator) bool { return len(g.template) > 0 })
}

// Selects reports whether the set has Applications that exist only while a cluster Secret with these labels does.
func (s *Set) Selects(secretLabels labels.Set) bool {
	return slices.ContainsFunc(s.generators, func(g *generator) bool { return g.selects(secretLabels) })
}

func (g *generator) selects(secretLabels labels.Set) bool {
	switch g.kind {
	case kindMatrix:
		return slices.ContainsFunc(g.children, func(child *generator) bool { return child.selects(secretLabels) })
	case kindMerge: // Only the first generator of a merge decides what exists.
		return len(g.children) > 0 && g.children[0].selects(secretLabels)
	case kindClusters:
		// A selector that does not parse is a template, filled in by a matrix. It may well match.
		selector, err := metav1.LabelSelectorAsSelector(&g.clusters.Selector)
		return err != nil || selector.Matches(secretLabels)
	default:
		return g.kind == kindClusterDecision
	}
}

// has reports whether a generator at any depth passes a test. A nil set has none.
func (s *Set) has(test func(*generator) bool) bool {
	return s != nil && slices.ContainsFunc(s.generators, func(g *generator) bool { return g.has(test) })
}

// withoutEmpty drops the empty fields that Argo CD adds when it writes a template back, and that a manifest lacks.
func withoutEmpty(fields object) object {
	kept := object{}
	for key, value := range fields {
		switch typed := value.(type) {
		case nil:
			continue
		case object:
			if key == "valuesObject" || key == "labels" || key == "annotations" {
				break // These are the user's own, where an empty value counts.
			}
			typed = withoutEmpty(typed)
			if len(typed) == 0 && key != "automated" {
				continue
			}
			value = typed
		case string:
			if typed == "" {
				continue
			}
		}
		kept[key] = value
	}
	return kept
}
