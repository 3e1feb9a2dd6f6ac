package applications

import "slices"

// needsCluster reports whether a set has Applications that exist only while a cluster Secret does,
// given which cluster generators see that Secret.
func (s *ApplicationSet) needsCluster(sees func(*ClusterGenerator) bool) bool {
	return s != nil && anyNeedsCluster(s.Spec.Generators, sees)
}

func anyNeedsCluster(generators []Generator, sees func(*ClusterGenerator) bool) bool {
	return slices.ContainsFunc(generators, func(g Generator) bool {
		switch {
		case g.Matrix != nil:
			return anyNeedsCluster(g.Matrix.Generators, sees)
		case g.Merge != nil:
			// Only the first generator of a merge decides what exists.
			return anyNeedsCluster(g.Merge.Generators[:min(1, len(g.Merge.Generators))], sees)
		case g.Clusters != nil:
			return sees(g.Clusters)
		default:
			return g.ClusterDecision != nil
		}
	})
}

func everyCluster(*ClusterGenerator) bool { return true }

func (g Generator) readsClusters() bool {
	return anyNeedsCluster([]Generator{g}, everyCluster)
}

// partner returns the generator that a matrix pairs with its cluster generator. It is zero for any other kind.
func (g Generator) partner() Generator {
	if g.Matrix != nil {
		for _, child := range g.Matrix.Generators {
			if child.Clusters == nil {
				return child
			}
		}
	}
	return Generator{}
}

// clusterGenerators returns the cluster generators at any depth.
func clusterGenerators(generators []Generator) []*ClusterGenerator {
	var found []*ClusterGenerator
	for _, g := range generators {
		switch {
		case g.Clusters != nil:
			found = append(found, g.Clusters)
		case g.Matrix != nil:
			found = append(found, clusterGenerators(g.Matrix.Generators)...)
		case g.Merge != nil:
			found = append(found, clusterGenerators(g.Merge.Generators)...)
		}
	}
	return found
}
