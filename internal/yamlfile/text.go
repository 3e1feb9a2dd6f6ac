// Package yamlfile reads YAML and JSON as editors and tools save them, within limits.
//
// Its errors give the cause, the fix and where possible a line number. They never quote the input.
package yamlfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Text returns a file as UTF-8 with LF line ends, without byte-order marks or a Markdown fence.
func Text(file []byte) (string, error) {
	text, err := decode(file)
	if err != nil {
		return "", err
	}
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	if !utf8.ValidString(text) {
		line := firstLine(text, func(line string) bool { return !utf8.ValidString(line) })
		return "", fmt.Errorf("line %d is not valid UTF-8; save the file as UTF-8", line)
	}
	// Joining files leaves a mark at the start of a line, and DOS tools end a file with Ctrl-Z.
	text = strings.ReplaceAll(strings.TrimLeft(text, byteOrderMark), "\n"+byteOrderMark, "\n")
	return unfence(strings.TrimRight(text, "\x1a")), nil
}

// decode tells the encoding as YAML does: by the byte-order mark, else by the zero bytes of the first character.
func decode(file []byte) (string, error) {
	marked := func(mark string) bool { return bytes.HasPrefix(file, []byte(mark)) }
	zeros := func(from, to int) bool { return len(file) >= to && len(bytes.Trim(file[from:to], "\x00")) == 0 }
	switch {
	case marked("\x00\x00\xfe\xff"), zeros(0, 3):
		return decodeUTF32(file, binary.BigEndian)
	case marked("\xff\xfe\x00\x00"), zeros(1, 4):
		return decodeUTF32(file, binary.LittleEndian)
	case marked("\xfe\xff"), zeros(0, 1):
		return decodeUTF16(file, binary.BigEndian)
	case marked("\xff\xfe"), zeros(1, 2):
		return decodeUTF16(file, binary.LittleEndian)
	}
	return string(file), nil
}

var errEncoding = errors.New("it is binary, or damaged UTF-16 or UTF-32; save the file as UTF-8")

func decodeUTF16(file []byte, order binary.ByteOrder) (string, error) {
	if len(file)%2 != 0 {
		return "", errEncoding
	}
	var text strings.Builder
	for ; len(file) > 0; file = file[2:] {
		r := rune(order.Uint16(file))
		if utf16.IsSurrogate(r) {
			if file = file[2:]; len(file) == 0 {
				return "", errEncoding
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(file))); r == utf8.RuneError {
				return "", errEncoding
			}
		}
		text.WriteRune(r)
	}
	return text.String(), nil
}

func decodeUTF32(file []byte, order binary.ByteOrder) (string, error) {
	if len(file)%4 != 0 {
		return "", errEncoding
	}
	var text strings.Builder
	for ; len(file) > 0; file = file[4:] {
		r := rune(order.Uint32(file))
		if !utf8.ValidRune(r) {
			return "", errEncoding
		}
		text.WriteRune(r)
	}
	return text.String(), nil
}

// unfence blanks a Markdown fence around the whole text, so that line numbers stay true.
func unfence(text string) string {
	trimmed := strings.TrimSpace(text)
	first, last := strings.IndexByte(trimmed, '\n'), strings.LastIndexByte(trimmed, '\n')
	if first < 0 {
		return text
	}
	fence := strings.TrimSpace(trimmed[last:])
	isFence := len(fence) >= 3 && (strings.Trim(fence, "`") == "" || strings.Trim(fence, "~") == "")
	if !isFence || !strings.HasPrefix(trimmed, fence) {
		return text
	}
	before, _, _ := strings.Cut(text, fence)
	return before + trimmed[first:last+1]
}

// firstLine returns the number of the first line that matches, or 0.
func firstLine(text string, matches func(line string) bool) int {
	number := 0
	for line := range strings.Lines(text) {
		if number++; matches(line) {
			return number
		}
	}
	return 0
}
