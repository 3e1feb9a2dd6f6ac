package harness

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// CAHost is the name under which a ClusterWithCA presents its CA's certificate.
const CAHost = "localhost"

// ClusterWithCA is a control plane with one CA for the server and its clients, as kubeadm makes it.
// Whoever has the CA can mint a kubeconfig. envtest keeps the keys of its own CAs to itself.
type ClusterWithCA struct {
	*testenv.ControlPlane
	Authority testenv.KeyPair
}

// StartClusterWithCA starts one more control plane, which the caller stops.
func (w *World) StartClusterWithCA(ctx context.Context) (*ClusterWithCA, error) {
	dir, err := os.MkdirTemp(w.Hub.Dir, "ca-")
	if err != nil {
		return nil, err
	}
	c := &ClusterWithCA{}
	c.Authority, err = writeCA(dir)
	if err != nil {
		return nil, err
	}
	sni := "--tls-sni-cert-key=" + filepath.Join(dir, corev1.TLSCertKey) + "," + filepath.Join(dir, corev1.TLSPrivateKeyKey) + ":" + CAHost
	c.ControlPlane, err = testenv.Start(ctx, testenv.Options{APIServerFlags: []string{sni}})
	if err != nil {
		return nil, err
	}
	if err := c.trustClients(ctx); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// trustClients adds the CA to envtest's, and waits for the API server to read that file again.
func (c *ClusterWithCA) trustClients(ctx context.Context) error {
	file, err := os.OpenFile(filepath.Join(c.Dir, "client-cert-auth-ca.crt"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(c.Authority.Cert)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	config := &rest.Config{Host: c.Server, TLSClientConfig: rest.TLSClientConfig{
		ServerName: CAHost, CAData: c.Authority.Cert, CertData: c.Authority.Cert, KeyData: c.Authority.Key,
	}}
	var last error
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		// A client offers its certificate only to a server that names its CA, so each try needs a new connection.
		httpClient, err := rest.HTTPClientFor(config)
		if err != nil {
			return false, err
		}
		defer utilnet.CloseIdleConnectionsFor(httpClient.Transport)
		api, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
		if err != nil {
			return false, err
		}
		last = api.RESTClient().Get().AbsPath("/api").Do(ctx).Error()
		return last == nil, nil
	})
	return errors.Join(err, last)
}

// writeCA writes tls.crt and tls.key: a new CA, which is also a certificate for CAHost.
func writeCA(dir string) (pair testenv.KeyPair, err error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return pair, err
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: CAHost}, key)
	if err != nil {
		return pair, err
	}
	pair.Cert, err = cert.EncodeCertificates(certificate)
	if err != nil {
		return pair, err
	}
	pair.Key, err = keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return pair, err
	}
	return pair, errors.Join(
		os.WriteFile(filepath.Join(dir, corev1.TLSCertKey), pair.Cert, 0o600),
		os.WriteFile(filepath.Join(dir, corev1.TLSPrivateKeyKey), pair.Key, 0o600),
	)
}
