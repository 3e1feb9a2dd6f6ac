package appset

import "slices"

// CouplesClusters reports whether a change to one cluster can alter what the set generates for another.
func (s *Set) CouplesClusters() bool { return s.couplesClusters(false) }

// couplesClusters reports whether what a set generates for one cluster can depend on another cluster.
// Most sets treat each on its own, so that only those that change need to be generated.
func (s *Set) couplesClusters(hasRepos bool) bool {
	return s.has(func(g *generator) bool {
		reading := slices.DeleteFunc(slices.Clone(g.children), func(child *generator) bool { return !child.has((*generator).readsClusters) })
		switch {
		case len(reading) == 0:
			return g.clusters.FlatList
		case g.kind == kindMatrix:
			return len(reading) > 1
		}
		byServer := slices.Contains(g.mergeKeys, "server") || slices.Contains(g.mergeKeys, "nameNormalized")
		byCluster := byServer || slices.Contains(g.mergeKeys, "name")
		return reading[0] != g.children[0] || len(reading) > 1 && !byCluster ||
			slices.ContainsFunc(reading, func(child *generator) bool { return !s.keepsClustersApart(child, byServer && !hasRepos) })
	})
}

// keepsClustersApart reports whether each row of a merge's generator has its own cluster's name and server,
// and shares no map with another cluster's. filesPass is whether that is taken to hold after a Git files generator.
func (s *Set) keepsClustersApart(g *generator, filesPass bool) bool {
	if g.kind != kindMatrix || len(g.children) != 2 {
		return g.kind == kindClusters
	}
	first, second := g.children[0], g.children[1]
	return first.kind == kindClusters || second.kind == kindClusters &&
		(!s.spec.GoTemplate || first.isGit() && len(first.git.Values) == 0 && (len(first.git.Directories) > 0 || filesPass))
}
