package impact

import (
	"cmp"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// outcome is an effect under some versions of Argo CD.
type outcome struct {
	Effect
	versions string
	// implausible is whether those versions fail on the set as it is, or would not have made its live Applications.
	implausible bool
}

// acrossVersions returns all that happens under any plausible version, noting what does not under every one.
func acrossVersions(outcomes []outcome) Effect {
	plausible := slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return o.implausible })
	if len(plausible) > 0 {
		outcomes = plausible
	}
	if len(outcomes) == 1 {
		return outcomes[0].Effect
	}
	var effect Effect
	versionsOf := map[string][]string{}
	seen := map[Unknown]bool{}
	alwaysFails := !slices.ContainsFunc(outcomes, func(o outcome) bool { return !o.fails() })
	for _, o := range outcomes {
		effect.Refusals = append(effect.Refusals, o.Refusals...)
		effect.HasClusters = effect.HasClusters || o.HasClusters
		for _, change := range o.Applications {
			key := template.Canonical(change)
			if versionsOf[key] == nil {
				effect.Applications = append(effect.Applications, change)
			}
			if !slices.Contains(versionsOf[key], o.versions) {
				versionsOf[key] = append(versionsOf[key], o.versions)
			}
		}
		for _, unknown := range o.Unknown {
			if unknown.Fails && !alwaysFails {
				unknown.Fails = false
				unknown.Why = "after the change, it stops generating on some versions of Argo CD: " + unknown.Why
			}
			if !seen[unknown] {
				seen[unknown] = true
				effect.Unknown = append(effect.Unknown, unknown)
			}
		}
	}
	for i, change := range effect.Applications {
		if versions := versionsOf[template.Canonical(change)]; len(versions) < len(outcomes) {
			effect.Applications[i].Note = joinNotes(change.Note, "only on Argo CD "+strings.Join(versions, ", "))
		}
	}
	slices.SortStableFunc(effect.Applications, func(a, b ApplicationChange) int { return cmp.Compare(a.Name, b.Name) })
	effect.Refusals = sortRefusals(effect.Refusals)
	return effect
}

func (o outcome) fails() bool {
	return slices.ContainsFunc(o.Unknown, func(unknown Unknown) bool { return unknown.Fails })
}

// sortRefusals leaves out those that are repeated.
func sortRefusals(refusals []Refusal) []Refusal {
	slices.SortFunc(refusals, func(a, b Refusal) int {
		return cmp.Or(cmp.Compare(a.Application, b.Application), cmp.Compare(a.Cluster.Name, b.Cluster.Name),
			cmp.Compare(a.Cluster.Secret, b.Cluster.Secret), cmp.Compare(a.Reason, b.Reason))
	})
	return slices.Compact(refusals)
}
