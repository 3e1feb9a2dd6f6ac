// Package plan works out, without writing anything, what the operator and Argo CD would do about changed manifests.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// Operator is what is known of the flags that an operator runs with.
type Operator struct {
	Rules           registration.Rules
	WatchNamespaces []string
	// Assumed is whether these are only the defaults.
	Assumed bool
}

// Planner compares manifests with a live hub.
type Planner struct {
	Hub client.Reader
	// Raw reads Argo CD's resources, whose CRDs may be absent.
	Raw rest.Interface
	// Operators is not empty. A FleetCluster belongs to the first that watches its namespace.
	Operators []Operator
	// Prune takes the FleetClusters that the manifests lack, in the namespaces where they have others, to be deleted.
	Prune bool
}

// run is one plan in the making.
type run struct {
	Planner
	manifests *Manifests
	// argoCDs is by namespace, and filled on first use.
	argoCDs map[string]*argoCD
	report  Report
}

// Plan returns what would follow from applying the manifests.
func (p Planner) Plan(ctx context.Context, manifests *Manifests) (Report, error) {
	r := &run{Planner: p, manifests: manifests, argoCDs: map[string]*argoCD{}, report: Report{Clusters: []Cluster{}}}
	live, err := r.liveFleetClusters(ctx)
	if err != nil {
		return Report{}, err
	}
	pruned := map[string]bool{}
	for key := range manifests.fleetClusters {
		pruned[key.Namespace] = p.Prune
	}

	keys := slices.AppendSeq(slices.Collect(maps.Keys(live)), maps.Keys(manifests.fleetClusters))
	slices.SortFunc(keys, func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) })
	for _, key := range slices.Compact(keys) {
		switch manifest := manifests.fleetClusters[key]; {
		case manifest != nil:
			err = r.planApply(ctx, live[key], applied(key, live[key], manifest))
		case pruned[key.Namespace]:
			err = r.planDeletion(ctx, live[key])
		case manifests.touches(live[key]):
			err = r.planApply(ctx, live[key], live[key])
		}
		if err != nil {
			return Report{}, fmt.Errorf("FleetCluster %s: %w", key, err)
		}
	}
	if err := r.planBystanders(ctx); err != nil {
		return Report{}, err
	}
	r.report.Verdict = verdictOn(r.report.Clusters)
	return r.report, nil
}

// liveFleetClusters lists only the namespaces that the manifests name, so that no cluster-wide right is needed.
func (r *run) liveFleetClusters(ctx context.Context) (map[types.NamespacedName]*v1alpha1.FleetCluster, error) {
	namespaces := map[string]bool{}
	for _, key := range slices.Concat(keysOf(r.manifests.fleetClusters), keysOf(r.manifests.configMaps), keysOf(r.manifests.secrets)) {
		namespaces[key.Namespace] = true
	}
	live := map[types.NamespacedName]*v1alpha1.FleetCluster{}
	for namespace := range namespaces {
		var list v1alpha1.FleetClusterList
		if err := r.Hub.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return nil, fmt.Errorf("listing FleetClusters: %w", err)
		}
		for i := range list.Items {
			live[list.Items[i].Key()] = &list.Items[i]
		}
	}
	return live, nil
}

// planBystanders finds the other clusters that a changed ApplicationSet takes up or drops.
func (r *run) planBystanders(ctx context.Context) error {
	namespaces := map[string]bool{}
	for key := range r.manifests.sets {
		namespaces[key.Namespace] = true
	}
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		argo, err := r.argoCD(ctx, namespace)
		if err != nil {
			return err
		}
		for _, secret := range argo.unplanned() {
			r.add(describe(Cluster{}, argo, secret, secret))
		}
	}
	return nil
}

func (r *run) add(cluster Cluster) {
	if cluster.Action != ActionNone || len(cluster.ApplicationSets) > 0 || cluster.Refusal != "" || cluster.Unknown != "" || cluster.Note != "" {
		r.report.Clusters = append(r.report.Clusters, cluster)
	}
}

func (r *run) operatorOf(fc *v1alpha1.FleetCluster) (Operator, bool) {
	for _, operator := range r.Operators {
		if len(operator.WatchNamespaces) == 0 || slices.Contains(operator.WatchNamespaces, fc.Namespace) {
			return operator, true
		}
	}
	return Operator{}, false
}

func keysOf[T v1alpha1.FleetCluster | corev1.ConfigMap | corev1.Secret](objects map[types.NamespacedName]*T) []types.NamespacedName {
	return slices.Collect(maps.Keys(objects))
}
