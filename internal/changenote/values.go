package changenote

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

const (
	// longestValue is in bytes, once it is quoted. It has room for any label, and for an ARN.
	longestValue = 130
	// leadIn is how much of two long values is shown before their first difference.
	leadIn = 20
	cut    = "..."
)

// shownChange is a change, and which of its values must not be shown.
type shownChange struct {
	clustersecret.Change
	hidesBefore, hidesAfter bool
}

// values returns both as they are shown.
func (c shownChange) values() (before, after string) {
	skip := 0
	// Where two values differ tells of both, so it must not be shown of one that is hidden.
	if !c.hidesBefore && !c.hidesAfter && max(len(quote(c.Before)), len(quote(c.After))) > longestValue {
		skip = startOfDifference(c.Before, c.After)
	}
	show := func(value string, hides bool) string {
		switch {
		case hides:
			return redact.Hidden
		case skip > 0:
			return cut + quote(value[skip:])
		default:
			return quote(value)
		}
	}
	return show(c.Before, c.hidesBefore), show(c.After, c.hidesAfter)
}

// startOfDifference returns the index of a character shortly before the first that differs.
func startOfDifference(a, b string) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	start := max(0, same-leadIn)
	for start > 0 && !utf8.RuneStart(a[start]) {
		start--
	}
	return start
}

// quote makes a value one short line. One that is cut is longer than longestValue.
func quote(value string) string {
	for end := range value {
		if len(strconv.Quote(value[:end])) >= longestValue {
			return strconv.Quote(value[:end]) + cut
		}
	}
	return strconv.Quote(value)
}

// printable is for the names in a record, which a person can edit.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
