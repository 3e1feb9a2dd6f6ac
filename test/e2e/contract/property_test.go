package contract

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
)

// The same cases are drawn on every run, unless -rapid.seed says otherwise.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

var (
	names   = rapid.StringMatching(`[a-z][a-z0-9-]{0,6}[a-z0-9]`)
	hosts   = rapid.Map(names, func(name string) string { return name + ".example.com" })
	servers = rapid.StringMatching(`https://[a-z]{1,8}\.example\.com(:443|:6443)?(/k8s/clusters/c-[a-z0-9]{4})?/{0,2}`)
	proxies = rapid.StringMatching(`(http|https|socks5)://proxy\.example\.com:[1-9][0-9]{3}`)
	// Secrets include the characters that JSON, YAML and HTML escaping treat specially.
	secrets = rapid.StringMatching(`[a-z][a-zA-Z0-9"'\\<>&:#=+/._-]{7,40}`)
	otherCA = sourcetest.NewPKI().CA
)

func TestGeneratedDeclarations(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		login := authKinds[rapid.SampledFrom(slices.Sorted(maps.Keys(authKinds))).Draw(t, "login")]
		d := login(drawCluster(t), secrets.Draw(t, "secret"))
		drawOverrides(t, &d)
		drawSpec(t, &d.spec)
		verify(t.Context(), NewWithT(t), d)
	})
}

func drawCluster(t *rapid.T) sourcetest.Cluster {
	cluster := sourcetest.Cluster{
		Server:             servers.Draw(t, "server"),
		TLSServerName:      optional(hosts).Draw(t, "tls-server-name"),
		ProxyURL:           optional(proxies).Draw(t, "proxy-url"),
		DisableCompression: rapid.Bool().Draw(t, "disable-compression"),
	}
	switch rapid.SampledFrom([]string{"own CA", "system roots", "nothing"}).Draw(t, "trust") {
	case "own CA":
		cluster.CertificateAuthorityData = pki.CA
	case "nothing":
		cluster.InsecureSkipTLSVerify = true
	}
	return cluster
}

func drawOverrides(t *rapid.T, d *declaration) {
	c := &v1alpha1.Connection{}
	d.spec.Connection = c
	if c.Server = optional(servers).Draw(t, "connection.server"); c.Server != "" {
		d.want.Host = strings.TrimRight(c.Server, "/")
	}
	if c.TLSServerName = optional(hosts).Draw(t, "connection.tlsServerName"); c.TLSServerName != "" {
		d.want.ServerName = c.TLSServerName
	}
	if c.ProxyURL = optional(proxies).Draw(t, "connection.proxyURL"); c.ProxyURL != "" {
		d.want.Proxy = proxy(c.ProxyURL)
	}
	if c.DisableCompression = rapid.Ptr(rapid.Bool(), true).Draw(t, "connection.disableCompression"); c.DisableCompression != nil {
		d.want.DisableCompression = *c.DisableCompression
	}
	switch rapid.SampledFrom([]string{"none", "caData", "verify", "skip"}).Draw(t, "trust override") {
	case "caData":
		c.CAData, d.want.CAData, d.want.Insecure = otherCA, otherCA, false
	case "verify":
		c.InsecureSkipTLSVerify, d.want.Insecure = new(false), false
	case "skip":
		c.InsecureSkipTLSVerify, d.want.CAData, d.want.Insecure = new(true), nil, true
	}
}

func drawSpec(t *rapid.T, spec *v1alpha1.FleetClusterSpec) {
	spec.Name = optional(names).Draw(t, "name")
	spec.Project = optional(names).Draw(t, "project")
	spec.Namespaces = rapid.SliceOfNDistinct(names, 0, 4, rapid.ID).Draw(t, "namespaces")
	spec.ClusterResources = rapid.Bool().Draw(t, "clusterResources")
	spec.Shard = rapid.Ptr(rapid.Int32Min(0), true).Draw(t, "shard")
	spec.Labels = rapid.MapOfN(names, rapid.Map(optional(names), convert[v1alpha1.LabelValue]), 0, 4).Draw(t, "labels")
	spec.Annotations = rapid.MapOfN(names, rapid.Map(rapid.String(), convert[v1alpha1.AnnotationValue]), 0, 4).Draw(t, "annotations")
}

func optional(values *rapid.Generator[string]) *rapid.Generator[string] {
	return rapid.OneOf(rapid.Just(""), values)
}

func convert[T ~string](value string) T { return T(value) }
