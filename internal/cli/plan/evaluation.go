package plan

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/appset"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// evaluation asks the evaluator about one Argo CD's sets.
type evaluation struct {
	comparison *appset.Comparison
	doubts     []doubt
}

// doubt is the change as it may be instead, because of something that could not be read.
// It counts only for a set whose workloads would then be at risk.
type doubt struct {
	comparison *appset.Comparison
	why        string
}

func (r *run) newEvaluation(argo *argoCD, settings settings) evaluation {
	change := appset.Change{
		ArgoCD: settings.behaviour, EditedInventories: r.inventoryEdits,
		Before: appset.State{Clusters: slices.Collect(maps.Values(argo.before)), Repos: map[string]*appset.Repo{}},
		After:  appset.State{Clusters: slices.Collect(maps.Values(argo.after)), Repos: r.Repos},
	}
	for key, repo := range r.Repos {
		if change.Before.Repos[key] = r.BaseRepos[key]; r.BaseRepos[key] == nil {
			change.Before.Repos[key] = repo.Before(r.inventoryEdits)
		}
	}
	e := evaluation{comparison: appset.Compare(change)}

	if settings.hidden {
		worst := change
		worst.ArgoCD.Policy, worst.ArgoCD.FixedPolicy = "sync", true
		e.doubts = append(e.doubts, doubt{appset.Compare(worst), "Argo CD's policy may outrank its applicationsSync; " + settings.grant()})
		if len(r.Repos) > 0 {
			worst.ArgoCD.NewGlobbing, worst.ArgoCD.HiddenDirectories = true, true
			e.doubts = append(e.doubts, doubt{appset.Compare(worst), "Argo CD's settings decide which paths its Git generator finds; " + settings.grant()})
		}
	}
	return e
}

// of returns what the change does to one set. live.Set or after is nil where it does not exist.
func (e evaluation) of(key types.NamespacedName, live applications.LiveSet, after *appset.Set, applicationsHidden bool) appset.Effect {
	effect := e.comparison.Of(live.Set, after, live.Applications)
	if effect.DeletesWorkloads() {
		return effect
	}
	for _, doubt := range e.doubts {
		if other := doubt.comparison.Of(live.Set, after, live.Applications); len(effect.Unknown) == 0 {
			effect.Unknown = atRisk(other, doubt.why)
		}
	}
	if !applicationsHidden || len(effect.Unknown) > 0 {
		return effect
	}

	// An Application can have a finalizer that its template lacks.
	var finalized []appset.LiveApplication
	for _, change := range effect.Applications {
		if change.Action == appset.Deleted {
			finalized = append(finalized, appset.LiveApplication{Name: change.Name, Destination: appset.Destination{Name: change.Cluster.Name}, Cascades: true})
		}
	}
	if len(finalized) > 0 {
		other := appset.Effect{Applications: e.comparison.Of(live.Set, after, finalized).Applications}
		effect.Unknown = atRisk(other, fmt.Sprintf("its live Applications may have a resources finalizer; grant the permission to list Applications in %s", key.Namespace))
	}
	return effect
}

// atRisk returns an unknown for each cluster whose workloads an effect deletes, or may delete.
func atRisk(effect appset.Effect, why string) (unknowns []appset.Unknown) {
	for _, change := range effect.Applications {
		if change.DeletesWorkloads {
			unknowns = append(unknowns, appset.Unknown{Cluster: change.Cluster, Why: why})
		}
	}
	for _, unknown := range effect.Unknown {
		unknowns = append(unknowns, appset.Unknown{Cluster: unknown.Cluster, Why: why})
	}
	return unknowns
}
