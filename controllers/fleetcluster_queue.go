package controllers

import (
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"fleetcluster.dev/fleetcluster/internal/problem"
)

// rotationPriority puts a new credential ahead of other work, such as a commit that relabels the whole fleet.
const rotationPriority = 100

// clusterQueue holds the FleetClusters that are due for a reconcile.
type clusterQueue struct {
	priorityqueue.PriorityQueue[ctrl.Request]
	// lostRaces counts the reconciles in a row that found their observation outdated.
	lostRaces workqueue.TypedRateLimiter[ctrl.Request]

	mu sync.Mutex
	// rotating are the FleetClusters for which a check may bring a new credential.
	rotating sets.Set[types.NamespacedName]
}

func newClusterQueue(log logr.Logger) *clusterQueue {
	backOff := func() workqueue.TypedRateLimiter[ctrl.Request] {
		return workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](10*time.Millisecond, 30*time.Second)
	}
	queue := priorityqueue.New(controllerName, func(o *priorityqueue.Opts[ctrl.Request]) {
		o.Log = log
		o.RateLimiter = backOff()
	})
	return &clusterQueue{PriorityQueue: queue, lostRaces: backOff(), rotating: sets.New[types.NamespacedName]()}
}

func (q *clusterQueue) wake(key types.NamespacedName) {
	q.Add(ctrl.Request{NamespacedName: key})
}

// wakeToRotate is for a FleetCluster whose source has changed.
func (q *clusterQueue) wakeToRotate(key types.NamespacedName) {
	q.AddWithOpts(priorityqueue.AddOpts{Priority: new(rotationPriority)}, ctrl.Request{NamespacedName: key})
}

// wakeForCheck is for a FleetCluster whose cluster has answered.
func (q *clusterQueue) wakeForCheck(key types.NamespacedName) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.rotating.Has(key) {
		q.wakeToRotate(key)
	} else {
		q.wake(key)
	}
}

func (q *clusterQueue) setRotating(key types.NamespacedName, rotating bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if rotating {
		q.rotating.Insert(key)
	} else {
		q.rotating.Delete(key)
	}
}

// isRetry reports whether a FleetCluster's last reconcile failed, or lost a race.
func (q *clusterQueue) isRetry(key types.NamespacedName) bool {
	req := ctrl.Request{NamespacedName: key}
	return q.NumRequeues(req) > 0 || q.lostRaces.NumRequeues(req) > 0
}

// resultOf schedules the next reconcile. One that lost a race is no failure: the next reads live what was outdated,
// and the event that a lagging cache has yet to bring ends the back-off.
func (q *clusterQueue) resultOf(req ctrl.Request, recheckAt time.Time, err error) (ctrl.Result, error) {
	if errors.Is(err, problem.ErrOutdated) {
		return ctrl.Result{RequeueAfter: q.lostRaces.When(req)}, nil
	}
	q.lostRaces.Forget(req)
	if err != nil {
		return ctrl.Result{}, err
	}
	return requeueAt(recheckAt), nil
}

// requeueAt takes the zero time for never.
//
// It resets the priority. A timer would inherit that of a rotation, and pass it on to whatever wakes the object first.
func requeueAt(at time.Time) ctrl.Result {
	if at.IsZero() {
		return ctrl.Result{}
	}
	return ctrl.Result{RequeueAfter: max(time.Until(at), time.Millisecond), Priority: new(0)}
}
