// Package yamlfile reads YAML and JSON as editors and tools save them, within limits.
//
// Its errors give the cause, the fix and where possible a line number. They never quote the input.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Text returns a file of UTF-8, or of UTF-16 with a byte-order mark, as UTF-8 with LF line ends and no mark.
// No other encoding is guessed at: what does not decode cleanly is refused.
func Text(file []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if bytes.ContainsRune(decoded, 0) {
		return "", errors.New("it has zero bytes, so it is binary, UTF-32, or UTF-16 without a byte-order mark; " +
			"save the file as UTF-8")
	}
	if err != nil || replacementCharacters(decoded) > replacementCharacters(file) {
		return "", errors.New("it is damaged UTF-16; save the file as UTF-8")
	}
	text := lineEnds.Replace(string(decoded))
	if line := firstLine(text, func(line string) bool { return !utf8.ValidString(line) }); line > 0 {
		return "", fmt.Errorf("line %d is not valid UTF-8; save the file as UTF-8", line)
	}
	return trimJoints(text), nil
}

// trimJoints removes what joining files leaves behind: their byte-order marks, and the Ctrl-Z of Windows' copy.
func trimJoints(text string) string {
	text = strings.TrimLeft(text, "\ufeff")
	text = strings.ReplaceAll(text, "\n\ufeff", "\n")
	return strings.TrimRight(text, "\x1a")
}

// replacementCharacters counts U+FFFD in any encoding. The decoders do not fail on damage, but add one in its place.
func replacementCharacters(text []byte) int {
	return bytes.Count(text, []byte("\ufffd")) + bytes.Count(text, []byte("\xff\xfd")) + bytes.Count(text, []byte("\xfd\xff"))
}

// firstLine returns the number of the first line that matches, or 0.
func firstLine(text string, matches func(line string) bool) int {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if matches(line) {
			return number
		}
	}
	return 0
}
