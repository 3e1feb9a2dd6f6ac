package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// layerEdit is a change to the files of one layer. was and is are its ConfigMap, and zero where there is none.
type layerEdit struct {
	was, is types.NamespacedName
	// key is empty if the layer can be any of the files.
	key string
}

// findLayerEdits counts each edit once, however many clusters read the file.
func (r *run) findLayerEdits(ctx context.Context, live, fc *v1alpha1.FleetCluster) error {
	for _, edit := range r.layerEditsOf(live, fc) {
		if r.layerEdits.Has(edit) {
			continue
		}
		r.layerEdits.Insert(edit)
		before, errBefore := readConfigMap(ctx, r.before, edit.was)
		after, errAfter := readConfigMap(ctx, r.after(), edit.is)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return err
		}
		for _, key := range distinct(slices.Concat(inventory.KeysOf(before), inventory.KeysOf(after))) {
			file := generate.InventoryEdit{Before: fileIn(before, key), After: fileIn(after, key), Key: key}
			if file.Before != file.After && (edit.key == "" || edit.key == key) {
				r.inventoryEdits = append(r.inventoryEdits, file)
			}
		}
	}
	return nil
}

// layerEditsOf pairs a ConfigMap that goes with the one that comes in its place, as kustomize renames what is edited.
func (r *run) layerEditsOf(live, fc *v1alpha1.FleetCluster) []layerEdit {
	before := layersOf(live)
	after := layersOf(fc)
	var edits []layerEdit
	for i, edit := range after {
		if r.changes.ConfigMaps[edit.is] == nil {
			continue
		}
		if i < len(before) && r.input.ConfigMaps[before[i].was] == nil && !slices.Contains(after, before[i]) {
			edit.was = before[i].was
		}
		edits = append(edits, edit)
	}
	for _, layer := range before {
		isPaired := slices.ContainsFunc(edits, func(edit layerEdit) bool { return edit.was == layer.was })
		if r.dropsConfigMap(layer.was) && !isPaired {
			edits = append(edits, layerEdit{was: layer.was, key: layer.key})
		}
	}
	return edits
}

// layersOf returns each of a FleetCluster's layers as an edit in place. fc can be nil.
func layersOf(fc *v1alpha1.FleetCluster) []layerEdit {
	if fc == nil {
		return nil
	}
	var layers []layerEdit
	for _, layer := range fc.Spec.InventoryRef.Layers() {
		configMap := types.NamespacedName{Namespace: fc.Namespace, Name: layer.Name}
		layers = append(layers, layerEdit{was: configMap, is: configMap, key: layer.Key})
	}
	return layers
}

// doubtAboutLayers is for an optional one that a cluster begins to read, and that the hub may have though Git does not.
// live can be nil.
func (r *run) doubtAboutLayers(live *v1alpha1.FleetCluster, o registration.Observation, after *corev1.Secret) string {
	if r.tree == nil || live == nil || o.Current == nil {
		return ""
	}
	for _, layer := range o.FleetCluster.Spec.InventoryRef.Layers() {
		key := types.NamespacedName{Namespace: live.Namespace, Name: layer.Name}
		manifest := r.input.ConfigMaps[key]
		isInSight := manifest != nil && !isFromSnapshot(manifest) || r.dropsConfigMap(key) || r.tree.stored[key].Has(layer.Key)
		isNew := !slices.Contains(live.Spec.InventoryRef.Layers(), layer)
		picksAnew := o.Current.Labels[layer.KeyFrom] != after.Labels[layer.KeyFrom]
		if layer.Optional && !isInSight && (isNew || picksAnew) {
			return fmt.Sprintf("the hub may have its optional defaults in ConfigMap %s; add that, or plan against the hub", key)
		}
	}
	return ""
}

// checkSightOfLayers fails if it is not known which files a FleetCluster reads.
func checkSightOfLayers(fc *v1alpha1.FleetCluster) error {
	for _, layer := range fc.Spec.InventoryRef.Layers() {
		if isUnseen(cmp.Or(string(fc.Spec.Labels[layer.KeyFrom]), fc.Labels[layer.KeyFrom])) {
			return fmt.Errorf("the label %s picks its defaults, and is out of sight", layer.KeyFrom)
		}
	}
	return nil
}
