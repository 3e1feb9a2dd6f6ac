package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

// maxNames is how many clusters, Applications or fields a line names. The JSON has all.
const maxNames = 20

// section is a part of a plan for people: the clusters that share one change, or what concerns none.
type section struct {
	// clusters and action make the heading, if there is one.
	clusters []string
	action   string
	lines    []line
}

// line reads text, then the names of Applications in brackets if it has any, then rest.
type line struct {
	mark, text string
	names      []string
	rest       string
}

func (l line) String() string {
	if len(l.names) > 0 {
		l.text += " (" + someOf(l.names) + ")"
	}
	return terminal.Printable(l.mark + " " + l.text + l.rest)
}

func (s section) heading() string {
	switch len(s.clusters) {
	case 0:
		return ""
	case 1:
		return terminal.Printable(s.clusters[0] + ": " + s.action)
	default:
		return terminal.Printable(fmt.Sprintf("%d clusters (%s): %s", len(s.clusters), someOf(s.clusters), s.action))
	}
}

// urgency is lowest for a section that the verdict points at.
func (s section) urgency() int {
	marks := []string{"x", "!", "?"}
	for i, mark := range marks {
		if slices.ContainsFunc(s.lines, func(l line) bool { return l.mark == mark }) {
			return i
		}
	}
	return len(marks)
}

// change is the same for the sections of clusters that fare alike.
func (s section) change() string {
	var change strings.Builder
	for _, l := range s.lines {
		change.WriteString(l.mark + l.text + "\x00" + l.rest + "\x00")
	}
	change.WriteString(s.action)
	return change.String()
}

// clusterSections puts in one section the clusters that share a change.
func clusterSections(clusters []Cluster) []section {
	var sections []section
	byChange := map[string]int{}
	for _, cluster := range clusters {
		own := sectionOf(cluster)
		change := own.change()
		i, found := byChange[change]
		if !found {
			byChange[change] = len(sections)
			sections = append(sections, own)
			continue
		}
		shared := &sections[i]
		shared.clusters[0] = strings.TrimPrefix(shared.clusters[0], "cluster ")
		shared.clusters = append(shared.clusters, cmp.Or(cluster.FleetCluster, cluster.Name))
		for j, l := range own.lines {
			shared.lines[j].names = append(shared.lines[j].names, l.names...)
		}
	}
	return sections
}

// sectionsOf returns the most urgent first.
func sectionsOf(report Report) []section {
	sections := clusterSections(report.Clusters)
	if len(report.ApplicationSets) > 0 {
		sections = append(sections, section{
			clusters: []string{"other Applications"},
			action:   "on no known cluster",
			lines:    linesOfSets(report.ApplicationSets),
		})
	}
	for _, unknown := range report.Unknown {
		sections = append(sections, section{lines: []line{{mark: "?", text: unknown}}})
	}
	for _, note := range report.Notes {
		sections = append(sections, section{lines: []line{{mark: "#", text: note}}})
	}
	slices.SortStableFunc(sections, func(a, b section) int { return cmp.Compare(a.urgency(), b.urgency()) })
	return sections
}

func sectionOf(cluster Cluster) section {
	s := section{clusters: []string{cmp.Or(cluster.FleetCluster, "cluster "+cluster.Name)}}
	switch {
	case cluster.Action != ActionNone:
		s.action = strings.ToLower(string(cluster.Action))
	case cluster.Name == "" && cluster.FleetCluster != "":
		s.action = "not registered"
	default:
		s.action = "registration unchanged"
	}
	for _, field := range cluster.Fields {
		switch {
		case field.Before == nil:
			s.lines = append(s.lines, line{mark: "+", text: fmt.Sprintf("%s: %q", field.Field, *field.After)})
		case field.After == nil:
			s.lines = append(s.lines, line{mark: "-", text: fmt.Sprintf("%s: %q", field.Field, *field.Before)})
		default:
			s.lines = append(s.lines, line{mark: "~", text: fmt.Sprintf("%s: %q -> %q", field.Field, *field.Before, *field.After)})
		}
	}
	s.lines = append(s.lines, linesOfSets(cluster.ApplicationSets)...)
	remarks := []line{
		{mark: "x", text: cluster.Refusal},
		{mark: "?", text: cluster.Unknown},
		{mark: "#", text: cluster.Held},
		{mark: "#", text: cluster.Note},
	}
	for _, remark := range remarks {
		if remark.text != "" {
			s.lines = append(s.lines, remark)
		}
	}
	for _, omission := range cluster.Omissions {
		s.lines = append(s.lines, line{mark: "#", text: omission})
	}
	return s
}

// linesOfSets puts on one line the Applications of a set that fare alike.
func linesOfSets(sets []SetEffect) (lines []line) {
	for _, set := range sets {
		first := len(lines)
		for _, application := range set.Applications {
			own := lineOf(set.Name, application)
			i := slices.IndexFunc(lines[first:], func(l line) bool { return l.text == own.text && l.rest == own.rest })
			if i >= 0 {
				lines[first+i].names = append(lines[first+i].names, application.Name)
			} else {
				lines = append(lines, own)
			}
		}
		if set.Unknown != "" {
			lines = append(lines, line{mark: "?", text: "cannot evaluate ApplicationSet " + set.Name + ": " + set.Unknown})
		}
	}
	return lines
}

func lineOf(set string, application ApplicationChange) line {
	l := line{names: []string{application.Name}}
	switch application.Action {
	case impact.Added:
		l.mark = ">"
		l.text = "joins ApplicationSet " + set
	case impact.Updated:
		l.mark = "~"
		l.text = "is updated by ApplicationSet " + set
		if len(application.Fields) > 0 {
			l.rest = " in " + someOf(application.Fields)
		}
	default:
		l.mark = "<"
		l.text = "leaves ApplicationSet " + set
	}
	if application.DeletesWorkloads {
		l.mark = "!"
		l.rest += ", which DELETES its workloads"
	} else if application.Spared != "" {
		l.rest += "; workloads stay, as " + application.Spared
	}
	if application.Note != "" {
		l.rest += "; " + application.Note
	}
	return l
}

func someOf(names []string) string {
	if len(names) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
	}
	return strings.Join(names, ", ")
}
