package discovery

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// lastApplied is what a set remembers on each of its FleetClusters, as kubectl does of what it applied.
// Users store it: only add fields.
type lastApplied struct {
	Object ObjectRef `json:"object"`
	// Set is who gave Fields, which has a digest of each value by the field's path. All else is others', and stays.
	Set    string            `json:"set,omitempty"`
	Fields map[string]string `json:"fields,omitempty"`
	// Origins has, by the same paths, what in the set gave each key that goes on the Argo CD Secret.
	Origins map[string]SetField `json:"origins,omitempty"`
	// Labels and Annotations are the keys that the set gave, as 0.2.0 stored them, without Set and Fields.
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
	// Outlives is whether the object last said that the cluster stays if it goes.
	Outlives bool `json:"outlives,omitempty"`
}

func (l lastApplied) storeOn(fc *v1alpha1.FleetCluster) {
	data, _ := json.Marshal(l) // It is plain data.
	fc.Annotations[v1alpha1.SetRecordAnnotation] = string(data)
}

// lastAppliedTo is empty for a FleetCluster that has just been handed to the set.
func lastAppliedTo(fc *v1alpha1.FleetCluster) lastApplied {
	var last lastApplied
	if err := json.Unmarshal([]byte(fc.Annotations[v1alpha1.SetRecordAnnotation]), &last); err != nil {
		return lastApplied{}
	}
	return last
}

// givenBy returns a digest of each field that a set has given a FleetCluster.
// What another set gave is not its to take back.
func (l lastApplied) givenBy(set types.NamespacedName, fc *v1alpha1.FleetCluster, have, give fields) map[string]string {
	switch {
	case l.Set == set.String():
		return l.Fields
	case NeedsManagedFields(fc) && fc.Labels[v1alpha1.SetLabel] == set.Name:
		return l.inferFields(fc, have, give)
	default:
		return nil
	}
}

// SetOf returns the set that a FleetCluster belongs to, if any.
func SetOf(fc metav1.Object) (types.NamespacedName, bool) {
	namespace, name, _ := strings.Cut(strings.TrimSpace(fc.GetAnnotations()[v1alpha1.SetAnnotation]), "/")
	return types.NamespacedName{Namespace: namespace, Name: name}, namespace != "" && name != ""
}
