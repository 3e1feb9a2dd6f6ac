package review

import (
	"strings"

	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

// maxWidth is in characters.
const maxWidth = 120

// wrap breaks a text into lines. All that is printed passes here, so it also escapes what others wrote.
func wrap(text, firstPrefix, laterPrefix string) []string {
	var lines []string
	rest := []rune(terminal.Printable(text))
	prefix := firstPrefix
	for len(prefix)+len(rest) > maxWidth {
		end := lineEnd(rest, maxWidth-len(prefix))
		lines = append(lines, prefix+string(rest[:end]))
		rest = rest[end:]
		if rest[0] == ' ' {
			rest = rest[1:]
		}
		prefix = laterPrefix
	}
	return append(lines, prefix+string(rest))
}

// lineEnd prefers the end of a clause that leaves the line at least half full, and then the end of a word.
func lineEnd(text []rune, room int) int {
	wordEnd := 0
	for end := room; end > 0; end-- {
		if text[end] != ' ' {
			continue
		}
		if end >= room/2 && strings.ContainsRune(",;", text[end-1]) {
			return end
		}
		wordEnd = max(wordEnd, end)
	}
	if wordEnd == 0 {
		return room
	}
	return wordEnd
}
