package appcache

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// settingsInformers follow what configures one Argo CD. Each has an index of its own.
type settingsInformers struct {
	parameters, projects, main *informer
}

// settingsOf must be called under the lock.
func (c *Cache) settingsOf(argoCD string) settingsInformers {
	follow := func(kind applications.Kind, configMap string) *informer {
		return &informer{collection: collection{c.hub, kind, argoCD, configMap}, cache: c, index: applications.NewIndex()}
	}
	if _, found := c.settings[argoCD]; !found {
		c.settings[argoCD] = settingsInformers{
			parameters: follow(applications.KindConfigMap, applications.SettingsConfigMap),
			projects:   follow(applications.KindAppProject, ""),
			main:       follow(applications.KindConfigMap, applications.MainConfigMap),
		}
	}
	return c.settings[argoCD]
}

// readSettings returns as much as is known, even with an error.
func (c *Cache) readSettings(ctx context.Context, query Query) (applications.Settings, error) {
	c.mu.Lock()
	followed := c.settingsOf(query.ArgoCD)
	c.mu.Unlock()
	c.catchUp(ctx, scope{followed.parameters, followed.projects}, query.NotBefore)

	c.mu.Lock()
	defer c.mu.Unlock()
	settings := followed.parameters.settings()
	settings.AlsoServe(followed.projects.index.SourceNamespaces(query.ArgoCD)...)
	if err := cmp.Or(followed.parameters.err(query.NotBefore), followed.projects.err(query.NotBefore)); err != nil {
		return settings, fmt.Errorf("cannot tell which namespaces Argo CD serves: %w", err)
	}
	return settings, nil
}

// settings returns those of a ConfigMap, taking one that is not being watched for absent.
func (i *informer) settings() applications.Settings {
	for configMap := range i.index.All(applications.KindConfigMap, i.namespace) {
		if i.watching {
			return *configMap.Settings
		}
	}
	return applications.SettingsFrom(i.namespace, &corev1.ConfigMap{})
}

// InClusterDisabled reports whether an Argo CD refuses to deploy to its own cluster. The FleetCluster is woken when that changes.
func (c *Cache) InClusterDisabled(ctx context.Context, fc types.NamespacedName, argoCD string) (bool, error) {
	c.mu.Lock()
	c.inClusterWatchers.Insert(fc)
	main := c.settingsOf(argoCD).main
	c.mu.Unlock()
	c.catchUp(ctx, scope{main}, time.Time{})

	c.mu.Lock()
	defer c.mu.Unlock()
	if err := main.err(time.Time{}); err != nil {
		return false, fmt.Errorf("reading ConfigMap %s/%s: %w", argoCD, applications.MainConfigMap, err)
	}
	return main.settings().InClusterDisabled, nil
}
