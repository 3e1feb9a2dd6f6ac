package controllers

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// A set is reconciled whenever any of its clusters changes, and must not make the same request each time.
const (
	// attemptPause is for a request that has failed, or whose result the cache has yet to show.
	attemptPause = 5 * time.Second
	// refusalPause is for one that only a person can make succeed.
	refusalPause = 15 * time.Second
)

// fleetClusterWrites is how carrying out a set's decision went.
type fleetClusterWrites struct {
	failures map[types.NamespacedName]error
	// outdated is whether a write lost to another.
	outdated bool
	// retryAt is zero if there is nothing to try again.
	retryAt time.Time
}

// write carries out a decision, several FleetClusters at a time. What fails is one cluster's problem.
// Deletions go first, while their evidence is fresh.
func (r *fleetClusterSetReconciler) write(
	ctx context.Context, set *discovery.Set, d discovery.Decision,
) fleetClusterWrites {
	results := make(chan attemptResult, len(d.Deletes)+len(d.Writes))
	var group errgroup.Group
	group.SetLimit(r.flags.Concurrency)
	for _, each := range d.Deletes {
		group.Go(func() error {
			results <- r.attempt(keyOfAttempt(set, "delete", each.Write), func() error { return r.delete(ctx, set, each) })
			return nil
		})
	}
	for _, each := range d.Writes {
		group.Go(func() error {
			results <- r.attempt(keyOfAttempt(set, "apply", each), func() error { return r.apply(ctx, set, each) })
			return nil
		})
	}
	_ = group.Wait() // The errors are in results.
	close(results)

	written := fleetClusterWrites{failures: map[types.NamespacedName]error{}}
	for result := range results {
		written.retryAt = discovery.Earliest(written.retryAt, result.retryAt)
		switch {
		case errors.Is(result.err, problem.ErrOutdated):
			written.outdated = true
		case result.err != nil:
			written.failures[result.fleetCluster] = result.err
		}
	}
	return written
}

// attemptKey differs if a request would.
type attemptKey struct {
	set          types.UID
	verb         string
	fleetCluster types.NamespacedName
	content      [sha256.Size]byte
}

func keyOfAttempt(set *discovery.Set, verb string, write discovery.Write) attemptKey {
	content, _ := json.Marshal(write.FleetCluster) // It is plain data, and has the resourceVersion.
	return attemptKey{set: set.UID, verb: verb, fleetCluster: write.Key(), content: sha256.Sum256(content)}
}

type attemptResult struct {
	fleetCluster types.NamespacedName
	err          error
	retryAt      time.Time
}

// attempt returns the result of a request, or of the same one a moment ago.
func (r *fleetClusterSetReconciler) attempt(key attemptKey, request func() error) attemptResult {
	if recent, found := r.attempts.Get(key); found {
		return recent.(attemptResult)
	}
	err := request()
	pause := attemptPause
	if problem.Reason(err) != "" || problem.IsDenied(err) {
		pause = refusalPause
	}
	result := attemptResult{fleetCluster: key.fleetCluster, err: err, retryAt: time.Now().Add(pause)}
	r.attempts.Set(key, result, pause)
	if err == nil {
		return attemptResult{} // The write wakes the set once the cache has it.
	}
	return result
}

func (r *fleetClusterSetReconciler) apply(ctx context.Context, set *discovery.Set, write discovery.Write) error {
	stored, err := r.store(ctx, write)
	if apierrors.IsInvalid(err) {
		return problem.New(v1alpha1.ReasonSpecInvalid, "%v; fix spec.template, an override, or what the object gives", err)
	}
	if err != nil {
		return problem.FailedWrite("writing the FleetCluster", err)
	}
	if len(write.Undone) > 0 {
		note := fmt.Sprintf("FleetClusterSet %s undid an edit of %s; change the set or its object instead",
			set.Key(), problem.Names(write.Undone))
		r.events.Eventf(stored, set.FleetClusterSet, corev1.EventTypeWarning, "EditUndone", eventAction, "%s", eventNote(note))
	}
	return nil
}

// delete leaves the rest to the FleetCluster's own finalizer, and to the guard.
func (r *fleetClusterSetReconciler) delete(ctx context.Context, set *discovery.Set, deletion discovery.Delete) error {
	fc := deletion.Current
	if !fc.ObjectIsGone() {
		annotated, err := r.store(ctx, deletion.Write)
		if err != nil {
			return problem.FailedWrite("annotating the FleetCluster", err)
		}
		fc = annotated
	}
	unchanged := client.Preconditions{UID: &fc.UID, ResourceVersion: &fc.ResourceVersion}
	if err := r.hub.Delete(ctx, fc.DeepCopy(), unchanged); err != nil {
		return problem.FailedWrite("deleting the FleetCluster", client.IgnoreNotFound(err))
	}
	note := fmt.Sprintf("Deleted FleetCluster %s, as %s has gone", fc.Key(), deletion.Object)
	ctrl.LoggerFrom(ctx).Info(note)
	r.events.Eventf(set.FleetClusterSet, fc, corev1.EventTypeNormal, "ClusterGone", eventAction, "%s", note)
	return nil
}

// store creates a FleetCluster, or patches it unless it has changed since it was read. It returns what is stored.
func (r *fleetClusterSetReconciler) store(ctx context.Context, write discovery.Write) (*v1alpha1.FleetCluster, error) {
	fc := write.DeepCopy()
	log := ctrl.LoggerFrom(ctx).WithValues("FleetCluster", fc.Key())
	if write.Current == nil {
		if err := r.hub.Create(ctx, fc); err != nil {
			return nil, err
		}
		log.Info("Created a FleetCluster, as its object and the template say")
		return fc, nil
	}
	patch := client.MergeFromWithOptions(write.Current, client.MergeFromWithOptimisticLock{})
	err := r.hub.Patch(ctx, fc, patch)
	switch {
	case apierrors.IsNotFound(err):
		return nil, problem.ErrOutdated
	case err != nil:
		return nil, err
	case fc.ObjectIsGone() != write.Current.ObjectIsGone():
		log.Info("Noted on a FleetCluster whether its object has gone")
	default:
		log.Info("Updated a FleetCluster, as its object and the template say")
	}
	return fc, nil
}
