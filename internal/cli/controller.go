package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	goruntime "runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/leaderelection"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/controllers"
	"fleetcluster.dev/fleetcluster/internal/hub/preflight"
	"fleetcluster.dev/fleetcluster/internal/options"
)

// gcPercent is a quarter of Go's default. The heap is mostly cache, and the operator mostly idle.
const gcPercent = 25

// cacheSyncTimeout is long, as a restart would only begin a large hub's lists again.
const cacheSyncTimeout = 15 * time.Minute

// renewDeadline is how long a leader may fail to renew its lease before it exits.
const renewDeadline = 10 * time.Second

type controllerCommand struct {
	options        options.Controller
	hub            hubFlags
	leaderElect    bool
	leaseNamespace string
	leaseName      string
	metricsAddress string
	healthAddress  string
	pprofAddress   string
	log            zap.Options
}

func newControllerCommand() *cobra.Command {
	var c controllerCommand
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Run the operator",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	bindRules(flags, &c.options.Rules)
	flags.StringVar(&c.hub.kubeconfig, "kubeconfig", "", "the hub's kubeconfig (default: $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringSliceVar((*[]string)(&c.options.WatchNamespaces), "watch-namespace", nil,
		"watch only `NAMESPACE`, and need no cluster-wide permission (repeatable; default: all)")
	flags.IntVar(&c.options.Concurrency, "concurrency", 8, "how many FleetClusters to work on at once")
	flags.DurationVar(&c.options.ProbeInterval, "probe-interval", 3*time.Minute,
		"how often to try the credential that Argo CD holds; 0 turns off probes and checked rotation")
	flags.DurationVar(&c.options.Rules.ApplicationWait, "application-wait", 5*time.Minute,
		"how long a wait for Applications lasts before it is reported as Stalled; it goes on until they go, or it is approved")
	flags.DurationVar(&c.options.GoneAfter, "gone-after", 5*time.Minute,
		"how long a cluster must be silent before it counts as destroyed")
	c.bindElection(flags)
	flags.StringVar(&c.metricsAddress, "metrics-bind-address", ":8080", "where to serve /metrics; 0 is off")
	flags.StringSliceVar((*[]string)(&c.options.MetricsLabels), "metrics-label", nil,
		"put each cluster's label `KEY` on the metric fleetcluster_info, as label_KEY (repeatable)")
	flags.StringVar(&c.healthAddress, "health-probe-bind-address", ":8081", "where to serve /healthz and /readyz; 0 is off")
	flags.StringVar(&c.pprofAddress, "pprof-bind-address", "0", "where to serve /debug/pprof, with no login; 0 is off")

	logFlags := flag.NewFlagSet("log", flag.ContinueOnError)
	c.log.BindFlags(logFlags)
	flags.AddGoFlagSet(logFlags)
	return cmd
}

func (c *controllerCommand) bindElection(flags *pflag.FlagSet) {
	flags.BoolVar(&c.leaderElect, "leader-elect", false,
		"write only while holding a lease; needed for more than one replica")
	flags.StringVar(&c.leaseNamespace, "leader-election-namespace", "", "the lease's namespace (default: the pod's)")
	flags.StringVar(&c.leaseName, "leader-election-id", options.DefaultLeaseName, "the lease's name")
}

func (c *controllerCommand) run(ctx context.Context) error {
	if err := c.check(); err != nil {
		return err
	}
	// client-go logs whole requests and replies from level 8 on, Secrets included.
	logger := capVerbosity(zap.New(zap.UseFlagOptions(&c.log)), 7)
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)

	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if c.pprofAddress == "0" {
		goruntime.MemProfileRate = 0 // Nobody could read the profile, whose tables take 2 MiB.
	}

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()

	config, err := c.hub.config()
	if err != nil {
		return err
	}
	config.DisableCompression = true // The hub is near, and gzip would cost both ends more than it saves.

	checker, err := c.checkHub(ctx, config)
	if ctx.Err() != nil {
		return nil // It was asked to stop.
	}
	if err != nil {
		return err
	}
	ready := &readiness{}
	mgr, err := c.newManager(config, ready)
	if err != nil {
		return err
	}
	ready.inputs, err = controllers.Setup(ctx, mgr, c.options)
	if err != nil {
		return fmt.Errorf("setting up the controller: %w", err)
	}
	if c.options.Uninstalling {
		if err := mgr.Add(manager.RunnableFunc(checker.AwaitUninstall)); err != nil {
			return err
		}
	}
	logger.Info("Starting", "version", buildVersion(), "argocdNamespaces", c.options.Rules.ArgoCDNamespaces)
	return mgr.Start(ctx)
}

