package kubeconfig_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/kubeconfig"
)

func TestEachFlagPermitsWhatItsRefusalNames(t *testing.T) {
	check := func(flag string, permissive kubeconfig.Policy, c kubeconfig.Connection) {
		t.Run(c.Server+c.ProxyURL, func(t *testing.T) {
			g := NewWithT(t)
			expectProblem(g, kubeconfig.Policy{}.Check(c), v1alpha1.ReasonNotAllowed, flag)
			g.Expect(permissive.Check(c)).To(Succeed())
		})
	}
	for _, host := range []string{
		"localhost", "LOCALHOST.:8443", "a.localhost", "ip6-localhost", "127.0.0.1", "127.9.9.9.", "127.1", "0x7f.1", "0177.0.0.1", "2130706433",
		"0x7F000001", "0", "0.0.0.0:6443", "[::1]", "[::]", "[0:0:0:0:0:0:0:1]", "[::1%25lo]", "[::ffff:127.0.0.1]", "[::ffff:0:0]",
	} {
		check("--allow-loopback-servers", kubeconfig.Policy{LoopbackServers: true}, kubeconfig.Connection{Server: "https://" + host})
		check("--allow-loopback-servers", kubeconfig.Policy{LoopbackServers: true}, kubeconfig.Connection{Server: server, ProxyURL: "socks5://" + host})
	}
	for _, host := range []string{"kubernetes", "kubernetes.default:6443", "Kubernetes.Default.Svc", "kubernetes.default.svc/a", "kubernetes.default.svc.cluster.local."} {
		check("--allow-in-cluster", kubeconfig.Policy{InCluster: true}, kubeconfig.Connection{Server: "https://" + host})
	}
	check("--allow-insecure-tls", kubeconfig.Policy{InsecureTLS: true}, kubeconfig.Connection{Server: server, Insecure: true})
	check("--allow-exec=plugin", kubeconfig.Policy{ExecCommands: []string{"plugin"}}, running(kubeconfig.Exec{
		Command: "plugin", Args: []string{marker}, Env: map[string]string{"AWS_PROFILE": marker, "AZURE_CLIENT_ID": marker},
	}))
}

func running(exec kubeconfig.Exec) kubeconfig.Connection {
	return kubeconfig.Connection{Server: server, Credential: kubeconfig.Credential{Exec: &exec}}
}

func TestLookalikeHostsNeedNoFlag(t *testing.T) {
	for _, host := range []string{"localhost.example.com", "127.example.com", "192.0.2.127", "[2001:db8::1]", "kube", "kubernetes.example.com", "kubernetes.tenant.svc"} {
		NewWithT(t).Expect(kubeconfig.Policy{}.Check(kubeconfig.Connection{Server: "https://" + host})).To(Succeed(), host)
	}
}

func TestAnAllowedCommandIsThatCommandOnly(t *testing.T) {
	g := NewWithT(t)
	policy := kubeconfig.Policy{ExecCommands: []string{"plugin"}}
	for _, command := range []string{"./plugin", "Plugin", "plugin --token " + marker} {
		expectProblem(g, policy.Check(running(kubeconfig.Exec{Command: command})), v1alpha1.ReasonNotAllowed, "--allow-exec=")
	}
	for _, name := range []string{
		"PATH", "HOME", "LD_PRELOAD", "ld_audit", "BASH_ENV", "PYTHONSTARTUP", "CLOUDSDK_PYTHON", "NODE_OPTIONS",
		"AWS_CONFIG_FILE", "AWS_PAGER", "KUBECONFIG", "ARGOCD_BINARY_NAME", "A=" + marker, "",
	} {
		err := policy.Check(running(kubeconfig.Exec{Command: "plugin", Env: map[string]string{name: marker}}))
		expectProblem(g, err, v1alpha1.ReasonNotAllowed, "does not cover")
	}
}

func TestNoCredentialThatArgoCDWouldIgnore(t *testing.T) {
	g := NewWithT(t)
	policy := kubeconfig.Policy{InCluster: true, ExecCommands: []string{"plugin"}}
	for _, credential := range []kubeconfig.Credential{
		{CertData: pki.Cert, KeyData: pki.Key},
		{CertData: pki.Cert, KeyData: pki.Key, Token: marker},
		{Exec: &kubeconfig.Exec{Command: "plugin"}},
	} {
		err := policy.Check(kubeconfig.Connection{Server: kubeconfig.InClusterServer, Credential: credential})
		expectProblem(g, err, v1alpha1.ReasonNotAllowed, "connection.server: https://kubernetes.default.svc:443", "token")
		g.Expect(policy.Check(kubeconfig.Connection{Server: kubeconfig.InClusterServer + ":443", Credential: credential})).To(Succeed())
	}
	g.Expect(policy.Check(kubeconfig.Connection{Server: kubeconfig.InClusterServer, Credential: kubeconfig.Credential{Token: marker}})).To(Succeed())
}
