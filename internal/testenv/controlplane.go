// Package testenv runs real control planes, and the operator against them, as child processes on loopback.
//
// It knows no test framework, so that tests, benchmarks and the demo can share it. It keeps to long-stable parts
// of client-go, because test/e2e compiles it against the older version that Argo CD needs.
package testenv

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Options configure a control plane. The zero value is ready to use.
type Options struct {
	// Audit records the requests of service accounts, for ControlPlane.Audit.
	Audit bool
	// APIServerFlags are added to, and override, the flags of kube-apiserver.
	APIServerFlags []string
}

// ControlPlane is an etcd and a kube-apiserver with RBAC. No controllers run beside them: nothing collects
// garbage, and a namespace is never fully deleted.
type ControlPlane struct {
	// Server is the API server's URL.
	Server string
	// CA is the PEM certificate that signed the API server's.
	CA []byte
	// Config is an administrator's, without a rate limit.
	Config *rest.Config
	// Clientset uses Config.
	Clientset kubernetes.Interface
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string
	// Dir holds the data, keys and logs. Stop removes it.
	Dir string

	assets         string
	authority      *authority
	apiServerFlags []string
	etcd           *Process
	apiServer      *Process
}

// Start returns a control plane that is ready for requests. It runs until Stop, whatever becomes of ctx.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	assets, err := Assets(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "fleetcluster-")
	if err != nil {
		return nil, err
	}
	c := &ControlPlane{Dir: dir, assets: assets}
	if err := c.start(ctx, options); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Stop ends the control plane and removes its files.
func (c *ControlPlane) Stop() error {
	// The data is about to go, so there is nothing to shut down gracefully for.
	for _, p := range []*Process{c.apiServer, c.etcd} {
		if p != nil {
			p.Kill()
		}
	}
	return os.RemoveAll(c.Dir)
}

// StopAPIServer ends the API server as a crash would. etcd keeps the data.
func (c *ControlPlane) StopAPIServer() { c.apiServer.Kill() }

// StartAPIServer brings the API server back after StopAPIServer, at the same address, and waits until it is ready.
func (c *ControlPlane) StartAPIServer(ctx context.Context) error {
	client, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	if c.apiServer, err = c.run("kube-apiserver", c.apiServerFlags...); err != nil {
		return err
	}
	if err := c.apiServer.WaitFor(ctx, client, c.Server+"/readyz"); err != nil {
		return err
	}
	// The built-in namespaces can lag behind readiness.
	return c.apiServer.WaitFor(ctx, client, c.Server+"/api/v1/namespaces/default")
}

func (c *ControlPlane) start(ctx context.Context, options Options) error {
	addresses, err := FreeAddresses(3)
	if err != nil {
		return err
	}
	etcdURL, peerURL, address := "http://"+addresses[0], "http://"+addresses[1], addresses[2]
	c.Server = "https://" + address

	if err := c.createCredentials(); err != nil {
		return err
	}
	if err := c.configureAPIServer(address, etcdURL, options); err != nil {
		return err
	}
	if err := c.startEtcd(ctx, etcdURL, peerURL); err != nil {
		return err
	}
	return c.StartAPIServer(ctx)
}

func (c *ControlPlane) createCredentials() (err error) {
	if c.authority, err = newAuthority(); err != nil {
		return err
	}
	c.CA, c.Kubeconfig = c.authority.pem, c.path("admin.kubeconfig")
	serving, err := c.authority.issueServing()
	if err != nil {
		return err
	}
	admin, err := c.ClientCertificate("admin", AdminGroup)
	if err != nil {
		return err
	}
	kubeconfig, err := c.CertificateKubeconfig(admin)
	if err != nil {
		return err
	}
	c.Config = &rest.Config{
		Host:            c.Server,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.CA, CertData: admin.Cert, KeyData: admin.Key},
		QPS:             -1,
	}
	if c.Clientset, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(c.path("ca.crt"), c.CA, 0o600),
		os.WriteFile(c.path("serving.crt"), serving.Cert, 0o600),
		os.WriteFile(c.path("serving.key"), serving.Key, 0o600),
		os.WriteFile(c.Kubeconfig, kubeconfig, 0o600),
	)
}

func (c *ControlPlane) configureAPIServer(address, etcdURL string, options Options) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	c.apiServerFlags = []string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=" + host,
		"--secure-port=" + port,
		// A loopback address may be advertised only while nothing publishes it as an endpoint.
		"--advertise-address=" + host,
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.0.0.0/24",
		"--authorization-mode=RBAC",
		"--client-ca-file=" + c.path("ca.crt"),
		"--tls-cert-file=" + c.path("serving.crt"),
		"--tls-private-key-file=" + c.path("serving.key"),
		"--service-account-issuer=" + c.Server,
		"--service-account-key-file=" + c.path("serving.key"),
		"--service-account-signing-key-file=" + c.path("serving.key"),
	}
	if options.Audit {
		if err := os.WriteFile(c.path(auditPolicyFile), []byte(auditPolicy), 0o600); err != nil {
			return err
		}
		c.apiServerFlags = append(c.apiServerFlags,
			"--audit-policy-file="+c.path(auditPolicyFile),
			"--audit-log-path="+c.path(auditLogFile),
			"--audit-log-maxsize=100000", // megabytes: never rotate
		)
	}
	c.apiServerFlags = append(c.apiServerFlags, options.APIServerFlags...)
	return nil
}

func (c *ControlPlane) startEtcd(ctx context.Context, clientURL, peerURL string) (err error) {
	c.etcd, err = c.run("etcd",
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+clientURL,
		"--advertise-client-urls="+clientURL,
		"--listen-peer-urls="+peerURL,
		"--unsafe-no-fsync",
	)
	if err != nil {
		return err
	}
	return c.etcd.WaitFor(ctx, http.DefaultClient, clientURL+"/health")
}

func (c *ControlPlane) run(program string, flags ...string) (*Process, error) {
	return StartProcess(exec.Command(filepath.Join(c.assets, program), flags...), c.Dir)
}

func (c *ControlPlane) path(name string) string { return filepath.Join(c.Dir, name) }
