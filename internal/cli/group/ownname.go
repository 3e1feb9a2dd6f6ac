package group

import (
	"strings"
	"unicode"
)

// Much of what is said of a cluster has its name in it, such as the ARN of a role. Taking that out lets
// clusters that fare alike share a line. It is done only for one that would stand alone, as a name can be any word.

// ownName marks the place. It is a noncharacter, so no text has it.
const ownName = "\uFDD0"

// Alike groups what is said of some clusters by a key. For one that would stand alone, it takes the key without its name.
func Alike[T any](all []T, key func(T) string, withoutOwnName func(T) T) [][]T {
	var equal Ordered[string, T]
	for _, each := range all {
		equal.Add(key(each), each)
	}
	var alike Ordered[string, T]
	for _, members := range equal.All() {
		if len(members) == 1 {
			members[0] = withoutOwnName(members[0])
		}
		alike.Add(key(members[0]), members...)
	}
	var groups [][]T
	for _, members := range alike.All() {
		groups = append(groups, members)
	}
	return groups
}

// WithoutOwnName replaces a cluster's name wherever it is no part of a longer word.
func WithoutOwnName(text, name string) string {
	if name == "" || !strings.Contains(text, name) {
		return text
	}
	isInWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	parts := strings.Split(text, name)
	var joined strings.Builder
	joined.WriteString(parts[0])
	for i, after := range parts[1:] {
		before := parts[i]
		if strings.TrimRightFunc(before, isInWord) == before && strings.TrimLeftFunc(after, isInWord) == after {
			joined.WriteString(ownName)
		} else {
			joined.WriteString(name)
		}
		joined.WriteString(after)
	}
	return joined.String()
}

// WithOwnName puts the name back, or a placeholder if there are several clusters.
func WithOwnName(text string, clusters []Cluster) string {
	if len(clusters) == 1 {
		return strings.ReplaceAll(text, ownName, clusters[0].Name)
	}
	return strings.ReplaceAll(text, ownName, "<cluster>")
}
