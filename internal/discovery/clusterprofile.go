package discovery

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	defaultAccessProvider = "kubeconfig-secretreader"
	execExtension         = "client.authentication.k8s.io/exec"
)

// providerLists are the fields of a ClusterProfile's status that have access providers. The second is the older.
var providerLists = []string{"accessProviders", "credentialProviders"}

// providerFields are those of a FleetCluster that an access provider gives, besides secretRef.
var providerFields = []string{
	"spec.context", "spec.connection.server", "spec.connection.caData", "spec.connection.tlsServerName", "spec.connection.proxyURL",
}

// withAccessProvider adds what a ClusterProfile says of the way to its cluster.
func (c Cluster) withAccessProvider(name string, profile *unstructured.Unstructured) Cluster {
	path, others := findAccessProvider(name, profile)
	if path == "" {
		c.lacksProvider = true
		c.otherProviders = others
		return c
	}
	inCluster := func(field string) string { return valueAt("{"+path+".cluster."+field+"}", profile) }
	inExtension := func(field string) string {
		return inCluster(`extensions[?(@.name=="` + execExtension + `")].extension.` + field)
	}

	c.connection = v1alpha1.Connection{Server: inCluster("server"), TLSServerName: inCluster("tls-server-name")}
	encodedCA, _ := textAt("{"+path+".cluster.certificate-authority-data}", profile, maxCADataLength)
	if ca, err := base64.StdEncoding.DecodeString(encodedCA); err == nil && len(ca) > 0 {
		c.connection.CAData = ca
	}
	// A proxy's password belongs in the kubeconfig, whose proxy-url then counts.
	if proxy := inCluster("proxy-url"); !strings.Contains(proxy, "@") {
		c.connection.ProxyURL = proxy
	}
	c.context = inExtension("context")
	c.secretRef = v1alpha1.SecretReference{Name: inExtension("name"), Key: inExtension("key")}
	// The FleetCluster stays beside the profile, so another namespace must consent.
	if namespace := inExtension("namespace"); namespace != profile.GetNamespace() {
		c.secretRef.Namespace = namespace
	}
	return c
}

// maxCADataLength is the CRD's limit.
const maxCADataLength = 128 << 10

// findAccessProvider returns the JSONPath of a provider, or else the names of those that there are.
func findAccessProvider(name string, profile *unstructured.Unstructured) (path string, others []string) {
	for _, list := range providerLists {
		found, _, _ := unstructured.NestedFieldNoCopy(profile.Object, "status", list)
		providers, _ := found.([]any)
		for i, each := range providers {
			provider, _ := each.(map[string]any)
			other, _ := provider["name"].(string)
			if other == name {
				return fmt.Sprintf(".status.%s[%d]", list, i), nil
			}
			others = append(others, other)
		}
	}
	slices.Sort(others)
	return "", slices.Compact(others)
}
