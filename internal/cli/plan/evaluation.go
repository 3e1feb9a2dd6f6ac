package plan

import (
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

// evaluation judges one Argo CD's ApplicationSets.
type evaluation struct {
	change     impact.Change
	comparison *impact.Comparison
	doubts     []doubt
	// hasHub is whether live Applications can be listed, given the permission.
	hasHub bool
}

// doubt is the change as it may be instead, because of something that could not be read.
// It counts only for a set whose workloads would then be at risk.
type doubt struct {
	comparison *impact.Comparison
	why        string
}

func (r *run) newEvaluation(argo *argoCD, settings settings) *evaluation {
	baseRepos := map[string]*generate.Repo{}
	for key, repo := range r.Repos {
		base := r.BaseRepos[key]
		if base == nil {
			base = repo.Before(r.inventoryEdits)
		}
		baseRepos[key] = base
	}
	r.learnCredentials()
	before, after := argo.clustersToEvaluate(r.credentials)
	change := impact.Change{
		ArgoCD:            settings.ArgoCD,
		Before:            generate.State{Clusters: before, Repos: baseRepos},
		After:             generate.State{Clusters: after, Repos: r.Repos},
		EditedInventories: r.inventoryEdits,
		KeepManifests:     r.EmitTo != "",
	}
	e := &evaluation{change: change, comparison: impact.Compare(change), hasHub: r.Hub != nil}

	if settings.hidden {
		worst := change
		worst.ArgoCD.Policy = "sync"
		worst.ArgoCD.FixedPolicy = true
		e.addDoubt(worst, "Argo CD's policy may outrank its applicationsSync; "+settings.grant())
		if len(r.Repos) > 0 {
			worst.ArgoCD.NewGlobbing = true
			worst.ArgoCD.HiddenDirectories = true
			e.addDoubt(worst, "Argo CD's settings decide which paths its Git generator finds; "+settings.grant())
		}
	}
	return e
}

func (e *evaluation) addDoubt(change impact.Change, why string) {
	e.doubts = append(e.doubts, doubt{comparison: impact.Compare(change), why: why})
}

const keptAreUnknown = "Argo CD now deletes any Application that its applicationsSync has kept, and only the live " +
	"Applications show those; plan against the hub, with the permission to list Applications"

// of returns what the change does to one set. live.Set or after is nil where it does not exist.
func (e *evaluation) of(live impact.LiveSet, after *generate.Set, applicationsHidden bool) impact.Effect {
	effect := e.comparison.Of(live, after)
	if (!e.hasHub || applicationsHidden) && e.comparison.StopsKeeping(live.Set, after) {
		effect.Unknown = append(effect.Unknown, impact.Unknown{Why: keptAreUnknown})
	}
	if effect.DeletesWorkloads() {
		return effect
	}
	for _, doubt := range e.doubts {
		if len(effect.Unknown) == 0 {
			effect.Unknown = atRisk(doubt.comparison.Of(live, after), doubt.why)
		}
	}
	if applicationsHidden && len(effect.Unknown) == 0 {
		effect.Unknown = e.riskOfFinalizers(live.Set, after, effect)
	}
	return effect
}

// riskOfFinalizers is for Applications that cannot be seen. They can have a finalizer that their template lacks.
func (e *evaluation) riskOfFinalizers(before, after *generate.Set, effect impact.Effect) []impact.Unknown {
	var finalized []impact.LiveApplication
	for _, change := range effect.Applications {
		if change.Action == impact.Deleted {
			destination := impact.Destination{Name: change.Cluster.Name}
			finalized = append(finalized, impact.LiveApplication{Name: change.Name, Destination: destination, Cascades: true})
		}
	}
	if len(finalized) == 0 {
		return nil
	}
	worst := e.comparison.Of(impact.NewLiveSet(before, finalized), after)
	why := "its live Applications may have a resources finalizer; grant the permission to list Applications in "
	return atRisk(impact.Effect{Applications: worst.Applications}, why+before.Namespace)
}

// atRisk returns an unknown for each cluster whose workloads an effect deletes, or may delete.
func atRisk(effect impact.Effect, why string) (unknowns []impact.Unknown) {
	for _, change := range effect.Applications {
		if change.DeletesWorkloads {
			unknowns = append(unknowns, impact.Unknown{Cluster: change.Cluster, Why: why})
		}
	}
	for _, unknown := range effect.Unknown {
		unknowns = append(unknowns, impact.Unknown{Cluster: unknown.Cluster, Why: why})
	}
	return unknowns
}
