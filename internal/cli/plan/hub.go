package plan

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/appcache"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/discovery/producers"
)

// Hub is the API server that the operator and Argo CD run on.
type Hub struct {
	client.Reader
	// Raw reads Argo CD's resources, whose CRDs may be absent.
	Raw rest.Interface
	// Producers reads the objects that FleetClusterSets select.
	Producers producers.Hub
}

// manyFleetClusters is how many make one list of a namespace's ConfigMaps cheaper than a request for each.
const manyFleetClusters = 20

// liveHub is a hub as a baseline.
type liveHub struct {
	*Hub
	index *applications.Index
	// permitted has the outcome of each list that went into index.
	permitted map[listing]bool
	// configMaps has all that were read, and nil for one that does not exist.
	configMaps map[types.NamespacedName]*corev1.ConfigMap
	// expected counts, by namespace, the ConfigMaps that are asked for or likely to be. listed has those that were.
	expected     map[string]int
	listed       map[string]bool
	setsMetadata map[types.NamespacedName]metav1.Object
}

type listing struct {
	kind      applications.Kind
	namespace string
}

func newLiveHub(hub *Hub, manifests *tree.Manifests) *liveHub {
	h := &liveHub{
		Hub:          hub,
		index:        applications.NewIndex(),
		permitted:    map[listing]bool{},
		expected:     map[string]int{},
		listed:       map[string]bool{},
		configMaps:   map[types.NamespacedName]*corev1.ConfigMap{},
		setsMetadata: map[types.NamespacedName]metav1.Object{},
	}
	for _, key := range keysOf(manifests.FleetClusters, manifests.ConfigMaps) {
		h.expected[key.Namespace]++
	}
	return h
}

// Get reads each ConfigMap once.
func (h *liveHub) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	into, isConfigMap := object.(*corev1.ConfigMap)
	if !isConfigMap {
		return h.Hub.Get(ctx, key, object, options...)
	}
	if h.expected[key.Namespace] >= manyFleetClusters && !h.listed[key.Namespace] {
		h.listed[key.Namespace] = true
		var list corev1.ConfigMapList
		if err := h.List(ctx, &list, client.InNamespace(key.Namespace)); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
		for i := range list.Items {
			h.configMaps[client.ObjectKeyFromObject(&list.Items[i])] = &list.Items[i]
		}
	}
	if _, read := h.configMaps[key]; !read {
		h.expected[key.Namespace]++ // One edit of shared defaults has each cluster's inventory read.
		found := &corev1.ConfigMap{}
		if err := h.Hub.Get(ctx, key, found); apierrors.IsNotFound(err) {
			found = nil
		} else if err != nil {
			return err
		}
		h.configMaps[key] = found
	}
	return copyOf(h.configMaps, key, into)
}

// fleetClusters lists the namespaces that the manifests name, so that no cluster-wide permission is needed.
// A source may be used from any, so for Secrets all are tried first.
func (h *liveHub) fleetClusters(
	ctx context.Context, m *tree.Manifests,
) (map[types.NamespacedName]*v1alpha1.FleetCluster, error) {
	live := map[types.NamespacedName]*v1alpha1.FleetCluster{}
	add := func(namespace string) error {
		var list v1alpha1.FleetClusterList
		if err := h.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return fmt.Errorf("listing FleetClusters: %w", err)
		}
		for i := range list.Items {
			live[list.Items[i].Key()] = &list.Items[i]
		}
		return nil
	}
	if len(m.Secrets) > 0 {
		if err := add(metav1.NamespaceAll); !apierrors.IsForbidden(err) {
			return live, err
		}
	}
	// Argo CD's own objects are no FleetCluster's inputs, and call for no permission in its namespace.
	configMaps := maps.Clone(m.ConfigMaps)
	maps.DeleteFunc(configMaps, func(key types.NamespacedName, _ *corev1.ConfigMap) bool {
		return key.Name == applications.SettingsConfigMap
	})
	secrets := maps.Clone(m.Secrets)
	maps.DeleteFunc(secrets, func(_ types.NamespacedName, secret *corev1.Secret) bool {
		return clustersecret.IsCluster(secret)
	})
	for _, namespace := range namespacesOf(maps.Keys(m.FleetClusters), maps.Keys(configMaps), maps.Keys(secrets)) {
		if err := add(namespace); err != nil {
			return nil, err
		}
	}
	for _, namespace := range namespacesOf(maps.Keys(secretMakersIn(m))) {
		if err := add(namespace); err != nil && !apierrors.IsForbidden(err) { // Most make no cluster's values.
			return nil, err
		}
	}
	return live, nil
}

func (h *liveHub) allFleetClusters(ctx context.Context) ([]*v1alpha1.FleetCluster, error) {
	var list v1alpha1.FleetClusterList
	if err := h.List(ctx, &list); err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("listing FleetClusters: %w", err)
	}
	all := make([]*v1alpha1.FleetCluster, len(list.Items))
	for i := range list.Items {
		all[i] = &list.Items[i]
	}
	return all, nil
}

func (h *liveHub) rollouts(
	ctx context.Context, argoCD string, known []*v1alpha1.FleetCluster,
) (map[string]OngoingRollout, error) {
	all, err := h.allFleetClusters(ctx)
	if len(all) == 0 {
		all = known // They may not be listed across the hub.
	}
	return OngoingRollouts(argoCD, all), err
}

