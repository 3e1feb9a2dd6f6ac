package plan

import (
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// refusalOf repeats the CRD's rules against references that could be read in two ways, or in none. It is empty for a good spec.
func refusalOf(spec v1alpha1.FleetClusterSpec) string {
	ref := spec.InventoryRef
	hasTwoKeys := func(layer v1alpha1.InventoryLayer) bool { return layer.Key != "" && layer.KeyFrom != "" }
	isAmbiguous := func(entry v1alpha1.AnnotationsSource) bool {
		return (entry.ConfigMapRef == nil) == (entry.SecretRef == nil)
	}
	switch {
	case ref != nil && ref.Name == "" && len(ref.Layers()) == 0:
		return "spec.inventoryRef: set name, or defaults, or both"
	case ref != nil && ref.Name == "" && ref.Key != "":
		return "spec.inventoryRef: key picks a file in the ConfigMap that name gives; set name, or remove key"
	case slices.ContainsFunc(ref.Layers(), hasTwoKeys):
		return "spec.inventoryRef.defaults: key and keyFrom exclude each other; remove one"
	case slices.ContainsFunc(spec.AnnotationsFrom, isAmbiguous):
		return "spec.annotationsFrom: set one of configMapRef and secretRef"
	default:
		return ""
	}
}
