// Package nearmiss finds the labels that nearly match a selector, and are most likely slips.
package nearmiss

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// Set is an ApplicationSet as it is after the change, under its name in the report.
type Set struct {
	generate.Lookups
	Name string
}

// Index has the selectors of some ApplicationSets.
type Index struct {
	// sets has who selects each label. One with no value stands for a selector that asks only for the key.
	sets map[report.Label][]string
	// values has those that are selected, by key.
	values map[string][]string
	// nearKeys has, for each key that has been looked up, the selected keys that it nearly is.
	nearKeys map[string][]string
	lookups  []Set
}

// NewIndex returns one for all the sets of an Argo CD.
func NewIndex(lookups []Set) *Index {
	x := &Index{
		sets:     map[report.Label][]string{},
		values:   map[string][]string{},
		nearKeys: map[string][]string{},
		lookups:  lookups,
	}
	for _, set := range lookups {
		for _, requirement := range set.Requirements {
			if len(requirement.Values) == 0 {
				x.add(report.Label{Key: requirement.Key}, set.Name)
			}
			for _, value := range requirement.Values {
				x.add(report.Label{Key: requirement.Key, Value: value}, set.Name)
			}
		}
	}
	return x
}

func (x *Index) add(label report.Label, set string) {
	if x.sets[label] == nil {
		x.values[label.Key] = append(x.values[label.Key], label.Value)
	}
	if !slices.Contains(x.sets[label], set) {
		x.sets[label] = append(x.sets[label], set)
	}
}

// Of returns the near misses among a cluster's labels, sorted.
func (x *Index) Of(labels map[string]string) []report.NearMiss {
	var misses []report.NearMiss
	add := func(own, selected report.Label) {
		misses = append(misses, report.NearMiss{Label: own, Selector: selected, ApplicationSets: x.sets[selected]})
	}
	for key, value := range labels {
		own := report.Label{Key: key, Value: value}
		for _, selected := range x.values[key] {
			if isNearValue(value, selected) && !x.isMeant(own, selected) {
				add(own, report.Label{Key: key, Value: selected})
			}
		}
		for _, near := range x.keysNear(key) {
			if _, has := labels[near]; !has {
				add(own, x.closestUnder(near, value))
			}
		}
	}
	slices.SortFunc(misses, func(a, b report.NearMiss) int {
		return cmp.Or(cmp.Compare(a.Label.Key, b.Label.Key), cmp.Compare(a.Selector.Key, b.Selector.Key),
			cmp.Compare(a.Selector.Value, b.Selector.Value))
	})
	return misses
}

// isMeant reports whether a value that is like a selected one is most likely no slip, as it is selected too.
// Two spellings of one word are a slip wherever a set takes only the other.
func (x *Index) isMeant(own report.Label, selected string) bool {
	if !strings.EqualFold(own.Value, selected) && !isSameSwitch(own.Value, selected) {
		return x.sets[own] != nil
	}
	takesOnlyTheOther := func(set string) bool { return !slices.Contains(x.sets[own], set) }
	return !slices.ContainsFunc(x.sets[report.Label{Key: own.Key, Value: selected}], takesOnlyTheOther)
}

// keysNear has none for a key that some set uses as it is.
func (x *Index) keysNear(key string) []string {
	near, known := x.nearKeys[key]
	if known {
		return near
	}
	if !slices.ContainsFunc(x.lookups, func(set Set) bool { return set.NamesLabel(key) }) {
		near = slices.DeleteFunc(slices.Collect(maps.Keys(x.values)), func(selected string) bool {
			return !isNearKey(key, selected)
		})
	}
	x.nearKeys[key] = near
	return near
}

// closestUnder returns the selector on a key that a value comes closest to.
func (x *Index) closestUnder(key, value string) report.Label {
	if slices.Contains(x.values[key], value) {
		return report.Label{Key: key, Value: value}
	}
	return report.Label{Key: key, Value: x.values[key][0]}
}

// isNearKey also holds where one has a prefix that the other lacks, such as an inventory's section.
func isNearKey(own, selected string) bool {
	hasPrefix := func(long, short string) bool {
		return strings.HasSuffix(long, "."+short) || strings.HasSuffix(long, "/"+short)
	}
	return isMisspelt(own, selected) || hasPrefix(own, selected) || hasPrefix(selected, own)
}

func isNearValue(own, selected string) bool {
	return own != selected && selected != "" && (isMisspelt(own, selected) || isSameSwitch(own, selected))
}

// switches are the ways in which people say on, and off.
var switches = [][]string{{"true", "yes", "on", "enabled", "deployed"}, {"false", "no", "off", "disabled"}}

func isSameSwitch(a, b string) bool {
	return slices.ContainsFunc(switches, func(words []string) bool {
		return slices.Contains(words, strings.ToLower(a)) && slices.Contains(words, strings.ToLower(b))
	})
}

// isMisspelt reports whether two names differ only in case and punctuation, or by one slip in one word.
// Short words and numbers do not count, as ebs and efs, or ring1 and ring2, are different things.
func isMisspelt(a, b string) bool {
	wordsOfA := wordsOf(a)
	wordsOfB := wordsOf(b)
	if strings.Join(wordsOfA, "") == strings.Join(wordsOfB, "") {
		return true
	}
	if len(wordsOfA) != len(wordsOfB) {
		return false
	}
	slips := 0
	for i, word := range wordsOfA {
		if word == wordsOfB[i] {
			continue
		}
		if max(len(word), len(wordsOfB[i])) < 4 || !isOneSlip(word, wordsOfB[i]) {
			return false
		}
		slips++
	}
	return slips == 1
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), unicode.IsPunct)
}

// isOneSlip reports whether one letter is added, dropped or replaced, or two are swapped. Labels are ASCII.
func isOneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a = a[1:]
		b = b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a = a[:len(a)-1]
		b = b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return (swapped || len(a) <= 1 && len(b) <= 1) && !strings.ContainsFunc(a+b, unicode.IsDigit)
}
