// Package impact judges what a change does to Argo CD's Applications, and to their workloads. It generates each
// ApplicationSet before and after the change, and compares the two. What is opaque makes the answer unknown only where
// it could change it.
//
// Start at Fleet.Judge, for a change to one cluster. It is the simplest use of Comparison.Of, which takes any change.
package impact

import (
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

// Fleet is all of one Argo CD that decides what a change to a cluster does.
type Fleet struct {
	ArgoCD   generate.ArgoCD
	Sets     []LiveSet
	Clusters Clusters
}

// SetEffect is what a change does to one ApplicationSet.
type SetEffect struct {
	Set LiveSet
	Effect
}

// Compare prepares a change to several cluster Secrets, whose versions stand in for those in Clusters.
func (f Fleet) Compare(before, after []*corev1.Secret) *Comparison {
	return compareClusters(f.ArgoCD, f.Clusters, before, after)
}

// Judge compares two versions of one cluster Secret, of which one can be nil. They stand in for the one in Clusters.
// It generates only the sets that read a key that changes, and of those only the part that the cluster bears on.
// That part has the clusters that may give a set the same name or merge keys, if those are few.
// It may be called from several goroutines at once.
func (f Fleet) Judge(before, after *corev1.Secret) []SetEffect {
	comparison := compareClusters(f.ArgoCD, f.Clusters, []*corev1.Secret{before}, []*corev1.Secret{after})
	comparison.isGuard = true
	var effects []SetEffect
	for _, set := range f.Sets {
		if !set.Reads(comparison.changedKeys) {
			continue
		}
		if effect := comparison.Of(set, set.Set); !effect.IsZero() {
			effects = append(effects, SetEffect{Set: set, Effect: effect})
		}
	}
	return effects
}
