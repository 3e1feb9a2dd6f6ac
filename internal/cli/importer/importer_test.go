package importer

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

const (
	server      = "https://prod.fleet.test"
	arn         = "arn:aws:eks:us-east-1:111122223333:cluster/a"
	tokenConfig = `{"bearerToken":"hidden-token"}`
)

// clusterSecret returns a cluster Secret, with further data given as KEY=VALUE.
func clusterSecret(config string, more ...string) *corev1.Secret {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "by-hand", Labels: map[string]string{clustersecret.SecretTypeLabel: "cluster"}},
		Data:       map[string][]byte{"name": []byte("prod"), "server": []byte(server), "config": []byte(config)},
	}
	for _, pair := range more {
		key, value, _ := strings.Cut(pair, "=")
		secret.Data[key] = []byte(value)
	}
	return secret
}

func propose(secret *corev1.Secret) (Proposal, error) {
	return Propose(Request{Secret: secret, As: types.NamespacedName{Namespace: "fleet", Name: "prod"}}, time.Now())
}

// adopt returns the Secret that an operator with every permission makes of a proposal.
func adopt(proposal Proposal, secret *corev1.Secret) *corev1.Secret {
	fc, rules := proposal.FleetCluster, rulesWith(permitsFor(proposal.FleetCluster, secret), secret.Namespace)
	var in registration.Inputs
	in.Connection, _, in.ConnectionErr = rules.Connect(fc, cmp.Or(proposal.Source, &corev1.Secret{}).Data)
	return rules.Preview(registration.Observation{FleetCluster: fc, Inputs: in, Current: secret, Now: time.Now()}).Secret
}

func plugin(command, rest string) string {
	return `{"execProviderConfig":{"apiVersion":"client.authentication.k8s.io/v1beta1","command":"` + command + `",` + rest + `}}`
}

func azure(env string) string { return plugin("argocd-k8s-auth", `"args":["azure"],"env":{`+env+`}`) }

