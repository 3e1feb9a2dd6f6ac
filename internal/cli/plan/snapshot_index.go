package plan

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

// declared is an object of a tree, and its position among those of its kind.
type declared struct {
	*unstructured.Unstructured
	position int
}

// treeIndex has what a tree declares.
type treeIndex struct {
	namespace string
	byKey     map[schema.GroupKind]map[types.NamespacedName]*declared
	scopes    map[pruneScope]bool
}

// pruneScope is how far --prune reaches on a hub for the sake of one manifest.
type pruneScope struct {
	kind      schema.GroupKind
	namespace string
	isCluster bool
}

func indexOf(m *tree.Manifests) treeIndex {
	index := treeIndex{
		namespace: m.Namespace,
		byKey:     map[schema.GroupKind]map[types.NamespacedName]*declared{},
		scopes:    map[pruneScope]bool{},
	}
	for kind, documents := range m.ByKind {
		index.byKey[kind] = map[types.NamespacedName]*declared{}
		for position, document := range documents {
			object := &unstructured.Unstructured{}
			_ = object.UnmarshalJSON(document) // Add has seen that it is an object with a kind.
			index.byKey[kind][index.keyOf(object)] = &declared{object, position}
			index.scopes[index.scopeOf(object)] = true
		}
	}
	return index
}

// keyOf gives a namespace to the objects of a cluster-scoped kind too, as a tree does not tell which those are.
func (x treeIndex) keyOf(object *unstructured.Unstructured) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(object.GetNamespace(), x.namespace), Name: object.GetName()}
}

func (x treeIndex) scopeOf(object *unstructured.Unstructured) pruneScope {
	return pruneScope{
		kind:      object.GroupVersionKind().GroupKind(),
		namespace: x.keyOf(object).Namespace,
		isCluster: isLabelledAsCluster(object),
	}
}

func (x treeIndex) find(object *unstructured.Unstructured) *declared {
	declaredOfKind := x.byKey[object.GroupVersionKind().GroupKind()]
	if object.GetNamespace() == "" {
		// kustomize gives its namespace to the cluster-scoped objects of kinds that it does not know.
		for key, manifest := range declaredOfKind {
			if key.Name == object.GetName() {
				return manifest
			}
		}
	}
	return declaredOfKind[x.keyOf(object)]
}

// hasOthersLike reports whether --prune on a hub takes an object that the tree lacks.
func (x treeIndex) hasOthersLike(object *unstructured.Unstructured) bool {
	scope := x.scopeOf(object)
	return x.scopes[scope] && scope.kind != tree.ConfigMapKind && scope.kind != tree.NamespaceKind
}
