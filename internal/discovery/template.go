package discovery

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	strictjson "sigs.k8s.io/json"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// maxTemplateSize bounds a filled template. It is well past the annotations that a FleetCluster and its Secret can hold.
const maxTemplateSize = 1 << 20

var placeholder = regexp.MustCompile(`\{\{[^{}]*\}\}`)

// checkTemplate finds the faults that every cluster would have.
func (s *Set) checkTemplate() error {
	// No field has a hyphen in its name, so an object's name cannot choose a field that no policy has seen.
	fc, err := s.fillTemplate("a-name", "a-namespace")
	if err != nil {
		return err
	}
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(fc.Labels)), slices.Sorted(maps.Keys(fc.Annotations))) {
		if strings.HasPrefix(key, v1alpha1.Prefix) {
			return invalid("spec.template.metadata: remove %s, as a set gives no key under %s", quote(key), v1alpha1.Prefix)
		}
	}
	return nil
}

// fillTemplate replaces within JSON, which is safe as both values are Kubernetes names.
func (s *Set) fillTemplate(name, namespace string) (*v1alpha1.FleetCluster, error) {
	data, err := json.Marshal(s.Spec.Template)
	if err != nil {
		return nil, invalid("spec.template: %v", err)
	}
	if len(data)+bytes.Count(data, []byte("{{"))*max(len(name), len(namespace)) > maxTemplateSize {
		return nil, invalid("spec.template: it can be larger than %d MiB once it is filled in; "+
			"move large values elsewhere", maxTemplateSize>>20)
	}
	data = placeholder.ReplaceAllFunc(data, func(found []byte) []byte {
		value, known := map[string]string{".name": name, ".namespace": namespace}[strings.Trim(string(found), "{} ")]
		if !known {
			err = invalid("spec.template: %.80s is not known; use {{.name}} or {{.namespace}}", found)
		}
		return []byte(value)
	})
	switch {
	case err != nil:
		return nil, err
	case bytes.Contains(data, []byte("{{")):
		return nil, invalid("spec.template: a {{ is not closed; use {{.name}} or {{.namespace}}")
	}
	fc := &v1alpha1.FleetCluster{}
	unknown, err := strictjson.UnmarshalStrict(data, fc)
	if err != nil || len(unknown) > 0 {
		faults := errors.Join(append(unknown, err)...)
		return nil, invalid("spec.template: %s; give it the fields of a FleetCluster", excerpt(faults.Error()))
	}
	if err := s.checkReferences(fc.Spec); err != nil {
		return nil, err
	}
	return fc, nil
}

// checkReferences refuses a template that names what the set finds by itself, or that leaves a cluster without a source.
func (s *Set) checkReferences(spec v1alpha1.FleetClusterSpec) error {
	inventory := s.Spec.Source.Preset == v1alpha1.PresetInventory
	switch {
	case !inventory && spec.SecretRef != nil && spec.SecretRef.Namespace != "":
		return invalid("spec.template: remove secretRef.namespace, as each FleetCluster is made beside its Secret")
	case inventory && spec.InventoryRef != nil && spec.InventoryRef.Name+spec.InventoryRef.Key != "":
		return invalid("spec.template: remove inventoryRef's name and key, as the preset Inventory sets them")
	case inventory && spec.SecretRef == nil && spec.Auth == nil:
		return invalid(`spec.template: the preset Inventory needs a source, such as secretRef: {name: "{{.name}}-kubeconfig"}`)
	}
	return nil
}
