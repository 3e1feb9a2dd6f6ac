package impact

import "fleetcluster.dev/fleetcluster/internal/appset/generate"

// OfEveryCluster is Of without its shortcuts: it generates the whole fleet, whatever the set reads.
func (c *Comparison) OfEveryCluster(before LiveSet, after *generate.Set) Effect {
	return c.judge(before, after, max(changedClusters, c.reachInto(before.Set, after)), generate.Whole)
}
