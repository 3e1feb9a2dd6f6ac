package plan

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

// This file lays two trees over a snapshot. Each tree gets the objects that only the snapshot has, so from then on
// the plan compares two trees that show the whole fleet.

// fromSnapshotAnnotation marks an object that stands in a tree as the snapshot has it.
const fromSnapshotAnnotation = v1alpha1.Prefix + "from-snapshot"

func isFromSnapshot(object metav1.Object) bool {
	return object.GetAnnotations()[fromSnapshotAnnotation] != ""
}

// layOverSnapshot completes the two trees, and returns the snapshot's own objects.
func (r *run) layOverSnapshot() (*tree.Manifests, error) {
	hub := tree.New(r.input.Namespace)
	var objects []snapshotObject
	for _, manifest := range r.Snapshot.Manifests {
		object := newSnapshotObject(manifest)
		if err := hub.AddObject(object.Unstructured); err != nil {
			return nil, fmt.Errorf("the snapshot is damaged; write it again with 'fleetcluster snapshot': %w", err)
		}
		objects = append(objects, object)
	}
	if r.tree.onlySnapshot {
		if r.input.IsEmpty() && !sharesKindWith(r.input, hub) {
			return nil, errors.New("the input has nothing that a plan reads; check the path, or the command that feeds it")
		}
		r.Base = r.input.Successor()
	}

	before := indexOf(r.Base)
	after := indexOf(r.input)
	for _, object := range objects {
		if err := r.layOver(object, before, after); err != nil {
			return nil, err
		}
	}
	return hub, nil
}

// layOver gives one of the snapshot's objects to both trees, or to the base tree alone if the change prunes it.
func (r *run) layOver(object snapshotObject, before, after treeIndex) error {
	was := before.find(object.Unstructured)
	is := after.find(object.Unstructured)
	switch {
	case was != nil:
		object.kept = object.kept.without(was)
	case is != nil:
		object.restoreHidden(is)
		if object.mayHaveKeptLabelsFrom(is) {
			object.kept = KeptOnApply{}
		}
	}
	if err := layInto(r.Base, was, object); err != nil {
		return err
	}
	prunedAsOnHub := r.tree.onlySnapshot && r.Prune && after.hasOthersLike(object.Unstructured)
	if is == nil && (was != nil || prunedAsOnHub) {
		return nil
	}
	return layInto(r.input, is, object)
}

func sharesKindWith(m *tree.Manifests, other *tree.Manifests) bool {
	for kind := range m.ByKind {
		if len(other.ByKind[kind]) > 0 {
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

// mayHaveKeptLabelsFrom is for a producer's object, of which Git may have only the labels. As on a hub, whoever
// set a label that the manifest has is taken to be who applies it.
func (o snapshotObject) mayHaveKeptLabelsFrom(manifest *declared) bool {
	isCluster := o.GroupVersionKind().GroupKind() == tree.FleetClusterKind || isLabelledAsCluster(o)
	return !isCluster && slices.ContainsFunc(o.kept.Labels, labels.Set(manifest.GetLabels()).Has)
}

func isLabelledAsCluster(object metav1.Object) bool {
	return object.GetLabels()[clustersecret.SecretTypeLabel] == clustersecret.SecretTypeCluster
}

// isMadeByOperator reports whether the operator makes an object, so that no tree declares it.
func (o snapshotObject) isMadeByOperator() bool {
	switch o.GroupVersionKind().GroupKind() {
	case tree.FleetClusterKind:
		_, inSet := discovery.SetOf(o)
		return inSet
	case tree.SecretKind:
		return o.GetAnnotations()[v1alpha1.OwnerAnnotation] != ""
	default:
		return false
	}
}

// layInto adds an object of the snapshot to a tree. If the tree declares it, that gets what an apply would leave alone.
func layInto(m *tree.Manifests, manifest *declared, live snapshotObject) error {
	kind := live.GroupVersionKind().GroupKind()
	key := client.ObjectKeyFromObject(live)
	if manifest == nil && live.isMadeByOperator() {
		return nil
	}
	if manifest == nil {
		err := m.AddObject(live.Unstructured)
		if kind == tree.SecretKind && !clustersecret.IsCluster(m.Secrets[key]) {
			delete(m.Secrets, key) // A set can select it, but without its data it is no source.
		}
		return err
	}

	applied := manifest.DeepCopy()
	live.kept.copy(applied, live)
	if status, has := live.Object["status"]; has && kind != tree.FleetClusterKind {
		applied.Object["status"] = status
	}
	if reflect.DeepEqual(applied.Object, manifest.Object) {
		return nil
	}
	return m.ReplaceObject(manifest.position, applied)
}
