package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// refuseTakenNames turns into a refusal each addition whose name another ApplicationSet has. An Application has one owner.
func (e *evaluation) refuseTakenNames(all []applicationSet, effects []impact.Effect) {
	taken := e.namesThatStay(all, effects)
	for i, set := range all {
		effect := &effects[i]
		var own []types.NamespacedName
		effect.Applications = slices.DeleteFunc(effect.Applications, func(change impact.ApplicationChange) bool {
			if !isKnownAddition(change) {
				return false
			}
			key := types.NamespacedName{Namespace: set.key.Namespace, Name: change.Name}
			own = append(own, key)
			if taken.Has(key) {
				refusal := impact.Refusal{Cluster: change.Cluster, Application: change.Name, Reason: report.NameOfAnotherSet}
				effect.Refusals = append(effect.Refusals, refusal)
			}
			return taken.Has(key)
		})
		taken.Insert(own...)
	}
}

func isKnownAddition(change impact.ApplicationChange) bool {
	return change.Action == impact.Added && !change.AtLeast
}

// namesThatStay returns the Applications that the sets have both before and after. It generates them only for the
// clusters that gain one and are not new, since all of a new cluster's are additions.
func (e *evaluation) namesThatStay(all []applicationSet, effects []impact.Effect) sets.Set[types.NamespacedName] {
	names := sets.New[types.NamespacedName]()
	gaining := sets.New[string]()
	added := make([]sets.Set[string], len(all))
	for i, effect := range effects {
		added[i] = sets.New[string]()
		for _, change := range effect.Applications {
			if isKnownAddition(change) {
				added[i].Insert(change.Name)
				gaining.Insert(change.Cluster.Secret)
			}
		}
	}
	if len(gaining) == 0 {
		return names
	}

	existing := sets.New[string]()
	for _, secret := range e.change.Before.Clusters {
		existing.Insert(secret.Name)
	}
	state := e.change.After
	state.Clusters = slices.DeleteFunc(slices.Clone(state.Clusters), func(secret *corev1.Secret) bool {
		return !gaining.Has(secret.Name) || !existing.Has(secret.Name)
	})
	for i, set := range all {
		if set.before == nil {
			continue
		}
		generated, _ := generate.Applications(set.after, state, e.change.ArgoCD) // A set that fails is reported by itself.
		for _, application := range generated {
			if !added[i].Has(application.Name) && !application.IsOpaque() {
				names.Insert(types.NamespacedName{Namespace: set.key.Namespace, Name: application.Name})
			}
		}
	}
	return names
}
