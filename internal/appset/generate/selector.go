package generate

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// selector is a label selector whose keys and values may be opaque.
type selector []metav1.LabelSelectorRequirement

// newSelector checks a selector as Argo CD does. A post-selector's values need not be fit for a label.
func newSelector(from *metav1.LabelSelector, onLabels bool) (selector, error) {
	s := requirementsOf(from)
	for _, r := range s {
		badKey := !template.IsOpaque(r.Key) && len(validation.IsQualifiedName(r.Key)) > 0
		badValue := onLabels && slices.ContainsFunc(r.Values, func(value string) bool {
			return !template.IsOpaque(value) && len(validation.IsValidLabelValue(value)) > 0
		})
		if badKey || badValue || !fitsItsOperator(r) {
			return nil, fmt.Errorf("its selector on %.80q is not valid", r.Key)
		}
	}
	return s, nil
}

func requirementsOf(from *metav1.LabelSelector) selector {
	if from == nil {
		return nil
	}
	s := slices.Clone(from.MatchExpressions)
	for key, value := range template.Sorted(from.MatchLabels) {
		s = append(s, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	return s
}

func fitsItsOperator(r metav1.LabelSelectorRequirement) bool {
	switch r.Operator {
	case metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn:
		return len(r.Values) > 0
	case metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist:
		return len(r.Values) == 0
	default:
		return false
	}
}

// matches reports whether the values can match. premise is all that decides it, and empty if they certainly do.
func (s selector) matches(values map[string]string, of row) (matched bool, premise string) {
	for _, r := range s {
		wanted := r.Operator == metav1.LabelSelectorOpIn || r.Operator == metav1.LabelSelectorOpExists
		switch found, depends := find(r, values, of); {
		case depends != "":
			premise = template.Digest(fmt.Sprint(premise, r.Key, r.Operator, r.Values, depends))
		case found != wanted:
			return false, ""
		}
	}
	return true, premise
}

// cost is that of one match, in steps.
func (s selector) cost() int {
	size := len(s)
	for _, r := range s {
		size += len(r.Values)
	}
	return size / 8
}

// find reports whether the key is there, with one of the requirement's values if it has any, or what that depends on.
func find(r metav1.LabelSelectorRequirement, values map[string]string, of row) (found bool, depends string) {
	fits := func(value string) bool {
		couldBe := func(listed string) bool { return template.CouldBe(listed, value) }
		return len(r.Values) == 0 || slices.ContainsFunc(r.Values, couldBe)
	}
	if template.IsOpaque(r.Key) { // Only a cluster generator's selector is a template.
		var candidates []string
		for key, value := range values {
			if template.CouldBe(r.Key, key) && fits(value) {
				candidates = append(candidates, key+"="+value)
			}
		}
		slices.Sort(candidates)
		return false, strings.Join(candidates, ",")
	}
	switch value, present := values[r.Key]; {
	case !present && (of.scope().MayLack(r.Key) || opaqueAbove(r.Key, values) != ""):
		return false, "?" + of.overrides + opaqueAbove(r.Key, values)
	case of.presumes(r.Key):
		return false, "?" + of.overrides + value
	case !present || !fits(value):
		return false, ""
	case template.IsOpaque(value) || len(r.Values) > 0 && !slices.Contains(r.Values, value):
		return false, "=" + value // An opaque value may be absent, too.
	default:
		return true, ""
	}
}

// opaqueAbove returns the opaque value that may hold a dotted path, if there is one.
func opaqueAbove(path string, values map[string]string) string {
	for i := range len(path) {
		if path[i] == '.' && template.IsOpaque(values[path[:i]]) {
			return values[path[:i]]
		}
	}
	return ""
}

// postSelect keeps the rows whose parameters can match.
func (e *Evaluator) postSelect(rows []row, from *metav1.LabelSelector) ([]row, error) {
	s, err := newSelector(from, false)
	if err != nil {
		return nil, err
	}
	var kept []row
	for _, r := range rows {
		values := e.valuesFor(s, r.params)
		if err := e.steps.Err(); err != nil {
			return nil, err
		}
		if matched, premise := s.matches(values, r); matched {
			r.premise += premise
			kept = append(kept, r)
		}
	}
	return kept, nil
}

// valuesFor returns the parameters that a post-selector may ask for, by their dotted paths.
func (e *Evaluator) valuesFor(s selector, params object) map[string]string {
	values := map[string]string{}
	template.Flatten("", params, func(path string, value any) {
		e.steps.Charge(1 + s.cost())
		isBelow := func(wanted metav1.LabelSelectorRequirement) bool { return strings.HasPrefix(wanted.Key, path) }
		if !slices.ContainsFunc(s, isBelow) {
			return
		}
		texts, isTexts := value.(map[string]string)
		if !isTexts || !e.since(sinceNestedValues) {
			values[path] = fmt.Sprint(value)
			return
		}
		for key, text := range texts {
			values[path+"."+key] = text
		}
	})
	return values
}