// podNamespaceFile is where the kubelet tells a pod its namespace.
const podNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// checkHub fails unless the hub has this version's CRDs and RBAC.
func (c *controllerCommand) checkHub(ctx context.Context, config *rest.Config) (*preflight.Checker, error) {
	install := preflight.Install{
		ArgoCDNamespaces: c.options.Rules.ArgoCDNamespaces,
		WatchNamespaces:  c.options.WatchNamespaces,
	}
	if c.leaderElect {
		if c.leaseNamespace == "" {
			namespace, err := os.ReadFile(podNamespaceFile)
			if err != nil {
				return nil, fmt.Errorf("outside a pod, --leader-elect needs --leader-election-namespace: %w", err)
			}
			c.leaseNamespace = string(namespace)
		}
		install.LeaseNamespace = c.leaseNamespace
	}
	checker, err := preflight.New(config, install)
	if err != nil {
		return nil, err
	}
	result, err := checker.Check(ctx)
	for _, role := range result.MissingRoles {
		ctrl.Log.Info("A Role is missing, so its namespace is not served until it is applied", "role", role)
	}
	c.options.Uninstalling = result.Uninstalling
	return checker, err
}

func (c *controllerCommand) check() error {
	if c.options.Concurrency < 1 {
		return errors.New("--concurrency must be at least 1")
	}
	if c.options.Rules.ApplicationWait < 0 {
		return errors.New("--application-wait must not be negative")
	}
	if c.options.GoneAfter <= 0 {
		return errors.New("--gone-after must be more than 0")
	}
	if c.options.ProbeInterval < 0 {
		return errors.New("--probe-interval must be 0, for off, or more")
	}
	return errors.Join(
		checkRules(c.options.Rules),
		checkNamespaces("--watch-namespace", c.options.WatchNamespaces),
		c.options.MetricsLabels.Check(),
	)
}

func (c *controllerCommand) newManager(config *rest.Config, ready *readiness) (ctrl.Manager, error) {
	lease := &ready.lease
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:                              newScheme(),
		Cache:                               controllers.CacheOptions(c.options),
		Controller:                          ctrlconfig.Controller{CacheSyncTimeout: cacheSyncTimeout},
		Metrics:                             metricsserver.Options{BindAddress: c.metricsAddress},
		HealthProbeBindAddress:              c.healthAddress,
		PprofBindAddress:                    c.pprofAddress,
		LeaderElection:                      c.leaderElect,
		LeaderElectionID:                    c.leaseName,
		LeaderElectionResourceLockInterface: lease,
		RenewDeadline:                       new(renewDeadline),
		LeaderElectionReleaseOnCancel:       true,
	})
	if err != nil {
		return nil, fmt.Errorf("setting up the manager: %w", err)
	}
	// The lock records events through the manager, which does not use it before it starts.
	lease.Interface, err = leaderelection.NewResourceLock(rest.CopyConfig(config), mgr, leaderelection.Options{
		LeaderElection:          c.leaderElect,
		LeaderElectionNamespace: c.leaseNamespace,
		LeaderElectionID:        c.leaseName,
		RenewDeadline:           renewDeadline,
	})
	if err != nil {
		return nil, fmt.Errorf("setting up the election: %w", err)
	}
	ready.manager = mgr
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("caches", ready.check))
}

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(
		corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme),
	))
	return scheme
}