func TestEachLoginIsMapped(t *testing.T) {
	pki, encode := sourcetest.NewPKI(), base64.StdEncoding.EncodeToString
	certificate := `{"tlsClientConfig":{"caData":"` + encode(pki.CA) + `","certData":"` + encode(pki.Cert) + `","keyData":"` + encode(pki.Key) + `"}}`
	own, cloud := "server="+connection.InClusterServer, "--allow-cloud-auth=prod.fleet.test"
	eks := &v1alpha1.Auth{AWS: &v1alpha1.AWSAuth{ClusterName: "eks"}}
	none := &v1alpha1.Auth{None: &v1alpha1.NoAuth{}}
	for name, c := range map[string]struct {
		secret            *corev1.Secret
		auth              *v1alpha1.Auth
		source, inCluster bool
		flags             string
	}{
		"token":       {secret: clusterSecret(tokenConfig, "server="+server+"/", "namespaces=b, a", "shard=0", "project=p", "clusterResources=true"), source: true},
		"password":    {secret: clusterSecret(`{"username":"u","password":"p"}`), source: true},
		"certificate": {secret: clusterSecret(certificate), source: true},
		"insecure, by a local proxy": {
			secret: clusterSecret(`{"bearerToken":"t","proxyUrl":"http://localhost:3128","tlsClientConfig":{"insecure":true}}`),
			source: true, flags: "--allow-loopback-servers --allow-insecure-tls",
		},
		"EKS":           {secret: clusterSecret(`{"awsAuthConfig":{"clusterName":"eks"},"tlsClientConfig":{"caData":"` + encode(pki.CA) + `"}}`), auth: eks, flags: cloud},
		"EKS by plugin": {secret: clusterSecret(plugin("argocd-k8s-auth", `"args":["aws","--cluster-name","eks"]`)), auth: eks, flags: cloud},
		"EKS in a region": {
			secret: clusterSecret(plugin("argocd-k8s-auth", `"args":["aws","--role-arn","r","--cluster-name","eks"],"env":{"AWS_REGION":"cn-north-1"}`)),
			auth:   &v1alpha1.Auth{AWS: &v1alpha1.AWSAuth{ClusterName: "eks", RoleARN: "r", Region: "cn-north-1"}}, flags: cloud,
		},
		"EKS with keys": {
			secret: clusterSecret(plugin("argocd-k8s-auth", `"args":["aws","--cluster-name","eks"],"env":{"AWS_REGION":"xx-east-1","AWS_ACCESS_KEY_ID":"a","AWS_SECRET_ACCESS_KEY":"b"}`)),
			source: true, flags: "--allow-exec=argocd-k8s-auth " + cloud,
		},
		"EKS with a profile's path": {
			secret: clusterSecret(`{"awsAuthConfig":{"clusterName":"eks","profile":"/mount/profile"}}`),
			auth:   &v1alpha1.Auth{AWS: &v1alpha1.AWSAuth{ClusterName: "eks", Profile: "/mount/profile"}}, flags: cloud,
		},
		"AKS with the stock file and host": {
			secret: clusterSecret(azure(`"AZURE_FEDERATED_TOKEN_FILE":"/var/run/secrets/azure/tokens/azure-identity-token","AZURE_AUTHORITY_HOST":"https://login.microsoftonline.com/"`)),
			source: true, flags: "--allow-exec=argocd-k8s-auth " + cloud,
		},
		"AKS with a password": {
			secret: clusterSecret(azure(`"AAD_USER_PRINCIPAL_NAME":"a","AAD_USER_PRINCIPAL_PASSWORD":"b"`)), source: true, flags: "--allow-exec=argocd-k8s-auth " + cloud,
		},
		"a query":          {secret: clusterSecret(tokenConfig, "server="+server+"?cluster=a"), source: true},
		"a newer key, off": {secret: clusterSecret(plugin("login", `"interactive":false`)), source: true, flags: "--allow-exec=login"},
		"GKE":              {secret: clusterSecret(plugin("argocd-k8s-auth", `"args":["gcp"]`)), auth: &v1alpha1.Auth{GCP: &v1alpha1.GCPAuth{}}, flags: cloud},
		"AKS": {
			secret: clusterSecret(plugin("argocd-k8s-auth", `"args":["azure"],"env":{"AAD_LOGIN_METHOD":"workloadidentity","AZURE_CLIENT_ID":"c"}`)),
			auth:   &v1alpha1.Auth{Azure: &v1alpha1.AzureAuth{ClientID: "c"}}, flags: cloud,
		},
		"AKS by another method": {
			secret: clusterSecret(plugin("argocd-k8s-auth", `"args":["azure"],"env":{"AAD_LOGIN_METHOD":"msi"}`)),
			source: true, flags: "--allow-exec=argocd-k8s-auth " + cloud,
		},
		"no credential": {secret: clusterSecret(`{"tlsClientConfig":{"caData":"` + encode(pki.CA) + `"}}`), auth: none, flags: cloud},
		"no config":     {secret: clusterSecret(""), auth: none, flags: cloud},
		"an ARN":        {secret: clusterSecret("", "server="+arn, "project=default"), auth: none, flags: "--allow-cloud-auth=" + arn},
		"an ARN, with the config that Argo CD adds": {
			secret: clusterSecret(`{"tlsClientConfig":{"insecure":false}}`, "server="+arn), auth: none, flags: "--allow-cloud-auth=" + arn,
		},
		"an ARN as in-cluster": {
			secret: clusterSecret("", "server="+arn, "name=in-cluster"), auth: none, flags: "--allow-in-cluster=fleet --allow-cloud-auth=" + arn,
		},
		"cluster info": {
			secret: clusterSecret(plugin("login", `"provideClusterInfo":true, "config": {"z": "0123", "a": [1, true, "yes"]}`)),
			source: true, flags: "--allow-exec=login",
		},
		"another plugin":                      {secret: clusterSecret(plugin("vault-login", `"args":["x"]`)), source: true, flags: "--allow-exec=vault-login"},
		"own cluster":                         {secret: clusterSecret("", own, "name=in-cluster"), inCluster: true, flags: "--allow-in-cluster=fleet"},
		"own cluster, an ignored certificate": {secret: clusterSecret(certificate, own), inCluster: true, flags: "--allow-in-cluster=fleet"},
		"own cluster, a token":                {secret: clusterSecret(tokenConfig, own), source: true, flags: "--allow-in-cluster=fleet"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			proposal, err := propose(c.secret)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(proposal.FleetCluster.Spec).To(And(HaveField("Auth", c.auth), HaveField("InCluster", c.inCluster)))
			g.Expect(proposal.Source != nil).To(Equal(c.source))
			g.Expect(strings.Join(proposal.Flags, " ")).To(Equal(c.flags))
			if !c.inCluster {
				g.Expect(adopt(proposal, c.secret).Data).To(Equal(c.secret.Data))
			}
		})
	}
}

