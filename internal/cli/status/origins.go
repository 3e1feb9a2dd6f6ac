package status

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/origin"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

// Entry is a label or an annotation that the Argo CD Secret has, or a label that a drain keeps off it.
type Entry struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Hidden is whether the value is withheld, as it came from a Secret or may be a credential.
	Hidden bool        `json:"hidden,omitempty"`
	Origin origin.Kind `json:"origin"`
	// Overrides are the other origins that give the key, the weakest first.
	Overrides []origin.Kind `json:"overrides,omitempty"`
	// From has all those origins in full, the one that wins first.
	From    []origin.From `json:"from"`
	Drained bool          `json:"drained,omitempty"`
	// Held is whether a removal that waits would drop or change a label.
	Held bool `json:"held,omitempty"`
}

func labelsOf(secret *corev1.Secret, fc *v1alpha1.FleetCluster, live inventory.Inventory, known redact.Known) []Entry {
	drained := clustersecret.DrainedLabels(secret)
	values := clustersecret.OriginsOf(secret).Labels()
	maps.DeleteFunc(values, func(key, _ string) bool { return !slices.Contains(drained, key) })
	maps.Copy(values, secret.Labels)
	undrained := secret.DeepCopy()
	undrained.Labels = values

	entries := entriesOf(values, known.HiddenLabels(undrained), origin.Labels(secret, fc, live))
	for i, entry := range entries {
		entries[i].Drained = slices.Contains(drained, entry.Key)
		if removal := fc.Status.Removal; removal != nil {
			_, entries[i].Held = removal.KeptLabels[entry.Key]
		}
	}
	return entries
}

// annotationsOf leaves out the record, which repeats values.
func annotationsOf(secret *corev1.Secret, fc *v1alpha1.FleetCluster, live inventory.Inventory, known redact.Known) []Entry {
	values := maps.Clone(secret.Annotations)
	delete(values, v1alpha1.RecordAnnotation)
	hidden := known.HiddenAnnotations(secret).Union(clustersecret.KeysFromSecrets(secret, fc))

	return entriesOf(values, hidden, origin.Annotations(secret, fc, live))
}

func entriesOf(values map[string]string, hidden sets.Set[string], origins origin.Keys) []Entry {
	entries := []Entry{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entry := Entry{Key: key, Value: values[key], Hidden: hidden.Has(key)}
		if entry.Hidden {
			entry.Value = redact.Hidden
		}
		entry.From = origins.Of(key)
		entry.Origin = entry.From[0].Origin
		for _, from := range slices.Backward(entry.From[1:]) {
			entry.Overrides = append(entry.Overrides, from.Origin)
		}
		entries = append(entries, entry)
	}
	return entries
}
