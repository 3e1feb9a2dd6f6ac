package sourcetest

import (
	"cmp"
	"encoding/base64"
	"time"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"
)

type (
	// Cluster is the body of a kubeconfig's cluster entry.
	Cluster = clientcmdv1.Cluster
	// User is the body of a kubeconfig's user entry.
	User = clientcmdv1.AuthInfo
)

// Context is a cluster, a user and the context that joins them, all under one name.
type Context struct {
	// Name is "default" when empty.
	Name    string
	Cluster Cluster
	User    User
}

// Kubeconfig returns a kubeconfig with one context, which is the current one.
func Kubeconfig(cluster Cluster, user User) []byte {
	return Merged("default", Context{Cluster: cluster, User: user})
}

// Merged returns a kubeconfig with the contexts in the given order. current may be empty.
func Merged(current string, contexts ...Context) []byte {
	config := clientcmdv1.Config{APIVersion: "v1", Kind: "Config", CurrentContext: current}
	for _, c := range contexts {
		name := cmp.Or(c.Name, "default")
		config.Clusters = append(config.Clusters, clientcmdv1.NamedCluster{Name: name, Cluster: c.Cluster})
		config.AuthInfos = append(config.AuthInfos, clientcmdv1.NamedAuthInfo{Name: name, AuthInfo: c.User})
		config.Contexts = append(config.Contexts, clientcmdv1.NamedContext{Name: name, Context: clientcmdv1.Context{Cluster: name, AuthInfo: name}})
	}
	return must(yaml.Marshal(config))
}

// Cluster returns a cluster at server that has p's CA.
func (p PKI) Cluster(server string) Cluster {
	return Cluster{Server: server, CertificateAuthorityData: p.CA}
}

// User returns a user who logs in with p's client certificate.
func (p PKI) User() User { return User{ClientCertificateData: p.Cert, ClientKeyData: p.Key} }

// ExecAPIVersion is the apiVersion of ExecUser's plugin.
const ExecAPIVersion = "client.authentication.k8s.io/v1beta1"

// ExecUser returns a user who logs in through a credential plugin.
func ExecUser(command string, args ...string) User {
	return User{Exec: &clientcmdv1.ExecConfig{APIVersion: ExecAPIVersion, Command: command, Args: args}}
}

// EKSToken returns a token in EKS's format, dated signedAt, with no valid signature.
func EKSToken(signedAt time.Time) string {
	url := "https://sts.example.com/?Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Date=" +
		signedAt.UTC().Format("20060102T150405Z") + "&X-Amz-Expires=60&X-Amz-Signature=unsigned"
	return "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(url))
}
