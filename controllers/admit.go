package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// admission is whether a Secret may have the server and the name that are desired for it.
type admission struct {
	// refusal is why it may not take one that it does not have yet.
	refusal error
	// duplicate is another Secret with one that it has already. That stops nothing.
	duplicate error
	// granted are the claims that the Secret may be written with.
	granted []claim
	// contested are the claims whose release should wake the FleetCluster.
	contested []claim
	// kept are claims to hold on to without a write, so that no rival takes them during a wait.
	kept []claim

	waitingSince time.Time
	recheck      time.Duration
}

// admit decides whether desired may be written. It reserves what desired claims, so that no other worker admits a rival.
func (r *reconciler) admit(ctx context.Context, fc *v1alpha1.FleetCluster, current, desired *corev1.Secret) admission {
	if desired == nil {
		return admission{}
	}
	arriving := arrivals(current, desired)
	rivals := r.claims.reserve(fc.Key(), claimsOf(desired), arriving, fc.Spec.Suspend, func(c claim) rival {
		return r.targets.rival(c, current)
	})

	var verdict admission
	for _, rival := range rivals {
		verdict.contested = append(verdict.contested, rival.claim)
		if slices.Contains(arriving, rival.claim) {
			verdict.refusal = cmp.Or(verdict.refusal, rival.refusal(fc))
		} else {
			verdict.duplicate = cmp.Or(verdict.duplicate, rival.duplicate())
		}
	}
	if verdict.refusal != nil || fc.Spec.Suspend {
		verdict.contested = claimsOf(desired)
	}
	if verdict.refusal != nil {
		return verdict
	}
	verdict.granted = claimsOf(desired)
	if fc.Spec.Suspend || !slices.Contains(arriving, serverClaim(desired)) {
		return verdict
	}

	cluster := applications.Destination{Server: argocd.Server(desired)}
	if !argocd.IsCluster(current) {
		cluster.Name = argocd.Name(desired)
	}
	if wait := r.awaitRemoval(ctx, fc, desired.Namespace, cluster); wait != nil {
		verdict.refusal = problem.New(v1alpha1.ReasonWaitingToRegister, "%s", wait)
		verdict.kept, verdict.granted = verdict.granted, nil
		verdict.waitingSince, verdict.recheck = wait.since, removalPoll
	}
	return verdict
}

func (a admission) covers(claims []claim) bool {
	return !slices.ContainsFunc(claims, func(c claim) bool { return !slices.Contains(a.granted, c) })
}

// arrivals returns what desired claims and current does not.
func arrivals(current, desired *corev1.Secret) []claim {
	held := claimsOf(current)
	return slices.DeleteFunc(claimsOf(desired), func(c claim) bool { return slices.Contains(held, c) })
}

func (r rival) refusal(fc *v1alpha1.FleetCluster) error {
	adopt := fmt.Sprintf("annotate it with %s=%s to take it over", v1alpha1.AdoptAnnotation, fc.Key())
	switch {
	case r.secret == "":
		return problem.New(v1alpha1.ReasonConflict, "FleetCluster %s has the %s; delete one of the two, or give this one another %s",
			r.fleetCluster, r.claim, r.claim.kind)
	case r.claim.kind == claimSecret:
		return problem.New(v1alpha1.ReasonConflict, "Secret %s/%s exists and is not this FleetCluster's; delete it, or %s",
			r.claim.namespace, r.secret, adopt)
	case r.fleetCluster.Name != "":
		return problem.New(v1alpha1.ReasonConflict, "Secret %s/%s of FleetCluster %s has the %s; delete one of the two FleetClusters, or give this one another %s",
			r.claim.namespace, r.secret, r.fleetCluster, r.claim, r.claim.kind)
	default:
		return problem.New(v1alpha1.ReasonConflict, "Secret %s/%s has the %s; delete that Secret, or %s",
			r.claim.namespace, r.secret, r.claim, adopt)
	}
}

func (r rival) duplicate() error {
	if r.secret == "" {
		return nil // Only a reservation: its holder will see our Secret and give way.
	}
	return problem.New(v1alpha1.ReasonConflict, "Secret %s/%s also has the %s, and Argo CD may use either; delete that Secret",
		r.claim.namespace, r.secret, r.claim)
}
