// Package review words a plan for the person who reviews the change. Start at WriteText.
package review

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/cli/plan"
)

// WriteText writes a plan for a terminal.
func WriteText(out io.Writer, report plan.Report) error {
	lines := wrap(headline(report), "", "")
	if report.Verdict != plan.VerdictNoChange {
		lines = append(lines, wrap(counts(report.Summary), "", "")...)
	}
	for _, s := range sectionsOf(report) {
		lines = append(lines, "")
		lines = append(lines, s.render("  ")...)
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

// sectionsOf puts the harm first. Then come the sets that change, the values, the other clusters and the notes.
func sectionsOf(report plan.Report) []section {
	groups := newGroupNamer(report.Fleet)
	sections := slices.Concat(
		[]section{changedSetsSection(report.ChangedSets)},
		updateSections(report, groups),
		clusterSections(report.Clusters, groups),
		clusterlessSections(report.ApplicationSets),
		[]section{remarks(markUnknown, report.Unknown), remarks(markNote, report.Notes)},
	)
	sections = slices.DeleteFunc(sections, section.isEmpty)
	slices.SortStableFunc(sections, func(a, b section) int { return cmp.Compare(a.urgency(), b.urgency()) })
	return sections
}

func remarks(m mark, texts []string) section {
	var s section
	for _, text := range texts {
		s.lines = append(s.lines, line{mark: m, text: text})
	}
	return s
}

func changedSetsSection(sets []plan.ChangedSet) section {
	var s section
	for _, set := range sets {
		name := set.Kind + " " + set.Name
		isNewName := func(old plan.ChangedSet) bool { return old.Kind == set.Kind && old.RenamedTo == set.Name }
		switch {
		case set.RenamedTo != "":
			s.lines = append(s.lines, line{mark: markChanged, text: name + " is renamed to " + set.RenamedTo})
		case set.Action == impact.Deleted:
			s.lines = append(s.lines, line{mark: markDropped, text: name + " is deleted"})
		case set.Action == impact.Updated:
			s.lines = append(s.lines, line{mark: markChanged, text: name + " is edited"})
		case !slices.ContainsFunc(sets, isNewName):
			s.lines = append(s.lines, line{mark: markAdded, text: name + " is added"})
		}
	}
	return s
}
