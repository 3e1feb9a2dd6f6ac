package clustersecret

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Draft is a Secret that is being edited, with its record. The record lists every label, so it is decoded only once.
// The methods keep the annotation in step, and the Secret can be used at any time.
type Draft struct {
	*corev1.Secret
	// record's maps and lists are shared, and so are replaced, never changed.
	record Record
}

// Edit returns a draft that changes a Secret in place.
func Edit(secret *corev1.Secret) *Draft {
	return &Draft{Secret: secret, record: RecordOf(secret)}
}

// Copy returns a draft of a copy of the Secret.
func (d *Draft) Copy() *Draft {
	return &Draft{Secret: d.DeepCopy(), record: d.record}
}

// Record returns the record. Do not change its maps and lists.
func (d *Draft) Record() Record { return d.record }

// SetRecord replaces the record.
func (d *Draft) SetRecord(record Record) {
	if !reflect.DeepEqual(record, d.record) {
		d.write(record)
	}
}

func (d *Draft) write(record Record) {
	d.record = record
	metav1.SetMetaDataAnnotation(&d.ObjectMeta, v1alpha1.RecordAnnotation, string(mustMarshal(record)))
}

// DeleteRecord forgets what we set on the Secret, so that none of it is pruned.
func (d *Draft) DeleteRecord() {
	d.record = Record{}
	delete(d.Annotations, v1alpha1.RecordAnnotation)
}

// Origins returns what each origin last gave.
func (d *Draft) Origins() Origins { return d.record.origins(d.Secret) }

// SetOrigins puts declared metadata on the Secret, and prunes the keys that we set before and that no origin gives now.
// Keys that others set stay. It undoes SetDrained.
func (d *Draft) SetOrigins(origins Origins) {
	record := d.record
	for _, origin := range record.Each() {
		for key := range origin.Labels {
			delete(d.Labels, key)
		}
		for _, key := range origin.Annotations {
			delete(d.Annotations, key)
		}
	}
	for _, origin := range origins.Each() {
		for key, value := range origin.Labels {
			metav1.SetMetaDataLabel(&d.ObjectMeta, key, value)
		}
		for key, value := range origin.Annotations {
			metav1.SetMetaDataAnnotation(&d.ObjectMeta, key, value)
		}
	}
	record.Drained = nil
	record.Draining = nil
	record.DrainingFrom = nil
	for i, origin := range record.Each() {
		*origin = origins.Each()[i].record(d.Secret)
	}
	d.write(record) // The annotation may be wiped or damaged, even if the record is the same.
}

// SetDrained takes labels off the Secret. Its origins still have them, so that they can come back while an input is faulty.
func (d *Draft) SetDrained(keys []string) {
	for _, key := range keys {
		delete(d.Labels, key)
	}
	record := d.record
	record.Drained = slices.Sorted(slices.Values(keys))
	d.SetRecord(record)
}

// Undrained returns a copy of a Secret that has the labels which a drain took off.
func Undrained(secret *corev1.Secret) *Draft {
	full := Edit(secret.DeepCopy())
	full.SetOrigins(full.Origins())
	return full
}

// CopyKeys gives a Secret what another's origins have under some keys, as labels or annotations that it lacks.
func CopyKeys(secret, from *corev1.Secret, keys []string) {
	lacking := func(given, have map[string]string) map[string]string {
		picked := map[string]string{}
		for _, key := range keys {
			_, had := have[key]
			if value, found := given[key]; found && !had {
				picked[key] = value
			}
		}
		return picked
	}
	picked := OriginsOf(from)
	for _, origin := range picked.Each() {
		origin.Labels = lacking(origin.Labels, secret.Labels)
		origin.Annotations = lacking(origin.Annotations, secret.Annotations)
		maps.DeleteFunc(origin.From, func(key string, _ OutputsRef) bool { return origin.Annotations[key] == "" })
	}

	draft := Edit(secret)
	drained := slices.DeleteFunc(slices.Clone(draft.record.Drained), func(key string) bool { return slices.Contains(keys, key) })
	draft.SetOrigins(picked.Over(draft.Origins()))
	draft.SetDrained(drained)
}
