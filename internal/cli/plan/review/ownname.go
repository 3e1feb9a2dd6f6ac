package review

import (
	"strings"
	"unicode"

	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// Much of what a plan says of a cluster has its name in it, such as the ARN of a role. Taking that out lets
// clusters that fare alike share a line. It is done only for one that would stand alone, as a name can be any word.

// ownName marks the place. It is a noncharacter, so no text has it.
const ownName = "\uFDD0"

// withoutOwnName replaces a cluster's name wherever it is no part of a longer word. The cluster can be nil.
func withoutOwnName(text string, cluster *report.Cluster) string {
	if cluster == nil || cluster.Name == "" || !strings.Contains(text, cluster.Name) {
		return text
	}
	isInWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	parts := strings.Split(text, cluster.Name)
	var joined strings.Builder
	joined.WriteString(parts[0])
	for i, after := range parts[1:] {
		before := parts[i]
		if strings.TrimRightFunc(before, isInWord) == before && strings.TrimLeftFunc(after, isInWord) == after {
			joined.WriteString(ownName)
		} else {
			joined.WriteString(cluster.Name)
		}
		joined.WriteString(after)
	}
	return joined.String()
}

// withOwnName puts the name back, or a placeholder if there are several clusters.
func withOwnName(text string, clusters []*report.Cluster) string {
	if len(clusters) == 1 {
		return strings.ReplaceAll(text, ownName, clusters[0].Name)
	}
	return strings.ReplaceAll(text, ownName, "<cluster>")
}
