package testenv

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// AdminGroup is the group whose members may do anything.
const AdminGroup = "system:masters"

// KeyPair is a certificate and its key, in PEM.
type KeyPair struct {
	Cert, Key []byte
}

// Account names a ServiceAccount.
type Account struct {
	Namespace, Name string
}

// User returns the name by which the API server knows the account.
func (a Account) User() string { return "system:serviceaccount:" + a.Namespace + ":" + a.Name }

// Token returns a new token for the account, good for a day. The account is created if need be; deleting it
// revokes the token.
func (c *ControlPlane) Token(ctx context.Context, account Account) (string, error) {
	accounts := c.Clientset.CoreV1().ServiceAccounts(account.Namespace)
	_, err := accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: account.Name}}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return "", fmt.Errorf("creating %s: %w", account.User(), err)
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * time.Hour / time.Second))}}
	issued, err := accounts.CreateToken(ctx, account.Name, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("requesting a token for %s: %w", account.User(), err)
	}
	return issued.Status.Token, nil
}

// ClientCertificate returns a new certificate that the API server accepts as user.
func (c *ControlPlane) ClientCertificate(user string, groups ...string) (KeyPair, error) {
	c.users.Lock()
	defer c.users.Unlock()
	added, err := c.plane.AddUser(envtest.User{Name: user, Groups: groups}, nil)
	if err != nil {
		return KeyPair{}, err
	}
	return KeyPair{Cert: added.Config().CertData, Key: added.Config().KeyData}, nil
}

// TokenKubeconfig returns a self-contained kubeconfig that logs in with token.
func (c *ControlPlane) TokenKubeconfig(token string) ([]byte, error) {
	return Kubeconfig(c.endpoint(), clientcmdapi.AuthInfo{Token: token})
}

// CertificateKubeconfig returns a self-contained kubeconfig that logs in with pair.
func (c *ControlPlane) CertificateKubeconfig(pair KeyPair) ([]byte, error) {
	return Kubeconfig(c.endpoint(), clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key})
}

// KubeconfigFile returns the path of a new kubeconfig that logs in as account.
func (c *ControlPlane) KubeconfigFile(ctx context.Context, account Account) (string, error) {
	return c.kubeconfigFile(ctx, account, nil)
}

func (c *ControlPlane) kubeconfigFile(ctx context.Context, account Account, proxy *httptest.Server) (string, error) {
	token, err := c.Token(ctx, account)
	if err != nil {
		return "", err
	}
	endpoint := c.endpoint()
	if proxy != nil {
		endpoint = clientcmdapi.Cluster{Server: proxy.URL, CertificateAuthorityData: CAOf(proxy)}
	}
	kubeconfig, err := Kubeconfig(endpoint, clientcmdapi.AuthInfo{Token: token})
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(c.Dir, account.Name+"-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "kubeconfig")
	return path, os.WriteFile(path, kubeconfig, 0o600)
}

func (c *ControlPlane) endpoint() clientcmdapi.Cluster {
	return clientcmdapi.Cluster{Server: c.Server, CertificateAuthorityData: c.CA}
}

// Kubeconfig returns a kubeconfig with one cluster and one user.
func Kubeconfig(cluster clientcmdapi.Cluster, user clientcmdapi.AuthInfo) ([]byte, error) {
	const name = "testenv"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: &cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: &user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}
