package status

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/redact"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
)

// Entry is a label or an annotation that the Argo CD Secret has, or a label that a drain keeps off it.
type Entry struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Hidden is whether the value is withheld, as it came from a Secret or may be a credential.
	Hidden bool      `json:"hidden,omitempty"`
	Origin KeyOrigin `json:"origin"`
	// Overrides are the other origins that give the key, the weakest first.
	Overrides []KeyOrigin `json:"overrides,omitempty"`
	// From has all those origins in full, the one that wins first.
	From    []From `json:"from"`
	Drained bool   `json:"drained,omitempty"`
	// Held is whether a removal that waits would drop or change a label.
	Held bool `json:"held,omitempty"`
}

// KeyOrigin is what gives a label or an annotation.
type KeyOrigin string

// The origins. Of the first five, a later one wins.
const (
	FromInventory       KeyOrigin = "inventory"
	FromOutputs         KeyOrigin = "annotationsFrom"
	FromMetadata        KeyOrigin = "metadata.labels"
	FromSpecLabels      KeyOrigin = "spec.labels"
	FromSpecAnnotations KeyOrigin = "spec.annotations"
	FromOperator        KeyOrigin = "operator"
	FromArgoCD          KeyOrigin = "Argo CD"
	// FromElsewhere is a person or another tool, or whoever had the Secret before it was adopted.
	FromElsewhere KeyOrigin = "not declared"
)

// From is an origin, with as much as is known of what in it gave a key.
type From struct {
	Origin KeyOrigin `json:"origin"`
	// File is for the inventory, and Object for annotationsFrom.
	File   File                     `json:"file,omitzero"`
	Object clustersecret.OutputsRef `json:"object,omitzero"`
	// For the fields of a set's FleetCluster, SetField is what in the set gave the key, and ByHand means that the set did not.
	SetField discovery.SetField `json:"setField,omitempty"`
	ByHand   bool               `json:"byHand,omitempty"`
}

// File is one of an inventory.
type File struct {
	ConfigMap string `json:"configMap"`
	Key       string `json:"key"`
	// Layer tells a file of defaults from the cluster's own.
	Layer bool `json:"layer,omitempty"`
}

func fileOf(file inventory.File) File {
	return File{ConfigMap: file.ConfigMap, Key: file.Key, Layer: !file.Own}
}

// undeclaredOrigins has the keys of labels and of annotations that are known to be nobody's to declare.
var undeclaredOrigins = map[string]KeyOrigin{
	clustersecret.SecretTypeLabel:        FromOperator,
	clustersecret.KubernetesVersionLabel: FromArgoCD,
	v1alpha1.OwnerAnnotation:             FromOperator,
	v1alpha1.ProtectedAnnotation:         FromOperator,
	v1alpha1.ExpendableAnnotation:        FromOperator,
	v1alpha1.OrphanedAnnotation:          FromOperator,
}

// labelsOf takes the origins from the Secret's record. The inventory and the FleetCluster, as they are now, tell the rest.
func labelsOf(secret *corev1.Secret, fc *v1alpha1.FleetCluster, live inventory.Inventory, known redact.Known) []Entry {
	gave := clustersecret.OriginsOf(secret)
	set, _ := discovery.OriginsOf(fc)
	drained := clustersecret.DrainedLabels(secret)
	values := gave.Labels()
	maps.DeleteFunc(values, func(key, _ string) bool { return !slices.Contains(drained, key) })
	maps.Copy(values, secret.Labels)
	undrained := secret.DeepCopy()
	undrained.Labels = values

	entries := entriesOf(values, known.HiddenLabels(undrained),
		fromFleetCluster(FromSpecLabels, gave.Spec.Labels, fc.Spec.Labels, set.SpecLabels),
		fromFleetCluster(FromMetadata, gave.Metadata.Labels, fc.Labels, set.Labels),
		fromInventory(gave.Inventory.Labels, live.Labels, live.LabelFrom),
	)
	for i, entry := range entries {
		entries[i].Drained = slices.Contains(drained, entry.Key)
		if removal := fc.Status.Removal; removal != nil {
			_, entries[i].Held = removal.KeptLabels[entry.Key]
		}
	}
	return entries
}

// annotationsOf does the same for annotations. It leaves out the record, which repeats values.
func annotationsOf(secret *corev1.Secret, fc *v1alpha1.FleetCluster, live inventory.Inventory, known redact.Known) []Entry {
	gave := clustersecret.OriginsOf(secret)
	set, _ := discovery.OriginsOf(fc)
	values := maps.Clone(secret.Annotations)
	delete(values, v1alpha1.RecordAnnotation)
	hidden := known.HiddenAnnotations(secret).Union(clustersecret.KeysFromSecrets(secret, fc))

	return entriesOf(values, hidden,
		fromFleetCluster(FromSpecAnnotations, gave.Spec.Annotations, fc.Spec.Annotations, set.SpecAnnotations),
		fromOutputs(gave.Outputs),
		fromInventory(gave.Inventory.Annotations, live.Annotations, live.AnnotationFrom),
	)
}

// entriesOf is given the keys of each origin, the strongest first.
func entriesOf(values map[string]string, hidden sets.Set[string], origins ...map[string]From) []Entry {
	entries := []Entry{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entry := Entry{Key: key, Value: values[key], Hidden: hidden.Has(key)}
		if entry.Hidden {
			entry.Value = redact.Hidden
		}
		for _, origin := range origins {
			if from, gives := origin[key]; gives {
				entry.From = append(entry.From, from)
			}
		}
		if len(entry.From) == 0 {
			entry.From = []From{{Origin: cmp.Or(undeclaredOrigins[key], FromElsewhere)}}
		}
		entry.Origin = entry.From[0].Origin
		for _, from := range slices.Backward(entry.From[1:]) {
			entry.Overrides = append(entry.Overrides, from.Origin)
		}
		entries = append(entries, entry)
	}
	return entries
}

// fromInventory names a key's file only if that still gives the value which the Secret got.
func fromInventory(gave, gives map[string]string, fileWith func(key string) (inventory.File, bool)) map[string]From {
	origins := map[string]From{}
	for key, value := range gave {
		from := From{Origin: FromInventory}
		file, found := fileWith(key)
		if found && gives[key] == value {
			from.File = fileOf(file)
		}
		origins[key] = from
	}
	return origins
}

// fromFleetCluster likewise names a key's field of the set only if the value is still the same. setFields is nil outside a set.
func fromFleetCluster[V ~string](
	origin KeyOrigin, gave map[string]string, gives map[string]V, setFields map[string]discovery.SetField,
) map[string]From {
	origins := map[string]From{}
	for key, value := range gave {
		from := From{Origin: origin}
		present, found := gives[key]
		if setFields != nil && found && string(present) == value {
			from.SetField = setFields[key]
			from.ByHand = from.SetField == ""
		}
		origins[key] = from
	}
	return origins
}

func fromOutputs(gave clustersecret.Metadata) map[string]From {
	origins := map[string]From{}
	for key := range gave.Annotations {
		origins[key] = From{Origin: FromOutputs, Object: gave.From[key]}
	}
	return origins
}
