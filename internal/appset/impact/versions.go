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
	for _, o := range outcomes {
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
			if !seen[unknown] {
				seen[unknown] = true
				effect.Unknown = append(effect.Unknown, unknown)
			}
		}
	}
	for i, change := range effect.Applications {
		if versions := versionsOf[template.Canonical(change)]; len(versions) < len(outcomes) {
			note := change.Note + "; only on Argo CD " + strings.Join(versions, ", ")
			effect.Applications[i].Note = strings.TrimPrefix(note, "; ")
		}
	}
	sortByName(effect.Applications)
	return effect
}

func sortByName(changes []ApplicationChange) {
	slices.SortStableFunc(changes, func(a, b ApplicationChange) int { return cmp.Compare(a.Name, b.Name) })
}
