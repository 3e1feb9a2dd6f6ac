package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
)

// inventoryFile is zero where there is none.
type inventoryFile struct {
	configMap types.NamespacedName
	key, text string
}

// findInventoryEdit notes an inventory that is edited, added or removed, as a Git generator may read the same file.
// live is nil for a new FleetCluster, and fc for one that is deleted.
func (r *run) findInventoryEdit(ctx context.Context, live, fc *v1alpha1.FleetCluster) error {
	var was, existed, is inventoryFile
	var errs [3]error
	if fc != nil && r.changes.ConfigMaps[inventoryKey(fc)] != nil {
		existed, errs[0] = readInventory(ctx, r.before, fc)
		is, errs[1] = readInventory(ctx, r.after(), fc)
	}
	// A file leaves Git even if its ConfigMap is not pruned.
	hasBaseTree := r.tree != nil && !r.tree.onlySnapshot
	removed := r.dropsConfigMap(inventoryKey(live)) ||
		!hasBaseTree && fc == nil && r.changes.ConfigMaps[inventoryKey(live)] == nil
	if removed || is != existed {
		was, errs[2] = readInventory(ctx, r.before, live)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}

	if is == existed {
		is = inventoryFile{}
	} else {
		was = cmp.Or(existed, was) // kustomize gives an edited ConfigMap another name.
	}
	if was.text == is.text {
		return nil
	}
	file := cmp.Or(is, was)
	owner := cmp.Or(fc, live)
	cluster := cmp.Or(owner.Status.Name, owner.Spec.Name)
	if cluster == "" {
		parsed, _ := inventory.Parse([]byte(file.text)) // A broken one names no cluster.
		cluster = cmp.Or(parsed.ClusterName, owner.Name)
	}
	names := distinct([]string{file.configMap.Name, owner.Name, cluster})
	edit := generate.InventoryEdit{Before: was.text, After: is.text, Key: file.key, Names: names}
	r.inventoryEdits = append(r.inventoryEdits, edit)
	return nil
}

// inventoryKey is zero for nil, and for a FleetCluster without an inventory.
func inventoryKey(fc *v1alpha1.FleetCluster) (key types.NamespacedName) {
	if fc != nil {
		key, _ = fc.InventoryKey()
	}
	return key
}

func readInventory(ctx context.Context, hub client.Reader, fc *v1alpha1.FleetCluster) (inventoryFile, error) {
	file := inventoryFile{configMap: inventoryKey(fc)}
	if file.configMap.Name == "" {
		return file, nil
	}
	var configMap corev1.ConfigMap
	if err := hub.Get(ctx, file.configMap, &configMap); client.IgnoreNotFound(err) != nil {
		return inventoryFile{}, fmt.Errorf("reading inventory ConfigMap %s: %w", file.configMap, err)
	}
	file.key = fc.Spec.InventoryRef.Key
	keys := slices.AppendSeq(slices.Collect(maps.Keys(configMap.Data)), maps.Keys(configMap.BinaryData))
	if len(keys) == 1 {
		file.key = cmp.Or(file.key, keys[0])
	}
	file.text = cmp.Or(configMap.Data[file.key], string(configMap.BinaryData[file.key]))
	if file.text == "" {
		return inventoryFile{}, nil
	}
	return file, nil
}
