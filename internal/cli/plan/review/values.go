package review

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

const (
	// maxValueLength is how many characters of a value are shown, and context how many equal ones beside a difference.
	maxValueLength = 100
	context        = 20
	// maxChangedLines is how many are shown of a value with several, such as Helm's values.
	maxChangedLines = 10

	absent = "(none)"
)

// sourcePrefix is what nearly every field of an update starts with.
var sourcePrefix = regexp.MustCompile(`^spec\.(source\.|sources\.\d+\.)?`)

// parameterSuffix is the position of a parameter in its list, which says less than its name.
var parameterSuffix = regexp.MustCompile(`\.\d+\.value$`)

func shortField(change report.FieldChange) string {
	field := sourcePrefix.ReplaceAllString(change.Field, "")
	if change.Parameter == "" {
		return field
	}
	return parameterSuffix.ReplaceAllLiteralString(field, "["+change.Parameter+"]")
}

// describeValue words the change of an Application's field, with one text for each line of it that changes.
func describeValue(change report.FieldChange) []string {
	field := shortField(change)
	was := linesOf(change.Before)
	is := linesOf(change.After)
	if ptr.Equal(change.Before, change.After) {
		return []string{field + " may change"} // What differs is not evaluated, or not shown.
	}
	if slices.Equal(was, is) {
		return []string{field + " changes only in its line breaks"}
	}
	dropped := missingFrom(is, was)
	added := missingFrom(was, is)
	changes := max(len(dropped), len(added))
	if changes == 0 {
		return []string{field + " has its lines in another order"}
	}

	var texts []string
	for i := range min(changes, maxChangedLines) {
		switch {
		case i >= len(dropped):
			texts = append(texts, field+" "+arrow(absent, quoteIfUnclear(shorten(added[i]))))
		case i >= len(added):
			texts = append(texts, field+" "+arrow(quoteIfUnclear(shorten(dropped[i])), absent))
		default:
			before, after := aroundDifference(dropped[i], added[i])
			texts = append(texts, field+" "+arrow(quoteIfUnclear(before), quoteIfUnclear(after)))
		}
	}
	if changes > maxChangedLines {
		texts = append(texts, fmt.Sprintf("%s changes in %s", field, count(changes-maxChangedLines, "more line")))
	}
	return texts
}

func arrow(before, after string) string { return before + " → " + after }

// linesOf leaves out empty lines, which would read as an empty value.
func linesOf(value *string) []string {
	switch {
	case value == nil:
		return nil
	case *value == "":
		return []string{""}
	default:
		return strings.FieldsFunc(*value, func(r rune) bool { return r == '\n' })
	}
}

// missingFrom returns those of the wanted lines that some others lack, or have less often.
func missingFrom(some, wanted []string) []string {
	have := map[string]int{}
	for _, text := range some {
		have[text]++
	}
	var missing []string
	for _, text := range wanted {
		have[text]--
		if have[text] < 0 {
			missing = append(missing, text)
		}
	}
	return missing
}

func quoteIfUnclear(value string) string {
	if value == "" || value == absent || strings.ContainsAny(value, " \t\"→") {
		return strconv.Quote(value)
	}
	return value
}

// aroundDifference leaves out of two long values what both start and end with.
func aroundDifference(before, after string) (string, string) {
	was := []rune(before)
	is := []rune(after)
	if max(len(was), len(is)) <= maxValueLength {
		return before, after
	}
	shorter := min(len(was), len(is))
	start := 0
	for start < shorter && was[start] == is[start] {
		start++
	}
	end := 0
	for start+end < shorter && was[len(was)-1-end] == is[len(is)-1-end] {
		end++
	}
	cut := func(value []rune) string {
		text := string(value[max(0, start-context) : len(value)-max(0, end-context)])
		if start > context {
			text = "…" + text
		}
		if end > context {
			text += "…"
		}
		return shorten(text)
	}
	return cut(was), cut(is)
}

func shorten(value string) string {
	if runes := []rune(value); len(runes) > maxValueLength {
		return string(runes[:maxValueLength]) + "…"
	}
	return value
}
