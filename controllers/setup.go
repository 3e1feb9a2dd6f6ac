package controllers

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/appcache"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/argocd/secretstore"
	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/hub/fleetclusterstore"
	"fleetcluster.dev/fleetcluster/internal/inputs"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/remote"
)

const controllerName = "fleetcluster"

// Setup adds the controller to a manager whose cache was made with CacheOptions.
//
// No cache is filled before the election. A new leader so starts from lists that hold all of the old one's writes.
func Setup(ctx context.Context, mgr ctrl.Manager, flags options.Controller) error {
	if _, err := mgr.GetRESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind).GroupKind()); err != nil {
		return err
	}
	queue := priorityqueue.New(controllerName, func(o *priorityqueue.Opts[ctrl.Request]) {
		o.Log = mgr.GetLogger().WithValues("controller", controllerName)
		o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](10*time.Millisecond, 30*time.Second)
	})
	r, err := newReconciler(ctx, mgr, flags, func(key types.NamespacedName) {
		queue.Add(ctrl.Request{NamespacedName: key})
	})
	if err != nil {
		return err
	}

	if !flags.Uninstalling {
		if err := setupSets(ctx, mgr, flags, r.monitor); err != nil {
			return err
		}
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named(controllerName).
		For(&v1alpha1.FleetCluster{}, builder.WithPredicates(declarationChanged)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: flags.Concurrency,
			NewQueue: func(string, workqueue.TypedRateLimiter[ctrl.Request]) workqueue.TypedRateLimitingInterface[ctrl.Request] {
				return queue
			},
		}).
		WatchesRawSource(watchInputs(mgr.GetCache(), flags.WatchNamespaces.ClusterWide())).
		WatchesRawSource(r.watchSecrets()).
		WatchesRawSource(r.watchApplications()).
		Complete(r)
}

func newReconciler(ctx context.Context, mgr ctrl.Manager, flags options.Controller, wake func(types.NamespacedName)) (*reconciler, error) {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	dialer := remote.Dialer{AllowLoopback: flags.Rules.AllowLoopbackServers}
	r := &reconciler{
		fleetClusters: &fleetclusterstore.Store{Hub: mgr.GetClient(), Live: mgr.GetAPIReader()},
		crd:           fleetclusterstore.NewCRD(ctx, core.RESTClient(), flags.WatchNamespaces.ClusterWide(), wake),
		inputs:        inputs.Reader{Hub: mgr.GetAPIReader(), Rules: flags.Rules, WatchNamespaces: flags.WatchNamespaces},
		secrets:       secretstore.New(core, flags.Rules, wake),
		applications:  appcache.New(core, appcache.Options{ArgoCDNamespaces: flags.Rules.ArgoCDNamespaces, ClusterWide: flags.WatchNamespaces.ClusterWide()}, wake),
		monitor:       remote.NewMonitor(ctrl.LoggerInto(ctx, mgr.GetLogger().WithName("monitor")), dialer, flags.ProbeInterval, flags.GoneAfter, wake),
		events:        mgr.GetEventRecorder(controllerName),
		metrics:       newFleetMetrics(),
		clock:         clock.RealClock{},
	}
	r.guard = &guard.Guard{
		Rules: flags.Rules, Hub: mgr.GetClient(), Live: mgr.GetAPIReader(), Wake: wake,
		Clusters: func(argoCD string) int { return clustersecret.CountGuarded(r.secrets.Clusters(argoCD)) },
	}
	return r, metrics.Registry.Register(r.metrics)
}
