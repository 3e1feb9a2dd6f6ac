package clustersecret

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Origins is all the metadata declared for a Secret. Later fields win.
type Origins struct {
	Inventory Metadata
	// Outputs is what annotationsFrom gives.
	Outputs  Metadata
	Metadata Metadata
	Spec     Metadata
}

// Metadata is the labels and annotations from one origin.
type Metadata struct {
	Labels      map[string]string
	Annotations map[string]string
	// From has the object that gave each annotation of annotationsFrom.
	From map[string]OutputsRef
	// Files are those of an inventory that is more than a plain file.
	Files []v1alpha1.InventoryFile
}

// OutputsRef identifies an entry of annotationsFrom, by its ConfigMap or its Secret, and its prefix.
type OutputsRef struct {
	ConfigMap string `json:"configMap,omitempty"`
	Secret    string `json:"secret,omitempty"`
	Prefix    string `json:"prefix,omitempty"`
}

// OutputsRefOf returns what identifies an entry.
func OutputsRefOf(entry v1alpha1.AnnotationsSource) OutputsRef {
	switch {
	case entry.SecretRef != nil:
		return OutputsRef{Secret: entry.SecretRef.Name, Prefix: entry.Prefix}
	case entry.ConfigMapRef != nil:
		return OutputsRef{ConfigMap: entry.ConfigMapRef.Name, Prefix: entry.Prefix}
	default:
		return OutputsRef{}
	}
}

// String names the object.
func (r OutputsRef) String() string {
	if r.Secret != "" {
		return "Secret " + r.Secret
	}
	return "ConfigMap " + r.ConfigMap
}

// OriginsOf returns what each origin last gave to a Secret.
func OriginsOf(secret *corev1.Secret) Origins { return RecordOf(secret).origins(secret) }

// KeysFromSecrets returns the annotations of a Secret whose values came from another Secret, and are never to be shown.
// It asks the FleetCluster too, since the record can be wiped. Either can be nil.
func KeysFromSecrets(secret *corev1.Secret, fc *v1alpha1.FleetCluster) sets.Set[string] {
	keys := sets.New[string]()
	// Most records have no outputs, and need no decoding.
	if secret != nil && strings.Contains(secret.Annotations[v1alpha1.RecordAnnotation], `"outputs"`) {
		for key, from := range RecordOf(secret).Outputs.From {
			if from.Secret != "" {
				keys.Insert(key)
			}
		}
	}
	if fc == nil {
		return keys
	}
	for _, given := range fc.Status.Outputs {
		if given.Secret != "" {
			keys.Insert(given.Annotations...)
		}
	}
	for _, entry := range fc.Spec.AnnotationsFrom {
		if entry.SecretRef == nil {
			continue
		}
		for _, key := range entry.Keys {
			keys.Insert(entry.Prefix + key)
		}
	}
	return keys
}

// Each returns the origins, the weakest first.
func (o *Origins) Each() []*Metadata {
	return []*Metadata{&o.Inventory, &o.Outputs, &o.Metadata, &o.Spec}
}

// Over returns o, with the keys that only older has added to the same origins.
func (o Origins) Over(older Origins) Origins {
	for i, origin := range o.Each() {
		*origin = origin.over(*older.Each()[i])
	}
	return o
}

// Labels returns all that the origins give.
func (o Origins) Labels() map[string]string {
	all := map[string]string{}
	for _, origin := range o.Each() {
		maps.Copy(all, origin.Labels)
	}
	return all
}

// Annotations returns all that the origins give.
func (o Origins) Annotations() map[string]string {
	all := map[string]string{}
	for _, origin := range o.Each() {
		maps.Copy(all, origin.Annotations)
	}
	return all
}

func (m Metadata) over(older Metadata) Metadata {
	from := map[string]OutputsRef{}
	maps.Copy(from, older.From)
	maps.Copy(from, m.From)
	files := m.Files
	if len(files) == 0 {
		files = older.Files
	}
	return Metadata{
		Labels:      labels.Merge(older.Labels, m.Labels),
		Annotations: labels.Merge(older.Annotations, m.Annotations),
		From:        from,
		Files:       files,
	}
}

func (m Metadata) record(secret *corev1.Secret) OriginRecord {
	record := OriginRecord{Files: m.Files}
	if len(m.Labels) > 0 {
		record.Labels = m.Labels
	}
	record.Annotations = slices.Sorted(maps.Keys(m.Annotations))
	for key, value := range m.Annotations {
		if secret.Annotations[key] != value {
			record.Overridden = with(record.Overridden, key, value)
		}
		if from, known := m.From[key]; known {
			record.From = with(record.From, key, from)
		}
	}
	return record
}

// Values returns the labels or the annotations of a spec as a Secret has them.
func Values[V ~string](typed map[string]V) map[string]string {
	values := make(map[string]string, len(typed))
	for key, value := range typed {
		values[key] = string(value)
	}
	return values
}

// with makes the map only once it has an entry, so that a record equals its decoded self.
func with[V any](entries map[string]V, key string, value V) map[string]V {
	if entries == nil {
		entries = map[string]V{}
	}
	entries[key] = value
	return entries
}

func (r Record) origins(secret *corev1.Secret) Origins {
	var origins Origins
	for i, origin := range origins.Each() {
		*origin = r.Each()[i].recall(secret)
	}
	return origins
}

func (r OriginRecord) recall(secret *corev1.Secret) Metadata {
	annotations := map[string]string{}
	for _, key := range r.Annotations {
		if value, ok := secret.Annotations[key]; ok {
			annotations[key] = value
		}
	}
	maps.Copy(annotations, r.Overridden)
	return Metadata{Labels: r.Labels, Annotations: annotations, From: r.From, Files: r.Files}
}
