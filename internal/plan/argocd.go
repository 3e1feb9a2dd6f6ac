package plan

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd"
)

// argoCD is one Argo CD's clusters and ApplicationSets.
type argoCD struct {
	secrets []*corev1.Secret
	// planned holds, by name, the Secrets that the plan has dealt with, as they will be. A deleted one is nil.
	planned map[string]*corev1.Secret
	sets    map[string]applications.Change[applications.ApplicationSet]
}

func (r *run) argoCD(ctx context.Context, namespace string) (*argoCD, error) {
	if known := r.argoCDs[namespace]; known != nil {
		return known, nil
	}
	var list corev1.SecretList
	if err := r.Hub.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{argocd.SecretTypeLabel: argocd.SecretTypeCluster}); err != nil {
		return nil, fmt.Errorf("listing Argo CD's clusters: %w", err)
	}
	sets, err := applications.ListSets(ctx, r.Raw, namespace)
	if err != nil {
		return nil, err
	}

	argo := &argoCD{planned: map[string]*corev1.Secret{}, sets: map[string]applications.Change[applications.ApplicationSet]{}}
	for i := range list.Items {
		argo.secrets = append(argo.secrets, &list.Items[i])
	}
	for _, set := range sets {
		argo.sets[set.Metadata.Name] = applications.Change[applications.ApplicationSet]{Before: &set, After: &set}
	}
	for key, proposed := range r.manifests.sets {
		if change := argo.sets[key.Name]; key.Namespace == namespace && !reflect.DeepEqual(change.Before, proposed) {
			change.After = proposed
			argo.sets[key.Name] = change
		}
	}
	r.argoCDs[namespace] = argo
	return argo, nil
}

// unplanned returns the Secrets that no changed FleetCluster has.
func (a *argoCD) unplanned() []*corev1.Secret {
	return slices.DeleteFunc(slices.Clone(a.secrets), func(secret *corev1.Secret) bool {
		_, planned := a.planned[secret.Name]
		return planned
	})
}

// rival returns a Secret that has a server or a name which desired would newly take.
func (a *argoCD) rival(current, desired *corev1.Secret) *corev1.Secret {
	newServer := current == nil || argocd.Server(current) != argocd.Server(desired)
	for _, other := range slices.AppendSeq(a.unplanned(), maps.Values(a.planned)) {
		if other != nil && other.Name != desired.Name &&
			(newServer && argocd.Server(other) == argocd.Server(desired) || current == nil && argocd.Name(other) == argocd.Name(desired)) {
			return other
		}
	}
	return nil
}

func (a *argoCD) predict(before, after *corev1.Secret) []SetEffect {
	var effects []SetEffect
	for _, name := range slices.Sorted(maps.Keys(a.sets)) {
		prediction := applications.Predict(a.sets[name], applications.Change[corev1.Secret]{Before: before, After: after})
		if !prediction.IsZero() {
			effects = append(effects, SetEffect{Name: name, Prediction: prediction})
		}
	}
	return effects
}
