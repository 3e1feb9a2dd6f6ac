package plan

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/redact"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// This file lays two trees over a snapshot. Each tree gets the objects that only the snapshot has, so from then on
// the plan compares two trees that show the whole fleet.

// fromSnapshotAnnotation marks an object that stands in a tree as the snapshot has it.
const fromSnapshotAnnotation = v1alpha1.Prefix + "from-snapshot"

func isFromSnapshot(object metav1.Object) bool {
	return object.GetAnnotations()[fromSnapshotAnnotation] != ""
}

// layOverSnapshot completes the two trees, and returns the snapshot's own objects.
func (r *run) layOverSnapshot() (*Manifests, error) {
	hub := NewManifests(r.input.namespace)
	var objects []snapshotObject
	for _, manifest := range r.Snapshot.Manifests {
		object := newSnapshotObject(manifest)
		if err := hub.addObject(object.Unstructured); err != nil {
			return nil, fmt.Errorf("the snapshot is damaged; write it again with 'fleetcluster snapshot': %w", err)
		}
		objects = append(objects, object)
	}

	// Without a base tree, the manifests are applied as on a hub.
	onHub := r.tree.onlySnapshot
	prunesLikeHub := onHub && r.Prune
	if onHub {
		r.Base = r.input.Successor()
		if r.input.IsEmpty() && !r.input.sharesKindWith(hub) {
			return nil, errors.New("the input has nothing that a plan reads; check the path, or the command that feeds it")
		}
	}
	before := indexOf(r.Base)
	after := indexOf(r.input)
	for _, object := range objects {
		was := before.find(object.Unstructured)
		is := after.find(object.Unstructured)
		kept := object.kept
		if was != nil {
			kept = kept.without(was)
		}
		pruned := was != nil || prunesLikeHub && after.hasOthersLike(object.Unstructured)
		if was == nil && is != nil {
			object.restoreHidden(is)
		}
		if err := r.Base.lay(was, object, kept); err != nil {
			return nil, err
		}
		if is == nil && pruned {
			continue
		}
		if err := r.input.lay(is, object, kept); err != nil {
			return nil, err
		}
	}
	return hub, nil
}

func (m *Manifests) sharesKindWith(other *Manifests) bool {
	for kind := range m.byKind {
		if len(other.byKind[kind]) > 0 {
			return true
		}
	}
	return false
}

// snapshotObject is one of a snapshot's manifests.
type snapshotObject struct {
	*unstructured.Unstructured
	kept KeptOnApply
}

func newSnapshotObject(manifest *unstructured.Unstructured) snapshotObject {
	object := snapshotObject{Unstructured: manifest.DeepCopy(), kept: keptOnApplyIn(manifest)}
	annotations := labels.Merge(manifest.GetAnnotations(), labels.Set{fromSnapshotAnnotation: "true"})
	delete(annotations, KeptOnApplyAnnotation)
	object.SetAnnotations(annotations)
	return object
}

// restoreHidden takes a set's hidden credentials to be a manifest's, so that they do not show as changes.
func (o snapshotObject) restoreHidden(manifest *declared) {
	spec, _ := o.Object["spec"].(map[string]any)
	declaredSpec, _ := manifest.Object["spec"].(map[string]any)
	redact.RestoreSpec(spec, declaredSpec)
}

// isOperators reports whether the operator makes an object, so that no tree declares it.
func (o snapshotObject) isOperators() bool {
	switch o.GroupVersionKind().GroupKind() {
	case fleetClusterKind:
		_, inSet := discovery.SetOf(o)
		return inSet
	case secretKind:
		return o.GetAnnotations()[v1alpha1.OwnerAnnotation] != ""
	default:
		return false
	}
}

// lay adds an object of the snapshot to a tree. If the tree declares it, that gets what an apply would leave alone.
func (m *Manifests) lay(manifest *declared, live snapshotObject, kept KeptOnApply) error {
	kind := live.GroupVersionKind().GroupKind()
	key := client.ObjectKeyFromObject(live)
	if manifest == nil && live.isOperators() {
		return nil
	}
	if manifest == nil {
		err := m.addObject(live.Unstructured)
		if kind == secretKind && !clustersecret.IsCluster(m.secrets[key]) {
			delete(m.secrets, key) // A set can select it, but without its data it is no source.
		}
		return err
	}

	applied := manifest.DeepCopy()
	kept.copy(applied, live)
	if status, has := live.Object["status"]; has && kind != fleetClusterKind {
		applied.Object["status"] = status
	}
	if reflect.DeepEqual(applied.Object, manifest.Object) {
		return nil
	}
	return m.replaceObject(manifest.position, applied)
}

func (m *Manifests) addObject(object *unstructured.Unstructured) error {
	decoded, err := manifestsOf(object, m.namespace)
	for _, manifest := range decoded {
		err = cmp.Or(err, m.add(manifest))
	}
	return err
}

// replaceObject takes the position of the old one among those of its kind.
func (m *Manifests) replaceObject(position int, object *unstructured.Unstructured) error {
	decoded, err := manifestsOf(object, m.namespace)
	for _, manifest := range decoded {
		m.byKind[manifest.kind][position] = manifest.json
		switch object := manifest.decoded.(type) {
		case *v1alpha1.FleetCluster:
			m.fleetClusters[manifest.key] = object
		case *v1alpha1.FleetClusterSet:
			m.fleetClusterSets[manifest.key] = object
		case *corev1.Secret:
			m.secrets[manifest.key] = object
		case *setManifest:
			m.sets[manifest.key] = object
		}
	}
	return err
}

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

func indexOf(m *Manifests) treeIndex {
	index := treeIndex{
		namespace: m.namespace,
		byKey:     map[schema.GroupKind]map[types.NamespacedName]*declared{},
		scopes:    map[pruneScope]bool{},
	}
	for kind, documents := range m.byKind {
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
		isCluster: object.GetLabels()[clustersecret.SecretTypeLabel] == clustersecret.SecretTypeCluster,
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
	return x.scopes[scope] && scope.kind != configMapKind && scope.kind != namespaceKind
}
