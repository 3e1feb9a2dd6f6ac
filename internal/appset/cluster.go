package appset

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// cluster is a cluster Secret, or Argo CD's own cluster while that has none.
type cluster struct {
	// secret is nil for the latter.
	secret       *corev1.Secret
	name, server string
	// nested and flat are its parameters with and without goTemplate, made on first use.
	nested, flat object
}

// id is the Secret's name, or "".
func (c *cluster) id() string {
	if c.secret == nil {
		return ""
	}
	return c.secret.Name
}

func (c *cluster) sameAs(other *cluster) bool {
	if c.secret == nil || other.secret == nil || c.secret == other.secret {
		return c.secret == other.secret
	}
	if c.name != other.name || !maps.Equal(c.secret.Labels, other.secret.Labels) {
		return false
	}
	return reflect.DeepEqual(c.params(true), other.params(true))
}

// isOurs reports whether a cluster's arrival waits for the Applications of its predecessor to go.
func (c *cluster) isOurs() bool {
	return c.secret != nil && c.secret.Annotations[v1alpha1.OwnerAnnotation] != ""
}

// hiddenAnnotations are left out of the parameters: Argo CD's own, which it leaves out too, and our record,
// which changes with each rotation.
var hiddenAnnotations = []string{
	corev1.LastAppliedConfigAnnotation, v1alpha1.RecordAnnotation,
	"argocd.argoproj.io/refresh", "argocd.argoproj.io/refresh-timestamp", "argocd.argoproj.io/hydrate", "argocd.argoproj.io/hydrate-timestamp",
	"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
}

func (c *cluster) params(goTemplate bool) object {
	cached := &c.flat
	if goTemplate {
		cached = &c.nested
	}
	if *cached != nil {
		return *cached
	}
	params := object{"name": c.name, "nameNormalized": normalize(c.name), "server": c.server, "project": ""}
	if *cached = params; c.secret == nil {
		return params
	}
	params["server"], params["project"] = string(c.secret.Data["server"]), clustersecret.ScopeOf(c.secret).Project // The server keeps its trailing slash.
	annotations := maps.Clone(c.secret.Annotations)
	for _, key := range hiddenAnnotations {
		delete(annotations, key)
	}
	if goTemplate {
		metadata := object{"labels": c.secret.Labels}
		if len(c.secret.Annotations) > 0 {
			metadata["annotations"] = annotations
		}
		params["metadata"] = metadata
		return params
	}
	for key, value := range c.secret.Labels {
		params["metadata.labels."+key] = value
	}
	for key, value := range annotations {
		params["metadata.annotations."+key] = value
	}
	return params
}

func clustersOf(secrets []*corev1.Secret) []*cluster {
	var clusters []*cluster
	implicit := true
	for _, secret := range secrets {
		if clustersecret.IsCluster(secret) {
			clusters = append(clusters, &cluster{secret: secret, name: clustersecret.Name(secret), server: clustersecret.Server(secret)})
			implicit = implicit && clustersecret.Server(secret) != connection.InClusterServer
		}
	}
	if implicit {
		clusters = append(clusters, &cluster{name: clustersecret.InClusterName, server: connection.InClusterServer})
	}
	return clusters
}

func (c *cluster) ref() ClusterRef { return ClusterRef{Name: c.name, Secret: c.id()} }

// fleet is the clusters at one time.
type fleet struct {
	all []*cluster
	// changed are those that differ at the other time, and those that share a name with one that does.
	changed       []*cluster
	byID          map[string]*cluster
	byDestination map[Destination][]*cluster
}

func fleetOf(secrets []*corev1.Secret) *fleet {
	f := &fleet{all: clustersOf(secrets), byID: make(map[string]*cluster, len(secrets)), byDestination: make(map[Destination][]*cluster, 2*len(secrets))}
	slices.SortFunc(f.all, func(a, b *cluster) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.id(), b.id())) })
	for _, c := range f.all {
		f.byID[c.id()] = c
		for _, half := range []Destination{{Name: c.name}, {Server: c.server}} {
			if half != (Destination{}) {
				f.byDestination[half] = append(f.byDestination[half], c)
			}
		}
	}
	return f
}

// at returns the clusters that Argo CD takes a destination for.
func (f *fleet) at(destination Destination) []*cluster { return f.byDestination[destination.key()] }
