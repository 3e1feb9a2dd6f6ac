package controllers

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// livenessPoll is how often the monitor is asked for a probe that a deletion waits for.
const livenessPoll = time.Second

// followMissing sees to a FleetCluster whose object is missing. It returns when to look again, and why the FleetCluster is kept.
func (r *setReconciler) followMissing(ctx context.Context, s *setScope, missing discovery.Missing) (time.Duration, error) {
	fc := missing.FleetCluster
	verdict, err := r.judgeMissing(ctx, s, missing)
	if err != nil {
		return sourceRetry, err
	}
	if verdict.Update != nil || verdict.Delete {
		attempt := fmt.Sprint(attemptOf(s, fc), verdict.Update != nil, verdict.Delete)
		retryIn, err := r.recent.do(fc.Key(), attempt, func() error { return r.carryOut(ctx, s, missing, verdict) })
		if err != nil || verdict.Delete {
			return retryIn, err
		}
	}
	if verdict.Undecided {
		return livenessPoll, verdict.Problem
	}
	return fateLifetime, verdict.Problem
}

// judgeMissing goes by what is known already. If that calls for a deletion, it asks the cluster again, and then the hub.
func (r *setReconciler) judgeMissing(ctx context.Context, s *setScope, missing discovery.Missing) (discovery.Verdict, error) {
	key := missing.FleetCluster.Key()
	readFate := func() (discovery.Fate, error) { return r.watches.Fate(ctx, s.set, s.resource, missing) }
	inquiry := r.inquiries.about(missing)
	fate, err := inquiry.knownFate(missing, readFate)
	if err != nil {
		return discovery.Verdict{}, err
	}
	evidence := discovery.Evidence{
		Fate: fate, Probing: r.flags.ProbeInterval > 0, Liveness: r.monitor.Liveness(key, time.Time{}), GoneAfter: r.flags.GoneAfter, Now: time.Now(),
	}
	verdict := s.set.Judge(missing, evidence)
	if !verdict.Delete {
		inquiry.endProbe()
		return verdict, nil
	}

	evidence.Liveness = r.monitor.Liveness(key, inquiry.probeNotBefore())
	if evidence.Liveness == check.LivenessPending {
		verdict.Delete, verdict.Undecided = false, true
		return verdict, nil
	}
	inquiry.endProbe()
	evidence.Fate, err = inquiry.freshFate(missing, readFate)
	if err != nil {
		return discovery.Verdict{}, err
	}
	return s.set.Judge(missing, evidence), nil
}

// carryOut may delete the FleetCluster, whose own finalizer and the guard then see to the rest.
func (r *setReconciler) carryOut(ctx context.Context, s *setScope, missing discovery.Missing, verdict discovery.Verdict) error {
	log, fc := ctrl.LoggerFrom(ctx), missing.FleetCluster
	if verdict.Update != nil {
		if err := r.patch(ctx, fc, verdict.Update); err != nil {
			return problem.FailedWrite("annotating the FleetCluster", client.IgnoreNotFound(err))
		}
		fc = verdict.Update
		log.Info("Noted on a FleetCluster whether its object has gone", "FleetCluster", fc.Key())
	}
	if !verdict.Delete {
		return nil
	}
	if err := r.hub.Delete(ctx, fc.DeepCopy(), client.Preconditions{UID: &fc.UID, ResourceVersion: &fc.ResourceVersion}); err != nil {
		return problem.FailedWrite("deleting the FleetCluster", client.IgnoreNotFound(err))
	}
	note := fmt.Sprintf("Deleted FleetCluster %s, as %s has gone", fc.Key(), missing.Object)
	log.Info(note)
	r.events.Eventf(s.set.FleetClusterSet, fc, corev1.EventTypeNormal, "ClusterGone", eventAction, "%s", note)
	return nil
}
