package argocd

import (
	"bytes"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Changes names the parts in which a Secret differs from the copy of it that this package's setters were used on:
// the data keys, "labels" and "annotations". It is empty when there is nothing to write.
func Changes(before, after *corev1.Secret) []string {
	var changed []string
	for _, key := range []string{keyName, keyServer, keyConfig, keyProject, keyNamespaces, keyClusterResources, keyShard} {
		if !bytes.Equal(before.Data[key], after.Data[key]) {
			changed = append(changed, key)
		}
	}
	if !maps.Equal(before.Labels, after.Labels) {
		changed = append(changed, "labels")
	}
	if !maps.Equal(before.Annotations, after.Annotations) {
		changed = append(changed, "annotations")
	}
	return changed
}

// ChangesMoreThanConfig reports whether Argo CD would see a change in anything but how it connects to the same server.
func ChangesMoreThanConfig(before, after *corev1.Secret) bool {
	rest := func(secret *corev1.Secret) *corev1.Secret {
		data, annotations := maps.Clone(secret.Data), maps.Clone(secret.Annotations)
		delete(data, keyConfig)
		delete(annotations, v1alpha1.RecordAnnotation)
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Labels: secret.Labels, Annotations: annotations}, Data: data}
	}
	return len(Changes(rest(before), rest(after))) > 0
}

// Rotates reports whether going from one Secret to the other replaces the credential.
func Rotates(before, after *corev1.Secret) bool {
	if !slices.Contains(Changes(before, after), keyConfig) {
		return false
	}
	have, _ := ConfigOf(before)
	want, _ := ConfigOf(after)
	return !have.credential().Equal(want.credential())
}

// credential returns c without the settings that only say how to reach the server.
func (c Config) credential() Config {
	c.TLS = TLSConfig{CertData: c.TLS.CertData, KeyData: c.TLS.KeyData}
	c.ProxyURL, c.DisableCompression = "", false
	return c
}
