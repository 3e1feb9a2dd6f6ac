package plan

import (
	"fmt"
	"regexp"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// refusalOf repeats the CRD's rules against references that could be read in two ways or in none, and those of waves.
// It is empty for a good spec.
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
		return refusalOfWaves(spec.Waves)
	}
}

// The CRD's bounds on spec.waves.
const (
	maxWaves        = 16
	maxGlobsPerWave = 64
	maxGlobLength   = 317
)

var keyGlob = regexp.MustCompile(`^[-A-Za-z0-9_./*?]+$`)

func refusalOfWaves(waves []v1alpha1.Wave) string {
	if len(waves) > maxWaves {
		return fmt.Sprintf("spec.waves: there are %d, and at most %d are allowed; merge some", len(waves), maxWaves)
	}
	for i, wave := range waves {
		if fault := faultInGlobs(wave.Labels); fault != "" {
			return fmt.Sprintf("spec.waves[%d].labels: %s", i, fault)
		}
	}
	return ""
}

func faultInGlobs(globs []string) string {
	switch {
	case len(globs) == 0:
		return "it is empty; give a label's key, or remove the wave"
	case len(globs) > maxGlobsPerWave:
		return fmt.Sprintf("there are %d, and at most %d are allowed; match several with a *", len(globs), maxGlobsPerWave)
	}
	for i, glob := range globs {
		switch {
		case len(glob) > maxGlobLength:
			return fmt.Sprintf("one is longer than %d characters, which no key is; shorten it", maxGlobLength)
		case !keyGlob.MatchString(glob):
			return fmt.Sprintf("%q is not a glob of keys; use letters, digits and -_./*?, and leave out the value", glob)
		case slices.Contains(globs[:i], glob):
			return fmt.Sprintf("%q is given twice; remove one", glob)
		}
	}
	return ""
}