func (h *liveHub) clusterSecrets(ctx context.Context, namespace string) ([]*corev1.Secret, error) {
	var list corev1.SecretList
	areClusters := client.MatchingLabels{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster}
	if err := h.List(ctx, &list, client.InNamespace(namespace), areClusters); err != nil {
		return nil, fmt.Errorf("listing Argo CD's clusters: %w", err)
	}
	secrets := make([]*corev1.Secret, len(list.Items))
	for i := range list.Items {
		secrets[i] = &list.Items[i]
	}
	return secrets, nil
}

// list adds a kind to the index, across the hub if that is permitted, and else in one namespace.
func (h *liveHub) list(ctx context.Context, kind applications.Kind, namespace string) (permitted bool, err error) {
	for _, scope := range []listing{{kind, metav1.NamespaceAll}, {kind, namespace}} {
		if _, tried := h.permitted[scope]; !tried {
			err := appcache.List(ctx, h.Raw, kind, scope.namespace, h.index)
			if err != nil && !apierrors.IsForbidden(err) {
				return false, err
			}
			h.permitted[scope] = err == nil
		}
		if h.permitted[scope] {
			return true, nil
		}
	}
	return false, nil
}

func (h *liveHub) sourceNamespaces(ctx context.Context, argoCD string) ([]string, error) {
	_, err := h.list(ctx, applications.KindAppProject, argoCD)
	return h.index.SourceNamespaces(argoCD), err
}

func (h *liveHub) targeting(
	ctx context.Context, argoCD settings, cluster applications.Destination,
) (applications.View, error) {
	permitted, err := h.list(ctx, applications.KindApplication, argoCD.Namespace)
	if !permitted {
		hidden := fmt.Errorf("grant the permission to list Applications in %s", argoCD.Namespace)
		return applications.View{Hidden: hidden}, err
	}
	targeting, _ := h.index.Targeting(argoCD.Settings, cluster)
	return applications.View{Targeting: targeting, ArgoCD: argoCD.ArgoCD}, nil
}

func (h *liveHub) sets(ctx context.Context, argoCD settings) (existingSets, error) {
	found := existingSets{sets: map[types.NamespacedName]impact.LiveSet{}, applicationsHidden: map[string]bool{}}
	everywhere, err := h.list(ctx, applications.KindApplicationSet, metav1.NamespaceAll)
	if err == nil && !everywhere {
		err = h.listServedSets(ctx, argoCD, &found)
	}
	if err != nil {
		return found, err
	}

	unclaimed := false
	for set := range h.index.All(applications.KindApplicationSet, metav1.NamespaceAll) {
		permitted, err := h.list(ctx, applications.KindApplication, set.Namespace)
		if err != nil {
			return found, err
		}
		found.applicationsHidden[set.Namespace] = !permitted
		// Only the settings or its Applications can say whose a set is.
		unclaimed = unclaimed || !permitted && !argoCD.Serves(set.Namespace)
	}
	if argoCD.hidden && (!everywhere || unclaimed) {
		found.hidden = append(found.hidden, "Argo CD may serve ApplicationSets in other namespaces; "+argoCD.grant())
	}
	for _, set := range h.index.Sets(argoCD.Settings) {
		found.sets[types.NamespacedName{Namespace: set.Namespace, Name: set.Name}] = set
	}
	return found, nil
}

func (h *liveHub) listServedSets(ctx context.Context, argoCD settings, found *existingSets) error {
	hide := func(format, namespace string) { found.hidden = append(found.hidden, fmt.Sprintf(format, namespace)) }
	permitted, err := h.list(ctx, applications.KindAppProject, argoCD.Namespace)
	if err != nil {
		return err
	}
	if !permitted {
		hide("Argo CD's flags may name other namespaces; "+
			"grant the permission to list AppProjects in %s, which bound them", argoCD.Namespace)
	}

	const grant = "grant the permission to list ApplicationSets and Applications "
	found.listed = map[string]bool{}
	for _, namespace := range append([]string{argoCD.Namespace}, argoCD.OtherNamespaces...) {
		if !applications.IsLiteral(namespace) {
			hide("Argo CD serves the namespaces %q; "+grant+"across the hub", namespace)
			continue
		}
		permitted, err := h.list(ctx, applications.KindApplicationSet, namespace)
		if err != nil {
			return err
		}
		found.listed[namespace] = permitted
		if !permitted {
			hide("Argo CD serves the namespace %s; "+grant+"there", namespace)
		}
	}
	return nil
}

// setMetadata lists, as that is the permission that a plan has.
func (h *liveHub) setMetadata(ctx context.Context, key types.NamespacedName) (metav1.Object, error) {
	if h.setsMetadata[key] == nil {
		h.setsMetadata[key] = &metav1.ObjectMeta{} // In case it has just gone.
		var list metav1.PartialObjectMetadataList
		list.TypeMeta = metav1.TypeMeta{APIVersion: tree.ArgoAPIVersion, Kind: "ApplicationSetList"}
		if err := h.List(ctx, &list, client.InNamespace(key.Namespace)); err != nil {
			return nil, fmt.Errorf("listing ApplicationSets: %w", err)
		}
		for i := range list.Items {
			h.setsMetadata[client.ObjectKeyFromObject(&list.Items[i])] = &list.Items[i]
		}
	}
	return h.setsMetadata[key], nil
}
