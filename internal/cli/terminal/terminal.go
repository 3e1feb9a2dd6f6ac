// Package terminal makes what others wrote safe to print.
package terminal

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Line prints one line, whatever its arguments hold.
func Line(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, Printable(fmt.Sprintf(format, args...)))
}

// Lines prints a text that may have several. All but the first are indented, so that none passes for other output.
func Lines(out io.Writer, text string) {
	indent := ""
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		Line(out, "%s%s", indent, strings.ReplaceAll(line, "\t", "  "))
		indent = "  "
	}
}

// Printable escapes what could end a line or a cell, steer a terminal or reorder text.
func Printable(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return escaped.String()
}

// plainWord means the same to every shell with no quotes.
var plainWord = regexp.MustCompile(`^[-\w=./:,@]+$`)

// Word quotes an argument, if need be, so that a command can be pasted into a shell.
func Word(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
