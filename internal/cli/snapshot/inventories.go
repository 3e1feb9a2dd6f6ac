package snapshot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

var configMapKind = corev1.SchemeGroupVersion.WithKind("ConfigMap")

// addConfigMaps adds the files and the outputs that FleetClusters refer to.
func (t *taking) addConfigMaps(ctx context.Context) error {
	read := plan.KeysRead{}
	for _, fc := range t.fleetClusters {
		read.Add(fc)
	}
	namespaces := sets.New[string]()
	for key := range read {
		namespaces.Insert(key.Namespace)
	}

	for _, namespace := range sets.List(namespaces) {
		var list corev1.ConfigMapList
		if err := t.hub.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return fmt.Errorf("listing the ConfigMaps of FleetClusters: %w", err)
		}
		for i := range list.Items {
			t.addConfigMap(&list.Items[i], read[client.ObjectKeyFromObject(&list.Items[i])])
		}
	}
	return nil
}

// addConfigMap leaves out the keys that nobody reads.
func (t *taking) addConfigMap(configMap *corev1.ConfigMap, keys plan.DataKeys) {
	if len(keys) == 0 {
		return
	}
	if selected := t.manifests[objectID{configMapKind.GroupKind(), configMap.Namespace, configMap.Name}]; selected != nil {
		for _, field := range []string{"data", "binaryData"} {
			files, _ := selected.Object[field].(map[string]any)
			keys = slices.AppendSeq(keys, maps.Keys(files))
		}
	}
	maps.DeleteFunc(configMap.Data, func(key, _ string) bool { return !keys.Has(key) })
	maps.DeleteFunc(configMap.BinaryData, func(key string, _ []byte) bool { return !keys.Has(key) })
	t.add(manifestOf(configMap, configMapKind))
}

// hideInConfigMaps goes through those that sets select, and those that FleetClusters refer to.
func (t *taking) hideInConfigMaps(context.Context) error {
	editor := t.newFileEditor()
	entries := t.outputEntries()
	files := plan.KeysRead{}
	for _, fc := range t.fleetClusters {
		files.AddFiles(fc)
	}

	for id, manifest := range t.manifests {
		if id.kind != configMapKind.GroupKind() {
			continue
		}
		name := client.ObjectKeyFromObject(manifest)
		shown := func(key string, value []byte) []byte {
			if len(entries[name]) > 0 && !files[name].Has(key) {
				return t.privacy.shownOutput(entries[name], key, value)
			}
			return editor.shown(value)
		}
		var configMap corev1.ConfigMap
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, &configMap); err != nil {
			return err
		}
		for key, value := range configMap.Data {
			configMap.Data[key] = string(shown(key, []byte(value)))
		}
		for key, value := range configMap.BinaryData {
			configMap.BinaryData[key] = shown(key, value)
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
	if !utf8.Valid(file) && e.credentials.IsHidden("", string(file)) {
		return []byte(redact.Hidden) // A UTF-8 line that was appended to a UTF-16 file is not in its text.
	}
	document, err := yamlfile.OnlyDocument(text)
	if err != nil {
		return []byte(redact.Hidden) // It is no inventory either way.
	}
	root := (*yaml.Node)(document)
	if !e.hideIn(root) && !e.mayHideComment(text) {
		return file
	}
	edited, err := yaml.Marshal(root)
	if err != nil {
		return []byte(redact.Hidden)
	}
	return edited
}

// mayHideComment goes by the text, as the parser drops the comments that stand beside no value.
func (e fileEditor) mayHideComment(text string) bool {
	for line := range strings.Lines(text) {
		if _, comment, found := strings.Cut(line, "#"); found && e.credentials.IsHidden("", comment) {
			return true
		}
	}
	return false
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
