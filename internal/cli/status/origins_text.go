package status

import (
	"fmt"
	"io"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
	"fleetcluster.dev/fleetcluster/internal/discovery"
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
		origins = append(origins, from.describe())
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

func (f From) describe() string {
	switch {
	case f.File.Layer:
		return "layer " + f.File.String()
	case f.File != File{}:
		return "inventory " + f.File.String()
	case f.Object != clustersecret.OutputsRef{}:
		return f.Object.String()
	case f.SetField.ReadsObject():
		return "the object, by the set's " + string(f.SetField)
	case f.SetField == discovery.LastValue:
		return "the set, which keeps its last value"
	case f.SetField == discovery.WholeSpec:
		return "the set"
	case f.SetField != "":
		return "the set's " + string(f.SetField)
	case f.ByHand:
		return string(f.Origin) + ", by hand"
	default:
		return string(f.Origin)
	}
}

func (f File) String() string { return f.ConfigMap + "/" + f.Key }
