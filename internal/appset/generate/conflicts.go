package generate

import "slices"

// MayShareNames reports whether two clusters may give one of the set's Applications the same name. The set can be nil.
func (s *Set) MayShareNames() bool {
	return s != nil && slices.ContainsFunc(s.generators, func(g *generator) bool {
		_, holdsClusterName := s.namePatternOf(g, false)
		return g.hasClusters() && !holdsClusterName
	})
}

// MayShareMergeKeys reports whether two clusters may give a merge the same keys. The set can be nil.
func (s *Set) MayShareMergeKeys() bool {
	namesCluster := func(key string) bool { return key == "server" || key == "name" || key == "nameNormalized" }
	return s.has(func(g *generator) bool {
		return g.isMerge() && g.hasClusters() && !slices.ContainsFunc(g.mergeKeys, namesCluster)
	})
}
