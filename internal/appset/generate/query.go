package generate

import (
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// ClusterQuery finds the clusters that fit any of its parts. It errs towards more: that costs only an evaluation.
type ClusterQuery struct {
	// NormalizedNames and Servers can be looked up.
	NormalizedNames, Servers []string
	// Tests have to be tried on every cluster.
	Tests []ClusterTest
}

// ClusterTest takes the metadata of a cluster Secret.
type ClusterTest func(labels, annotations map[string]string) bool

// Selected finds the clusters that any generator of the set may select. The set can be nil.
func (s *Set) Selected() ClusterQuery {
	var query ClusterQuery
	for _, g := range s.find((*generator).readsClusters) {
		query.Tests = append(query.Tests, g.selection())
	}
	return query
}

// selection passes the clusters that a generator, or one in it, may select.
func (g *generator) selection() ClusterTest {
	var selectors []selector
	for _, each := range g.find((*generator).readsClusters) {
		s, err := newSelector(&each.clusters.Selector, true)
		if err != nil { // It is a template, which a matrix fills in.
			s = nil
		}
		selectors = append(selectors, s)
	}
	return func(labels, _ map[string]string) bool {
		return slices.ContainsFunc(selectors, func(s selector) bool {
			matched, _ := s.matches(labels, row{})
			return matched
		})
	}
}

// SharingMergeKeys finds the clusters whose rows may have the same merge keys as those of some others.
// Argo CD fails on such rows. The set can be nil.
func (s *Set) SharingMergeKeys(clusters []*Cluster) ClusterQuery {
	var query ClusterQuery
	for _, g := range s.find(func(g *generator) bool { return g.isMerge() && g.hasClusters() }) {
		switch {
		case slices.Contains(g.mergeKeys, "server"):
			for _, c := range clusters {
				query.Servers = append(query.Servers, c.Server)
			}
		case slices.Contains(g.mergeKeys, "name"), slices.Contains(g.mergeKeys, "nameNormalized"):
			for _, c := range clusters {
				query.NormalizedNames = append(query.NormalizedNames, template.Normalize(c.Name))
			}
		default:
			query.Tests = append(query.Tests, s.sharingMetadata(g, clusters)...)
		}
	}
	return query
}

// sharingMetadata is for a merge that does not go by which cluster a row is for. It has no test if it selects none.
func (s *Set) sharingMetadata(merge *generator, clusters []*Cluster) []ClusterTest {
	// Under goTemplate, Argo CD finds no dotted key, so all rows have the same. In a matrix, a list may supply one.
	keys := merge.mergeKeys
	isNested := func(child *generator) bool { return child.kind != kindClusters }
	if s.spec.GoTemplate || slices.ContainsFunc(merge.childrenWithClusters(), isNested) {
		keys = nil
	}
	selects := merge.selection()
	taken := map[string]bool{}
	for _, c := range clusters {
		if selects(c.labels, nil) {
			taken[metadataAt(keys, c.labels, c.annotations())] = true
		}
	}
	if len(taken) == 0 {
		return nil
	}
	return []ClusterTest{func(labels, annotations map[string]string) bool {
		return selects(labels, nil) && taken[metadataAt(keys, labels, annotations)]
	}}
}

// metadataAt joins the values of those parameters that are labels or annotations.
func metadataAt(params []string, labels, annotations map[string]string) string {
	var values []string
	for _, param := range params {
		if key, isLabel := strings.CutPrefix(param, "metadata.labels."); isLabel {
			values = append(values, labels[key])
		}
		if key, isAnnotation := strings.CutPrefix(param, "metadata.annotations."); isAnnotation {
			values = append(values, annotations[key])
		}
	}
	return strings.Join(values, ",")
}

// find returns the generators, at any depth, that pass a test. A nil set has none.
func (s *Set) find(test func(*generator) bool) []*generator {
	if s == nil {
		return nil
	}
	var found []*generator
	for _, g := range s.generators {
		found = append(found, g.find(test)...)
	}
	return found
}

func (g *generator) find(test func(*generator) bool) []*generator {
	var found []*generator
	if test(g) {
		found = append(found, g)
	}
	for _, child := range g.children {
		found = append(found, child.find(test)...)
	}
	return found
}
