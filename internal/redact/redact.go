// Package redact keeps credentials out of what the commands print and write. It goes by what a value holds,
// since anyone can put anything under any key.
package redact

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// Hidden stands for a value that is not shown.
const Hidden = "(hidden)"

// IsHidden reports whether an annotation, or another value with a name, must not be shown.
// With a Secret at hand, HiddenAnnotations knows more.
func (k Known) IsHidden(key, value string) bool {
	return credentials{all: k}.hide(key, value)
}

// HiddenAnnotations returns the keys whose values must not be shown, in any of the versions of one Secret.
// A version may be nil.
func (k Known) HiddenAnnotations(versions ...*corev1.Secret) sets.Set[string] {
	versions = slices.DeleteFunc(slices.Clone(versions), func(secret *corev1.Secret) bool { return secret == nil })
	known := k.credentialsOf(versions)
	hidden := sets.New[string]()
	for i, secret := range versions {
		maps.Copy(hidden, clustersecret.KeysFromSecrets(secret, nil))
		for key, value := range secret.Annotations {
			judged := i > 0 && versions[i-1].Annotations[key] == value
			if !judged && known.hide(key, value) {
				hidden.Insert(key)
			}
		}
	}
	return hidden
}

// HiddenLabels goes by values alone, as a label such as ecr-credentials names a workload.
func (k Known) HiddenLabels(versions ...*corev1.Secret) sets.Set[string] {
	known := k.credentialsOf(versions)
	hidden := sets.New[string]()
	for _, secret := range versions {
		if secret == nil {
			continue
		}
		for key, value := range secret.Labels {
			// Most values are too short to look like a token.
			if known.occurIn(value) || len(value) >= partLength && known.showIn(value) {
				hidden.Insert(key)
			}
		}
	}
	return hidden
}

func (c credentials) hide(key, value string) bool {
	return toolkeys.IsStateAnnotation(key) || isNamedCredential(key, value) || c.showIn(value)
}

// showIn reports whether text holds one of these credentials or any other, as it is or in base64.
func (c credentials) showIn(text string) bool {
	_, found := hideInYAML(text)
	return len(found) > 0 || c.occurIn(text) || isCopy(text) || Text(text) != text ||
		slices.ContainsFunc(base64Texts(text), c.showIn)
}

// Secret returns a copy of a cluster Secret that is fit to write out. Of the metadata, it has the name, the labels,
// the annotations and the owners. Its other versions, if given, tell of more credentials to hide.
func (k Known) Secret(secret *corev1.Secret, otherVersions ...*corev1.Secret) *corev1.Secret {
	original := secret.DeepCopy()
	shown := &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       original.Namespace,
			Name:            original.Name,
			Labels:          original.Labels,
			Annotations:     original.Annotations,
			OwnerReferences: original.OwnerReferences,
		},
		Type: original.Type,
		Data: shownData(original),
	}
	versions := append([]*corev1.Secret{secret}, otherVersions...)
	HideValues(shown.Labels, k.HiddenLabels(versions...))
	HideValues(shown.Annotations, k.HiddenAnnotations(versions...))
	maps.DeleteFunc(shown.Annotations, func(key, _ string) bool { return toolkeys.IsStateAnnotation(key) })
	return shown
}

// HideValues hides those of some keys in place, unless they are empty.
func HideValues(values map[string]string, keys sets.Set[string]) {
	for key := range keys {
		if values[key] != "" {
			values[key] = Hidden
		}
	}
}

// shownData keeps only the keys that Argo CD reads, as any other can hold anything.
func shownData(secret *corev1.Secret) map[string][]byte {
	data := map[string][]byte{}
	for key, value := range secret.Data {
		switch clustersecret.Field(key) {
		case clustersecret.FieldServer:
			data[key] = []byte(clustersecret.Printable(string(value)))
		case clustersecret.FieldConfig:
			data[key] = shownConfig(secret)
		case clustersecret.FieldName, clustersecret.FieldProject, clustersecret.FieldNamespaces,
			clustersecret.FieldClusterResources, clustersecret.FieldShard:
			data[key] = value
		default:
		}
	}
	return data
}

// shownConfig says how the server is reached, and not how Argo CD logs in.
func shownConfig(secret *corev1.Secret) []byte {
	config, ok := clustersecret.ConfigOf(secret)
	if !ok {
		return []byte(Hidden) // Argo CD cannot parse this either.
	}
	shown := clustersecret.Config{
		TLS:                clustersecret.TLSConfig{Insecure: config.TLS.Insecure, ServerName: config.TLS.ServerName},
		DisableCompression: config.DisableCompression,
		ProxyURL:           clustersecret.Printable(config.ProxyURL),
	}
	if !strings.Contains(string(config.TLS.CAData), "PRIVATE KEY") {
		shown.TLS.CAData = config.TLS.CAData
	}
	encoded, _ := json.Marshal(shown) // It holds only what JSON can encode.
	return encoded
}
