package cli

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
)

func kubeconfigFor(server string) string {
	return string(sourcetest.Kubeconfig(sourcetest.Cluster{Server: server}, sourcetest.User{Token: "marker"}))
}

func TestConvert(t *testing.T) {
	g := NewWithT(t)
	source := kubeconfigFor("https://localhost:8443")
	flags := []string{
		"--name=prod-eu", "--server=https://prod.example.com/", "--label=env=prod",
		"--inventory=" + fileWith(t, "cluster: {domain: example.com}\nworkloads: {cert-manager: deployed}"),
	}
	got := run(t, "", append([]string{"convert", fileWith(t, source)}, flags...)...)
	g.Expect(got.stderr).To(BeEmpty())
	g.Expect(run(t, source, append([]string{"convert", "-"}, flags...)...)).To(Equal(got))

	var secret corev1.Secret
	g.Expect(yaml.UnmarshalStrict([]byte(got.stdout), &secret)).To(Succeed())
	g.Expect(secret.Namespace).To(Equal("argocd"))
	g.Expect(secret.Labels).To(Equal(map[string]string{
		"argocd.argoproj.io/secret-type": "cluster", "env": "prod", "workloads.cert-manager": "deployed",
	}))
	g.Expect(secret.Annotations).To(Equal(map[string]string{"cluster.domain": "example.com"}))
	g.Expect(secret.StringData).To(Equal(map[string]string{
		"name": "prod-eu", "server": "https://prod.example.com", "config": `{"bearerToken":"marker","tlsClientConfig":{"insecure":false}}`,
	}))
}

func TestConvertTakesTheFlagsThatItsRefusalsName(t *testing.T) {
	source := string(sourcetest.Kubeconfig(sourcetest.Cluster{Server: "https://prod.example.com"}, sourcetest.ExecUser("argocd-k8s-auth", "gcp")))
	args := []string{"convert", "-", "--name=prod", "--allow-exec=argocd-k8s-auth"}
	expectRefusal(t, run(t, source, args...), "--allow-cloud-auth=prod.example.com")
	NewWithT(t).Expect(run(t, source, append(args, "--allow-cloud-auth=prod.example.com")...).stdout).To(ContainSubstring("execProviderConfig"))
}

func TestConvertRefuses(t *testing.T) {
	good := kubeconfigFor("https://prod.example.com")
	withCluster := func(field string) string { return strings.Replace(good, "server:", field+"\n    server:", 1) }
	for name, test := range map[string]struct{ stdin, flag, fragment string }{
		"no name":               {good, "--name=", "set --name"},
		"the reserved name":     {good, "--name=in-cluster", "another --name"},
		"a label with no '='":   {good, "--label=env", "KEY=VALUE"},
		"a reserved label":      {good, "--label=fleetcluster.dev/a=b", "set by the operator"},
		"an unknown context":    {good, "--context=other", "default"},
		"an empty inventory":    {good, "--inventory=" + fileWith(t, ""), "empty"},
		"a loopback server":     {kubeconfigFor("https://127.0.0.1:6443"), "--label=a=b", "set --server"},
		"an expired token":      {strings.Replace(good, "marker", sourcetest.JWT(time.Now().Add(-time.Hour), time.Now()), 1), "--label=a=b", "expired at"},
		"a local proxy":         {withCluster("proxy-url: socks5://localhost:1234"), "--label=a=b", "--no-proxy, set --proxy-url to one that Argo CD's pods can reach, or add --allow-loopback-servers"},
		"a CA's path":           {withCluster("certificate-authority: ca.crt"), "--label=a=b", "set --certificate-authority"},
		"no verification":       {withCluster("insecure-skip-tls-verify: true"), "--label=a=b", "in --certificate-authority, or add --allow-insecure-tls"},
		"Argo CD's own cluster": {kubeconfigFor("https://kubernetes.default.svc"), "--label=a=b", "or add --allow-in-cluster"},
		"no such context":       {good, "--context=other", "set --context to"},
		"an empty kubeconfig":   {"", "--label=a=b", "standard input is empty"},
		"an oversized input":    {strings.Repeat("#", 1<<20+1), "--label=a=b", "larger than 1 MiB"},
		"a broken kubeconfig":   {good + "\n[marker", "--label=a=b", "line"},
	} {
		t.Run(name, func(t *testing.T) {
			got := run(t, test.stdin, "convert", "-", "--name=prod", test.flag)
			expectRefusal(t, got, test.fragment)
			NewWithT(t).Expect(got.stderr).NotTo(MatchRegexp(`marker|spec\.|connection\.\w|the operator with`))
		})
	}
}

func TestConvertOverridesTheSourceAndNamesWhatItLeavesOut(t *testing.T) {
	g, pki := NewWithT(t), sourcetest.NewPKI()
	source := string(sourcetest.Kubeconfig(
		sourcetest.Cluster{Server: "https://omni.example.com?cluster=a", ProxyURL: "socks5://localhost:1234", CertificateAuthority: "ca.crt"},
		sourcetest.User{Token: "marker", ClientKeyData: pki.CA},
	))
	args := []string{"convert", "-", "--name=a", "--no-proxy", "--certificate-authority=" + fileWith(t, string(pki.CA)), "--inventory=" + fileWith(t, "tenant: t1")}
	got := run(t, source, args...)
	g.Expect(got.stdout).To(And(ContainSubstring("server: https://omni.example.com?cluster=a"), ContainSubstring("caData"), Not(ContainSubstring("proxy"))))
	g.Expect(got.stderr).To(And(ContainSubstring("without its client-key-data"), ContainSubstring("name them in --inventory-label")))
	g.Expect(run(t, source, append(args, "--inventory-label=ten*")...).stdout).To(MatchRegexp(`(?s)labels:.*tenant: t1`))
}
