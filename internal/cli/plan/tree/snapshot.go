package tree

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// SnapshotType is that of a snapshot's last document, which has what no manifest shows.
var SnapshotType = metav1.TypeMeta{APIVersion: "snapshot.fleetcluster.dev/v1alpha1", Kind: "Snapshot"}

// SnapshotFinalizer is on each manifest of a snapshot. It is no valid name, so an API server refuses to store one.
const SnapshotFinalizer = "snapshot.fleetcluster.dev/do not apply"

// IsSnapshot reports whether an object is the last document of a snapshot.
func IsSnapshot(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind() == SnapshotType.GroupVersionKind()
}

// ValuesIn returns those of a file's documents that are not empty, with the types that an API server's objects have.
func ValuesIn(file []byte) ([]any, error) {
	text, err := yamlfile.Text(file)
	if err != nil {
		return nil, err
	}
	documents, err := splitDocuments(text)
	if err != nil {
		return nil, err
	}
	var all []any
	aliases := yamlfile.AliasBudget{Limit: maxAliasBytes}
	for _, document := range documents {
		values, err := document.values(&aliases)
		if err != nil {
			return nil, err
		}
		all = append(all, values...)
	}
	encoded, err := json.Marshal(slices.DeleteFunc(all, func(value any) bool { return value == nil }))
	if err != nil {
		return nil, errNoJSONNumber
	}
	var decoded []any
	err = utiljson.Unmarshal(encoded, &decoded)
	return decoded, err
}

// ObjectsIn returns the objects in such values, however their lists nest.
func ObjectsIn(values []any) ([]*unstructured.Unstructured, error) {
	return objectsIn(values, metav1.TypeMeta{})
}
