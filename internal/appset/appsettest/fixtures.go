// Package appsettest makes ApplicationSets, clusters and Git trees for tests.
package appsettest

import (
	"strings"
	"testing/fstest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// RepoURL is the repository that every Git generator here reads.
const RepoURL = "https://git.example.com/fleet.git"

// Cluster returns a cluster Secret. Each label is "key=value", and each annotation "@key=value".
func Cluster(name string, metadata ...string) *corev1.Secret {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "argocd",
			Name:      "cluster-" + strings.ToLower(name),
			Labels:    map[string]string{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster},
		},
		Data: map[string][]byte{"name": []byte(name), "server": []byte(Server(name)), "config": []byte("{}")},
	}
	for _, pair := range metadata {
		key, value, _ := strings.Cut(pair, "=")
		if key, isAnnotation := strings.CutPrefix(key, "@"); isAnnotation {
			metav1.SetMetaDataAnnotation(&secret.ObjectMeta, key, value)
		} else {
			secret.Labels[key] = value
		}
	}
	return secret
}

// Server is that of Cluster(name).
func Server(name string) string { return "https://" + strings.ToLower(name) + ".example.com" }

// Files is a Git tree: the text of each file, by its path.
type Files map[string]string

// Repos returns the tree as a checkout of RepoURL. A nil tree gives none.
func (f Files) Repos() map[string]*generate.Repo {
	if f == nil {
		return nil
	}
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return map[string]*generate.Repo{generate.RepoKey(RepoURL): generate.NewRepo(tree)}
}
