package registration

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
)

// Limits of the CRD, and one that keeps a FleetCluster well below the size that the API server stores.
const (
	maxUpdates       = 1024
	maxWaitingKeys   = 4096
	maxKeptValue     = 4096
	maxPrevious      = 8
	maxResources     = 32768
	maxResourcesSize = 256 << 10
)

// Updates are a cluster's part in the rollouts.
type Updates struct {
	// Status and WaitingKeys are remembered in status.
	Status      []v1alpha1.Update
	WaitingKeys []v1alpha1.WaitingKey
	// Requests are the turns that it asks for.
	Requests []rollout.Request
	// IsPaused and IsUndecided are as in rollout.Cluster.
	IsPaused, IsUndecided bool
}

// updates returns the cluster's part in the rollouts once the Secret is written, and if that fails.
func (c *cluster) updates(f *Findings, r rolled) (written, unwritten Updates) {
	if !c.rollsUpdates() || len(r.updates)+len(c.FleetCluster.Status.Updates) == 0 {
		return Updates{}, Updates{}
	}
	followed := map[string]v1alpha1.Update{}
	for _, update := range c.FleetCluster.Status.Updates {
		followed[update.ApplicationSet] = c.followUpdate(f, update)
	}
	awaitsJudgement := !f.IsJudged() || errors.Is(cmp.Or(c.Judgements.Err, c.StatusesErr), applications.ErrPending)
	r.isUndecided = awaitsJudgement && !r.isKnown && len(r.updates) == 0
	return c.withPending(followed, r, true), c.withPending(followed, r, false)
}

// withPending adds what waits and what starts to the updates that had started before.
func (c *cluster) withPending(followed map[string]v1alpha1.Update, r rolled, writeSucceeds bool) Updates {
	result := Updates{IsPaused: r.isPaused, IsUndecided: r.isUndecided}
	bySet := map[string]v1alpha1.Update{}
	for set, update := range followed {
		switch {
		case r.isKnown || update.Waiting == nil:
			update.Waiting = nil
		case c.CurrentErr == nil && !r.isUndecided: // If the Secret cannot be read, the turn may have been used.
			update.Waiting = &v1alpha1.WaitingUpdate{Change: update.Waiting.Change, HeldBy: update.Waiting.HeldBy}
		}
		bySet[set] = update
	}

	for _, pending := range r.updates {
		isWritten := pending.isWritten && writeSucceeds
		for _, set := range pending.request.Sets {
			update := bySet[set]
			update.ApplicationSet = set
			update.Waiting = &v1alpha1.WaitingUpdate{Change: pending.request.Change, HeldBy: c.Rollouts[set].HeldBy, Turn: c.turnIn(set, pending)}
			if isWritten {
				update = c.written(update)
			}
			bySet[set] = update
		}
		if !isWritten {
			result.WaitingKeys = append(result.WaitingKeys, c.waitingKeys(pending)...)
		}
		// One whose turn has lapsed asks again once status shows that, and by then the next has had it.
		if !isWritten && !pending.hasLapsed && !c.suspended() {
			result.Requests = append(result.Requests, pending.request)
		}
	}

	for _, set := range slices.Sorted(maps.Keys(bySet)) {
		if update := bySet[set]; update.Waiting != nil || update.Started != nil {
			result.Status = append(result.Status, c.inRollout(update))
		}
	}
	if !r.isKnown {
		result.WaitingKeys = append(result.WaitingKeys, c.stillWaitingKeys(result)...)
	}
	return result.withinLimits()
}

// stillWaitingKeys returns those of the updates that go on waiting as they are in status.
func (c *cluster) stillWaitingKeys(updates Updates) []v1alpha1.WaitingKey {
	changes := sets.New[string]()
	for _, update := range updates.Status {
		if update.Waiting != nil {
			changes.Insert(update.Waiting.Change)
		}
	}
	for _, key := range updates.WaitingKeys {
		changes.Delete(key.Change)
	}
	return slices.DeleteFunc(slices.Clone(c.FleetCluster.Status.WaitingKeys), func(key v1alpha1.WaitingKey) bool { return !changes.Has(key.Change) })
}

// inRollout notes what the ledger has to know again after a restart.
func (c *cluster) inRollout(update v1alpha1.Update) v1alpha1.Update {
	standing, isKnown := c.Rollouts[update.ApplicationSet]
	switch {
	case c.hasNewChange(update), !isKnown && update.RolloutSince.IsZero():
		// It may begin the rollout anew, so a restart before the ledger answers must not let it inherit the last one's results.
		update.RolloutSince = metav1.NewMicroTime(c.Now.Truncate(time.Microsecond))
		update.Accepted = nil
	case isKnown:
		update.RolloutSince = metav1.NewMicroTime(standing.Since)
		update.Accepted = standing.Accepted
	}
	return update
}

// hasNewChange reports whether a change waits that neither status nor the ledger has yet.
func (c *cluster) hasNewChange(update v1alpha1.Update) bool {
	if update.Waiting == nil || update.Waiting.Change == c.Rollouts[update.ApplicationSet].Change {
		return false
	}
	stored := c.lastUpdate(update.ApplicationSet).Waiting
	return stored == nil || stored.Change != update.Waiting.Change
}

func (c *cluster) waitingKeys(pending pendingUpdate) []v1alpha1.WaitingKey {
	fromSecrets := clustersecret.KeysFromSecrets(c.Current, c.FleetCluster)
	var keys []v1alpha1.WaitingKey
	for _, change := range pending.changes {
		key := v1alpha1.WaitingKey{
			Key:        change.Key,
			Annotation: change.Field == clustersecret.FieldAnnotations,
			Change:     pending.request.Change,
			Added:      change.Added,
		}
		isSecret := key.Annotation && fromSecrets.Has(change.Key)
		if !change.Added && !isSecret && len(change.Before) <= maxKeptValue {
			key.Kept = new(change.Before)
		}
		keys = append(keys, key)
	}
	return keys
}

// hasAdvanced reports whether an update has just got a turn, used it or lost it. Its next step can follow once that is stored.
func (c *cluster) hasAdvanced(updates Updates) bool {
	return slices.ContainsFunc(updates.Status, func(update v1alpha1.Update) bool {
		last := c.lastUpdate(update.ApplicationSet)
		if last.Turn() == nil || update.Turn() == nil {
			return last.Turn() != update.Turn()
		}
		return last.Waiting.Change != update.Waiting.Change
	})
}

// withinLimits gives up lists of resources first, as the result of a sync nearly always tells the same.
func (u Updates) withinLimits() Updates {
	u.WaitingKeys = u.WaitingKeys[:min(len(u.WaitingKeys), maxWaitingKeys)]
	size := 0
	trim := func(all []v1alpha1.UpdatedApplication) {
		for i := range all {
			resources := &all[i].Resources
			if len(*resources) > maxResources || size+len(*resources) > maxResourcesSize {
				*resources = ""
			}
			size += len(*resources)
		}
	}
	for i := range u.Status {
		update := u.Status[i].DeepCopy()
		if update.Started != nil {
			trim(update.Started.Applications)
		}
		if update.Turn() != nil {
			trim(update.Turn().Applications)
		}
		u.Status[i] = *update
	}
	return u
}
