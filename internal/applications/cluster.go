package applications

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd"
	"fleetcluster.dev/fleetcluster/internal/kubeconfig"
)

// cluster is what a cluster generator sees of one cluster.
type cluster struct {
	name, server, project string
	labels, annotations   map[string]string
	// implicit is Argo CD's own cluster while it has no Secret. Only a generator with no selector yields it.
	implicit bool
}

// clusterOf returns the cluster that a Secret makes, or nil. other is the same cluster's Secret at another time.
func clusterOf(secret, other *corev1.Secret) *cluster {
	switch {
	case argocd.IsCluster(secret):
		return &cluster{
			name: argocd.Name(secret), server: argocd.Server(secret), project: argocd.ScopeOf(secret).Project,
			labels: secret.Labels, annotations: secret.Annotations,
		}
	case other != nil && argocd.Server(other) == kubeconfig.InClusterServer:
		return &cluster{name: argocd.InClusterName, server: kubeconfig.InClusterServer, implicit: true}
	default:
		return nil
	}
}

// clusterParameters are the top-level parameters that a cluster generator gives.
var clusterParameters = []string{"name", "nameNormalized", "server", "project", "metadata", "values"}

var notInAName = regexp.MustCompile(`[^-a-z0-9.]`)

func (c *cluster) params() params {
	return params{
		"name":           c.name,
		"nameNormalized": strings.Trim(notInAName.ReplaceAllString(strings.ToLower(c.name), "-"), "-."),
		"server":         c.server,
		"project":        c.project,
		"metadata":       map[string]any{"labels": c.labels, "annotations": c.annotations},
	}
}

// changedKeys returns the keys of the labels, annotations and fields in which two clusters differ.
func changedKeys(before, after *cluster) []string {
	var keys []string
	fields := func(c *cluster) map[string]string { return map[string]string{"server": c.server, "project": c.project} }
	for _, pair := range [][2]map[string]string{
		{before.labels, after.labels}, {before.annotations, after.annotations}, {fields(before), fields(after)},
	} {
		for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(pair[0])), maps.Keys(pair[1])) {
			was, had := pair[0][key]
			if is, has := pair[1][key]; was != is || had != has {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
