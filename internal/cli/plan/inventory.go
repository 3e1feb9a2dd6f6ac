package plan

import (
	"cmp"
	"context"
	"fmt"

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

// findFileEdits notes the inventories and defaults that are edited, added or removed, as a Git generator may read the
// same files. live is nil for a new FleetCluster, and fc for one that is deleted.
func (r *run) findFileEdits(ctx context.Context, live, fc *v1alpha1.FleetCluster) error {
	return cmp.Or(r.findInventoryEdit(ctx, live, fc), r.findLayerEdits(ctx, live, fc))
}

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
	configMap, err := readConfigMap(ctx, hub, file.configMap)
	keys := inventory.KeysOf(configMap)
	if err != nil || len(keys) == 0 {
		return inventoryFile{}, err
	}

	file.key = fc.Spec.InventoryRef.Key
	if len(keys) == 1 {
		file.key = cmp.Or(file.key, keys[0])
	}
	file.text = fileIn(configMap, file.key)
	if file.text == "" {
		return inventoryFile{}, nil
	}
	return file, nil
}

// readConfigMap returns an empty one for a zero key, and for one that does not exist.
func readConfigMap(ctx context.Context, hub client.Reader, key types.NamespacedName) (*corev1.ConfigMap, error) {
	configMap := &corev1.ConfigMap{}
	if key.Name == "" {
		return configMap, nil
	}
	if err := hub.Get(ctx, key, configMap); client.IgnoreNotFound(err) != nil {
		return configMap, fmt.Errorf("reading inventory ConfigMap %s: %w", key, err)
	}
	return configMap, nil
}

func fileIn(configMap *corev1.ConfigMap, key string) string {
	return cmp.Or(configMap.Data[key], string(configMap.BinaryData[key]))
}
