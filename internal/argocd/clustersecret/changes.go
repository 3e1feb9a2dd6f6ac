package clustersecret

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Field is a key of a cluster Secret's data, or its labels, or its annotations.
type Field string

// The fields.
const (
	FieldName             Field = keyName
	FieldServer           Field = keyServer
	FieldConfig           Field = keyConfig
	FieldProject          Field = keyProject
	FieldNamespaces       Field = keyNamespaces
	FieldClusterResources Field = keyClusterResources
	FieldShard            Field = keyShard
	FieldLabels           Field = "labels"
	FieldAnnotations      Field = "annotations"
)

var dataFields = []Field{FieldName, FieldServer, FieldConfig, FieldProject, FieldNamespaces, FieldClusterResources, FieldShard}

// Change is one difference between two versions of a Secret.
type Change struct {
	Field Field
	// Key is that of the label or the annotation.
	Key string
	// Before and After are empty for the config, which holds the credential.
	Before, After string
	// Added and Dropped are for a label or an annotation that only one version has.
	Added, Dropped bool
}

// Diff is all the changes between two versions of a Secret, by field and then by key.
type Diff []Change

// Changes compares a Secret with a copy of it on which this package's setters were used.
// The result is empty when there is nothing to write.
func Changes(before, after *corev1.Secret) Diff {
	var diff Diff
	for _, field := range dataFields {
		was, is := before.Data[string(field)], after.Data[string(field)]
		switch {
		case bytes.Equal(was, is):
		case field == FieldConfig:
			diff = append(diff, Change{Field: field})
		default:
			diff = append(diff, Change{Field: field, Before: string(was), After: string(is)})
		}
	}
	diff = append(diff, keyChanges(FieldLabels, before.Labels, after.Labels)...)

	annotations := keyChanges(FieldAnnotations, before.Annotations, after.Annotations)
	if len(diff) > 0 {
		// The record follows from those changes. It also holds a time, and the answer must not depend on the clock.
		annotations = annotations.Where(func(change Change) bool { return change.Key != v1alpha1.RecordAnnotation })
	}
	return append(diff, annotations...)
}

func keyChanges(field Field, before, after map[string]string) Diff {
	var diff Diff
	for key, was := range before {
		if is, kept := after[key]; !kept || is != was {
			diff = append(diff, Change{Field: field, Key: key, Before: was, After: is, Dropped: !kept})
		}
	}
	for key, is := range after {
		if _, had := before[key]; !had {
			diff = append(diff, Change{Field: field, Key: key, After: is, Added: true})
		}
	}
	slices.SortFunc(diff, func(a, b Change) int { return cmp.Compare(a.Key, b.Key) })
	return diff
}

// Where returns the changes for which keep is true.
func (d Diff) Where(keep func(Change) bool) Diff {
	return slices.DeleteFunc(slices.Clone(d), func(change Change) bool { return !keep(change) })
}

// Of returns the changes to some fields.
func (d Diff) Of(fields ...Field) Diff {
	return d.Where(func(change Change) bool { return slices.Contains(fields, change.Field) })
}

// Has reports whether a field changes.
func (d Diff) Has(field Field) bool {
	return slices.ContainsFunc(d, func(change Change) bool { return change.Field == field })
}

// Fields returns the names of the fields that change.
func (d Diff) Fields() []string {
	var fields []string
	for _, change := range d {
		fields = append(fields, string(change.Field))
	}
	return slices.Compact(fields)
}

// BeyondConfig reports whether anything changes but how Argo CD connects to the same server.
func (d Diff) BeyondConfig() bool {
	return slices.ContainsFunc(d, func(change Change) bool { return change.Field != FieldConfig })
}

// SeenByGenerators returns the changes that can alter what an ApplicationSet generates. Our own annotations are left out.
func (d Diff) SeenByGenerators() Diff {
	visible := d.Of(FieldName, FieldServer, FieldProject, FieldLabels, FieldAnnotations)
	return visible.Where(func(change Change) bool { return !change.IsOurs() })
}

// IsOurs reports whether the key is one of the operator's own.
func (c Change) IsOurs() bool {
	return strings.HasPrefix(c.Key, v1alpha1.Prefix)
}

// Rotates reports whether going from one Secret to the other replaces the credential.
func Rotates(before, after *corev1.Secret) bool {
	if bytes.Equal(before.Data[keyConfig], after.Data[keyConfig]) {
		return false
	}
	have, _ := ConfigOf(before)
	want, _ := ConfigOf(after)
	return !have.credential().Equal(want.credential())
}

// credential returns c without the settings that only say how to reach the server.
func (c Config) credential() Config {
	c.TLS = TLSConfig{CertData: c.TLS.CertData, KeyData: c.TLS.KeyData}
	c.ProxyURL = ""
	c.DisableCompression = false
	return c
}
