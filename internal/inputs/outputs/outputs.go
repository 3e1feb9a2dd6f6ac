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

// Result is what annotationsFrom gives.
type Result struct {
	clustersecret.Metadata
	// Err says which values are missing or refused. Those that the cluster has had are in Metadata all the same.
	Err error

	faulty []entryResult
}

// Resolve lays the entries over each other. last is what they gave before, and own are the cluster's tokens and passwords.
func Resolve(objects []Object, last clustersecret.Metadata, own []string) Result {
	if len(objects) == 0 {
		return Result{}
	}
	var entries []entryResult
	for _, object := range objects {
		entries = append(entries, read(object, own))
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
	for _, key := range slices.Sorted(maps.Keys(last.Annotations)) {
		value := last.Annotations[key]
		loser := loserOf(key, last, entries)
		// A value that has since become the cluster's credential must not stay in sight.
		if loser == nil || result.Annotations[key] == value || CredentialIn(value, own) != "" {
			continue
		}
		result.Annotations[key] = value
		result.From[key] = last.From[key]
		loser.kept = append(loser.kept, strings.TrimPrefix(key, loser.Entry.Prefix))
	}

	for _, entry := range entries {
		if err := entry.problems(); err != nil {
			result.Err = errors.Join(result.Err, err)
			result.faulty = append(result.faulty, entry)
		}
	}
	return result
}

// loserOf returns the entry that should give an annotation which the cluster has had, and does not. It is nil if
// the annotation has a value of the same rank or a higher one, or is no longer asked for.
func loserOf(key string, last clustersecret.Metadata, entries []entryResult) *entryResult {
	gaveIt := func(entry entryResult) bool { return entry.ref == last.From[key] && AsksFor(entry.Entry, key) }
	// If the entry that gave it has been edited, any other can be its successor.
	isEdited := !slices.ContainsFunc(entries, gaveIt)
	for i, entry := range slices.Backward(entries) {
		if _, gives := entry.values[key]; gives {
			return nil
		}
		if gaveIt(entry) || isEdited && entry.owes(key) {
			return &entries[i]
		}
	}
	return nil
}

// Awaits reports whether an annotation may be one that a faulty entry is to give.
func (r Result) Awaits(key string) bool {
	return slices.ContainsFunc(r.faulty, func(entry entryResult) bool { return entry.owes(key) })
}
