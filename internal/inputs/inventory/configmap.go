package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// ConfigMapNames returns each ConfigMap of an inventory, once.
func ConfigMapNames(ref *v1alpha1.InventoryReference) []string {
	var names []string
	if ref != nil && ref.Name != "" {
		names = append(names, ref.Name)
	}
	for _, layer := range ref.Layers() {
		names = append(names, layer.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Read returns a FleetCluster's inventory, given those of its ConfigMaps that exist, by name.
// Its errors have the reason InventoryInvalid, and come with the Files that were found.
func Read(fc *v1alpha1.FleetCluster, configMaps map[string]*corev1.ConfigMap) (Inventory, error) {
	ref := fc.Spec.InventoryRef
	r := reader{fc: fc, configMaps: configMaps}
	var err error
	if _, has := fc.InventoryKey(); has {
		own := r.find(ref.Name, ref.Key, "inventoryRef.key")
		own.File.Own = true
		r.own = []Source{own}
		err = cmp.Or(own.missing, own.ambiguous)
	}

	var sources []Source
	for i, layer := range ref.Layers() {
		source, layerErr := r.layer(layer, fmt.Sprintf("inventoryRef.defaults[%d]", i))
		sources = append(sources, source)
		err = cmp.Or(err, layerErr)
	}
	sources = append(sources, r.own...)
	if err != nil || len(sources) == 0 {
		return Inventory{Files: filesOf(sources)}, err
	}
	merged, err := Merge(ref, sources...)
	if err != nil {
		return Inventory{Files: filesOf(sources)}, err
	}
	return merged, nil
}

// reader finds the files of one FleetCluster.
type reader struct {
	fc         *v1alpha1.FleetCluster
	configMaps map[string]*corev1.ConfigMap
	// own has the cluster's own file, if there is one. ownAlone is what that gives without layers, once it is needed.
	own      []Source
	ownAlone *Inventory
}

// layer returns the file of an entry of defaults. That it is missing is no error if it is optional.
func (r *reader) layer(layer v1alpha1.InventoryLayer, field string) (Source, error) {
	source := r.find(layer.Name, layer.Key, field+".key")
	if layer.KeyFrom != "" {
		var err error
		source, err = r.pick(layer, field)
		if err != nil {
			return Source{missing: err}, err
		}
	}
	if layer.Optional {
		return source, source.ambiguous
	}
	return source, cmp.Or(source.missing, source.ambiguous)
}

// find returns the file under a ConfigMap's key, which may be empty if there is only one. field is where the key is set.
func (r *reader) find(name, key, field string) Source {
	source := Source{File: File{ConfigMap: name, Key: key}, Name: fmt.Sprintf("inventory ConfigMap %s/%s", r.fc.Namespace, name)}
	configMap := r.configMaps[name]
	if configMap == nil {
		source.missing = invalid("%s does not exist; create it, or fix spec.inventoryRef", source.Name)
		return source
	}
	if key == "" && len(configMap.Data)+len(configMap.BinaryData) == 1 {
		source.File.Key = KeysOf(configMap)[0]
	}

	// A file that is not UTF-8 is in binaryData: kubectl and kustomize put it there.
	text, isText := configMap.Data[source.File.Key]
	binary, isBinary := configMap.BinaryData[source.File.Key]
	switch {
	case isText || isBinary:
		source.Text = cmp.Or(text, string(binary))
		if len(r.fc.Spec.InventoryRef.Layers()) > 0 {
			source.Name += ", file " + source.File.Key
		}
	case len(KeysOf(configMap)) == 0:
		source.missing = source.named(invalid("the inventory ConfigMap has no data; put the inventory file in it"))
	case key == "":
		source.ambiguous = source.named(invalid("the inventory ConfigMap has several keys (%s); choose one with %s",
			list(KeysOf(configMap)), field))
	default:
		source.missing = source.named(invalid("the inventory ConfigMap has no key %s; set %s to one of %s",
			quote(key), field, list(KeysOf(configMap))))
	}
	return source
}

// pick returns the file that the value of a label names.
func (r *reader) pick(layer v1alpha1.InventoryLayer, field string) (Source, error) {
	value, err := r.label(layer.KeyFrom)
	if err != nil {
		return Source{}, err
	}
	var source Source
	for _, extension := range []string{".yaml", ".yml", ".json"} {
		source = r.find(layer.Name, value+extension, field)
		source.keyFrom = layer.KeyFrom
		source.picked = value
		if value != "" && source.missing == nil {
			return source, nil
		}
	}

	source.File.Key = ""
	configMap := r.configMaps[layer.Name]
	switch {
	case configMap == nil:
	case value != "":
		source.omission = fmt.Sprintf("the label %s picks %s, which %s does not have; fix the label, or add the file to those there: %s",
			quote(layer.KeyFrom), quote(value+".yaml"), source.Name, cmp.Or(list(KeysOf(configMap)), "none"))
		source.missing = invalid("%s", source.omission)
	case r.ownAlone != nil && r.ownAlone.Annotations[layer.KeyFrom] != "":
		source.omission = fmt.Sprintf("%s.keyFrom needs a label, and the cluster's own file gives %s as an annotation; "+
			"name it in inventoryRef.labels, or move it to themes or to the map of labelsAt", field, quote(layer.KeyFrom))
		source.missing = invalid("%s", source.omission)
	default:
		source.missing = invalid("the cluster has no label %s to pick a file of %s (%s); "+
			"set it on the FleetCluster or in the cluster's own file, as no layer can pick another",
			quote(layer.KeyFrom), source.Name, cmp.Or(list(KeysOf(configMap)), "none"))
	}
	return source, nil
}

// label returns the value that the cluster has for a label without its layers, or "".
func (r *reader) label(key string) (string, error) {
	if value, has := r.fc.Spec.Labels[key]; has {
		return string(value), nil
	}
	if value, has := r.fc.Labels[key]; has {
		return value, nil
	}
	if r.ownAlone == nil {
		alone, err := Merge(r.fc.Spec.InventoryRef, r.own...)
		if err != nil {
			return "", err
		}
		r.ownAlone = &alone
	}
	return r.ownAlone.Labels[key], nil
}

// KeysOf returns the keys of a ConfigMap, text and binary.
func KeysOf(configMap *corev1.ConfigMap) []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(configMap.Data)), maps.Keys(configMap.BinaryData))
}
