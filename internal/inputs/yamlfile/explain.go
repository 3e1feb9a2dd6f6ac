package yamlfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// oddSpace matches what looks like a space, or like nothing, but is a letter to YAML.
const oddSpace = `[\x{a0}\x{1680}\x{2000}-\x{200b}\x{202f}\x{205f}\x{2060}\x{3000}\x{feff}]`

var (
	// misplacedOddSpace matches one that stands where YAML gives a space a meaning. Between words it is harmless.
	misplacedOddSpace = regexp.MustCompile(`(?:^[ \t-]*|:[ \t]*)` + oddSpace + `|` + oddSpace + `\s*(?:#|$)`)
	tabIndent         = regexp.MustCompile(`^[ -]*\t\s*\S`)
	parserLine        = regexp.MustCompile(`^yaml: line (\d+):`)
)

func errOddSpace(line int) error {
	return fmt.Errorf("line %d has a no-break or invisible space, which YAML does not take for a space; "+
		"replace it with an ordinary one", line)
}

func hasMisplacedOddSpace(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) && misplacedOddSpace.MatchString(text)
}

// explain replaces the parser's error, which can quote its input, with the likeliest cause.
func explain(text string, err error) error {
	if line := firstLine(text, hasControl); line > 0 {
		return fmt.Errorf("line %d has a control character; remove it, and save the file as plain text", line)
	}
	if line := firstLine(text, func(line string) bool { return strings.HasPrefix(line, "<<<<<<< ") }); line > 0 {
		return fmt.Errorf("line %d has a merge conflict marker; finish the merge", line)
	}
	if line := firstLine(text, hasMisplacedOddSpace); line > 0 {
		return errOddSpace(line)
	}
	if line := firstLine(text, tabIndent.MatchString); line > 0 {
		return fmt.Errorf("line %d is indented with a tab, which YAML forbids; indent with spaces", line)
	}
	if strings.Contains(err.Error(), "exceeded max depth") {
		return errors.New("it is nested too many levels deep; flatten it")
	}
	if strings.Contains(err.Error(), "unknown anchor") {
		return errors.New("it has an alias without an anchor; define the anchor first, or quote the value that starts with *")
	}
	line := "1" // The parser leaves the first line unnamed.
	if match := parserLine.FindStringSubmatch(err.Error()); match != nil {
		line = match[1]
	}
	return fmt.Errorf("it is not valid YAML or JSON near line %s; "+
		"check the indentation and quotes, and that the file is whole", line)
}

func hasControl(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
}

// CheckNoFence refuses a text that was copied together with its Markdown fence.
func CheckNoFence(text string) error {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~") {
		return errors.New("it starts with a Markdown fence; remove that line, and the one that closes it")
	}
	return nil
}
