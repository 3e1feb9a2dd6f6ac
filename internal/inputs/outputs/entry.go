package outputs

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// The limits of one entry, so that it leaves room on the Secret for the others.
const (
	maxKeys  = 256
	maxBytes = 64 << 10
)

// entryResult is what one entry gives. Its lists have the object's keys, and values the annotations'.
type entryResult struct {
	Object
	ref    clustersecret.OutputsRef
	values map[string]string
	// empty are the keys that are absent or have no value, and vanished those that have had one.
	empty, vanished []string
	refused         map[string]error
	// replaces are the annotations that are no longer asked for, and are kept while this entry is lacking.
	replaces []string
}

func read(object Object, own []string) entryResult {
	e := entryResult{
		Object:  object,
		ref:     clustersecret.OutputsRefOf(object.Entry),
		values:  map[string]string{},
		refused: map[string]error{},
	}
	keys := object.Entry.Keys
	if len(keys) == 0 {
		keys = slices.Collect(maps.Keys(object.Data))
	}
	if e.Err == nil {
		e.Err = e.checkEntry(keys)
	}
	if e.Err != nil {
		return e
	}
	for _, key := range keys {
		value, err := e.valueOf(key, own)
		switch {
		case err != nil:
			e.refused[key] = err
		case value == "":
			e.empty = append(e.empty, key)
		default:
			e.values[object.Entry.Prefix+key] = value
		}
	}
	return e
}

func (e entryResult) checkEntry(keys []string) error {
	if e.Entry.SecretRef != nil && len(e.Entry.Keys) == 0 {
		return problem.New(v1alpha1.ReasonSpecInvalid, "annotationsFrom: name the keys to take from %s", e.ref)
	}
	size := 0
	for _, key := range keys {
		size += len(e.Data[key])
	}
	if len(keys) > maxKeys || size > maxBytes {
		return problem.New(v1alpha1.ReasonValueInvalid,
			"annotationsFrom takes at most %d keys and %d KiB from %s; list fewer in keys", maxKeys, maxBytes>>10, e.ref)
	}
	return nil
}

// valueOf returns a key's value without the line end that a file or `echo` leaves.
func (e entryResult) valueOf(key string, own []string) (string, error) {
	annotation := strings.ToLower(e.Entry.Prefix + key)
	if len(validation.IsQualifiedName(annotation)) > 0 {
		return "", errors.New("cannot be the key of an annotation; with its prefix, it may have 63 characters " +
			"after any slash, with a letter or digit at each end")
	}
	if toolkeys.IsUnsafeAnnotation(annotation) || strings.HasPrefix(annotation, "argocd.argoproj.io/") {
		return "", errors.New("would be an annotation that Argo CD or another tool acts on; choose another prefix")
	}
	text, err := yamlfile.Text(e.Data[key])
	if err != nil {
		return "", fmt.Errorf("is not text: %w", err)
	}
	value := strings.TrimSpace(text)
	if strings.HasPrefix(value, "ENC[") {
		return "", errors.New("is still encrypted with SOPS; store the value itself")
	}
	if credential := CredentialIn(value, own); credential != "" {
		return "", fmt.Errorf("holds %s, and annotations are visible in Argo CD; list only other keys in keys", credential)
	}
	return value, nil
}

// AsksFor reports whether an entry would give an annotation, if its object had the key.
func AsksFor(entry v1alpha1.AnnotationsSource, annotation string) bool {
	key, hasPrefix := strings.CutPrefix(annotation, entry.Prefix)
	return hasPrefix && (len(entry.Keys) == 0 || slices.Contains(entry.Keys, key))
}

// owes reports whether the entry is expected to give an annotation, and does not.
func (e entryResult) owes(annotation string) bool {
	if _, gives := e.values[annotation]; gives || !AsksFor(e.Entry, annotation) {
		return false
	}
	_, isPresent := e.Data[strings.TrimPrefix(annotation, e.Entry.Prefix)]
	mayHaveAnyKey := e.Err != nil || len(e.Data) == 0 && !e.Entry.Optional
	return len(e.Entry.Keys) > 0 || isPresent || mayHaveAnyKey
}

// isLacking reports whether the entry gives less than it asks for or, if it is optional, nothing.
func (e entryResult) isLacking() bool {
	return len(e.values) == 0 || !e.Entry.Optional && len(e.empty)+len(e.refused) > 0
}

// problems returns what is wrong with the entry, or nil.
func (e entryResult) problems() error {
	if e.Err != nil {
		return e.Err
	}
	const mostRefusals = 4
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(e.refused))[:min(len(e.refused), mostRefusals)] {
		errs = append(errs, problem.New(v1alpha1.ReasonValueInvalid, "annotationsFrom: key %s of %s %v", key, e.ref, e.refused[key]))
	}
	return errors.Join(append(errs, e.missing())...)
}

func (e entryResult) missing() error {
	vanished := slices.DeleteFunc(slices.Clone(e.vanished), func(key string) bool { return e.refused[key] != nil })
	keys := vanished
	isRequired := !e.Entry.Optional || len(e.replaces) > 0
	if isRequired {
		keys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(vanished, e.empty))))
	}

	var cause string
	switch {
	case len(keys) > 0 && e.Exists:
		cause = "has no value for " + problem.Names(keys)
	case len(keys) > 0:
		cause = "does not exist, and is to give " + problem.Names(keys)
	case !isRequired || len(e.Data) > 0:
		return nil
	case e.Exists:
		cause = "has no data"
	default:
		cause = "does not exist"
	}
	fix := "wait for its producer, fix the entry, or mark it optional"
	switch {
	case len(vanished) > 0:
		fix = "any last value is kept; restore it or, to drop it on purpose, list the other keys in keys or remove the entry"
	case len(e.replaces) > 0:
		fix = "in case that is a typo, the cluster keeps " + problem.Names(e.replaces) + "; wait for the producer, or fix or remove the entry"
	}
	return problem.New(v1alpha1.ReasonValueMissing, "annotationsFrom: %s %s; %s", e.ref, cause, fix)
}
