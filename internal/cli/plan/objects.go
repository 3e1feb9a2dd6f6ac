package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// objects are those of one kind that may stand for a FleetClusterSet's clusters.
type objects map[types.NamespacedName]*unstructured.Unstructured

// CheckSet returns a FleetClusterSet as the operator would use it, or why it would not.
func (o Operator) CheckSet(stored *v1alpha1.FleetClusterSet) (*discovery.Set, error) {
	if source := stored.Spec.Source; source.AccessProvider != "" && source.Preset != "ClusterProfile" {
		return nil, problem.New(v1alpha1.ReasonSpecInvalid, "spec.source.accessProvider goes with the preset ClusterProfile")
	}
	rules := o.Rules
	if o.Assumed { // A flag that is not known must not hide what the set does.
		rules.AllowDiscovery = []string{stored.Namespace}
		rules.AllowInCluster = []string{discovery.RancherLocalNamespace}
	}
	set, err := discovery.New(stored, rules)
	if err != nil {
		return nil, err
	}
	if err := set.CheckWatched(o.WatchNamespaces); err != nil {
		return nil, err
	}
	return set, nil
}

func kindOf(set *discovery.Set) schema.GroupKind {
	return schema.GroupKind{Group: set.Source.Group, Kind: set.Source.Kind}
}

// objectsOf decodes the manifests of a kind.
func objectsOf(m *tree.Manifests, kind schema.GroupKind, namespaced bool) objects {
	found := objects{}
	for _, document := range m.ByKind[kind] {
		object := &unstructured.Unstructured{}
		_ = object.UnmarshalJSON(document) // Add has seen that it is an object with a kind.
		if namespaced {
			object.SetNamespace(cmp.Or(object.GetNamespace(), m.Namespace))
		} else {
			object.SetNamespace("")
		}
		found[client.ObjectKeyFromObject(object)] = object
	}
	return found
}

// objectsBefore returns a set's objects as they are, and whether their kind is namespaced.
func (r *run) objectsBefore(ctx context.Context, set *discovery.Set, operator Operator) (objects, bool, error) {
	if r.Base != nil {
		// Without a hub, only the manifests can show a kind's scope. The presets that name their kind are namespaced.
		namespaced := set.Spec.Source.Kind == "" || set.Source.Group == "" ||
			slices.ContainsFunc(slices.Concat(r.Base.ByKind[kindOf(set)], r.input.ByKind[kindOf(set)]), func(document []byte) bool {
				var object metav1.PartialObjectMetadata
				return json.Unmarshal(document, &object) == nil && object.Namespace != ""
			})
		return objectsOf(r.Base, kindOf(set), namespaced), namespaced, nil
	}
	resource, err := r.Hub.Producers.Resolve(set)
	if err != nil {
		return nil, false, err
	}
	found := objects{}
	for _, namespace := range resource.Namespaces(set, operator.WatchNamespaces) {
		listed, err := r.Hub.Producers.List(ctx, set, resource, namespace)
		if err != nil {
			return nil, false, err
		}
		for _, object := range listed {
			found[client.ObjectKeyFromObject(object)] = object
		}
	}
	return found, resource.Namespaced, nil
}

// observeObjects adds to an observation a set's clusters after the change, and those whose object is pruned.
func (r *run) observeObjects(set *discovery.Set, before objects, namespaced bool, o *discovery.Observation) {
	proposed := objectsOf(r.input, kindOf(set), namespaced)
	declaredIn := namespacesOf(maps.Keys(proposed))
	for _, key := range keysOf(before, proposed) {
		object := before[key]
		manifest := proposed[key]
		pruned := manifest == nil && r.prunes(object, declaredIn)
		if manifest != nil {
			object = r.appliedObject(object, manifest)
		}
		if !set.Selector.Matches(labels.Set(object.GetLabels())) {
			continue
		}
		for _, cluster := range set.Read(object) {
			if isFromSnapshot(object) {
				cluster.Created = createdInSnapshot(cluster, o.FleetClusters[cluster.FleetCluster])
			}
			if !pruned && !isFromSnapshot(object) && (manifest != nil || r.Base != nil) {
				cluster = r.standInForValues(cluster, o.FleetClusters)
			}
			switch {
			case pruned:
				o.Deletions[cluster.Object] = discovery.Deletion{Cluster: cluster, At: r.now}
			case o.FleetClusters[cluster.FleetCluster] == nil && (manifest != nil || r.Base != nil) && !isFromSnapshot(object):
				o.Clusters = append(o.Clusters, cluster.Finished())
			default:
				o.Clusters = append(o.Clusters, cluster)
			}
		}
	}
}

