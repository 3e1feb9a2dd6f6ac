package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// OngoingRollout is what a plan needs of one that is under way. A snapshot stores it, so it has no value, name of an
// Application, hash or time.
type OngoingRollout struct {
	// Waiting are the FleetClusters whose updates wait, as namespace/name.
	Waiting  []string              `json:"waiting,omitempty"`
	Failures []report.FailedUpdate `json:"failures,omitempty"`
}

// OngoingRollouts returns those of one Argo CD that are held or have updates waiting, by the set's namespace/name.
func OngoingRollouts(argoCD string, fleetClusters []*v1alpha1.FleetCluster) map[string]OngoingRollout {
	byKey := func(a, b *v1alpha1.FleetCluster) int { return cmp.Compare(a.Key().String(), b.Key().String()) }
	rollouts := map[string]OngoingRollout{}
	for _, fc := range slices.SortedFunc(slices.Values(fleetClusters), byKey) {
		if ref := fc.Status.ArgoCDSecretRef; ref == nil || ref.Namespace != argoCD {
			continue
		}
		for _, update := range fc.Status.Updates {
			if update.Waiting != nil || update.Failure() != nil {
				rollouts[update.ApplicationSet] = rollouts[update.ApplicationSet].with(fc, update)
			}
		}
	}
	return rollouts
}

func (o OngoingRollout) with(fc *v1alpha1.FleetCluster, update v1alpha1.Update) OngoingRollout {
	if update.Waiting != nil {
		o.Waiting = append(o.Waiting, fc.Key().String())
	}
	for _, failure := range []*v1alpha1.UpdateFailure{update.Failure(), update.HeldBy()} {
		if failure != nil && !o.hasFailedOn(failure.Cluster) {
			o.Failures = append(o.Failures, report.FailedUpdate{FleetCluster: failure.Cluster, Results: failure.Results})
		}
	}
	return o
}

func (o OngoingRollout) hasFailedOn(fleetCluster string) bool {
	return slices.ContainsFunc(o.Failures, func(failure report.FailedUpdate) bool { return failure.FleetCluster == fleetCluster })
}

// planRollouts says which updates would not all be written at once.
func (r *run) planRollouts(ctx context.Context) error {
	for _, namespace := range slices.Sorted(maps.Keys(r.argoCDs)) {
		argo := r.argoCDs[namespace]
		updated := slices.DeleteFunc(argo.updates, func(updates setUpdates) bool { return len(updates.changes) == 0 })
		if len(updated) == 0 {
			continue
		}
		ongoing, err := r.before.rollouts(ctx, namespace, slices.Collect(maps.Values(r.live)))
		if err != nil {
			return err
		}
		fleetClusters := argo.countFleetClusters()
		for _, updates := range updated {
			rollout := argo.rolloutOf(updates, ongoing[updates.set.key.String()], fleetClusters)
			if len(rollout.Clusters) > 1 || len(rollout.Waiting)+len(rollout.HeldBy) > 0 {
				r.report.Rollouts = append(r.report.Rollouts, rollout)
			}
		}
	}
	return nil
}

// countFleetClusters returns what the update budget is a share of, after the change.
func (a *argoCD) countFleetClusters() int {
	count := 0
	for _, secret := range a.after {
		if _, isOwned := clustersecret.Owner(secret); isOwned {
			count++
		}
	}
	return count
}

func (a *argoCD) rolloutOf(updates setUpdates, ongoing OngoingRollout, fleetClusters int) report.Rollout {
	budget := updates.changes[0].operator.Rules.Updates
	rollout := report.Rollout{
		ApplicationSet: updates.set.name,
		MaxInFlight:    budget.Limit.Of(fleetClusters),
		Timeout:        metav1.Duration{Duration: budget.Timeout},
	}
	for _, change := range updates.changes {
		name := change.result.FleetCluster
		rollout.Clusters = append(rollout.Clusters, name)
		switch {
		case a.isProtected(change.secret):
			rollout.Protected = append(rollout.Protected, name)
		case change.observed.FleetCluster.Spec.Expendable:
			rollout.Expendable = append(rollout.Expendable, name)
		}
		if slices.Contains(ongoing.Waiting, name) {
			rollout.Waiting = append(rollout.Waiting, name)
		}
		// A further change to the cluster where it went wrong always flows.
		if !ongoing.hasFailedOn(name) {
			rollout.HeldBy = ongoing.Failures
		}
	}
	return rollout
}
