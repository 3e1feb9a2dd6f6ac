// Package snapshot reads what a plan needs of a hub, and leaves out credentials and all that changes by itself.
// Start at Take.
package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/plan"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

// taking is one snapshot in the making.
type taking struct {
	hub       *plan.Hub
	operators []plan.Operator

	argoCDs        []plan.SnapshotArgoCD
	fleetClusters  map[types.NamespacedName]*v1alpha1.FleetCluster
	clusterSecrets []*corev1.Secret
	privacy        privacy
	manifests      map[objectID]*unstructured.Unstructured
}

type objectID struct {
	kind            schema.GroupKind
	namespace, name string
}

func idOf(object *unstructured.Unstructured) objectID {
	return objectID{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

func (id objectID) compare(other objectID) int {
	return cmp.Or(
		cmp.Compare(id.kind.Kind, other.kind.Kind), cmp.Compare(id.kind.Group, other.kind.Group),
		cmp.Compare(id.namespace, other.namespace), cmp.Compare(id.name, other.name),
	)
}

// Take only reads. It fails unless it can see everything, since a plan would pass whatever is missing.
func Take(ctx context.Context, hub *plan.Hub, operators []plan.Operator) (*plan.Snapshot, error) {
	t := &taking{
		hub:           hub,
		operators:     operators,
		fleetClusters: map[types.NamespacedName]*v1alpha1.FleetCluster{},
		manifests:     map[objectID]*unstructured.Unstructured{},
	}
	steps := []func(context.Context) error{
		t.readFleetClusters, t.readArgoCDs, t.readClusterSecrets,
		// The Secrets that sets select tell of more values to hide in the rest.
		t.addFleetClusterSets,
		t.addClusterSecrets, t.addFleetClusters, t.addConfigMaps, t.hideInConfigMaps,
		t.addSettings, t.addApplicationSets,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, explain(err)
		}
	}

	snapshot := &plan.Snapshot{TypeMeta: tree.SnapshotType, ArgoCDs: t.argoCDs, Whole: true}
	snapshot.Name = "hub"
	for _, operator := range operators {
		if !operator.Assumed {
			snapshot.Operators = append(snapshot.Operators, plan.SnapshotOperator{Flags: operator.Flags})
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(t.manifests), objectID.compare) {
		snapshot.Manifests = append(snapshot.Manifests, t.manifests[id])
	}
	return snapshot, nil
}

// explain adds the fix to an error that is for want of a permission. The API server's words name that.
func explain(err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; grant that permission, as a plan would pass what a snapshot lacks", err)
	}
	return err
}

// operatorOf returns the first that watches a namespace.
func (t *taking) operatorOf(namespace string) plan.Operator {
	watches := func(operator plan.Operator) bool { return operator.WatchNamespaces.Has(namespace) }
	return t.operators[slices.IndexFunc(t.operators, watches)]
}

// watchedNamespaces returns where to list what the operators act on. "" is everywhere.
func (t *taking) watchedNamespaces() []string {
	var namespaces []string
	for _, operator := range t.operators {
		if operator.WatchNamespaces.ClusterWide() {
			return []string{metav1.NamespaceAll}
		}
		namespaces = append(namespaces, operator.WatchNamespaces...)
	}
	return slices.Compact(slices.Sorted(slices.Values(namespaces)))
}
