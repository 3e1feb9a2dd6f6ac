package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
)

var (
	isUnreadInventory = &concern{
		why:    "it is an inventory that no FleetCluster in sight reads",
		advice: "check its namespace, or " + bringIntoSight,
		part:   bodyOf,
	}
	isReadByUnseenClusters = &concern{
		why:       "it gives values to the clusters of a FleetClusterSet, which the manifests do not show",
		advice:    bringIntoSight,
		part:      contentsOf,
		evenIfNew: true,
	}
	isUnselectedCluster = &concern{
		why:    "it stands for a cluster that no FleetClusterSet in sight selects",
		advice: bringIntoSight,
		part:   keysOnMetadata,
	}
)

// unread finds the objects that give a cluster its labels, though whatever reads them is out of sight.
// The zero value finds none.
type unread struct {
	// namespace is for objects that name none. seesFleet is whether only those can be misplaced.
	namespace string
	seesFleet bool
	// inventories and kinds are those that something in the trees reads.
	inventories sets.Set[types.NamespacedName]
	kinds       sets.Set[schema.GroupKind]
	// ofSets is what the templates of sets refer to, if their clusters are out of sight.
	ofSets []templateReference
}

func (r *run) newUnread() unread {
	if r.Base == nil {
		return unread{}
	}
	u := unread{
		namespace:   r.input.Namespace,
		seesFleet:   r.seesFleet(),
		inventories: sets.New[types.NamespacedName](),
		kinds:       sets.New[schema.GroupKind](),
	}
	for _, fc := range r.tree.settled {
		u.inventories.Insert(fc.ConfigMapKeys()...)
	}
	for _, manifests := range r.trees() {
		for _, fc := range manifests.FleetClusters {
			u.inventories.Insert(fc.ConfigMapKeys()...)
		}
		for key, set := range manifests.FleetClusterSets {
			if !r.seesFleet() && !r.showsClustersOf(key) {
				u.ofSets = append(u.ofSets, referencesOf(key.Namespace, set.Spec)...)
			}
			u.kinds.Insert(discovery.KindOf(set.Spec.Source))
		}
	}
	return u
}

func (u unread) mayBeMisread(object *unstructured.Unstructured) bool {
	return u.namespace != "" && (!u.seesFleet || object.GetNamespace() == "")
}

func (u unread) mayBeInventory(object *unstructured.Unstructured) bool {
	key := types.NamespacedName{Namespace: cmp.Or(object.GetNamespace(), u.namespace), Name: object.GetName()}
	if object.GroupVersionKind().GroupKind() != tree.ConfigMapKind || !u.mayBeMisread(object) || u.inventories.Has(key) {
		return false
	}
	files, _, _ := unstructured.NestedStringMap(object.Object, "data")
	for _, file := range files {
		parsed, _ := inventory.Parse([]byte(file)) // Any other file gives no label.
		if len(parsed.Labels) > 0 {
			return true
		}
	}
	return false
}

func (u unread) mayBeReadBySet(object *unstructured.Unstructured) bool {
	namespace := cmp.Or(object.GetNamespace(), u.namespace)
	return slices.ContainsFunc(u.ofSets, func(ref templateReference) bool { return ref.mayBe(namespace, object) })
}

func (u unread) mayBeSelected(object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind().GroupKind()
	return u.mayBeMisread(object) && !u.seesFleet && isCustom(kind) && discovery.IsPresetKind(kind) && !u.kinds.Has(kind)
}

func keysOnMetadata(object *unstructured.Unstructured) map[string]any {
	return map[string]any{"labels": declaredKeys(object.GetLabels()), "annotations": declaredKeys(object.GetAnnotations())}
}
