package registration_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

const eksARN = "arn:aws:eks:us-east-1:111122223333:cluster/Prod_1"

func withoutCredential(g Gomega, connection string) *v1alpha1.FleetCluster {
	fc := fleetCluster()
	fc.Spec = v1alpha1.FleetClusterSpec{}
	g.Expect(yaml.UnmarshalStrict([]byte("{auth: {none: {}}, connection: {"+connection+"}}"), &fc.Spec)).To(Succeed())
	return fc
}

func TestWhereNoCredentialIsPermitted(t *testing.T) {
	const (
		edge = "server: 'https://edge.example.com'"
		arn  = "server: '" + eksARN + "'"
		own  = "--allow-in-cluster"
	)
	for name, test := range map[string]struct{ connection, allowed, refusal string }{
		"a host":                {edge, "*.example.com", ""},
		"another host":          {edge, "*.example.org", "--allow-cloud-auth=edge.example.com"},
		"another proxy":         {edge + ", proxyURL: 'http://proxy.test'", "*.example.com", "--allow-cloud-auth=proxy.test"},
		"an allowed TLS name":   {edge + ", tlsServerName: a.example.org", "*.example.org", "--allow-cloud-auth=edge.example.com"},
		"no verification":       {edge + ", insecureSkipTLSVerify: true", "*", "must be verified"},
		"loopback":              {"server: 'https://localhost'", "*", "--allow-loopback-servers"},
		"the hub":               {"server: 'https://kubernetes.default.svc/'", "*", own},
		"the hub, respelt":      {"server: 'https://Kubernetes.Default.:443'", "*", own},
		"the hub, by domain":    {"server: 'https://kubernetes.default.svc.hub.internal'", "*", own},
		"an ARN":                {arn, eksARN, ""},
		"an ARN of the account": {arn, "arn:aws:eks:*:111122223333:cluster/*", ""},
		"any ARN":               {arn, "*", ""},
		"another account":       {arn, "arn:aws:eks:*:444455556666:cluster/*", "--allow-cloud-auth=" + eksARN},
		"a glob for hosts":      {arn, "*eks*", "--allow-cloud-auth=" + eksARN},
		"a glob for ARNs":       {edge, "arn:*", "--allow-cloud-auth=edge.example.com"},
		"an ARN and a proxy":    {arn + ", proxyURL: 'http://proxy.test'", "*", "no TLS or proxy"},
		"an ARN and a TLS name": {arn + ", tlsServerName: a.test", "*", "no TLS or proxy"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			flags := registration.Rules{AllowCloudAuth: []string{test.allowed}, AllowInsecureTLS: true}
			fc := withoutCredential(g, test.connection)

			conn, _, err := flags.Connect(fc, nil)

			if test.refusal != "" {
				g.Expect(err).To(MatchError(ContainSubstring(test.refusal)))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(conn).To(Equal(connection.Connection{Server: fc.Spec.Connection.Server}))
		})
	}
}

func TestAnARNTakesNothingFromASource(t *testing.T) {
	g := NewWithT(t)
	flags := registration.Rules{AllowCloudAuth: []string{"*"}}
	pki := sourcetest.NewPKI()
	fc := withoutCredential(g, "")
	for _, source := range []map[string][]byte{
		{"kubeconfig": sourcetest.Kubeconfig(pki.Cluster(eksARN), pki.User())},
		{"endpoint": []byte(eksARN + "\n"), "clusterCA": pki.CA, "token": []byte("t")},
	} {
		conn, omissions, err := flags.Connect(fc, source)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(conn).To(Equal(connection.Connection{Server: eksARN}))
		g.Expect(omissions).To(ConsistOf(ContainSubstring("TLS and proxy settings are not used")))
		g.Expect(flags.Connect(fleetCluster(), source)).Error().To(MatchError(ContainSubstring("auth: {none: {}}")))
	}
}

func TestRotationWithNoCredential(t *testing.T) {
	const (
		answers   = v1alpha1.ReasonConnectionOnly
		notProbed = v1alpha1.ReasonNotProbed
	)
	var (
		token     = connection.Connection{Server: "https://a.example.com", Credential: connection.Credential{Token: "t"}}
		none      = connection.Connection{Server: token.Server}
		otherNone = connection.Connection{Server: "https://b.example.com"}
		arn       = connection.Connection{Server: eksARN}
		otherARN  = connection.Connection{Server: eksARN + "0"}
	)
	for name, test := range map[string]struct {
		from, to         connection.Connection
		present, offered string
		inUse            bool
		heldAs           string
	}{
		"to none":                       {token, none, works, answers, true, ""},
		"to none, which is silent":      {token, none, works, noAnswer, true, v1alpha1.ReasonCredentialsUnverified},
		"to a token":                    {none, token, answers, works, true, ""},
		"to a token that is rejected":   {none, token, answers, rejected, true, v1alpha1.ReasonCredentialsRejected},
		"to another host":               {none, otherNone, answers, answers, true, v1alpha1.ReasonClusterChanged},
		"to another host, while unused": {none, otherNone, answers, answers, false, ""},
		"to an ARN":                     {token, arn, works, notProbed, true, v1alpha1.ReasonCredentialsUnverified},
		"to another ARN":                {arn, otherARN, notProbed, notProbed, false, v1alpha1.ReasonClusterChanged},
	} {
		t.Run(name, func(t *testing.T) {
			c := movingCluster(t)
			clustersecret.SetConnection(c.Current, test.from)
			c.FleetCluster.Status.AuthType = clustersecret.AuthType(test.from)
			c.FleetCluster.Status.Connection.Verified = test.present != notProbed
			c.Inputs.Connection = test.to
			if test.inUse {
				c.Applications.Targeting = []applications.Targeting{{Destination: applications.Destination{Server: test.from.Server}}}
			}

			d := c.offer(probed{Reason: test.present}, probed{Reason: test.offered})

			want := test.to
			if test.heldAs != "" {
				want = test.from
				c.Expect(d.HeldBy(test.heldAs)).To(BeTrue(), "%v", d.Holds)
			}
			c.Expect(registration.TargetOf(d.Secret).Connection).To(Equal(want), "%v", d.Holds)
		})
	}
}

func TestALostConfigIsRepairedWithoutACheck(t *testing.T) {
	for _, config := range []string{"", "{}", "damaged"} {
		c := movingCluster(t)
		c.Current.Data["config"] = []byte(config)
		c.Expect(tokenOf(c.offer(probed{Reason: noAnswer}, probed{Reason: noAnswer}).Secret)).To(Equal("new"), "%q", config)
	}
}
