// Package review words a plan for the person who reviews the change. Start at WriteText.
package review

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/cli/group"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// WriteText writes a plan for a terminal.
func WriteText(out io.Writer, r report.Report) error {
	lines := wrap(headline(r), "", "")
	if r.Verdict != report.VerdictNoChange {
		lines = append(lines, wrap(counts(r.Summary), "", "")...)
	}
	for _, s := range sectionsOf(r) {
		lines = append(lines, "")
		lines = append(lines, s.render("  ")...)
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

// sectionsOf puts the harm first. Then come the sets that change, the values, how those roll, the other clusters and the notes.
func sectionsOf(r report.Report) []section {
	groups := group.NewNamer(r.Fleet)
	sections := slices.Concat(
		[]section{changedSetsSection(r.ChangedSets)},
		updateSections(r, groups),
		rolloutSections(r, groups),
		clusterSections(r.Clusters, groups),
		clusterlessSections(r.ApplicationSets),
		[]section{remarks(markUnknown, r.Unknown), remarks(markNote, r.Notes)},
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

func changedSetsSection(sets []report.ChangedSet) section {
	var s section
	for _, set := range sets {
		name := set.Kind + " " + set.Name
		isNewName := func(old report.ChangedSet) bool { return old.Kind == set.Kind && old.RenamedTo == set.Name }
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
