package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

// ArgoCDs finds, as a plan on the hub does, what the Argo CDs in some namespaces serve, and what any other serves
// that is known by its clusters. It fails where a plan would have a doubt.
func (h *Hub) ArgoCDs(ctx context.Context, namespaces []string) ([]SnapshotArgoCD, error) {
	hub := newLiveHub(h, tree.New(""))
	var found []SnapshotArgoCD
	served := map[string]bool{}
	add := func(namespace string) error {
		argo, err := hub.argoCDIn(ctx, namespace)
		found = append(found, argo)
		for _, set := range argo.ApplicationSets {
			served[set] = true
		}
		return err
	}
	for _, namespace := range distinct(namespaces) {
		if err := add(namespace); err != nil {
			return nil, err
		}
	}

	var others []string
	for set := range hub.index.All(applications.KindApplicationSet, metav1.NamespaceAll) {
		if !served[set.Namespace+"/"+set.Name] && !slices.Contains(namespaces, set.Namespace) {
			others = append(others, set.Namespace)
		}
	}
	for _, namespace := range distinct(others) {
		clusters, err := hub.clusterSecrets(ctx, namespace)
		if err == nil && len(clusters) > 0 {
			err = add(namespace)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (h *liveHub) argoCDIn(ctx context.Context, namespace string) (SnapshotArgoCD, error) {
	argo := SnapshotArgoCD{Namespace: namespace}
	r := &run{before: h, input: tree.New("")}
	settings, err := r.settingsOf(ctx, namespace)
	if err != nil {
		return argo, err
	}
	if settings.hidden {
		return argo, fmt.Errorf("grant the permission to get ConfigMap %s/%s", namespace, applications.SettingsConfigMap)
	}
	seesProjects, err := h.list(ctx, applications.KindAppProject, namespace)
	if err != nil {
		return argo, err
	}
	if !seesProjects {
		return argo, fmt.Errorf("grant the permission to list AppProjects in %s", namespace)
	}
	existing, err := h.sets(ctx, settings)
	if err != nil {
		return argo, err
	}
	if len(existing.hidden) > 0 {
		return argo, errors.New(existing.hidden[0])
	}
	for _, other := range slices.Sorted(maps.Keys(existing.applicationsHidden)) {
		if existing.applicationsHidden[other] {
			return argo, fmt.Errorf("grant the permission to list Applications in %s, "+
				"which show whose its ApplicationSets are", other)
		}
	}
	argo.SourceNamespaces = distinct(h.index.SourceNamespaces(namespace))
	for _, key := range keysOf(existing.sets, existing.sets) {
		argo.ApplicationSets = append(argo.ApplicationSets, key.String())
	}
	argo.AutoSync, err = h.autoSyncOf(ctx, namespace, existing)
	return argo, err
}
