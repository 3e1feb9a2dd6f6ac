package registration

import (
	"maps"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
)

// inventoryGiven returns what the inventory last gave. last is that origin of the Secret.
func inventoryGiven(fc *v1alpha1.FleetCluster, secret *clustersecret.Draft, last clustersecret.Metadata) inventory.Given {
	given := inventory.Given{Labels: last.Labels, Annotations: last.Annotations, Unknown: !inventoryRecorded(secret)}
	given.Sections, given.Files = inventoryParts(fc, secret)
	return given
}

// inventoryParts returns the sections of the inventory that the cluster has labels from, and the files that it had.
func inventoryParts(fc *v1alpha1.FleetCluster, secret *clustersecret.Draft) ([]string, []v1alpha1.InventoryFile) {
	if !inventoryRecorded(secret) {
		return fc.Status.InventorySections, fc.Status.InventoryFiles
	}
	recorded := secret.Record().Inventory
	return inventory.SectionsOf(recorded.Labels, recorded.Files...), recorded.Files
}

// inventoryRecorded reports whether a Secret's record says what the inventory gave. Argo CD can wipe it.
func inventoryRecorded(secret *clustersecret.Draft) bool {
	_, recorded := secret.Annotations[v1alpha1.RecordAnnotation]
	return recorded && !secret.Record().InventoryUnknown
}

// withLastInventory keeps what the inventory last gave, and with it the labels that picked its layers.
// ApplicationSets select on those too, so a typo in one would otherwise remove what the kept layer does not.
func withLastInventory(ref *v1alpha1.InventoryReference, origins, last clustersecret.Origins) clustersecret.Origins {
	origins.Inventory = last.Inventory
	origins.Metadata.Labels = withLastPicks(ref, origins.Metadata.Labels, last.Metadata.Labels)
	origins.Spec.Labels = withLastPicks(ref, origins.Spec.Labels, last.Spec.Labels)
	return origins
}

func withLastPicks(ref *v1alpha1.InventoryReference, labels, last map[string]string) map[string]string {
	kept := map[string]string{}
	maps.Copy(kept, labels)
	for _, layer := range ref.Layers() {
		delete(kept, layer.KeyFrom)
		if value, had := last[layer.KeyFrom]; had {
			kept[layer.KeyFrom] = value
		}
	}
	return kept
}

// picksOtherLayers reports whether an origin has changed a label that picks a layer.
func picksOtherLayers(ref *v1alpha1.InventoryReference, origin, last clustersecret.Metadata) bool {
	return slices.ContainsFunc(ref.Layers(), func(layer v1alpha1.InventoryLayer) bool {
		return origin.Labels[layer.KeyFrom] != last.Labels[layer.KeyFrom]
	})
}
