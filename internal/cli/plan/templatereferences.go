package plan

import (
	"encoding/json"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/glob"
)

// templateReference is a ConfigMap or a Secret from which a FleetClusterSet's clusters take labels or annotations.
type templateReference struct {
	kind schema.GroupKind
	// namespace is empty for any. name is a glob.
	namespace, name string
}

var templateField = regexp.MustCompile(`\{\{.*?\}\}`)

// referencesOf returns those of a set's template and of its overrides.
func referencesOf(namespace string, set v1alpha1.FleetClusterSetSpec) []templateReference {
	if set.NamespaceSelector != nil {
		namespace = ""
	}
	templates := []v1alpha1.FleetClusterTemplate{set.Template}
	for _, override := range set.Overrides {
		templates = append(templates, override.Template)
	}

	var references []templateReference
	for _, template := range templates {
		if template.Spec == nil {
			continue
		}
		var fc v1alpha1.FleetCluster
		_ = json.Unmarshal(templateField.ReplaceAll(template.Spec.Raw, []byte("*")), &fc.Spec) // Its expansion refuses a bad one.
		for _, key := range fc.ConfigMapKeys() {
			references = append(references, templateReference{kind: tree.ConfigMapKind, namespace: namespace, name: key.Name})
		}
		for _, key := range outputSecretsOf(&fc) {
			references = append(references, templateReference{kind: tree.SecretKind, namespace: namespace, name: key.Name})
		}
	}
	return references
}

// mayBe reports whether an object in a namespace may be the one referred to, or make it.
func (ref templateReference) mayBe(namespace string, object *unstructured.Unstructured) bool {
	matches := func(name string) bool { return glob.Matches(name, ref.name) }
	switch kind := object.GroupVersionKind().GroupKind(); {
	case ref.namespace != "" && ref.namespace != namespace:
		return false
	case ref.kind == tree.SecretKind && mayMakeSecrets(kind):
		return slices.ContainsFunc(secretNamesIn(object), matches)
	default:
		return kind == ref.kind && matches(object.GetName())
	}
}
