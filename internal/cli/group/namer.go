package group

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// Cluster is a member of a group.
type Cluster struct {
	// FleetCluster is namespace/name. It is empty for a cluster that has none.
	FleetCluster string
	// Name is the one that other texts have in them.
	Name   string
	Labels labels.Set
}

type sharedLabel struct{ Key, Value string }

// MaxNames is how many clusters or Applications a line names.
const MaxNames = 10

// SomeOf lists the first names, and counts the rest.
func SomeOf(names []string) string {
	if len(names) > MaxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:MaxNames], ", "), len(names)-MaxNames)
	}
	return strings.Join(names, ", ")
}

// fewClusters are better named one by one than by a label that others have too, or that says little.
const fewClusters = 3

// Namer names some clusters by a label that they share.
type Namer struct {
	fleet []labels.Set
	// clustersWith counts the fleet by label. It is filled on first use.
	clustersWith map[sharedLabel]int
	// shared has the label of each group that has been named, by its members' names. Many sets have the same clusters.
	shared map[string]sharedLabel
}

// NewNamer takes the labels of every cluster in sight.
func NewNamer(fleet []labels.Set) *Namer {
	return &Namer{fleet: fleet, shared: map[string]sharedLabel{}}
}

// Name also reports whether the name lists the clusters.
func (g *Namer) Name(clusters []Cluster) (name string, listsThem bool) {
	names := NamesOf(clusters)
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
		return fmt.Sprintf("%d clusters (%s)", len(clusters), SomeOf(names)), true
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
func (g *Namer) isWholeFleet(clusters []Cluster) bool {
	withSecret := slices.DeleteFunc(slices.Clone(clusters), func(c Cluster) bool { return c.Labels == nil })
	return len(withSecret) == len(g.fleet)
}

// NamesOf prefers the names of the FleetClusters.
func NamesOf(clusters []Cluster) []string {
	names := make([]string, len(clusters))
	for i, cluster := range clusters {
		names[i] = cmp.Or(cluster.FleetCluster, cluster.Name)
	}
	return names
}

// bestLabel prefers a shared label that no other cluster has, and then the one that says most. It can be zero.
func (g *Namer) bestLabel(clusters []Cluster) sharedLabel {
	var shared []sharedLabel
	for key, value := range clusters[0].Labels {
		differs := func(other Cluster) bool { return other.Labels[key] != value }
		if value != "" && !toolkeys.IsToolLabel(key) && !slices.ContainsFunc(clusters, differs) {
			shared = append(shared, sharedLabel{Key: key, Value: value})
		}
	}
	if len(shared) == 0 {
		return sharedLabel{}
	}
	g.countFleet()
	others := func(label sharedLabel) int { return g.clustersWith[label] - len(clusters) }
	return slices.MinFunc(shared, func(a, b sharedLabel) int {
		return cmp.Or(
			cmp.Compare(min(others(a), 1), min(others(b), 1)),
			cmp.Compare(rank(a), rank(b)),
			cmp.Compare(others(a), others(b)),
			cmp.Compare(a.Key, b.Key),
		)
	})
}

func (g *Namer) countFleet() {
	if g.clustersWith != nil {
		return
	}
	g.clustersWith = map[sharedLabel]int{}
	for _, cluster := range g.fleet {
		for key, value := range cluster {
			g.clustersWith[sharedLabel{Key: key, Value: value}]++
		}
	}
}

var (
	environmentKey = regexp.MustCompile(`(?i)\b(env|environment|stage)$`)
	// bareValue means nothing without its key.
	bareValue = regexp.MustCompile(`(?i)^(.|v?[0-9].*|true|false|yes|no|on|off|enabled|disabled|deployed)$`)
)

// rank is lowest for the kind of label by which people most often speak of clusters.
func rank(label sharedLabel) int {
	switch {
	case bareValue.MatchString(label.Value):
		return 2
	case environmentKey.MatchString(label.Key):
		return 0
	default:
		return 1
	}
}

func spell(label sharedLabel) string {
	if bareValue.MatchString(label.Value) {
		return label.Key + "=" + label.Value
	}
	return label.Value
}