func TestWhatWouldChangeIsRefused(t *testing.T) {
	expired := sourcetest.JWT(time.Now().Add(-time.Hour), time.Now())
	for reason, secret := range map[string]*corev1.Secret{
		"not JSON":                       clusterSecret("hidden-token"),
		"no name":                        clusterSecret(tokenConfig, "name="),
		"negative":                       clusterSecret(tokenConfig, "shard=-1"),
		"change its shard":               clusterSecret(tokenConfig, "shard=first"),
		"change its config":              clusterSecret(`{"bearerToken":"hidden-token","awsAuthConfig":{"clusterName":"eks"}}`),
		"https://":                       clusterSecret(tokenConfig, "server=http://prod.fleet.test"),
		"user name":                      clusterSecret(tokenConfig, "server=https://me:hidden-token@prod.fleet.test"),
		"execProviderConfig.interactive": clusterSecret(plugin("login", `"interactive":true`)),
		"tlsClientConfig.minVersion":     clusterSecret(`{"bearerToken":"hidden-token","tlsClientConfig":{"minVersion":"1.3"}}`),
		"has qps":                        clusterSecret(`{"BearerToken":"hidden-token","qps":50}`),
		"AZURE_FEDERATED_TOKEN_FILE":     clusterSecret(azure(`"AZURE_FEDERATED_TOKEN_FILE":"/var/run/secrets/kubernetes.io/serviceaccount/token"`)),
		"AZURE_AUTHORITY_HOST":           clusterSecret(azure(`"AZURE_AUTHORITY_HOST":"https://login.microsoftonline.com.example.com/"`)),
		"AWS_REGION":                     clusterSecret(plugin("argocd-k8s-auth", `"args":["aws","--cluster-name","a"],"env":{"AWS_REGION":"example.com/"}`)),
		"--allow-exec=COMMAND":           clusterSecret(plugin("ya29.hidden-token", `"args":["x"]`)),
		"has expired":                    clusterSecret(`{"bearerToken":"` + expired + `"}`),
	} {
		t.Run(reason, func(t *testing.T) {
			_, err := propose(secret)
			NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(reason), Not(ContainSubstring("hidden-token")))))
		})
	}
}

func TestMetadataIsCarriedButForThatOfTools(t *testing.T) {
	secret := clusterSecret(tokenConfig)
	secret.Labels["env"], secret.Labels["app.kubernetes.io/instance"] = "prod", "clusters"
	secret.Annotations = map[string]string{
		"domain": "example.com", "meta.helm.sh/release-name": "clusters", "memo": "log in with hidden-token",
		"example.com/backup": `{"data": {"config": "b2xkZXI="}}`,
	}
	proposal, err := propose(secret)
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(proposal.FleetCluster.Labels).To(Equal(map[string]string{"env": "prod"}))
	g.Expect(proposal.FleetCluster.Spec.Annotations).To(Equal(map[string]v1alpha1.AnnotationValue{"domain": "example.com"}))
	g.Expect(proposal.Notes).To(ConsistOf(HavePrefix("An Argo CD Application"), HavePrefix("Helm"), ContainSubstring("not declared: app.kubernetes.io/instance.")))
}

func TestNamesFitObjectsAndStayApart(t *testing.T) {
	var secrets []corev1.Secret
	for _, name := range []string{"arn:aws:eks:eu-west-1:111122223333:cluster/Prod", "a-b", "a_b", "東京"} {
		secrets = append(secrets, *clusterSecret("", "name="+name))
	}
	index := newSecretIndex(secrets)
	var names []string
	for i := range secrets {
		names = append(names, index.nameFor(&secrets[i]))
	}
	g := NewWithT(t)
	g.Expect(names).To(HaveExactElements("arn-aws-eks-eu-west-1-111122223333-cluster-prod", "a-b", MatchRegexp(`^a-b-\w{6}$`), "cluster"))
	g.Expect(index.checkUnique(&secrets[0])).To(MatchError(ContainSubstring("the same server")))
}

func TestOthersTextStaysText(t *testing.T) {
	const hostile = "\x1b[2J\nforged"
	secret := clusterSecret(tokenConfig)
	secret.OwnerReferences = []metav1.OwnerReference{{Kind: "Object", Name: hostile}}
	g := NewWithT(t)
	proposal, err := propose(secret)
	g.Expect(err).NotTo(HaveOccurred())
	proposal.Flags = []string{"--allow-exec=" + hostile}

	var messages strings.Builder
	r := report{Importer: Importer{Messages: &messages}}
	r.add(&adoption{Proposal: proposal, secret: secret})
	r.skip(secret, errors.New(hostile))
	r.finish()

	g.Expect(strings.Count(messages.String(), `\x1b[2J\nforged`)).To(Equal(4), messages.String())
}
