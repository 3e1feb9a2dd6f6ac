// Package glob is the one syntax of the patterns in our flags and fields. Argo CD's own patterns are not read here.
package glob

import (
	"path"
	"slices"
	"strings"
)

// Matches reports whether a key or a host matches any of the globs.
// The syntax is that of path.Match, except that a slash is a character like any other.
func Matches(key string, globs ...string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(withoutSlashes(glob), withoutSlashes(key)) // Globs are checked where they are given.
		return matched
	})
}

// MatchesExplicitPrefix is Matches, except that a key with a prefix matches only a glob that writes out the slash.
// It is for globs that take labels away, where team* must not reach team.example.com/tier.
func MatchesExplicitPrefix(key string, globs ...string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return strings.Contains(glob, "/") == strings.Contains(key, "/") && Matches(key, glob)
	})
}

// IsValid reports whether a glob is well formed. One that is not matches nothing.
func IsValid(glob string) bool {
	_, err := path.Match(withoutSlashes(glob), "")
	return err == nil
}

// withoutSlashes puts a character that no key has in the place of each slash.
func withoutSlashes(text string) string { return strings.ReplaceAll(text, "/", " ") }
