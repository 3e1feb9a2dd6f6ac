package clustersecret

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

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
	was, is := before.Annotations, after.Annotations
	if len(changed) > 0 {
		// The record follows from those changes. It also holds a time, and the answer must not depend on the clock.
		was, is = maps.Clone(was), maps.Clone(is)
		delete(was, v1alpha1.RecordAnnotation)
		delete(is, v1alpha1.RecordAnnotation)
	}
	if !maps.Equal(was, is) {
		changed = append(changed, "annotations")
	}
	return changed
}

// DescribeLabelChanges returns a clause, with its semicolon, for each way in which labels differ.
func DescribeLabelChanges(before, after *corev1.Secret) (text string) {
	var removed, changed, added []string
	for _, key := range slices.Sorted(maps.Keys(before.Labels)) {
		if is, kept := after.Labels[key]; !kept {
			removed = append(removed, key)
		} else if was := before.Labels[key]; was != is {
			changed = append(changed, fmt.Sprintf("%s from %q to %q", key, was, is))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(after.Labels)) {
		if _, had := before.Labels[key]; !had {
			added = append(added, key+"="+after.Labels[key])
		}
	}
	// Removals come first, as an event's text is cut.
	for i, labels := range [][]string{removed, changed, added} {
		if len(labels) > 0 {
			text += fmt.Sprintf("; labels %s: %s", []string{"removed", "changed", "added"}[i], strings.Join(labels, ", "))
		}
	}
	return text
}

// ChangesMoreThanConfig reports whether anything changes but how Argo CD connects to the same server.
func ChangesMoreThanConfig(before, after *corev1.Secret) bool {
	return slices.ContainsFunc(Changes(before, after), func(part string) bool { return part != keyConfig })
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
