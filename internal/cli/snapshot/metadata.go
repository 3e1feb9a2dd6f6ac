package snapshot

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/plan"
	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// add puts an object in the snapshot, with only the metadata that a plan reads.
func (t *taking) add(object *unstructured.Unstructured) {
	annotations := t.privacy.annotations(object.GetAnnotations())
	maps.DeleteFunc(annotations, func(key, _ string) bool { return isLeftOut(key) })
	kept := plan.KeptOnApplyOf(object)
	kept.Annotations = slices.DeleteFunc(kept.Annotations, isLeftOut)
	if len(kept.Labels)+len(kept.Annotations) > 0 {
		encoded, _ := json.Marshal(kept) // It is plain data.
		annotations[plan.KeptOnApplyAnnotation] = string(encoded)
	}

	metadata := metav1.ObjectMeta{
		Namespace:   object.GetNamespace(),
		Name:        object.GetName(),
		Labels:      t.privacy.labels(object.GetLabels()),
		Annotations: annotations,
	}
	var owners []any
	for _, owner := range object.GetOwnerReferences() {
		isController := owner.Controller != nil && *owner.Controller
		owners = append(owners, map[string]any{
			"apiVersion": owner.APIVersion, "kind": owner.Kind, "name": owner.Name, "controller": isController,
		})
	}
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&metadata) // It is plain data.
	if len(owners) > 0 {
		fields["ownerReferences"] = owners
	}
	object.Object["metadata"] = fields
	t.manifests[idOf(object)] = object
}

// isLeftOut reports whether an annotation is a tool's state, or comes and goes while nothing changes.
func isLeftOut(key string) bool {
	return !isRecord(key) && toolkeys.IsStateAnnotation(key) || glob.Matches(key,
		plan.KeptOnApplyAnnotation, v1alpha1.ApproveRemovalAnnotation,
		"argocd.argoproj.io/refresh", "argocd.argoproj.io/application-set-refresh", "reconcile.external-secrets.io/*",
	)
}

func isRecord(key string) bool {
	return key == v1alpha1.RecordAnnotation || key == v1alpha1.SetRecordAnnotation
}

func manifestOf(object runtime.Object, kind schema.GroupVersionKind) *unstructured.Unstructured {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // It was decoded from JSON.
	manifest := &unstructured.Unstructured{Object: fields}
	manifest.SetGroupVersionKind(kind)
	return manifest
}
