package plan

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

// reportUnguarded names each set whose own edit or deletion takes from a cluster that the reviewer may think is safe.
func (r *run) reportUnguarded(ctx context.Context, argo *argoCD) error {
	for key, set := range argo.losses.changed {
		safe := argo.seeminglySafeFrom(key)
		if len(safe) == 0 {
			continue
		}
		guarded, err := r.guardedSetsOf(ctx, argo)
		if err != nil {
			return err
		}
		unchanged := generate.State{Clusters: slices.Collect(maps.Values(argo.before))}
		alone := impact.Compare(impact.Change{ArgoCD: guarded.after.ArgoCD, Before: unchanged, After: unchanged})
		takes := func(change impact.ApplicationChange) bool {
			return safe.Has(change.Cluster.Secret) && change.IsRemoval(argo.isProtected(change.Cluster.Secret))
		}
		if slices.ContainsFunc(alone.Of(impact.LiveSet{Set: set.before}, set.after).Applications, takes) {
			r.reportNote("the guard cannot hold the change to ApplicationSet %s, "+
				"even for a cluster that is protected or held", key.Name)
		}
	}
	return nil
}

// seeminglySafeFrom names the Secrets that a set takes something from, though they are protected or held.
func (a *argoCD) seeminglySafeFrom(set types.NamespacedName) sets.Set[string] {
	safe := sets.New[string]()
	for secret, losing := range a.losses.ofCluster {
		isHeld := a.reported[secret] != nil && a.reported[secret].Held != ""
		if losing.Has(set) && (isHeld || a.isProtected(secret)) {
			safe.Insert(secret)
		}
	}
	return safe
}
