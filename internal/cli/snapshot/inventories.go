package snapshot

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/redact"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

var configMapKind = corev1.SchemeGroupVersion.WithKind("ConfigMap")

// addInventories adds the files that FleetClusters refer to.
func (t *taking) addInventories(ctx context.Context) error {
	keysInUse := map[types.NamespacedName][]string{}
	namespaces := sets.New[string]()
	for _, fc := range t.fleetClusters {
		if key, has := fc.InventoryKey(); has {
			keysInUse[key] = append(keysInUse[key], fc.Spec.InventoryRef.Key)
			namespaces.Insert(key.Namespace)
		}
	}
	for _, namespace := range sets.List(namespaces) {
		var list corev1.ConfigMapList
		if err := t.hub.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return fmt.Errorf("listing inventory ConfigMaps: %w", err)
		}
		for i := range list.Items {
			t.addInventory(&list.Items[i], keysInUse[client.ObjectKeyFromObject(&list.Items[i])])
		}
	}
	return nil
}

// addInventory leaves out the files that nobody reads. An empty key stands for the only one.
func (t *taking) addInventory(configMap *corev1.ConfigMap, keys []string) {
	if len(keys) == 0 {
		return
	}
	if selected := t.manifests[objectID{configMapKind.GroupKind(), configMap.Namespace, configMap.Name}]; selected != nil {
		for _, field := range []string{"data", "binaryData"} {
			files, _ := selected.Object[field].(map[string]any)
			keys = slices.AppendSeq(keys, maps.Keys(files))
		}
	}
	if !slices.Contains(keys, "") {
		maps.DeleteFunc(configMap.Data, func(key, _ string) bool { return !slices.Contains(keys, key) })
		maps.DeleteFunc(configMap.BinaryData, func(key string, _ []byte) bool { return !slices.Contains(keys, key) })
	}
	t.add(manifestOf(configMap, configMapKind))
}

// hideInInventories goes through the files that sets select, and those that FleetClusters refer to.
func (t *taking) hideInInventories(context.Context) error {
	editor := t.newFileEditor()
	for id, manifest := range t.manifests {
		if id.kind != configMapKind.GroupKind() {
			continue
		}
		var configMap corev1.ConfigMap
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, &configMap); err != nil {
			return err
		}
		for key, file := range configMap.Data {
			configMap.Data[key] = string(editor.shown([]byte(file)))
		}
		for key, file := range configMap.BinaryData {
			configMap.BinaryData[key] = editor.shown(file)
		}
		edited := manifestOf(&configMap, configMapKind)
		edited.Object["metadata"] = manifest.Object["metadata"]
		t.manifests[id] = edited
	}
	return nil
}

// fileEditor hides the credentials in inventory files.
type fileEditor struct {
	// hidden are the values that are hidden on some Secret, and labels those that clusters show as labels.
	hidden, labels sets.Set[string]
	credentials    redact.Known
}

func (t *taking) newFileEditor() fileEditor {
	editor := fileEditor{hidden: sets.New[string](), labels: sets.New[string](), credentials: t.privacy.credentials}
	for _, secret := range t.clusterSecrets {
		given := clustersecret.OriginsOf(secret).Inventory
		for key, value := range given.Annotations {
			if t.privacy.hidesAnnotation(key, value) {
				editor.hidden.Insert(value)
			}
		}
		editor.labels.Insert(slices.Collect(maps.Values(t.privacy.labels(given.Labels)))...)
	}
	return editor
}

// shown returns a file as it is, if it has nothing to hide. It goes value by value, as a label such as
// ecr-credentials: deployed has to stay.
func (e fileEditor) shown(file []byte) []byte {
	text, err := yamlfile.Text(file)
	if err != nil {
		return []byte(redact.Hidden)
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		return []byte(redact.Hidden) // It is no inventory either way.
	}
	if !e.hideIn(&root) {
		return file
	}
	edited, err := yaml.Marshal(&root)
	if err != nil {
		return []byte(redact.Hidden)
	}
	return edited
}

// hideIn reports whether it has changed a document.
func (e fileEditor) hideIn(root *yaml.Node) (changed bool) {
	for _, node := range redact.Nodes(root) {
		for _, comment := range []*string{&node.HeadComment, &node.LineComment, &node.FootComment} {
			if e.credentials.IsHidden("", *comment) {
				*comment = ""
				changed = true
			}
		}
		key := ""
		if len(node.Path) > 0 {
			key = node.Path[len(node.Path)-1]
		}
		if node.Kind == yaml.ScalarNode && e.hides(key, node.Value) {
			node.SetString(redact.Hidden)
			changed = true
		}
	}
	return changed
}

func (e fileEditor) hides(key, value string) bool {
	return !e.labels.Has(value) && (key != "" && e.hidden.Has(value) || e.credentials.IsHidden(key, value))
}
