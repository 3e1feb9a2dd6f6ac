package plan

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// Infrastructure leaves values where Git does not show them. A planned Secret has a stand-in for each, which says where
// the value is. So it changes only if that place does, and templates get an opaque value for it.
const (
	unseenStart = "(unseen"
	// guessStart begins that of a key which a template reads, and which a ConfigMap may or may not have.
	guessStart = unseenStart + ", if any"
	// otherKeys stands for all the keys of such a ConfigMap that no template names.
	otherKeys = "unseen-keys"
	// unseenLabelStart is apart, as no label can hold the others.
	unseenLabelStart = "unseen.invalid-"
)

func unseenAnnotation(start, place string) string { return start + ": " + place + ")" }

func unseenLabel(place string) string { return unseenLabelStart + template.Digest(place) }

func isUnseen(value string) bool {
	return strings.HasPrefix(value, unseenStart) || strings.HasPrefix(value, unseenLabelStart)
}

// showUnseen words the stand-ins among some changes. One line stands for all the keys that a ConfigMap may have.
func showUnseen(changes []report.FieldChange) []report.FieldChange {
	isGuess := func(value *string) bool { return value == nil || strings.HasPrefix(*value, guessStart) }
	var shown []report.FieldChange
	for _, change := range changes {
		if isGuess(change.Before) && isGuess(change.After) {
			if !strings.HasSuffix(change.Field, otherKeys) {
				continue
			}
			change.Field = asPattern(change.Field)
		}
		for _, value := range []*string{change.Before, change.After} {
			if value != nil && strings.HasPrefix(*value, unseenLabelStart) {
				*value = template.UnseenText
			}
		}
		shown = append(shown, change)
	}
	return shown
}

func asPattern(key string) string { return strings.Replace(key, otherKeys, "*", 1) }

// unseenKey is a label or an annotation that has a stand-in after the change.
type unseenKey struct {
	generate.Key
	// isNew is whether it had another value before, or none.
	isNew bool
}

// unseenKeys returns, by the name of a Secret that stays, its keys in order.
func (a *argoCD) unseenKeys() map[string][]unseenKey {
	found := map[string][]unseenKey{}
	for name, is := range a.after {
		if was := a.before[name]; was != nil {
			if keys := unseenKeysOf(was, is); len(keys) > 0 {
				found[name] = keys
			}
		}
	}
	return found
}

func unseenKeysOf(was, is *corev1.Secret) []unseenKey {
	var keys []unseenKey
	for name, value := range is.Labels {
		if isUnseen(value) {
			keys = append(keys, unseenKey{Key: generate.Key{Name: name}, isNew: was.Labels[name] != value})
		}
	}
	for name, value := range is.Annotations {
		if isUnseen(value) {
			key := generate.Key{IsAnnotation: true, Name: name}
			keys = append(keys, unseenKey{Key: key, isNew: was.Annotations[name] != value})
		}
	}
	slices.SortFunc(keys, func(a, b unseenKey) int { return strings.Compare(a.String(), b.String()) })
	return keys
}

// checkSightOfValues is for each ApplicationSet. An Application that begins to use an unseen value may get anything.
func (r *run) checkSightOfValues(argo *argoCD, set applicationSet, effect impact.Effect, unseen map[string][]unseenKey) {
	beginsToRead := func(key unseenKey) bool {
		return set.after.ReadsKey(key.Key) && (key.isNew || !set.before.ReadsKey(key.Key))
	}
	for _, change := range effect.Applications {
		if change.Action != impact.Updated {
			continue
		}
		keys := unseen[change.Cluster.Secret]
		if i := slices.IndexFunc(keys, beginsToRead); i >= 0 {
			why := fmt.Sprintf("it gets the %s from a place that is out of sight; %s", asPattern(keys[i].String()), r.howToSeeValues())
			addClause(&r.entryFor(argo, change.Cluster, set.name).Unknown, why)
		}
	}
}

func (r *run) howToSeeValues() string {
	if r.Hub != nil {
		return "plan again once that exists, with the permission to get it"
	}
	return "plan against the hub"
}
