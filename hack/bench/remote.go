package main

import (
	"context"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

const kubeconfigKey = "kubeconfig"

// remote is a second API server, which answers for every cluster of the fleet.
type remote struct {
	*testenv.ControlPlane
	admin testenv.KeyPair
}

func startRemote(ctx context.Context) (*remote, error) {
	plane, err := testenv.Start(ctx, testenv.Options{})
	if err != nil {
		return nil, err
	}
	r := &remote{ControlPlane: plane}
	r.admin, err = plane.ClientCertificate("fleet", testenv.AdminGroup)
	return r, err
}

// kubeconfig has a CA, a client certificate and a token, as on AKS. Argo CD tells the clusters apart by the query.
func (r *remote) kubeconfig(cluster, token string) []byte {
	return sourcetest.Kubeconfig(
		sourcetest.Cluster{Server: r.Server + "?cluster=" + cluster, CertificateAuthorityData: r.CA},
		sourcetest.User{ClientCertificateData: r.admin.Cert, ClientKeyData: r.admin.Key, Token: token},
	)
}

// checkCredential is the least check of a source: one empty list, over a new connection.
func checkCredential(ctx context.Context, source *corev1.Secret) error {
	config, err := clientcmd.RESTConfigFromKubeConfig(source.Data[kubeconfigKey])
	if err != nil {
		return err
	}
	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return err
	}
	connections := &http.Transport{TLSClientConfig: tlsConfig}
	defer connections.CloseIdleConnections()
	authenticated, err := rest.HTTPWrappersForConfig(config, connections)
	if err != nil {
		return err
	}
	core, err := corev1client.NewForConfigAndClient(config, &http.Client{Transport: authenticated})
	if err != nil {
		return err
	}
	_, err = core.ConfigMaps(metav1.NamespaceAll).List(ctx, metav1.ListOptions{ResourceVersion: "0", FieldSelector: "metadata.name=none"})
	return err
}
