package plan

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// fleetOf returns an Argo CD as the operator will see it once the manifests' ApplicationSets are applied.
func (r *run) fleetOf(ctx context.Context, argo *argoCD) (removal.Fleet, error) {
	if argo.fleet != nil {
		return *argo.fleet, nil
	}
	settings, err := r.settingsOf(ctx, argo.namespace)
	if err != nil {
		return removal.Fleet{}, err
	}
	existing, err := r.before.sets(ctx, settings)
	if err != nil {
		return removal.Fleet{}, err
	}
	view := applications.SetsView{ArgoCD: settings.ArgoCD}
	for _, key := range keysOf(existing.sets, r.input.sets) {
		set, exists := existing.sets[key]
		if manifest := r.input.sets[key]; manifest != nil && !manifest.Equal(set.Set) {
			set = impact.NewLiveSet(manifest.Set, nil) // Its live Applications are those of the set as it was.
		}
		if exists || settings.Serves(key.Namespace) {
			view.Sets = append(view.Sets, set)
		}
	}
	argo.fleet = &removal.Fleet{SetsView: view, Clusters: plannedClusters{argo}}
	return *argo.fleet, nil
}

// plannedClusters are an Argo CD's cluster Secrets, with what is planned so far.
type plannedClusters struct{ *argoCD }

func (p plannedClusters) All() []*corev1.Secret {
	return slices.DeleteFunc(slices.Collect(maps.Values(p.after)), func(secret *corev1.Secret) bool { return !clustersecret.IsCluster(secret) })
}

func (p plannedClusters) Get(secretName string) *corev1.Secret {
	if secret := p.after[secretName]; clustersecret.IsCluster(secret) {
		return secret
	}
	return nil
}

func (p plannedClusters) WithName(name string) []*corev1.Secret {
	return p.byClaim[clustersecret.Claim{Namespace: p.namespace, Kind: clustersecret.ClaimName, Value: name}]
}

func (p plannedClusters) WithServer(server string) []*corev1.Secret {
	return p.byClaim[clustersecret.Claim{Namespace: p.namespace, Kind: clustersecret.ClaimServer, Value: server}]
}
