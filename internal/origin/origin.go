// Package origin tells where each label and annotation of an Argo CD Secret came from.
package origin

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
)

// Kind is what gives a label or an annotation.
type Kind string

// The origins. Of the first five, a later one wins.
const (
	FromInventory       Kind = "inventory"
	FromOutputs         Kind = "annotationsFrom"
	FromMetadata        Kind = "metadata.labels"
	FromSpecLabels      Kind = "spec.labels"
	FromSpecAnnotations Kind = "spec.annotations"
	FromOperator        Kind = "operator"
	FromArgoCD          Kind = "Argo CD"
	// FromElsewhere is a person or another tool, or whoever had the Secret before it was adopted.
	FromElsewhere Kind = "not declared"
)

// From is an origin, with as much as is known of what in it gave a key.
type From struct {
	Origin Kind `json:"origin"`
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

// FileOf returns a file of an inventory as it is shown.
func FileOf(file inventory.File) File {
	return File{ConfigMap: file.ConfigMap, Key: file.Key, Layer: !file.Own}
}

// undeclaredOrigins has the keys of labels and of annotations that are known to be nobody's to declare.
var undeclaredOrigins = map[string]Kind{
	clustersecret.SecretTypeLabel:        FromOperator,
	clustersecret.KubernetesVersionLabel: FromArgoCD,
	v1alpha1.OwnerAnnotation:             FromOperator,
	v1alpha1.ProtectedAnnotation:         FromOperator,
	v1alpha1.ExpendableAnnotation:        FromOperator,
	v1alpha1.OrphanedAnnotation:          FromOperator,
}

// Labels returns the origins of a Secret's labels. They are in its record, and the FleetCluster and the inventory,
// as they are now, tell the rest.
func Labels(secret *corev1.Secret, fc *v1alpha1.FleetCluster, live inventory.Inventory) Keys {
	gave := clustersecret.OriginsOf(secret)
	set, _ := discovery.OriginsOf(fc)
	return Keys{
		fromFleetCluster(FromSpecLabels, gave.Spec.Labels, fc.Spec.Labels, set.SpecLabels),
		fromFleetCluster(FromMetadata, gave.Metadata.Labels, fc.Labels, set.Labels),
		fromInventory(gave.Inventory.Labels, live.Labels, live.LabelFrom),
	}
}

// Annotations does the same for annotations.
func Annotations(secret *corev1.Secret, fc *v1alpha1.FleetCluster, live inventory.Inventory) Keys {
	gave := clustersecret.OriginsOf(secret)
	set, _ := discovery.OriginsOf(fc)
	return Keys{
		fromFleetCluster(FromSpecAnnotations, gave.Spec.Annotations, fc.Spec.Annotations, set.SpecAnnotations),
		fromOutputs(gave.Outputs),
		fromInventory(gave.Inventory.Annotations, live.Annotations, live.AnnotationFrom),
	}
}

// Keys has those that each origin gives, the strongest origin first.
type Keys []map[string]From

// Of returns the origins of a key, the one that wins first. There is always one.
func (k Keys) Of(key string) []From {
	var all []From
	for _, given := range k {
		if from, gives := given[key]; gives {
			all = append(all, from)
		}
	}
	if len(all) == 0 {
		return []From{{Origin: cmp.Or(undeclaredOrigins[key], FromElsewhere)}}
	}
	return all
}

// fromInventory names a key's file only if that still gives the value which the Secret got.
func fromInventory(gave, gives map[string]string, fileWith func(key string) (inventory.File, bool)) map[string]From {
	origins := map[string]From{}
	for key, value := range gave {
		from := From{Origin: FromInventory}
		file, found := fileWith(key)
		if found && gives[key] == value {
			from.File = FileOf(file)
		}
		origins[key] = from
	}
	return origins
}

// fromFleetCluster likewise names a key's field of the set only if the value is still the same. setFields is nil outside a set.
func fromFleetCluster[V ~string](
	origin Kind, gave map[string]string, gives map[string]V, setFields map[string]discovery.SetField,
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
