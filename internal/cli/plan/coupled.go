package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

// The guard generates a set that couples clusters anew for each cluster that changes, and each time from all of them.
// The operator spreads that over its reconciles. A plan cannot, so it bounds the product of the two numbers.
const maxClustersGenerated = 200 * 200

// costlySet is one that holds are predicted without, with the changes that it reads.
type costlySet struct {
	*generate.Set
	changes []plannedChange
}

// costlySets returns those that are over the bound, before the change or after it.
func (a *argoCD) costlySets() []costlySet {
	if len(a.changes)*len(a.before) <= maxClustersGenerated {
		return nil
	}
	var costly []costlySet
	for _, set := range slices.Concat(a.sets.before.Sets, a.sets.after.Sets) {
		if !set.CouplesClusters() {
			continue
		}
		changes := a.judgedWith(set.Set)
		if len(changes)*len(a.before) > maxClustersGenerated {
			costly = append(costly, costlySet{Set: set.Set, changes: changes})
		}
	}
	return costly
}

// judgedWith returns the changes for which the guard generates a set.
func (a *argoCD) judgedWith(set *generate.Set) []plannedChange {
	return slices.DeleteFunc(slices.Clone(a.changes), func(c plannedChange) bool {
		isGuarded := c.operator.Rules.Budget.Limit.IsSet() || a.isProtected(c.secret)
		keys := generate.ChangedKeys(clusterOf(a.before[c.secret]), clusterOf(a.after[c.secret]))
		return c.arrives() || !isGuarded || !set.Reads(keys)
	})
}

// clusterOf returns nil for a Secret that is none, or no cluster's.
func clusterOf(secret *corev1.Secret) *generate.Cluster {
	clusters := generate.ClustersOf([]*corev1.Secret{secret})
	if len(clusters) == 0 {
		return nil
	}
	return clusters[0]
}

// reportCostly says nothing where all that a set could have held is held already.
func (r *run) reportCostly(set costlySet) {
	isFree := func(c plannedChange) bool { return c.result.Held == "" }
	if slices.ContainsFunc(set.changes, isFree) {
		r.reportNote("holds are predicted without ApplicationSet %s, which "+
			"combines clusters and reads %d that change; to include it, change fewer at a time", set.Name, len(set.changes))
	}
}
