// Package clustersecret reads and writes Argo CD's cluster Secret, and compares two of them by meaning.
package clustersecret

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/connection"
)

// The label by which Argo CD finds a cluster Secret.
const (
	SecretTypeLabel   = "argocd.argoproj.io/secret-type"
	SecretTypeCluster = "cluster"
)

// KubernetesVersionLabel is set by Argo CD itself.
const KubernetesVersionLabel = "argocd.argoproj.io/kubernetes-version"

// InClusterName is the name that Argo CD reserves for the cluster that it runs on.
const InClusterName = "in-cluster"

// The keys of a cluster Secret's data.
const (
	keyName             = "name"
	keyServer           = "server"
	keyConfig           = "config"
	keyProject          = "project"
	keyNamespaces       = "namespaces"
	keyClusterResources = "clusterResources"
	keyShard            = "shard"
)

// IsCluster reports whether Argo CD takes secret for a cluster. A nil Secret is none.
func IsCluster(secret *corev1.Secret) bool {
	return secret != nil && secret.Labels[SecretTypeLabel] == SecretTypeCluster
}

// Name returns the cluster's name as Argo CD reads it.
func Name(secret *corev1.Secret) string {
	return string(secret.Data[keyName])
}

// Server returns the cluster's identity as Argo CD reads it: trailing slashes are cut, and all else counts.
func Server(secret *corev1.Secret) string {
	return strings.TrimRight(string(secret.Data[keyServer]), "/")
}

// Scope is what Argo CD may do on a cluster.
type Scope struct {
	Project          string
	Namespaces       []string
	ClusterResources bool
}

// Equal reports whether two scopes mean the same.
func (s Scope) Equal(other Scope) bool {
	return s.Project == other.Project && s.ClusterResources == other.ClusterResources &&
		slices.Equal(sortedSet(s.Namespaces), sortedSet(other.Namespaces))
}

// ScopeOf returns the scope in a Secret, with its namespaces sorted.
func ScopeOf(secret *corev1.Secret) Scope {
	var namespaces []string
	for namespace := range strings.SplitSeq(string(secret.Data[keyNamespaces]), ",") {
		namespace = strings.TrimSpace(namespace)
		if namespace != "" {
			namespaces = append(namespaces, namespace)
		}
	}
	return Scope{
		Project:          string(secret.Data[keyProject]),
		Namespaces:       sortedSet(namespaces),
		ClusterResources: string(secret.Data[keyClusterResources]) == "true",
	}
}

// Shard returns the shard in a Secret, or nil if it has none that Argo CD can read.
func Shard(secret *corev1.Secret) *int32 {
	shard, err := strconv.ParseInt(string(secret.Data[keyShard]), 10, 32)
	if err != nil {
		return nil
	}
	return new(int32(shard))
}

// ConfigOf returns the config in a Secret, and whether Argo CD can parse it. The parser's error is dropped,
// as it can quote a credential.
func ConfigOf(secret *corev1.Secret) (Config, bool) {
	var config Config
	if raw := secret.Data[keyConfig]; len(raw) > 0 && json.Unmarshal(raw, &config) != nil {
		return Config{}, false
	}
	return config, true
}

func sortedSet(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// Printable returns a server URL that someone else wrote, without the parts that can hold a credential.
func Printable(server string) string {
	if _, err := connection.CheckServer(server); err == nil {
		return server
	}
	const unprintable = "(not a URL)"
	parsed, err := url.Parse(server)
	if err != nil {
		return unprintable
	}
	if !strings.ContainsAny(server, "@?#") {
		return server
	}
	parsed.User = nil
	if strings.Contains(parsed.String(), "@") {
		return unprintable // The parser misses a password that has a slash in it, or no scheme before it.
	}
	parsed.RawQuery = "redacted"
	parsed.Fragment = ""
	return parsed.String()
}
