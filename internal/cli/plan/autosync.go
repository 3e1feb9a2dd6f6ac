package plan

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// AutoSync is whether an ApplicationSet's live Applications sync by themselves, as a snapshot stores it.
// It names no Application, since a name can be made from a hidden value.
type AutoSync struct {
	// Automated is whether any does.
	Automated bool `json:"automated"`
	// Except names the cluster Secrets for which none does, all the same.
	Except []string `json:"except,omitempty"`
}

func (a *AutoSync) isOnFor(secret string) bool {
	return a.Automated && !slices.Contains(a.Except, secret)
}

// mayOverrideSyncPolicy reports whether a set's live Applications can have another than its template.
func mayOverrideSyncPolicy(set *generate.Set) bool {
	return set.SyncsInSteps() || set.IgnoresDifferences()
}

// autoSyncOf has only the sets whose templates do not tell.
func (h *liveHub) autoSyncOf(ctx context.Context, argoCD string, existing existingSets) (map[string]*AutoSync, error) {
	secrets, err := h.clusterSecrets(ctx, argoCD)
	if err != nil {
		return nil, err
	}
	bySet := map[string]*AutoSync{}
	for key, set := range existing.sets {
		if set.Applications.Len() > 0 && mayOverrideSyncPolicy(set.Set) {
			bySet[key.String()] = newAutoSync(set.Applications, secrets)
		}
	}
	return bySet, nil
}

func newAutoSync(live impact.LiveApplications, secrets []*corev1.Secret) *AutoSync {
	isAutomated := func(application *impact.LiveApplication) bool { return application.Automated }
	if !slices.ContainsFunc(live.All(), isAutomated) {
		return &AutoSync{}
	}
	var except []string
	for _, secret := range secrets {
		own := live.For(clustersecret.Name(secret), clustersecret.Server(secret))
		if len(own) > 0 && !slices.ContainsFunc(own, isAutomated) {
			except = append(except, secret.Name)
		}
	}
	return &AutoSync{Automated: true, Except: distinct(except)}
}
