// Package outputs turns what infrastructure leaves in ConfigMaps and Secrets into annotations, for annotationsFrom.
//
// Its errors name objects and keys, and never show a value.
package outputs

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Object is what was read for one entry of annotationsFrom.
type Object struct {
	Entry v1alpha1.AnnotationsSource
	// Exists is false, and Data empty, if the object is not there. Err is why that is not known.
	Exists bool
	Data   map[string][]byte
	Err    error
}

// Cluster is what the outputs depend on, besides their objects.
type Cluster struct {
	// Last is what they gave before. A key that is only in its From has lost its value, with the Argo CD Secret.
	Last clustersecret.Metadata
	// Entries are those that the cluster has had, even if they gave nothing.
	Entries []clustersecret.OutputsRef
	// SpecAnnotations win over the outputs.
	SpecAnnotations    map[string]string
	TokensAndPasswords []string
}

// Result is what annotationsFrom gives.
type Result struct {
	clustersecret.Metadata
	// Err says which values are missing or refused. Those that the cluster has had are in Metadata all the same.
	Err error

	faulty []entryResult
}

// Resolve lays the entries over each other.
func Resolve(objects []Object, c Cluster) Result {
	if len(objects) == 0 {
		return Result{}
	}
	var entries []entryResult
	for _, object := range objects {
		entries = append(entries, read(object, c.TokensAndPasswords))
	}

	var result Result
	result.Annotations = map[string]string{}
	result.From = map[string]clustersecret.OutputsRef{}
	for _, entry := range entries {
		for key, value := range entry.values {
			result.Annotations[key] = value
			result.From[key] = entry.ref
		}
	}
	for i, entry := range entries {
		isOverridden := func(key string) bool { return c.overrides(entry.Entry.Prefix+key, entries[i+1:]) }
		entries[i].empty = slices.DeleteFunc(entry.empty, isOverridden)
	}
	for _, key := range slices.Sorted(maps.Keys(c.Last.From)) {
		result.keep(key, c, entries)
	}

	for _, entry := range entries {
		if err := entry.problems(); err != nil {
			result.Err = errors.Join(result.Err, err)
			result.faulty = append(result.faulty, entry)
		}
	}
	return result
}

// keep gives an annotation its last value if a fault would change or drop it, and notes that on the faulty entry.
func (r *Result) keep(key string, c Cluster, entries []entryResult) {
	last, isKnown := c.Last.Annotations[key]
	loser := c.loserOf(key, entries)
	// A value that has since become the cluster's credential must not stay in sight.
	if loser == nil || isKnown && r.Annotations[key] == last || CredentialIn(last, c.TokensAndPasswords) != "" {
		return
	}
	if isKnown {
		r.Annotations[key] = last
		r.From[key] = c.Last.From[key]
	}
	if AsksFor(loser.Entry, key) {
		loser.vanished = append(loser.vanished, strings.TrimPrefix(key, loser.Entry.Prefix))
	} else {
		loser.replaces = append(loser.replaces, key)
	}
}

// loserOf returns the entry at fault for the loss of an annotation that the cluster has had. It is nil if the annotation
// has a value of the same rank or a higher one, or is dropped on purpose.
func (c Cluster) loserOf(key string, entries []entryResult) *entryResult {
	giver := c.Last.From[key]
	gaveIt := func(entry entryResult) bool { return entry.ref == giver && AsksFor(entry.Entry, key) }
	isAskedFor := slices.ContainsFunc(entries, gaveIt)
	for i, entry := range slices.Backward(entries) {
		if c.overrides(key, entries[i:]) {
			return nil
		}
		// An entry that has just been edited, and lacks something, may have a typo in its name or its keys.
		isEdited := entry.ref == giver || !slices.Contains(c.Entries, entry.ref)
		if gaveIt(entry) || !isAskedFor && (entry.owes(key) || isEdited && entry.isLacking()) {
			return &entries[i]
		}
	}
	return nil
}

// overrides reports whether the spec, or one of some entries, gives an annotation.
func (c Cluster) overrides(key string, entries []entryResult) bool {
	_, inSpec := c.SpecAnnotations[key]
	return inSpec || slices.ContainsFunc(entries, func(entry entryResult) bool { return entry.values[key] != "" })
}

// Awaits reports whether an annotation may be one that a faulty entry is to give.
func (r Result) Awaits(key string) bool {
	return slices.ContainsFunc(r.faulty, func(entry entryResult) bool { return entry.owes(key) })
}
