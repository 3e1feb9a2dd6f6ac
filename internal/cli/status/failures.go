package status

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// failures tells which failed updates need a person. Status still shows one for a while after its revert, its fix or its approval.
type failures struct {
	*settling
	// failed has the FleetClusters whose own updates have failed, by the failure's ID.
	failed   map[string]*v1alpha1.FleetCluster
	approved sets.Set[string]
	secrets  map[types.NamespacedName]*corev1.Secret
}

func newFailures(s *settling) failures {
	f := failures{
		settling: s,
		failed:   map[string]*v1alpha1.FleetCluster{},
		approved: sets.New[string](),
		secrets:  s.hub.secretsByManager(s.hub.Managers()),
	}
	for i := range s.hub.FleetClusters {
		f.approved.Insert(s.hub.FleetClusters[i].Approved()...)
	}
	for _, fc := range s.hub.withFailedUpdates() {
		for _, update := range fc.Status.Updates {
			if failure := update.Failure(); failure != nil {
				f.failed[failure.ID] = fc
			}
		}
	}
	return f
}

// withFailedUpdates returns the FleetClusters that can hold others, whether or not they are shown.
func (h Hub) withFailedUpdates() []*v1alpha1.FleetCluster {
	var found []*v1alpha1.FleetCluster
	for i, fc := range h.FleetClusters {
		if slices.ContainsFunc(fc.Status.Updates, func(update v1alpha1.Update) bool { return update.Failure() != nil }) {
			found = append(found, &h.FleetClusters[i])
		}
	}
	return found
}

// blocking says which one keeps a cluster from settling until a person acts, or is empty.
func (f failures) blocking(fc *v1alpha1.FleetCluster) string {
	for _, update := range fc.Status.Updates {
		// A pruning that a further change has followed may yet be forgotten, as that change can be a revert.
		own := update.Failure()
		if own != nil && f.stands(own, !update.Started.FollowsFailure) {
			return "the update of " + update.ApplicationSet + " " + wentWrong(own)
		}
		heldBy := update.HeldBy()
		if heldBy != nil && f.stillWaits(fc, update) && f.stands(heldBy, true) {
			return "the rollout of " + update.ApplicationSet + " is held, as it " + wentWrong(heldBy)
		}
	}
	return ""
}

// stands is false while something that may end a failure is on its way.
func (f failures) stands(failure *v1alpha1.UpdateFailure, pruningCounts bool) bool {
	fc := f.failed[failure.ID]
	switch {
	case f.approved.Has(failure.ID):
		return false
	case fc == nil:
		return failure.HasPruned() || f.hub.OnlyNamespace == "" // Its cluster has gone, unless it is out of sight.
	}
	i := slices.IndexFunc(fc.Status.Updates, func(update v1alpha1.Update) bool {
		return update.Failure() != nil && update.Failure().ID == failure.ID
	})
	update := fc.Status.Updates[i]
	if update.Waiting != nil || f.hasUnreportedChange(fc) {
		return false
	}
	return failure.HasPruned() && pruningCounts || f.isStillUnwell(fc, update.Started)
}

// isStillUnwell reports whether one of an update's Applications has failed as it is declared now.
func (f failures) isStillUnwell(fc *v1alpha1.FleetCluster, started *v1alpha1.StartedUpdate) bool {
	view := f.views[f.secrets[fc.Key()].Namespace]
	if view == nil {
		return false
	}
	timedOut := v1alpha1.UpdateResult{Cause: v1alpha1.UpdateCauseTimedOut}
	hasTimedOut := slices.Contains(started.Failure.Results, timedOut) && !started.FollowsFailure

	var statuses []*applications.Status
	for _, was := range started.Applications {
		status := view.statuses.Get(was.ID)
		if status == nil {
			continue
		}
		isOutdated := slices.Contains(was.OutdatedSpecs, status.Spec) && !was.MayStay
		if isOutdated || view.stepFor(status.Ref, status) != "" {
			return isOutdated && hasTimedOut
		}
		statuses = append(statuses, status)
	}
	for _, child := range view.statuses.Descendants(statuses...) {
		statuses = append(statuses, view.statuses.Get(child.ID()))
	}
	return slices.ContainsFunc(statuses, func(status *applications.Status) bool {
		switch status.State() {
		case applications.StateSyncFailed, applications.StateSyncUnknown, applications.State(applications.HealthDegraded):
			return true
		case applications.StateWell, applications.StateNotCompared:
			return false
		default:
			return hasTimedOut
		}
	})
}

// stillWaits is false of an update that has been reverted since status was written.
func (f failures) stillWaits(fc *v1alpha1.FleetCluster, update v1alpha1.Update) bool {
	unwritten, isKnown := f.unwritten(fc)
	return isKnown && slices.ContainsFunc(fc.Status.WaitingKeys, func(key v1alpha1.WaitingKey) bool {
		return key.Change == update.Waiting.Change && unwritten.Has(key.Key)
	})
}

// hasUnreportedChange is true, too, if that cannot be told.
func (f failures) hasUnreportedChange(fc *v1alpha1.FleetCluster) bool {
	unwritten, isKnown := f.unwritten(fc)
	for _, key := range fc.Status.WaitingKeys {
		unwritten.Delete(key.Key)
	}
	if waves := fc.Status.Waves; waves != nil {
		unwritten.Delete(waves.HeldBack...)
	}
	return !isKnown || len(unwritten) > 0
}

// unwritten returns the keys that Argo CD does not have as they are declared. They are not known while a spec is not observed.
func (f failures) unwritten(fc *v1alpha1.FleetCluster) (keys sets.Set[string], isKnown bool) {
	ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || ready.ObservedGeneration < fc.Generation {
		return nil, false
	}
	key, _ := discovery.SetOf(fc)
	if set := f.hub.Sets[key]; set != nil && set.Status.ObservedGeneration < set.Generation {
		return nil, false
	}
	secret := f.secrets[fc.Key()]
	live, isListed := f.configMaps[fc.Namespace]
	if secret == nil || readsConfigMaps(fc) && !isListed {
		return nil, false
	}
	unwritten, err := unwrittenKeys(fc, secret, live, f.copied)
	return sets.New(unwritten...), err == nil
}
