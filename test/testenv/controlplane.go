// Package testenv runs real control planes with envtest, and the operator against them, as child processes on loopback.
//
// It knows no test framework, so that tests, benchmarks and the demo can share it. It keeps to long-stable parts
// of envtest and client-go, because test/e2e compiles it against the older versions that Argo CD needs.
package testenv

import (
	"context"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// servingKeyFile is where envtest expects the API server's key. It signs service accounts' tokens too.
const servingKeyFile = "apiserver.key"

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
	// Client uses Config too. It knows Kubernetes' kinds and the operator's, and has no cache.
	Client client.WithWatch
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string
	// Dir holds the data, keys and logs. Stop removes it.
	Dir string

	root   string // of the repository
	assets string
	plane  envtest.ControlPlane
	log    *os.File   // of both servers
	users  sync.Mutex // envtest's CA is not safe for concurrent use
}

// Start returns a control plane that is ready for requests. It runs until Stop, whatever becomes of ctx.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	log.SetLogger(logr.Discard()) // Without a logger, controller-runtime prints a stack trace. One that is already set stays.
	root, err := Root()
	if err != nil {
		return nil, err
	}
	assets, err := Assets(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "fleetcluster-")
	if err != nil {
		return nil, err
	}
	c := &ControlPlane{Dir: dir, root: root, assets: assets}
	if err := c.start(ctx, options); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Stop kills the control plane and removes its files.
func (c *ControlPlane) Stop() error {
	_ = c.log.Close() // fails only if it is not open
	return errors.Join(c.plane.Stop(), os.RemoveAll(c.Dir))
}

// StopAPIServer kills the API server, as a crash would. etcd keeps the data.
func (c *ControlPlane) StopAPIServer() {
	_ = c.plane.APIServer.Stop() // server.sh answers with SIGKILL, so this fails only if the server is gone
}

// StartAPIServer brings the API server back after StopAPIServer, at the same address, and waits until it is ready.
func (c *ControlPlane) StartAPIServer(ctx context.Context) error {
	if err := c.plane.APIServer.Start(); err != nil {
		return withLog(err, c.log.Name())
	}
	return c.awaitReady(ctx)
}

func (c *ControlPlane) start(ctx context.Context, options Options) error {
	if err := c.configure(options); err != nil {
		return err
	}
	if err := c.plane.Start(); err != nil {
		return withLog(err, c.log.Name())
	}
	if err := c.addAdministrator(); err != nil {
		return err
	}
	return c.awaitReady(ctx)
}

func (c *ControlPlane) addAdministrator() error {
	admin, err := c.plane.AddUser(envtest.User{Name: "admin", Groups: []string{AdminGroup}}, &rest.Config{QPS: -1})
	if err != nil {
		return err
	}
	c.Config = admin.Config()
	c.Config.Host = strings.TrimSuffix(c.Config.Host, "/")
	c.Server = c.Config.Host
	c.CA = c.Config.CAData
	c.Clientset, err = kubernetes.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	kubeconfig, err := admin.KubeConfig()
	if err != nil {
		return err
	}
	c.Kubeconfig = c.path("admin.kubeconfig")
	return os.WriteFile(c.Kubeconfig, kubeconfig, 0o600)
}

func (c *ControlPlane) configure(options Options) error {
	var err error
	c.log, err = os.Create(c.path("control-plane.log"))
	if err != nil {
		return err
	}
	// envtest's own certificate lacks the name by which Argo CD reaches the cluster that it runs in.
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"localhost", "kubernetes.default.svc"})
	if err != nil {
		return err
	}
	c.plane.Etcd = &envtest.Etcd{
		Path: c.path("etcd"), DataDir: c.path("etcd-data"), Out: c.log, Err: c.log, StartTimeout: startTimeout,
	}
	c.plane.Etcd.Configure().Enable("unsafe-no-fsync") // envtest looks for it in --help, which omits it.
	c.plane.APIServer = &envtest.APIServer{
		Path: c.path("kube-apiserver"), CertDir: c.Dir, Out: c.log, Err: c.log, StartTimeout: startTimeout,
	}
	_, c.plane.APIServer.CA = pem.Decode(chain) // The CA follows the server's certificate.

	flags := c.plane.APIServer.Configure().
		// A loopback address may be advertised only while nothing publishes it as an endpoint.
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("service-account-key-file", c.path(servingKeyFile)).Set("service-account-signing-key-file", c.path(servingKeyFile)).
		Disable("disable-admission-plugins")
	if options.Audit {
		flags.Set("audit-policy-file", c.path(auditPolicyFile)).Set("audit-log-path", c.path(auditLogFile)).
			Set("audit-log-maxsize", "100000") // megabytes: never rotate
	}
	for _, flag := range options.APIServerFlags {
		if name, value, found := strings.Cut(strings.TrimPrefix(flag, "--"), "="); found {
			flags.Append(name, value)
		} else {
			flags.Enable(name)
		}
	}
	script := filepath.Join(c.root, "test", "testenv", "server.sh")
	return errors.Join(
		os.Symlink(c.assets, c.path("assets")),
		os.Symlink(script, c.plane.Etcd.Path),
		os.Symlink(script, c.plane.APIServer.Path),
		os.WriteFile(c.path("apiserver.crt"), chain, 0o600),
		os.WriteFile(c.path(servingKeyFile), key, 0o600),
		os.WriteFile(c.path(auditPolicyFile), []byte(auditPolicy), 0o600),
	)
}

// awaitReady waits for what can lag behind the health check that envtest waits for.
func (c *ControlPlane) awaitReady(ctx context.Context) error {
	api := c.Clientset.CoreV1().RESTClient()
	return retry(ctx, func(ctx context.Context) error {
		return errors.Join(api.Get().AbsPath("/readyz").Do(ctx).Error(), api.Get().Resource("namespaces").Name("default").Do(ctx).Error())
	})
}

// retry calls try until it succeeds. If it never does, the error includes its last.
func retry(ctx context.Context, try func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		last = try(ctx)
		return last == nil, nil
	})
	return errors.Join(err, last)
}

func (c *ControlPlane) path(name string) string { return filepath.Join(c.Dir, name) }
