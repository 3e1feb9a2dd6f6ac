package registration

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
)

// turnIn returns nil unless an update has its turn.
func (c *cluster) turnIn(set string, pending pendingUpdate) *v1alpha1.UpdateTurn {
	if pending.turn == rollout.NoTurn {
		return nil
	}
	if stored := c.storedTurn(set, pending.request.Change); stored != nil {
		return stored
	}
	return &v1alpha1.UpdateTurn{
		Since:           *microTime(c.Now),
		RolloutSince:    metav1.NewMicroTime(c.Rollouts[set].Since),
		Previous:        pending.previous,
		Reverts:         pending.request.Reverts,
		HasSecretValues: len(valuesFromSecrets(c.FleetCluster, c.Current)) > 0,
		OutOfTurn:       pending.turn == rollout.OutOfTurn,
		Applications:    pending.applications[set],
	}
}

// written returns a cluster's part in a rollout once the update that had its turn is on the Secret.
// One that follows an unsettled update takes over what that has to show, so that a further change hides nothing.
func (c *cluster) written(update v1alpha1.Update) v1alpha1.Update {
	turn := update.Turn()
	started := &v1alpha1.StartedUpdate{
		State:           v1alpha1.UpdateStateInFlight,
		Since:           *microTime(c.Now),
		RolloutSince:    turn.RolloutSince,
		Change:          update.Waiting.Change,
		Previous:        earlierValues(update),
		Reverts:         turn.Reverts,
		HasSecretValues: turn.HasSecretValues,
		OutOfTurn:       turn.OutOfTurn,
		Repairs:         turn.Reverts,
		Applications:    slices.Clone(turn.Applications),
	}
	if len(started.Applications) == 0 {
		started.State = v1alpha1.UpdateStateUnchecked
	}

	last := update.Started
	if last != nil && (turn.Reverts || last.Failure != nil || last.State == v1alpha1.UpdateStateInFlight) {
		started.Failure = last.Failure
		started.FollowsFailure = last.Failure != nil
		started.HasSecretValues = started.HasSecretValues || last.HasSecretValues
		for i := range started.Applications {
			started.Repairs = takeOver(&started.Applications[i], last, turn.Reverts) || started.Repairs
		}
	}
	update.Waiting = nil
	update.Started = started
	return update
}

// earlierValues returns the digests of those to which a change would revert an update that has its turn.
func earlierValues(update v1alpha1.Update) []string {
	last := update.Started
	if last == nil {
		return []string{update.Turn().Previous}
	}
	if i := slices.Index(last.Previous, update.Waiting.Change); i >= 0 {
		return slices.Clone(last.Previous[:i]) // To undo a revert is no revert.
	}
	earlier := slices.Clone(last.Previous)
	if last.Failure == nil || last.Reverts {
		earlier = append(earlier, update.Turn().Previous)
	}
	return earlier[max(0, len(earlier)-maxPrevious):]
}

// takeOver reports whether it is known what an Application had deployed before the last update.
func takeOver(application *v1alpha1.UpdatedApplication, last *v1alpha1.StartedUpdate, reverts bool) bool {
	i := slices.IndexFunc(last.Applications, func(was v1alpha1.UpdatedApplication) bool { return was.ID == application.ID })
	if i < 0 {
		return false
	}
	was := last.Applications[i]
	application.MustSettle = application.MustSettle || was.MustSettle
	// Until its own sync, an Application has the health that the last update gave it.
	application.WasHealthy = application.WasHealthy || was.WasHealthy && last.Failure == nil && !reverts
	if reverts { // The last update may never have reached it.
		isRestored := func(spec string) bool { return slices.Contains(was.OutdatedSpecs, spec) }
		application.OutdatedSpecs = slices.DeleteFunc(slices.Clone(application.OutdatedSpecs), isRestored)
	}
	if was.Resources == "" {
		return false
	}
	application.Resources = string(applications.Resources(was.Resources).StillIn(applications.Resources(application.Resources)))
	return true
}
