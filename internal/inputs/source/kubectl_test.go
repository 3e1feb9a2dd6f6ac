package source_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	"pgregory.net/rapid"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source"
)

// asKubectl returns how client-go connects with a kubeconfig that names no file. It runs no plugin, and dials nothing.
func asKubectl(text string) (conn connection.Connection, err error) {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(text))
	if err != nil {
		return conn, err
	}
	transport, err := config.TransportConfig()
	if err != nil {
		return conn, err
	}
	conn = connection.Connection{
		Server: config.Host, CAData: transport.TLS.CAData, TLSServerName: transport.TLS.ServerName, Insecure: transport.TLS.Insecure,
		DisableCompression: transport.DisableCompression,
		Credential:         connection.Credential{Token: transport.BearerToken, CertData: transport.TLS.CertData, KeyData: transport.TLS.KeyData},
	}
	if transport.HasBasicAuth() {
		conn.Credential.Username, conn.Credential.Password = transport.Username, transport.Password
	}
	if exec := config.ExecProvider; transport.HasCertCallback() {
		conn.Credential.Exec = &connection.Exec{Command: exec.Command, APIVersion: exec.APIVersion}
	}
	return conn, nil
}

func TestWhatKubectlTakesGivesTheSameConnection(t *testing.T) {
	some := func(t *rapid.T, label string, fields ...string) []string {
		return slices.DeleteFunc(slices.Clone(fields), func(string) bool { return rapid.IntRange(0, 2).Draw(t, label) > 0 })
	}
	ignored := []string{"api-version: v1", "x-note: hello", "namespace: default", "extensions: []", "labels: {a: b}", "tokenFile: ''", "proxy-url: null"}
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		cluster := slices.Concat([]string{"server: '" + server + rapid.SampledFrom([]string{"", ":6443", "/k8s/a", "?cluster=a"}).Draw(t, "URL") + "'"},
			some(t, "cluster", caField, "tls-server-name: inner", "disable-compression: true", "insecure-skip-tls-verify: false"), some(t, "ignored", ignored...))
		exec := "exec: {" + strings.Join(append(some(t, "ignored", ignored...), execHead, "interactiveMode: Never"), ", ") + "}"
		login := []string{goodUser, certUser, exec, "username: a, password: " + marker}
		user := slices.Concat([]string{rapid.SampledFrom(login).Draw(t, "login")}, some(t, "more", login...),
			some(t, "user", "as: ''", "as-groups: []", "as-user-extra: {}", "auth-provider: null", "insecure-skip-tls-verify: true"), some(t, "ignored", ignored...))
		if !slices.Contains(user, certUser) {
			user = append(user, some(t, "key", "client-key-data: "+encode(pki.CA), "client-certificate-data: ''")...)
		}
		if !slices.Contains(user, login[3]) {
			user = append(user, some(t, "password", "password: "+marker)...)
		}
		text := written(strings.Join(cluster, ", "), strings.Join(user, ", "))
		text = strings.Replace(text, "user: u}", strings.Join(append([]string{"user: u"}, some(t, "context", "name: only", "namespace: a", "x-note: a")...), ", ")+"}", 1)
		text = strings.Replace(text, "- name: c\n", strings.Join(append([]string{"- name: c"}, some(t, "entry", "id: 7", "name: c")...), "\n  ")+"\n", 1)
		text += strings.Join(append(some(t, "top", "preferences: {}", "preferences: {}", "insecure-skip-tls-verify: true"), "current-context: only"), "\n")

		want, err := asKubectl(text)
		if err != nil {
			return
		}
		compared++
		g := NewWithT(t)
		got, omissions, err := source.Read(file(text), source.Options{})
		g.Expect(err).NotTo(HaveOccurred(), text)
		g.Expect(got.Equal(want)).To(BeTrue(), text)
		said := strings.Join(omissions, "; ")
		g.Expect(said).NotTo(ContainSubstring(marker))
		g.Expect(strings.Contains(said, "its exec")).To(Equal(slices.Contains(user, exec) && want.Credential.Exec == nil), said)
		if slices.Contains(cluster, "api-version: v1") {
			g.Expect(said).To(Or(ContainSubstring("api-version (line"), ContainSubstring("more")))
		}
	})
	NewWithT(t).Expect(compared).To(BeNumerically(">", 30), "kubectl must take enough of the files")
}

func TestOneClusterAndOneUserNeedNoContext(t *testing.T) {
	text, _, _ := strings.Cut(written(goodCluster, goodUser), "contexts:")
	for _, rest := range []string{"", "contexts: []", "contexts: null\ncurrent-context: ''"} {
		NewWithT(t).Expect(source.Read(file(text+rest), source.Options{})).To(
			Equal(connection.Connection{Server: server, Credential: connection.Credential{Token: marker}}))
	}
}
