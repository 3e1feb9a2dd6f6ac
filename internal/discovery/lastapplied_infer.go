package discovery

import (
	"encoding/json"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// NeedsManagedFields reports whether a FleetCluster was last written by 0.2.0,
// which did not store what the set gave of the spec.
func NeedsManagedFields(fc *v1alpha1.FleetCluster) bool {
	last := lastAppliedTo(fc)
	return last.Set == "" && last.Object != ObjectRef{}
}

// inferFields takes for the set's whatever was written by the manager that wrote the annotation.
// If that is not known, the set owns only what it gives now, so that nothing is lost.
func (l lastApplied) inferFields(fc *v1alpha1.FleetCluster, have, give fields) map[string]string {
	written := writtenWithLastApplied(fc)
	gave := map[string]string{}
	for name, each := range have {
		var owned bool
		switch {
		case each.path[0] == "metadata" && each.path[1] == "labels":
			owned = slices.Contains(l.Labels, each.path[2])
		case each.path[0] == "metadata":
			owned = slices.Contains(l.Annotations, each.path[2])
		case written == nil:
			owned = have.digest(name) == give.digest(name)
		default:
			owned = written.contains(each)
		}
		if owned {
			gave[name] = have.digest(name)
		}
	}
	return gave
}

// managedFields is one entry of metadata.managedFields.
type managedFields map[string]any

func writtenWithLastApplied(fc *v1alpha1.FleetCluster) managedFields {
	annotation := field{path: []string{"metadata", "annotations", v1alpha1.SetRecordAnnotation}}
	for _, entry := range fc.ManagedFields {
		var written managedFields
		encoded, _ := json.Marshal(entry.FieldsV1) // It was decoded from JSON.
		err := json.Unmarshal(encoded, &written)
		if err == nil && written.contains(annotation) {
			return written
		}
	}
	return nil
}

func (m managedFields) contains(f field) bool {
	path := make([]string, len(f.path))
	for i, key := range f.path {
		path[i] = "f:" + key
	}
	if f.item {
		path[len(path)-1] = "v:" + strconv.Quote(f.path[len(path)-1])
	}
	_, found, _ := unstructured.NestedFieldNoCopy(m, path...)
	return found
}
