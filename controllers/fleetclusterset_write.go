package controllers

import (
	"context"
	"errors"
	"fmt"
	"sync"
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

// write carries out a set's decision, several FleetClusters at a time. What fails is one cluster's problem.
func (r *setReconciler) write(ctx context.Context, s *setScope) {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(r.flags.Concurrency)
	run := func(key types.NamespacedName, step func() (time.Duration, error)) {
		group.Go(func() error {
			retryIn, err := step()
			mu.Lock()
			defer mu.Unlock()
			if errors.Is(err, problem.ErrOutdated) {
				s.outdated = true
			} else {
				s.decision.Report(key, err)
			}
			if retryIn > 0 && (s.recheck == 0 || retryIn < s.recheck) {
				s.recheck = retryIn
			}
			return nil
		})
	}
	for _, write := range s.decision.Writes {
		run(write.Key(), func() (time.Duration, error) {
			return r.recent.do(write.Key(), attemptOf(s, write.FleetCluster), func() error { return r.apply(ctx, s, write) })
		})
	}
	for _, missing := range s.decision.Missing {
		run(missing.FleetCluster.Key(), func() (time.Duration, error) { return r.followMissing(ctx, s, missing) })
	}
	_ = group.Wait() // None fails.
}

func (r *setReconciler) apply(ctx context.Context, s *setScope, write discovery.Write) error {
	var err error
	verb, desired := "Created", write.FleetCluster
	current := s.observed.FleetClusters[desired.Key()]
	if current == nil {
		err = r.hub.Create(ctx, desired)
	} else {
		verb, err = "Updated", r.patch(ctx, current, desired)
	}
	if apierrors.IsInvalid(err) {
		return problem.New(v1alpha1.ReasonSpecInvalid, "%v; fix spec.template, or what the object gives", err)
	}
	if err != nil {
		return problem.FailedWrite("writing the FleetCluster", err)
	}
	ctrl.LoggerFrom(ctx).Info(verb+" a FleetCluster, as its object and the template say", "FleetCluster", desired.Key())
	if len(write.Undone) > 0 {
		note := fmt.Sprintf("FleetClusterSet %s undid an edit of %s; change the set or its object instead", s.set.Key(), problem.Names(write.Undone))
		r.events.Eventf(desired, s.set.FleetClusterSet, corev1.EventTypeWarning, "EditUndone", eventAction, "%s", eventNote(note))
	}
	return nil
}

func (r *setReconciler) patch(ctx context.Context, current, desired *v1alpha1.FleetCluster) error {
	return r.hub.Patch(ctx, desired, client.MergeFromWithOptions(current, client.MergeFromWithOptimisticLock{}))
}
