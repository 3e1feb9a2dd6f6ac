// Package yamlfiletest respells a file as editors and tools do, for the tests of its readers.
package yamlfiletest

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"

	"pgregory.net/rapid"
)

// Saved generates the ways to save a YAML or JSON text that keep its meaning.
func Saved(text string) *rapid.Generator[[]byte] {
	return rapid.Custom(func(t *rapid.T) []byte {
		text := strings.TrimRight(text, "\n")
		if rapid.Bool().Draw(t, "indented") {
			text = "  " + strings.ReplaceAll(text, "\n", "\n  ")
		}
		text = rapid.SampledFrom([]string{"", "\n", "---\n", "# généré\n"}).Draw(t, "head") + text
		text += rapid.SampledFrom([]string{"", "\n", "  \n\n", "\n---\n", "\n...\n"}).Draw(t, "tail")
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"))
		return rapid.SampledFrom([][]byte{
			[]byte(text), []byte("\ufeff" + text), UTF16("\ufeff"+text, binary.LittleEndian), UTF16("\ufeff"+text, binary.BigEndian),
		}).Draw(t, "encoding")
	})
}

// UTF16 encodes a text, and adds no byte-order mark.
func UTF16(text string, order binary.AppendByteOrder) (file []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		file = order.AppendUint16(file, unit)
	}
	return file
}

func utf32(text string, order binary.AppendByteOrder) (file []byte) {
	for _, r := range text {
		file = order.AppendUint32(file, uint32(r))
	}
	return file
}

// Refusal is a form of a file that no reader takes.
type Refusal struct {
	Name string
	File []byte
	// Cause and Fix are parts of the message.
	Cause, Fix string
}

// Refused returns the forms of a text that no reader takes.
func Refused(text string) []Refusal {
	const saveAgain, noMark = "save the file as UTF-8", "UTF-16 without a byte-order mark"
	return []Refusal{
		{"UTF-16LE without a mark", UTF16(text, binary.LittleEndian), noMark, saveAgain},
		{"UTF-16BE without a mark", UTF16(text, binary.BigEndian), noMark, saveAgain},
		{"UTF-32LE", utf32("\ufeff"+text, binary.LittleEndian), "UTF-32", saveAgain},
		{"UTF-32BE", utf32("\ufeff"+text, binary.BigEndian), "UTF-32", saveAgain},
		{"UTF-32LE without a mark", utf32(text, binary.LittleEndian), "UTF-32", saveAgain},
		{"UTF-32BE without a mark", utf32(text, binary.BigEndian), "UTF-32", saveAgain},
		{"a fence of backticks", []byte("```yaml\n" + text + "\n```\n"), "Markdown fence", "remove that line"},
		{"a fence of tildes", []byte("\n~~~~\n" + text + "\n~~~~\n"), "Markdown fence", "remove that line"},
	}
}

// Damaged generates a text with a few mistakes in it: a stray character, a lost stretch, a cut.
func Damaged(text string) *rapid.Generator[[]byte] {
	strays := []string{"", "\t", "\n", " ", "  ", "\u00a0", ":", ": ", "- ", `"`, "'", "{", "[", "*", "&", "!", "#", "@", "%", "\xff", "\x00"}
	return rapid.Custom(func(t *rapid.T) []byte {
		text := text
		for range rapid.IntRange(1, 3).Draw(t, "mistakes") {
			// The draws favour small numbers, so the position is scattered.
			from := int(rapid.Uint32().Draw(t, "position") * 2654435761 % uint32(len(text)+1))
			to := min(len(text), from+rapid.SampledFrom([]int{0, 1, 2, 8, len(text)}).Draw(t, "lost"))
			text = text[:from] + rapid.SampledFrom(strays).Draw(t, "stray") + text[to:]
		}
		return []byte(text)
	})
}
