package generate

import "slices"

// Coupling is how far what a set generates for one cluster depends on the others.
// It tells which part of a set has to be generated to see what a change to one cluster does.
type Coupling int

// The couplings, each wider than the one before.
const (
	// Separate is a set that treats each cluster on its own, as most do.
	Separate Coupling = iota
	// Pairs is a set with a matrix of clusters with clusters. A cluster bears only on the pairs that it is in.
	Pairs
	// Whole is a set in which any cluster can bear on any Application.
	Whole
)

// CouplesClusters reports whether a change to one cluster can alter what the set generates for another.
func (s *Set) CouplesClusters() bool { return s.Coupling(false) != Separate }

// Coupling returns the set's, which can be nil. hasRepos is whether Git generators may have a checkout.
func (s *Set) Coupling(hasRepos bool) Coupling {
	switch {
	case s.has(func(g *generator) bool { return s.mixesClusters(g, hasRepos) }):
		return Whole
	case s.has((*generator).pairsClusters):
		return Pairs
	default:
		return Separate
	}
}

func (g *generator) pairsClusters() bool {
	return g.kind == kindMatrix && len(g.childrenWithClusters()) > 1
}

func (g *generator) childrenWithClusters() []*generator {
	var found []*generator
	for _, child := range g.children {
		if child.hasClusters() {
			found = append(found, child)
		}
	}
	return found
}

// mixesClusters reports whether a row of a generator can depend on a cluster that it did not come from.
func (s *Set) mixesClusters(g *generator, hasRepos bool) bool {
	reading := g.childrenWithClusters()
	switch {
	case len(reading) == 0:
		return g.clusters.FlatList
	case g.kind == kindMatrix:
		return g.pairsClusters() && g.has((*generator).mayReadAnything)
	case reading[0] != g.children[0] || g.has((*generator).pairsClusters):
		return true
	}
	byServer := slices.Contains(g.mergeKeys, "server") || slices.Contains(g.mergeKeys, "nameNormalized")
	byCluster := byServer || slices.Contains(g.mergeKeys, "name")
	if len(reading) > 1 && !byCluster {
		return true
	}
	return slices.ContainsFunc(reading, func(child *generator) bool {
		return !s.keepsClustersApart(child, byServer && !hasRepos)
	})
}

// keepsClustersApart reports whether each row of a merge's generator has its own cluster's name and server,
// and shares no map with another cluster's. filesPass is whether that is taken to hold after a Git files generator.
func (s *Set) keepsClustersApart(g *generator, filesPass bool) bool {
	if g.kind != kindMatrix || len(g.children) != 2 {
		return g.kind == kindClusters
	}
	first := g.children[0]
	if first.kind == kindClusters {
		return true
	}
	isPlainGit := first.isGit() && len(first.git.Values) == 0 && (len(first.git.Directories) > 0 || filesPass)
	return g.children[1].kind == kindClusters && (!s.spec.GoTemplate || isPlainGit)
}
