package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/appcache"
	"fleetcluster.dev/fleetcluster/internal/argocd/secretstore"
	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/hub/fleetclusterstore"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/inputs"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/remote"
)

const controllerName = "fleetcluster"

// Setup adds the controller to a manager whose cache was made with CacheOptions.
//
// No cache is filled before the election. A new leader so starts from lists that hold all of the old one's writes.
func Setup(ctx context.Context, mgr ctrl.Manager, flags options.Controller) (InputWatches, error) {
	if _, err := mgr.GetRESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind).GroupKind()); err != nil {
		return nil, err
	}
	r, err := newReconciler(ctx, mgr, flags)
	if err != nil {
		return nil, err
	}
	if err := mgr.Add(r.reviewer); err != nil {
		return nil, err
	}

	names, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	namespaces := flags.WatchNamespaces.ToList()
	secrets := informers.NewChanges(names.Resource(corev1.SchemeGroupVersion.WithResource("secrets")), namespaces)
	configMaps := informers.NewChanges(names.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")), namespaces)

	if !flags.Uninstalling {
		if err := setupSets(ctx, mgr, flags, r.monitor, secrets); err != nil {
			return nil, err
		}
	}
	err = ctrl.NewControllerManagedBy(mgr).
		Named(controllerName).
		For(&v1alpha1.FleetCluster{}, builder.WithPredicates(declarationChanged)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: flags.Concurrency,
			NewQueue: func(string, workqueue.TypedRateLimiter[ctrl.Request]) workqueue.TypedRateLimitingInterface[ctrl.Request] {
				return r.queue
			},
		}).
		WatchesRawSource(r.watchInputs(mgr.GetCache(), secrets, configMaps)).
		WatchesRawSource(r.watchSecrets()).
		WatchesRawSource(r.watchApplications()).
		Complete(r)
	return InputWatches{secrets, configMaps}, err
}

func newReconciler(ctx context.Context, mgr ctrl.Manager, flags options.Controller) (*reconciler, error) {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	rules := flags.Rules
	clusterWide := flags.WatchNamespaces.ClusterWide()
	queue := newClusterQueue(mgr.GetLogger().WithValues("controller", controllerName))
	secrets := secretstore.New(core, rules.ArgoCDNamespaces, rules.ApplicationWait, queue.wake)
	dialer := remote.Dialer{AllowLoopback: rules.AllowLoopbackServers}
	monitorCtx := ctrl.LoggerInto(ctx, mgr.GetLogger().WithName("monitor"))

	r := &reconciler{
		rules:         rules,
		fleetClusters: &fleetclusterstore.Store{Hub: mgr.GetClient(), Live: mgr.GetAPIReader()},
		crd:           fleetclusterstore.NewCRD(ctx, core.RESTClient(), clusterWide, queue.wake),
		inputs:        inputs.Reader{Hub: mgr.GetAPIReader(), Rules: rules, WatchNamespaces: flags.WatchNamespaces},
		keptInputs:    informers.Reads[inputsOf]{Limit: maxKeptInputs},
		secrets:       secrets,
		applications:  appcache.New(core, appcache.Options{ArgoCDNamespaces: rules.ArgoCDNamespaces, ClusterWide: clusterWide}, queue.wake),
		guard:         &guard.Guard{Rules: rules, Hub: mgr.GetClient(), Live: mgr.GetAPIReader(), Clusters: secrets.GuardedClusters, Wake: queue.wake},
		rollouts:      &guard.Rollouts{Rules: rules, Hub: mgr.GetClient(), Wake: queue.wake},
		judge:         guard.NewJudge(rules, queue.wake),
		monitor:       remote.NewMonitor(monitorCtx, dialer, flags.ProbeInterval, flags.GoneAfter, queue.wakeForCheck),
		queue:         queue,
		events:        mgr.GetEventRecorder(controllerName),
		metrics:       newFleetMetrics(flags),
	}
	r.rollouts.IsBusy = r.isBusy
	r.reviewer = guard.NewReviewer(r.fleetToReview, r.announceFaults)
	return r, metrics.Registry.Register(r.metrics)
}
