package review

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/cli/group"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// fate is all that a plan says of one cluster, but for the values of its Applications.
type fate struct {
	cluster *report.Cluster
	action  string
	lines   []line
}

// clusterSections puts in one section the clusters that fare alike.
func clusterSections(clusters []report.Cluster, groups *group.Namer) []section {
	var all []fate
	for i := range clusters {
		f := fateOf(&clusters[i])
		if len(f.lines) > 0 || f.cluster.Action != report.ActionNone {
			all = append(all, f)
		}
	}
	var sections []section
	for _, fates := range group.Alike(all, fate.key, fate.withoutOwnName) {
		sections = append(sections, sharedSection(fates, groups))
	}
	return sections
}

func (f fate) withoutOwnName() fate {
	for i, l := range f.lines {
		f.lines[i].text = group.WithoutOwnName(l.text, f.cluster.Name)
		f.lines[i].rest = group.WithoutOwnName(l.rest, f.cluster.Name)
	}
	return f
}

func memberOf(cluster *report.Cluster) group.Cluster {
	return group.Cluster{FleetCluster: cluster.FleetCluster, Name: cluster.Name, Labels: cluster.Labels}
}

// key leaves out the names of the cluster and of its Applications.
func (f fate) key() string {
	var key strings.Builder
	for _, l := range f.lines {
		key.WriteString(string(l.mark) + l.text + "\x00" + l.rest + "\x00")
	}
	key.WriteString(f.action)
	return key.String()
}

func sharedSection(fates []fate, groups *group.Namer) section {
	lines := fates[0].lines
	clusters := []group.Cluster{memberOf(fates[0].cluster)}
	for _, f := range fates[1:] {
		clusters = append(clusters, memberOf(f.cluster))
		for i, l := range f.lines {
			lines[i].names = append(lines[i].names, l.names...)
		}
	}
	for i, l := range lines {
		lines[i].text = group.WithOwnName(l.text, clusters)
		lines[i].rest = group.WithOwnName(l.rest, clusters)
		lines[i].names = group.WithoutRepeats(l.names)
	}
	who, listsThem := groups.Name(clusters)
	if !listsThem {
		lines = append(lines, line{mark: markNote, text: "clusters", names: group.NamesOf(clusters)})
	}
	return section{headings: []string{who + ": " + fates[0].action}, lines: lines}
}

func fateOf(cluster *report.Cluster) fate {
	lines := slices.Concat(registrationLines(cluster), effectLines(cluster.ApplicationSets), waveLines(cluster), remarkLines(cluster))
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.mark.urgency(), b.mark.urgency()) })
	return fate{cluster: cluster, action: actionOf(cluster), lines: lines}
}

func actionOf(cluster *report.Cluster) string {
	switch {
	case cluster.Action != report.ActionNone:
		return strings.ToLower(string(cluster.Action))
	case cluster.IsSet:
		return "refused"
	case cluster.Name == "" && cluster.FleetCluster != "" && cluster.Unknown != "":
		return "registration unknown"
	case cluster.Name == "" && cluster.FleetCluster != "":
		return "not registered"
	default:
		return "registration unchanged"
	}
}

func registrationLines(cluster *report.Cluster) []line {
	var lines []line
	switch {
	case cluster.RenamedTo != "":
		text := "is renamed to " + cluster.RenamedTo + ", so it leaves Argo CD and is registered again"
		lines = append(lines, line{mark: markRemoves, text: text})
	case cluster.Action == report.ActionUnregister:
		lines = append(lines, line{mark: markRemoves, text: "leaves Argo CD"})
	}
	for _, field := range cluster.Fields {
		// A new cluster's name is mostly in its heading, and would keep it apart from the others.
		inHeading := cluster.FleetCluster == "" || path.Base(cluster.FleetCluster) == cluster.Name
		if field.Field != "name" || field.Before != nil || !inHeading {
			lines = append(lines, fieldLine(field))
		}
	}
	return lines
}

func fieldLine(field report.FieldChange) line {
	switch {
	case field.Before == nil:
		return line{mark: markAdded, text: fmt.Sprintf("%s: %q", field.Field, shorten(*field.After))}
	case field.After == nil:
		return line{mark: markDropped, text: fmt.Sprintf("%s: %q", field.Field, shorten(*field.Before))}
	default:
		before, after := aroundDifference(*field.Before, *field.After)
		return line{mark: markChanged, text: field.Field + ": " + arrow(strconv.Quote(before), strconv.Quote(after))}
	}
}

func remarkLines(cluster *report.Cluster) []line {
	lines := []line{
		{mark: markRefused, text: cluster.Refusal},
		{mark: markUnknown, text: cluster.Unknown},
		{mark: markNote, text: cluster.Held},
	}
	for _, miss := range cluster.NearMisses {
		text := fmt.Sprintf("label %s nearly matches the selector %s of %s",
			selectorText(miss.Label), selectorText(miss.Selector), setsText(miss.ApplicationSets))
		lines = append(lines, line{mark: markNote, text: text})
	}
	for _, key := range cluster.MissingKeys {
		lines = append(lines, line{mark: markNote, text: missingKeyText(cluster, key)})
	}
	for _, text := range append([]string{cluster.Note}, cluster.Omissions...) {
		lines = append(lines, line{mark: markNote, text: text})
	}
	return slices.DeleteFunc(lines, func(l line) bool { return l.text == "" })
}

// missingKeyText is empty for a key that the change drops, which has a line of its own.
func missingKeyText(cluster *report.Cluster, key report.MissingKey) string {
	drops := func(effect report.SetEffect) bool { return slices.Contains(effect.DroppedKeys, key.Field) }
	if slices.ContainsFunc(cluster.ApplicationSets, drops) {
		return ""
	}
	return "lacks " + key.Field + ", which is read by " + setsText(key.ApplicationSets)
}

func selectorText(label report.Label) string {
	if label.Value == "" {
		return label.Key
	}
	return fmt.Sprintf("%s: %q", label.Key, label.Value)
}

func setsText(names []string) string {
	if len(names) == 1 {
		return "ApplicationSet " + names[0]
	}
	return "ApplicationSets " + group.SomeOf(names)
}
