package review

import (
	"slices"

	"fleetcluster.dev/fleetcluster/internal/cli/group"
)

// mark begins a line. In markdown, a diff block colours some of them.
type mark string

const (
	markRefused mark = "x"
	markDeletes mark = "!"
	markUnknown mark = "?"
	markRemoves mark = "<"
	markJoins   mark = ">"
	markAdded   mark = "+"
	markDropped mark = "-"
	markChanged mark = "~"
	markNote    mark = "#"
)

// harms are the marks that a verdict points at, the gravest first.
var harms = []mark{markRefused, markDeletes, markUnknown, markRemoves}

// urgency is lowest for the gravest.
func (m mark) urgency() int {
	if i := slices.Index(harms, m); i >= 0 {
		return i
	}
	return len(harms)
}

// section is one paragraph of a plan. It can lack headings, or lines.
type section struct {
	headings []string
	lines    []line
}

// line reads text, then names in brackets if it has any, then rest.
type line struct {
	mark  mark
	text  string
	names []string
	rest  string
}

func (s section) isEmpty() bool { return len(s.headings)+len(s.lines) == 0 }

func (s section) urgency() int {
	urgency := len(harms)
	for _, l := range s.lines {
		urgency = min(urgency, l.mark.urgency())
	}
	return urgency
}

// render indents the lines that have a heading.
func (s section) render(indent string) []string {
	if len(s.headings) == 0 {
		indent = ""
	}
	var rendered []string
	for _, heading := range s.headings {
		rendered = append(rendered, wrap(heading, "", "    ")...)
	}
	for _, l := range s.lines {
		rendered = append(rendered, l.render(indent, group.SomeOf(l.names))...)
	}
	return rendered
}

func (l line) render(indent, names string) []string {
	text := l.text
	if names != "" {
		text += " (" + names + ")"
	}
	return wrap(text+l.rest, indent+string(l.mark)+" ", indent+"    ")
}
