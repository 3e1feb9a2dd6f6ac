package review

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// fewClusters are better named one by one than by a label that others have too, or that says little.
const fewClusters = 3

// groupNamer names some clusters by a label that they share.
type groupNamer struct {
	fleet []labels.Set
	// clustersWith counts the fleet by label. It is filled on first use.
	clustersWith map[report.Label]int
	// shared has the label of each group that has been named, by its members' names. Many sets have the same clusters.
	shared map[string]report.Label
}

func newGroupNamer(fleet []labels.Set) *groupNamer {
	return &groupNamer{fleet: fleet, shared: map[string]report.Label{}}
}

// name also reports whether the name lists the clusters.
func (g *groupNamer) name(clusters []*report.Cluster) (name string, listsThem bool) {
	names := namesOf(clusters)
	switch {
	case len(clusters) == 0:
		return "on no known cluster", true
	case len(clusters) == 1:
		return cmp.Or(clusters[0].FleetCluster, "cluster "+clusters[0].Name), true
	}
	key := strings.Join(names, "\x00")
	label, known := g.shared[key]
	if !known {
		label = g.bestLabel(clusters)
		g.shared[key] = label
	}

	having := g.clustersWith[label]
	switch {
	case len(clusters) <= fewClusters && (having != len(clusters) || bareValue.MatchString(label.Value)):
		return fmt.Sprintf("%d clusters (%s)", len(clusters), someOf(names)), true
	case g.isWholeFleet(clusters) && (having == 0 || rank(label) > 0):
		return fmt.Sprintf("all %d clusters", len(clusters)), false
	case having == len(clusters):
		return fmt.Sprintf("%s (%d clusters)", spell(label), len(clusters)), false
	case having > len(clusters) && !bareValue.MatchString(label.Value):
		return fmt.Sprintf("%s (%d of %d clusters)", spell(label), len(clusters), having), false
	default:
		return fmt.Sprintf("%d clusters", len(clusters)), false
	}
}

// isWholeFleet allows for Argo CD's own cluster, which may have no Secret and so no labels.
func (g *groupNamer) isWholeFleet(clusters []*report.Cluster) bool {
	withSecret := slices.DeleteFunc(slices.Clone(clusters), func(c *report.Cluster) bool { return c.Labels == nil })
	return len(withSecret) == len(g.fleet)
}

func namesOf(clusters []*report.Cluster) []string {
	names := make([]string, len(clusters))
	for i, cluster := range clusters {
		names[i] = cmp.Or(cluster.FleetCluster, cluster.Name)
	}
	return names
}

// bestLabel prefers a shared label that no other cluster has, and then the one that says most. It can be zero.
func (g *groupNamer) bestLabel(clusters []*report.Cluster) report.Label {
	var shared []report.Label
	for key, value := range clusters[0].Labels {
		differs := func(other *report.Cluster) bool { return other.Labels[key] != value }
		if value != "" && !toolkeys.IsToolLabel(key) && !slices.ContainsFunc(clusters, differs) {
			shared = append(shared, report.Label{Key: key, Value: value})
		}
	}
	if len(shared) == 0 {
		return report.Label{}
	}
	g.countFleet()
	others := func(label report.Label) int { return g.clustersWith[label] - len(clusters) }
	return slices.MinFunc(shared, func(a, b report.Label) int {
		return cmp.Or(
			cmp.Compare(min(others(a), 1), min(others(b), 1)),
			cmp.Compare(rank(a), rank(b)),
			cmp.Compare(others(a), others(b)),
			cmp.Compare(a.Key, b.Key),
		)
	})
}

func (g *groupNamer) countFleet() {
	if g.clustersWith != nil {
		return
	}
	g.clustersWith = map[report.Label]int{}
	for _, cluster := range g.fleet {
		for key, value := range cluster {
			g.clustersWith[report.Label{Key: key, Value: value}]++
		}
	}
}

var (
	environmentKey = regexp.MustCompile(`(?i)\b(env|environment|stage)$`)
	// bareValue means nothing without its key.
	bareValue = regexp.MustCompile(`(?i)^(.|v?[0-9].*|true|false|yes|no|on|off|enabled|disabled|deployed)$`)
)

// rank is lowest for the kind of label by which people most often speak of clusters.
func rank(label report.Label) int {
	switch {
	case bareValue.MatchString(label.Value):
		return 2
	case environmentKey.MatchString(label.Key):
		return 0
	default:
		return 1
	}
}

func spell(label report.Label) string {
	if bareValue.MatchString(label.Value) {
		return label.Key + "=" + label.Value
	}
	return label.Value
}
