package contract

import (
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

const (
	server = "https://prod.example.com:6443"
	plugin = "example-login"
)

var (
	pki   = sourcetest.NewPKI()
	rules = registration.Rules{
		ArgoCDNamespaces: []string{"argocd"},
		AllowInsecureTLS: true,
		AllowInCluster:   []string{"clusters"},
		AllowExec:        []string{plugin},
		AllowCloudAuth:   []string{"*.example.com", "arn:aws:eks:*:111122223333:cluster/*"},
	}
)

// declaration is what a user applies, and the client that they mean Argo CD to build from it.
type declaration struct {
	spec   v1alpha1.FleetClusterSpec
	source map[string][]byte
	want   rest.Config
}

func (d declaration) fleetCluster() *v1alpha1.FleetCluster {
	return &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "clusters", Name: "prod"}, Spec: d.spec}
}

// refused is whether the declaration would send Argo CD's own identity to a server that is not verified.
func (d declaration) refused() bool { return d.spec.Auth != nil && d.want.Insecure }

// authKinds has each way to authenticate. Each sets every field that it can, since fields_test.go counts them.
var authKinds = map[string]func(cluster sourcetest.Cluster, secret string) declaration{
	"token": func(cluster sourcetest.Cluster, secret string) declaration {
		return declare(cluster, sourcetest.User{Token: secret}, rest.Config{BearerToken: secret})
	},
	"password": func(cluster sourcetest.Cluster, secret string) declaration {
		return declare(cluster, sourcetest.User{Username: "admin", Password: secret}, rest.Config{Username: "admin", Password: secret})
	},
	"certificate": func(cluster sourcetest.Cluster, _ string) declaration {
		return declare(cluster, pki.User(), rest.Config{TLSClientConfig: rest.TLSClientConfig{CertData: pki.Cert, KeyData: pki.Key}})
	},
	"certificate and token": func(cluster sourcetest.Cluster, secret string) declaration {
		user := pki.User()
		user.Token = secret
		return declare(cluster, user, rest.Config{BearerToken: secret, TLSClientConfig: rest.TLSClientConfig{CertData: pki.Cert, KeyData: pki.Key}})
	},
	"exec": func(cluster sourcetest.Cluster, secret string) declaration {
		user := sourcetest.ExecUser(plugin, "token", "--secret", secret)
		user.Exec.Env = []clientcmdv1.ExecEnvVar{{Name: "TENANT", Value: secret}, {Name: "REGION", Value: "eu"}}
		user.Exec.InstallHint = "add it to Argo CD's image"
		return declare(cluster, user, rest.Config{ExecProvider: &clientcmdapi.ExecConfig{
			APIVersion:      sourcetest.ExecAPIVersion,
			Command:         plugin,
			Args:            []string{"token", "--secret", secret},
			Env:             []clientcmdapi.ExecEnvVar{{Name: "TENANT", Value: secret}, {Name: "REGION", Value: "eu"}},
			InstallHint:     "add it to Argo CD's image",
			InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}})
	},
	"aws": cloudLogin(
		v1alpha1.Auth{AWS: &v1alpha1.AWSAuth{ClusterName: "prod", RoleARN: "arn:aws:iam::1:role/argocd", Profile: "fleet"}},
		[]string{"aws", "--cluster-name", "prod", "--role-arn", "arn:aws:iam::1:role/argocd", "--profile", "fleet"}, nil),
	"none": func(cluster sourcetest.Cluster, secret string) declaration {
		user := pki.User()
		user.Token = secret
		d := declare(cluster, user, rest.Config{})
		d.spec.Auth = &v1alpha1.Auth{None: &v1alpha1.NoAuth{}}
		return d
	},
	"gcp": cloudLogin(v1alpha1.Auth{GCP: &v1alpha1.GCPAuth{}}, []string{"gcp"}, nil),
	"azure": cloudLogin(
		v1alpha1.Auth{Azure: &v1alpha1.AzureAuth{ClientID: "client", TenantID: "tenant", ServerID: "server", Environment: "AzureChinaCloud"}},
		[]string{"azure"}, []clientcmdapi.ExecEnvVar{
			{Name: "AAD_ENVIRONMENT_NAME", Value: "AzureChinaCloud"},
			{Name: "AAD_LOGIN_METHOD", Value: "workloadidentity"},
			{Name: "AAD_SERVER_APPLICATION_ID", Value: "server"},
			{Name: "AZURE_CLIENT_ID", Value: "client"},
			{Name: "AZURE_TENANT_ID", Value: "tenant"},
		}),
}

// cloudLogin's source has a certificate and a token. Either, if it were passed on, would win over Argo CD's plugin.
func cloudLogin(auth v1alpha1.Auth, args []string, env []clientcmdapi.ExecEnvVar) func(sourcetest.Cluster, string) declaration {
	return func(cluster sourcetest.Cluster, secret string) declaration {
		user := pki.User()
		user.Token = secret
		d := declare(cluster, user, rest.Config{ExecProvider: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1beta1", Command: "argocd-k8s-auth", Args: args, Env: env,
			InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}})
		d.spec.Auth = &auth
		return d
	}
}

// endpoints has each way to reach a server.
var endpoints = map[string]sourcetest.Cluster{
	"verified": pki.Cluster(server),
	"insecure": {Server: server, InsecureSkipTLSVerify: true},
	"proxied": {
		Server: server, CertificateAuthorityData: pki.CA, TLSServerName: "api.example.com",
		ProxyURL: "socks5://proxy.example.com:1080", DisableCompression: true,
	},
}

// everyPairing returns each auth kind at each endpoint, by name.
func everyPairing() map[string]declaration {
	all := map[string]declaration{}
	for how, login := range authKinds {
		for where, cluster := range endpoints {
			all[how+", "+where] = login(cluster, "made-up")
		}
	}
	return all
}

// declare completes want, which holds the credential, with the cluster's settings.
func declare(cluster sourcetest.Cluster, user sourcetest.User, want rest.Config) declaration {
	want.Host = strings.TrimRight(cluster.Server, "/")
	want.CAData, want.ServerName, want.Insecure = cluster.CertificateAuthorityData, cluster.TLSServerName, cluster.InsecureSkipTLSVerify
	want.Proxy, want.DisableCompression = proxy(cluster.ProxyURL), cluster.DisableCompression
	return declaration{
		spec:   v1alpha1.FleetClusterSpec{SecretRef: &v1alpha1.SecretReference{Name: "source"}},
		source: map[string][]byte{"kubeconfig": sourcetest.Kubeconfig(cluster, user)},
		want:   want,
	}
}

func proxy(address string) func(*http.Request) (*url.URL, error) {
	if address == "" {
		return nil
	}
	return func(*http.Request) (*url.URL, error) { return url.Parse(address) }
}
