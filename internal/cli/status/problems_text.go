package status

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"fleetcluster.dev/fleetcluster/internal/cli/group"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

// reasonAlso heads what Ready says besides a hold.
const reasonAlso = "Also"

// troubled is a cluster with the problems that no other part of the text tells of.
type troubled struct {
	group.Cluster
	problems []Problem
}

// untold returns what some tellers leave to be said of some problems.
func untold(problems []Problem, tellers ...teller) []Problem {
	var left []Problem
	for _, p := range problems {
		switch {
		case !slices.Contains(tellers, p.toldBy):
			left = append(left, p)
		case p.rest != "":
			left = append(left, Problem{Reason: reasonAlso, Message: p.rest})
		}
	}
	return left
}

// writeClusterProblems gives one paragraph to the clusters that have the same problems.
func (r Report) writeClusterProblems(out io.Writer, now time.Time) {
	var all []troubled
	for _, c := range r.Clusters {
		if left := untold(c.Problems, toldByHold, toldBySet); len(left) > 0 {
			all = append(all, troubled{Cluster: r.names.member(c.key(), c.Name), problems: left})
		}
	}
	for _, alike := range group.Alike(all, troubled.key, troubled.withoutOwnName) {
		var members []group.Cluster
		shared := alike[0].problems
		for _, each := range alike {
			members = append(members, each.Cluster)
			for i, p := range each.problems {
				shared[i].Since = earlier(shared[i].Since, p.Since)
			}
		}
		name, listsThem := r.names.namer.Name(members)
		fmt.Fprintln(out)
		terminal.Line(out, "%s", name)
		for i, p := range shared {
			shared[i].Message = group.WithOwnName(p.Message, members)
		}
		writeProblems(out, shared, now)
		if !listsThem {
			terminal.Line(out, "  # %s", group.SomeOf(group.NamesOf(members)))
		}
	}
}

func (t troubled) key() string {
	var key strings.Builder
	for _, p := range t.problems {
		key.WriteString(p.Reason + "\x00" + p.Message + "\x00")
	}
	return key.String()
}

func (t troubled) withoutOwnName() troubled {
	for i, p := range t.problems {
		t.problems[i].Message = group.WithoutOwnName(p.Message, t.Name)
	}
	return t
}

func (r Report) writeSetProblems(out io.Writer, now time.Time) {
	for _, set := range r.Sets {
		left := untold(set.Problems, toldByCluster)
		if set.State == Healthy && set.Waiting > 0 {
			left = append(left, Problem{Reason: "Waiting", Message: set.Message})
		}
		if len(left) > 0 {
			fmt.Fprintln(out)
			terminal.Line(out, "FleetClusterSet %s", set.key())
			writeProblems(out, left, now)
		}
	}
}

func writeProblems(out io.Writer, problems []Problem, now time.Time) {
	var lines []string
	for _, p := range problems {
		lines = append(lines, p.line(now))
	}
	writeSome(out, "  ", lines)
}
