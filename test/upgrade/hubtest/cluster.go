package hubtest

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/url"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2" //nolint:revive // As in the specs that call this.
	. "github.com/onsi/gomega"    //nolint:revive // As in the specs that call this.
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// Server is another loopback address of the hub's API server, which can so stand in for a whole fleet.
type Server struct {
	URL string
	// Connections counts those accepted so far.
	Connections atomic.Int64
}

// NewServer returns a Server that ends with the calling node.
func (h *Hub) NewServer() *Server {
	GinkgoHelper()
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	DeferCleanup(listener.Close)
	server, address := &Server{URL: "https://" + listener.Addr().String()}, Must(url.Parse(h.Server)).Host
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			server.Connections.Add(1)
			go relay(conn, address)
		}
	}()
	return server
}

func relay(conn net.Conn, address string) {
	defer conn.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, conn)
	}()
	_, _ = io.Copy(conn, server)
}

// Admin is the account whose tokens AdminLogin returns.
var Admin = testenv.Account{Namespace: Namespace, Name: "admin"}

// AdminLogin returns a new token that may do anything.
func (h *Hub) AdminLogin() *clientcmdapi.AuthInfo {
	GinkgoHelper()
	_, err := h.Clientset.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "fleet-admin"},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: Admin.Namespace, Name: Admin.Name}},
	}, metav1.CreateOptions{})
	Expect(client.IgnoreAlreadyExists(err)).To(Succeed())
	return &clientcmdapi.AuthInfo{Token: Must(h.Token(ctx, Admin))}
}

// KubeconfigFor returns a kubeconfig that trusts the hub's CA.
func (h *Hub) KubeconfigFor(server string, login *clientcmdapi.AuthInfo) []byte {
	GinkgoHelper()
	return Must(clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"default": {Server: server, CertificateAuthorityData: h.CA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"default": login},
		Contexts:       map[string]*clientcmdapi.Context{"default": {Cluster: "default", AuthInfo: "default"}},
		CurrentContext: "default",
	}))
}

// PutSource creates or replaces a source Secret.
func (h *Hub) PutSource(name string, kubeconfig []byte) {
	GinkgoHelper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name}}
	Must(controllerutil.CreateOrUpdate(ctx, h.Client, secret, func() error {
		secret.Data = map[string][]byte{"kubeconfig": kubeconfig}
		return nil
	}))
}

// RegisterByHand creates an Argo CD cluster Secret as a person would.
func (h *Hub) RegisterByHand(name, server, annotations string) client.Object {
	GinkgoHelper()
	return h.Create(fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {namespace: argocd, name: %s, labels: {argocd.argoproj.io/secret-type: cluster, legacy: kept}, annotations: {%s}}
stringData: {name: %[1]s, server: %[3]q, config: '{"bearerToken": %q, "tlsClientConfig": {"caData": %q}}'}`,
		name, annotations, server, h.AdminLogin().Token, base64.StdEncoding.EncodeToString(h.CA)))
}
