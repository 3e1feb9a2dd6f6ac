package status

import (
	"fmt"
	"io"
	"strings"
	"time"

	"fleetcluster.dev/fleetcluster/internal/cli/group"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

// writeText gives the cause first, and ends with the commands, each on a line of its own.
func (h Hold) writeText(out io.Writer, now time.Time) {
	fmt.Fprintln(out)
	terminal.Line(out, "Held%s, as %s.", since(h.Since, now), h.Message)
	if h.Budget != nil {
		terminal.Line(out, "%s", h.Budget.line())
	}
	for _, g := range h.Groups {
		// A later commit can have joined the first.
		heading := g.Name
		if g.Since.Sub(h.Since.Time) > time.Minute {
			heading += "," + since(g.Since, now)
		}
		terminal.Line(out, "  %s:", heading)
		writeSome(out, "    - ", g.Changes)
		writeSome(out, "    ! ", g.AtStake)
		if !g.nameListsClusters {
			terminal.Line(out, "    # %s", group.SomeOf(g.Clusters))
		}
	}
	h.writeCommands(out)
}

func (h Hold) writeCommands(out io.Writer) {
	switch {
	case h.Reject != "":
		fmt.Fprintln(out, "To keep the clusters in Argo CD:")
		terminal.Line(out, "  %s", h.Reject)
		fmt.Fprintln(out, "To let them go:")
	case h.cause.FailureID != "":
		terminal.Line(out, "To end the rollout, revert the change. To go on with it, even if %s:", strings.Join(h.accepts, " or "))
	case h.cause.Step != "":
		fmt.Fprintln(out, "To go ahead all the same:")
	default:
		fmt.Fprintln(out, "To keep the clusters as they are, revert the change. To let it through:")
	}
	terminal.Line(out, "  %s", h.Approve)
}

// writeSome writes the first lines, and counts the rest.
func writeSome(out io.Writer, prefix string, lines []string) {
	for _, line := range lines[:min(len(lines), group.MaxNames)] {
		terminal.Line(out, "%s%s", prefix, line)
	}
	if more := len(lines) - group.MaxNames; more > 0 {
		terminal.Line(out, "%sand %d more; -o yaml shows them", prefix, more)
	}
}
