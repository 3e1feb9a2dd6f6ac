package contract

import (
	"testing"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
)

func TestEveryLoginAtEveryEndpoint(t *testing.T) {
	for name, d := range everyPairing() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			verify(t.Context(), NewWithT(t), d)
		})
	}
}

func TestEveryAcceptedSourceShape(t *testing.T) {
	for _, shape := range sourcetest.Shapes() {
		if shape.WantReason == "" {
			t.Run(shape.Name, func(t *testing.T) {
				t.Parallel()
				verify(t.Context(), NewWithT(t), declarationOf(shape))
			})
		}
	}
}

// Argo CD builds this client from its own pod, so only the Secret can be checked here.
func TestInClusterLeavesArgoCDItsOwnIdentity(t *testing.T) {
	g := NewWithT(t)
	d := declaration{spec: v1alpha1.FleetClusterSpec{InCluster: true}}
	secret := render(g, d, nil)

	cluster := parse(g, secret)
	g.Expect(cluster.Server).To(Equal(argov1.KubernetesInternalAPIServerAddr))
	g.Expect(cluster.Name).To(Equal("in-cluster"))
	g.Expect(cluster.Config).To(BeZero())
	expectNoRewrite(t.Context(), g, d, secret)
}

// Only Amazon's build of Argo CD can connect to an ARN. The stock one shows that the Secret is read as it is meant.
func TestNoCredentialNeedsNoSource(t *testing.T) {
	for _, server := range []string{server, "arn:aws:eks:us-east-1:111122223333:cluster/prod"} {
		verify(t.Context(), NewWithT(t), declaration{
			spec: v1alpha1.FleetClusterSpec{
				Project:    "default",
				Connection: &v1alpha1.Connection{Server: server},
				Auth:       &v1alpha1.Auth{None: &v1alpha1.NoAuth{}},
			},
			want: rest.Config{Host: server},
		})
	}
}

// This Argo CD is older than provideClusterInfo, and drops it whenever it writes the Secret.
func TestClusterInfoThatArgoCDDropsIsPutBackOnce(t *testing.T) {
	g := NewWithT(t)
	user := sourcetest.ExecUser(plugin)
	user.Exec.ProvideClusterInfo = true
	d := declare(pki.Cluster(server), user, rest.Config{})

	rewritten := rewrite(t.Context(), g, render(g, d, nil))
	g.Expect(string(rewritten.Data["config"])).NotTo(ContainSubstring("provideClusterInfo"))
	repaired := render(g, d, rewritten)

	g.Expect(string(repaired.Data["config"])).To(ContainSubstring(`"provideClusterInfo":true`))
	g.Expect(parse(g, repaired).Config).To(Equal(parse(g, rewritten).Config), "Argo CD sees no change, so it has nothing to answer")
	g.Expect(render(g, d, repaired)).To(Equal(repaired))
}

func declarationOf(shape sourcetest.Shape) declaration {
	overrides, want, login := shape.Options.Overrides, shape.Want, shape.Want.Credential
	return declaration{
		source: shape.Data,
		spec: v1alpha1.FleetClusterSpec{
			SecretRef: &v1alpha1.SecretReference{Name: shape.Name, Key: shape.Options.Key},
			Context:   shape.Options.Context,
			Connection: &v1alpha1.Connection{
				Server: overrides.Server, CAData: overrides.CAData, TLSServerName: overrides.TLSServerName, ProxyURL: overrides.ProxyURL,
				InsecureSkipTLSVerify: overrides.Insecure, DisableCompression: overrides.DisableCompression,
			},
		},
		want: rest.Config{
			Host: want.Server, Proxy: proxy(want.ProxyURL), DisableCompression: want.DisableCompression,
			BearerToken: login.Token, Username: login.Username, Password: login.Password,
			TLSClientConfig: rest.TLSClientConfig{
				CAData: want.CAData, ServerName: want.TLSServerName, Insecure: want.Insecure,
				CertData: login.CertData, KeyData: login.KeyData,
			},
		},
	}
}
