package plan

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// KeptOnApplyAnnotation has an object's KeptOnApply in a snapshot.
const KeptOnApplyAnnotation = v1alpha1.Prefix + "kept-on-apply"

// KeptOnApply are the keys that stay when a manifest without them is applied, because someone else has set them.
// That is all that a plan needs of managedFields.
type KeptOnApply struct {
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

// KeptOnApplyOf takes an object as it is on the hub.
func KeptOnApplyOf(object metav1.Object) KeptOnApply {
	live := metav1.ObjectMeta{
		Labels: object.GetLabels(), Annotations: object.GetAnnotations(), ManagedFields: object.GetManagedFields(),
	}
	applies := func(fields managedFields) bool { return fields.Spec != nil || fields.Data != nil }
	if isLabelledAsCluster(object) {
		applies = appliesClusterSecret
	}
	kept := appliedMetadata(types.NamespacedName{}, live, metav1.ObjectMeta{}, applies)
	return KeptOnApply{
		Labels:      slices.Sorted(maps.Keys(kept.Labels)),
		Annotations: slices.Sorted(maps.Keys(kept.Annotations)),
	}
}

func keptOnApplyIn(object metav1.Object) KeptOnApply {
	var kept KeptOnApply
	_ = json.Unmarshal([]byte(object.GetAnnotations()[KeptOnApplyAnnotation]), &kept) // Most objects have none.
	return kept
}

// without leaves out the keys that a manifest has. Those are the manifest's from then on.
func (k KeptOnApply) without(manifest metav1.Object) KeptOnApply {
	return KeptOnApply{
		Labels:      slices.DeleteFunc(slices.Clone(k.Labels), labels.Set(manifest.GetLabels()).Has),
		Annotations: slices.DeleteFunc(slices.Clone(k.Annotations), labels.Set(manifest.GetAnnotations()).Has),
	}
}

// copy gives a manifest the keys that stay, and the owners.
func (k KeptOnApply) copy(manifest, live metav1.Object) {
	manifest.SetLabels(withKeys(manifest.GetLabels(), live.GetLabels(), k.Labels))
	manifest.SetAnnotations(withKeys(manifest.GetAnnotations(), live.GetAnnotations(), k.Annotations))
	if len(manifest.GetOwnerReferences()) == 0 {
		manifest.SetOwnerReferences(live.GetOwnerReferences())
	}
}

func withKeys(values, from map[string]string, keys []string) map[string]string {
	if len(keys) == 0 {
		return values
	}
	all := labels.Merge(values, nil)
	for _, key := range keys {
		keep(all, from, key)
	}
	return all
}
