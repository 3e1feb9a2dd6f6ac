package generate

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// Cluster is a cluster Secret, or Argo CD's own cluster while that has none. It is for one goroutine.
type Cluster struct {
	// Name and Server are what a destination goes by.
	Name, Server string

	// secret is nil for InCluster.
	secret *corev1.Secret
	// secretName and labels are the Secret's. Every set asks for them, and a Secret is large.
	secretName string
	labels     map[string]string
	// hidden are the keys, sorted, whose values are template.Hidden or template.Unseen.
	hidden []hiddenKey
	// nested and flat are its parameters with and without goTemplate, made on first use.
	nested, flat object
}

// ClustersOf returns, sorted, those of the Secrets that Argo CD takes for a cluster. A Secret can be nil.
func ClustersOf(secrets []*corev1.Secret) []*Cluster {
	var clusters []*Cluster
	for _, secret := range secrets {
		if clustersecret.IsCluster(secret) {
			clusters = append(clusters, &Cluster{
				Name:       clustersecret.Name(secret),
				Server:     clustersecret.Server(secret),
				secret:     secret,
				secretName: secret.Name,
				labels:     secret.Labels,
				hidden:     hiddenKeys(secret),
			})
		}
	}
	return SortClusters(clusters)
}

// SortClusters sorts by name, in place.
func SortClusters(clusters []*Cluster) []*Cluster {
	slices.SortFunc(clusters, func(a, b *Cluster) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.SecretName(), b.SecretName()))
	})
	return clusters
}

// InCluster returns Argo CD's own cluster, as it is while no Secret has its server.
func InCluster() *Cluster {
	return &Cluster{Name: clustersecret.InClusterName, Server: connection.InClusterServer}
}

// IsInCluster reports whether it is Argo CD's own, with or without a Secret.
func (c *Cluster) IsInCluster() bool { return c.Server == connection.InClusterServer }

// HasInCluster reports whether Argo CD's own is among the clusters.
func HasInCluster(clusters []*Cluster) bool {
	return slices.ContainsFunc(clusters, (*Cluster).IsInCluster)
}

// Secret is nil for InCluster.
func (c *Cluster) Secret() *corev1.Secret { return c.secret }

// SecretName is empty for InCluster.
func (c *Cluster) SecretName() string { return c.secretName }

// omittedAnnotations are left out of the parameters: Argo CD's own, which it leaves out too, and our record,
// which changes with each rotation.
var omittedAnnotations = []string{
	corev1.LastAppliedConfigAnnotation,
	v1alpha1.RecordAnnotation,
	"argocd.argoproj.io/refresh", "argocd.argoproj.io/refresh-timestamp",
	"argocd.argoproj.io/hydrate", "argocd.argoproj.io/hydrate-timestamp",
	"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
}

// annotations is nil only if the Secret has none at all. A Go template can tell that from an empty map.
func (c *Cluster) annotations() map[string]string {
	if c.secret == nil || len(c.secret.Annotations) == 0 {
		return nil
	}
	annotations := maps.Clone(c.secret.Annotations)
	for _, key := range omittedAnnotations {
		delete(annotations, key)
	}
	return annotations
}

// identity returns the parameters that are the same in both dialects.
func (c *Cluster) identity() object {
	params := object{"name": c.Name, "nameNormalized": template.Normalize(c.Name), "server": c.Server, "project": ""}
	if c.secret != nil {
		params["server"] = string(c.secret.Data["server"]) // It keeps its trailing slash.
		params["project"] = clustersecret.ScopeOf(c.secret).Project
	}
	return params
}

func (c *Cluster) params(goTemplate bool) object {
	if goTemplate {
		return c.nestedParams()
	}
	return c.flatParams()
}

func (c *Cluster) nestedParams() object {
	if c.nested != nil {
		return c.nested
	}
	c.nested = c.identity()
	if c.secret != nil {
		metadata := object{"labels": c.labels}
		if annotations := c.annotations(); annotations != nil {
			metadata["annotations"] = annotations
		}
		c.nested["metadata"] = metadata
	}
	return c.nested
}

func (c *Cluster) flatParams() object {
	if c.flat != nil {
		return c.flat
	}
	identity := c.identity()
	annotations := c.annotations()
	c.flat = make(object, len(identity)+len(c.labels)+len(annotations))
	maps.Copy(c.flat, identity)
	for key, value := range c.labels {
		c.flat["metadata.labels."+key] = value
	}
	for key, value := range annotations {
		c.flat["metadata.annotations."+key] = value
	}
	return c.flat
}
