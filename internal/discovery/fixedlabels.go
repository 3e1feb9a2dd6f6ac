package discovery

import (
	"encoding/json"
	"maps"

	"k8s.io/apimachinery/pkg/labels"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/glob"
)

// FixedLabels returns those that a set gives to each of its clusters, whatever their objects say.
func FixedLabels(set *v1alpha1.FleetClusterSet) labels.Set {
	fixed := labelsIn(set.Spec.Template)
	for _, override := range set.Spec.Overrides {
		for key := range labelsIn(override.Template) {
			delete(fixed, key)
		}
	}
	maps.DeleteFunc(fixed, func(key, value string) bool {
		_, isFromObject := set.Spec.LabelsFrom[key]
		return isFromObject || glob.Matches(key, set.Spec.CopyLabels...) || placeholder.MatchString(key+value)
	})
	fixed[v1alpha1.SetLabel] = set.Name
	return fixed
}

func labelsIn(template v1alpha1.FleetClusterTemplate) labels.Set {
	given := labels.Set{}
	for key, value := range template.Metadata.Labels {
		given[key] = string(value)
	}
	var spec struct {
		Labels map[string]string `json:"labels"`
	}
	if template.Spec != nil && json.Unmarshal(template.Spec.Raw, &spec) != nil {
		return labels.Set{}
	}
	maps.Copy(given, spec.Labels)
	return given
}
