package discovery

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/glob"
)

// genericFileNames say nothing of their cluster, which is then named as its ConfigMap is.
var genericFileNames = []string{"cluster", "config", "inventory", "values"}

func (s *Set) readsInventory() bool { return s.Spec.Source.Preset == v1alpha1.PresetInventory }

// inventoryFiles returns a copy of c for each file of a ConfigMap.
func (s *Set) inventoryFiles(c Cluster, configMap *unstructured.Unstructured) []Cluster {
	layers := s.layersIn(configMap)
	var clusters []Cluster
	for _, field := range []string{"data", "binaryData"} {
		files, _ := configMap.Object[field].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(files)) {
			if !slices.Contains([]string{"", ".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(key))) {
				continue
			}
			file := c
			file.Object.Key = key
			file.ready = true
			file.isLayer = glob.Matches(key, layers...)
			clusters = append(clusters, file.named())
		}
	}
	return clusters
}

// layersIn returns globs of the files in a ConfigMap that a template can take for defaults. keyFrom can pick any.
func (s *Set) layersIn(configMap *unstructured.Unstructured) []string {
	var globs []string
	for _, t := range s.templates {
		fc, err := t.filled("*", configMap.GetNamespace())
		if err != nil {
			continue // Each cluster that has the template reports it.
		}
		for _, layer := range fc.Spec.InventoryRef.Layers() {
			if glob.Matches(configMap.GetName(), layer.Name) {
				globs = append(globs, cmp.Or(layer.Key, "*"))
			}
		}
	}
	return globs
}

// clusterName is the {{.name}} of an object, or of a file.
func (r ObjectRef) clusterName() string {
	name := strings.ToLower(strings.TrimSuffix(r.Key, path.Ext(r.Key)))
	if r.Key == "" || slices.Contains(genericFileNames, name) {
		return r.Name
	}
	return strings.ReplaceAll(name, "_", "-")
}