// standInForValues is for a cluster that no hub shows, whose object is as Git has it: without its status.
// existing is nil until the FleetClusters have been read.
func (r *run) standInForValues(
	cluster discovery.Cluster, existing map[types.NamespacedName]*v1alpha1.FleetCluster,
) discovery.Cluster {
	onHub := existing
	if r.tree != nil {
		onHub = r.tree.onHub
	}
	if existing == nil || onHub[cluster.FleetCluster] != nil {
		return cluster
	}
	cluster, found := cluster.WithStandIns(func(from discovery.SetField, place string) string {
		if from == discovery.LabelsFrom {
			return unseenLabel(place)
		}
		return unseenAnnotation(unseenStart, place)
	})
	if found && existing[cluster.FleetCluster] == nil {
		r.reportNote("%s is registered only once its object has the values that its set reads", cluster.FleetCluster)
	}
	return cluster
}

// createdInSnapshot stands in for the time that decides between two ConfigMaps with one file. A manifest is newer
// than either, and the newer is the one that the FleetCluster, which may be nil, has now.
func createdInSnapshot(cluster discovery.Cluster, fc *v1alpha1.FleetCluster) time.Time {
	if inventoryKey(fc).Name == cluster.Object.Name {
		return time.Unix(1, 0)
	}
	return time.Unix(0, 0)
}

// appliedObject returns an object, which may be nil, with a manifest applied to it.
func (r *run) appliedObject(live, manifest *unstructured.Unstructured) *unstructured.Unstructured {
	applied := manifest.DeepCopy()
	applied.SetCreationTimestamp(metav1.NewTime(r.now))
	if live == nil || r.Base != nil {
		return applied
	}
	metadataOf := func(object *unstructured.Unstructured) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Labels: object.GetLabels(), Annotations: object.GetAnnotations(), ManagedFields: object.GetManagedFields(),
		}
	}
	// Whoever set a label that the manifest has is taken to be who applies it.
	metadata := appliedMetadata(types.NamespacedName{}, metadataOf(live), metadataOf(manifest), func(fields managedFields) bool {
		return fields.Spec != nil || slices.ContainsFunc(slices.Collect(maps.Keys(manifest.GetLabels())), func(key string) bool {
			_, has := fields.Metadata.Labels["f:"+key]
			return has
		})
	})
	applied.SetLabels(metadata.Labels)
	applied.SetAnnotations(metadata.Annotations)
	applied.SetCreationTimestamp(live.GetCreationTimestamp())
	if status, has := live.Object["status"]; has {
		applied.Object["status"] = status
	}
	return applied
}

// namespaceLabels returns what a namespaceSelector would see. One that cannot be read has only its name.
func (r *run) namespaceLabels(ctx context.Context, operator Operator, name string, declared objects) (_ labels.Set, served bool) {
	if !operator.WatchNamespaces.ClusterWide() {
		return operator.WatchNamespaces.NameOnly(name)
	}
	key := types.NamespacedName{Name: name}
	nameLabel := labels.Set{corev1.LabelMetadataName: name}
	if manifest := declared[key]; manifest != nil {
		return labels.Merge(manifest.GetLabels(), nameLabel), true
	}
	var namespace corev1.Namespace
	if err := r.before.Get(ctx, key, &namespace); client.IgnoreNotFound(err) != nil {
		r.reportUnknown("a FleetClusterSet selects namespaces; grant the permission to get them")
	}
	return labels.Merge(namespace.Labels, nameLabel), true
}
