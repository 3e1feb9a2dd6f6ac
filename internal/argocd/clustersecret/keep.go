package clustersecret

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// OfKeys returns the changes to labels and annotations that generators can see.
func (d Diff) OfKeys() Diff {
	return d.SeenByGenerators().Of(FieldLabels, FieldAnnotations)
}

// OfLabels returns the changes to some labels.
func (d Diff) OfLabels(keys []string) Diff {
	wanted := sets.New(keys...)
	return d.Where(func(change Change) bool { return change.Field == FieldLabels && wanted.Has(change.Key) })
}

// Without returns the changes that are not among some others.
func (d Diff) Without(others Diff) Diff {
	excluded := sets.New(others...)
	return d.Where(func(change Change) bool { return !excluded.Has(change) })
}

// Keep returns a copy of after in which some changes to labels and annotations have not been made.
// Their origins are as before has them, so a later write finds the same changes again.
func Keep(before, after *corev1.Secret, kept Diff) *corev1.Secret {
	draft := Edit(after.DeepCopy())
	if len(kept) == 0 {
		return draft.Secret
	}
	old := Edit(before)
	oldOrigins := old.Origins()
	origins := draft.Origins()
	for i, origin := range origins.Each() {
		*origin = origin.keeping(*oldOrigins.Each()[i], kept)
	}
	drained := sets.New(draft.record.Drained...)
	for _, change := range kept.Of(FieldLabels) {
		drained.Delete(change.Key)
		if slices.Contains(old.record.Drained, change.Key) {
			drained.Insert(change.Key)
		}
	}
	draft.SetOrigins(origins)
	draft.SetDrained(drained.UnsortedList())
	if len(drained) > 0 {
		record := draft.record
		record.DrainedAt = cmp.Or(record.DrainedAt, old.record.DrainedAt)
		draft.SetRecord(record)
	}

	// A key that someone else had set is in no origin.
	for _, change := range kept {
		switch {
		case change.Added:
		case change.Field == FieldLabels:
			draft.Labels = with(draft.Labels, change.Key, change.Before)
		default:
			draft.Annotations = with(draft.Annotations, change.Key, change.Before)
		}
	}
	return draft.Secret
}

// keeping returns a copy that has what an older one gives under some keys.
func (m Metadata) keeping(older Metadata, kept Diff) Metadata {
	m = m.over(Metadata{})
	for _, change := range kept {
		if change.Field == FieldLabels {
			copyEntry(m.Labels, older.Labels, change.Key)
		} else {
			copyEntry(m.Annotations, older.Annotations, change.Key)
			copyEntry(m.From, older.From, change.Key)
		}
	}
	return m
}

func copyEntry[V any](to, from map[string]V, key string) {
	delete(to, key)
	if value, found := from[key]; found {
		to[key] = value
	}
}

// Undo returns a copy of a Secret whose origins give what they did before some changes, for when that Secret has gone.
// A key that no origin gives now is put down to the spec.
func Undo(secret *corev1.Secret, undone Diff) *corev1.Secret {
	draft := Edit(secret.DeepCopy())
	if len(undone) == 0 {
		return draft.Secret
	}
	origins := draft.Origins().Over(Origins{})
	for _, change := range undone {
		giver := origins.Spec.values(change.Field)
		for _, origin := range origins.Each() {
			values := origin.values(change.Field)
			if _, gives := values[change.Key]; gives {
				giver = values
			}
			delete(values, change.Key)
		}
		if !change.Added {
			giver[change.Key] = change.Before
		}
	}
	drained := draft.record.Drained
	draft.SetOrigins(origins)
	draft.SetDrained(drained)
	return draft.Secret
}

func (m Metadata) values(field Field) map[string]string {
	if field == FieldLabels {
		return m.Labels
	}
	return m.Annotations
}

// WithoutLabels returns a Secret that lacks some labels, for generators to look at. It shares all else with the original.
func WithoutLabels(secret *corev1.Secret, keys []string) *corev1.Secret {
	without := *secret
	without.Labels = maps.Clone(secret.Labels)
	for _, key := range keys {
		delete(without.Labels, key)
	}
	return &without
}
