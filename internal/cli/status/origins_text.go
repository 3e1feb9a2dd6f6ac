package status

import (
	"fmt"
	"io"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

const (
	// longestValue is that of a label, so none is cut.
	longestValue = 63
	// widestColumn keeps one long entry from pushing the origins of all others aside.
	widestColumn = 48
)

func writeEntries(out io.Writer, entries []Entry) {
	width := 0
	for _, entry := range entries {
		if length := len(entry.assignment()); length <= widestColumn {
			width = max(width, length)
		}
	}
	for _, entry := range entries {
		terminal.Line(out, "  %-*s   %s", width, entry.assignment(), entry.describe())
	}
}

func (e Entry) assignment() string { return e.Key + "=" + shortLine(e.Value) }

// shortLine cuts a value to one.
func shortLine(value string) string {
	line, rest, _ := strings.Cut(value, "\n")
	line = terminal.Printable(line)
	shown := fmt.Sprintf("%.*s", longestValue, line)
	if shown != line || rest != "" {
		shown += "..."
	}
	return shown
}

func (e Entry) describe() string {
	var origins []string
	for _, from := range e.From {
		origins = append(origins, from.String())
	}
	text := strings.Join(origins, ", over ")
	if e.Drained {
		text += "; off while the cluster is drained"
	}
	if e.Held {
		text += "; kept while the removal waits"
	}
	return text
}
