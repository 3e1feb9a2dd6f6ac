package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

var (
	makesOutputs = &concern{why: "it makes a Secret that annotationsFrom names", part: bodyOf, evenIfNew: true}
	holdsOutputs = &concern{why: "annotationsFrom names it", part: dataOf}
)

// outputSecretsOf returns the Secrets that a FleetCluster takes annotations from.
func outputSecretsOf(fc *v1alpha1.FleetCluster) []types.NamespacedName {
	keys := fc.SecretKeys()
	if _, hasSource := fc.SourceKey(); hasSource {
		return keys[1:]
	}
	return keys
}

// noteOutputSecrets leaves out those that come or go with their entry, whose own change is planned. live can be nil.
func (r *run) noteOutputSecrets(live, fc *v1alpha1.FleetCluster) {
	for _, key := range outputSecretsOf(fc) {
		if live != nil && slices.Contains(outputSecretsOf(live), key) {
			r.outputSecrets.Insert(key)
		}
	}
}

// outputSecrets finds the objects that may change what a cluster takes from a Secret, in a way that is not evaluated.
type outputSecrets struct {
	keys sets.Set[types.NamespacedName]
	// namespace is for objects that name none.
	namespace string
	// onlySnapshot is whether there is no earlier version of a Secret to compare with.
	onlySnapshot bool
}

func (r *run) newOutputSecrets() outputSecrets {
	return outputSecrets{keys: r.outputSecrets, namespace: r.input.Namespace, onlySnapshot: r.tree != nil && r.tree.onlySnapshot}
}

// concernAbout is nil for any other object.
func (s outputSecrets) concernAbout(object *unstructured.Unstructured) *concern {
	kind := object.GroupVersionKind().GroupKind()
	isNamed := func(name string) bool {
		return s.keys.Has(types.NamespacedName{Namespace: cmp.Or(object.GetNamespace(), s.namespace), Name: name})
	}
	switch {
	case kind == tree.SecretKind && s.onlySnapshot && isNamed(object.GetName()):
		return holdsOutputs
	case mayMakeSecrets(kind) && slices.ContainsFunc(secretNamesIn(object), isNamed):
		return makesOutputs
	default:
		return nil
	}
}

// mayMakeSecrets goes by names such as ExternalSecret, SealedSecret and VaultStaticSecret.
func mayMakeSecrets(kind schema.GroupKind) bool {
	return isCustom(kind) && strings.HasSuffix(kind.Kind, "Secret")
}

// secretNamesIn returns those that such an object may give its Secret: its own, and any under a key that ends in name.
func secretNamesIn(object *unstructured.Unstructured) []string {
	names := []string{object.GetName()}
	template.Flatten("", object.Object["spec"], func(path string, value any) {
		if name, isText := value.(string); isText && strings.HasSuffix(strings.ToLower(path), "name") {
			names = append(names, name)
		}
	})
	return names
}

func secretMakersIn(m *tree.Manifests) objects {
	found := objects{}
	for kind, documents := range m.ByKind {
		if mayMakeSecrets(kind) {
			maps.Copy(found, decodeObjects(m, documents))
		}
	}
	return found
}
