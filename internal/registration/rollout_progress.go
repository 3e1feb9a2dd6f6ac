package registration

import (
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// maxResults is the CRD's limit for one failure.
const maxResults = 64

// followUpdate brings an update that has started up to date with its Applications.
func (c *cluster) followUpdate(f *Findings, update v1alpha1.Update) v1alpha1.Update {
	if update.Turn() != nil && c.hasWritten(update.Waiting.Change) {
		update = c.written(update)
	}
	if update.Started == nil {
		return update
	}

	standing, isInRollout := c.Rollouts[update.ApplicationSet]
	isPast := isDone(update) && !update.Started.RolloutSince.Time.Equal(standing.Since)
	if !isPast && c.StatusesErr == nil {
		update.Started = c.progress(f, update, standing)
	}
	if isDone(update) && !isInRollout {
		update.Started = nil // The rollout has ended.
	}
	return update
}

func isDone(update v1alpha1.Update) bool {
	return update.Started.State != v1alpha1.UpdateStateInFlight && update.Failure() == nil
}

// hasWritten finds the write whose status was lost.
func (c *cluster) hasWritten(change string) bool {
	if c.own == nil {
		return false
	}
	var present clustersecret.Diff
	for _, key := range c.FleetCluster.Status.WaitingKeys {
		values := c.own.Labels
		if key.Annotation {
			values = c.own.Annotations
		}
		if value, found := values[key.Key]; key.Change == change {
			present = append(present, clustersecret.Change{Field: fieldOf(key), Key: key.Key, After: value, Dropped: !found})
		}
	}
	return digestOfValues(present) == change
}

func (c *cluster) progress(f *Findings, update v1alpha1.Update, standing rollout.Standing) *v1alpha1.StartedUpdate {
	check := rollout.Check{
		Update:         *update.Started,
		Accepted:       standing.Accepted,
		HasWellCluster: standing.HasWellCluster,
		Statuses:       c.Statuses,
		Timeout:        c.rules.Updates.Timeout,
		Now:            c.Now,
	}
	if check.Update.State == v1alpha1.UpdateStateUnchanged && check.HasReached() { // Argo CD was only slow.
		check.Update.State = v1alpha1.UpdateStateInFlight
		check.Update.Since = *microTime(c.Now)
	}
	started := check.Update
	isReverted := started.RevertsFailure()
	isSetAside := c.suspended() && started.Failure != nil
	if (isReverted || isSetAside) && !standing.OthersWait {
		return unchecked(started)
	}
	progress := check.Progress()
	f.Followed = append(f.Followed, progress.Followed...)
	f.recheck(progress.RecheckAt, c.Now)

	// 1. What has gone wrong so far stays so until it is accepted, or has passed.
	results := resultsOf(started.Failure, func(result v1alpha1.UpdateResult) bool {
		return !slices.Contains(standing.Accepted, result) && !hasPassed(result, started, progress, standing)
	})

	// 2. What is wrong now is added.
	for _, finding := range progress.Findings {
		isMoreOfTheSame := finding.Cause == v1alpha1.UpdateCauseTimedOut && len(results) > 0
		if !slices.Contains(results, finding.UpdateResult) && !isMoreOfTheSame && len(results) < maxResults {
			results = append(results, finding.UpdateResult)
			started.FollowsFailure = isReverted
		}
	}
	started.Failure = c.failureOf(f, update, results, progress.Findings)
	started.FollowsFailure = started.FollowsFailure && started.Failure != nil

	// 3. An update that is over with nothing wrong has settled.
	if started.Failure == nil && progress.IsOver && started.State == v1alpha1.UpdateStateInFlight {
		started.State = finalState(check, progress)
	}
	return &started
}

func finalState(check rollout.Check, progress rollout.Progress) v1alpha1.UpdateState {
	switch {
	case progress.Gone || !rollout.IsChecked(check.Update.Applications):
		return v1alpha1.UpdateStateUnchecked
	case check.HasLeftAllAsItWas():
		return v1alpha1.UpdateStateUnchanged
	default:
		return v1alpha1.UpdateStateSettled
	}
}

// hasPassed reports whether a bad result says nothing any more of the updates that wait, or that may come.
func hasPassed(result v1alpha1.UpdateResult, started v1alpha1.StartedUpdate, progress rollout.Progress, standing rollout.Standing) bool {
	switch {
	case progress.Gone:
		return !standing.OthersWait
	case result.Cause == v1alpha1.UpdateCausePruned:
		return false
	case started.RevertsFailure():
		return false // To be well on the old version shows nothing of the new one.
	case started.FollowsFailure && !standing.OthersWait:
		return true
	case standing.HasWellCluster && !rollout.IsChecked(started.Applications):
		return true // That cluster is the better witness.
	default:
		return progress.IsOver && len(progress.Findings) == 0
	}
}

func unchecked(started v1alpha1.StartedUpdate) *v1alpha1.StartedUpdate {
	started.State = v1alpha1.UpdateStateUnchecked
	started.Failure = nil
	started.FollowsFailure = false
	started.Applications = nil
	return &started
}

// resultsOf takes nil for no failure.
func resultsOf(failure *v1alpha1.UpdateFailure, keep func(v1alpha1.UpdateResult) bool) []v1alpha1.UpdateResult {
	if failure == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(failure.Results), func(result v1alpha1.UpdateResult) bool { return !keep(result) })
}

// failureOf keeps a failure's ID and message for as long as nothing more goes wrong, as each cluster that it holds repeats them.
func (c *cluster) failureOf(f *Findings, update v1alpha1.Update, results []v1alpha1.UpdateResult, findings []rollout.Finding) *v1alpha1.UpdateFailure {
	last := update.Failure()
	if len(results) == 0 {
		return nil
	}
	var added []string
	for _, finding := range findings {
		isKnown := last != nil && slices.Contains(last.Results, finding.UpdateResult)
		if !isKnown && slices.Contains(results, finding.UpdateResult) {
			added = append(added, finding.String())
		}
	}
	if len(added) == 0 && last != nil {
		failure := *last
		failure.Results = results
		return &failure
	}

	fc := c.FleetCluster
	message := c.redactor().Replace(problem.Names(added))
	f.tell(corev1.EventTypeWarning, v1alpha1.ReasonUpdateFailed,
		fmt.Sprintf("The update by ApplicationSet %s has turned out badly, so its other updates are held: %s", update.ApplicationSet, message))
	if last != nil && slices.ContainsFunc(last.Results, func(result v1alpha1.UpdateResult) bool { return slices.Contains(results, result) }) {
		message = last.Message + ", and " + message
	}
	return &v1alpha1.UpdateFailure{
		ID:      fmt.Sprintf("%.9x", sha256.Sum256(fmt.Appendln(nil, fc.UID, update.ApplicationSet, update.Started.Since.UnixMicro(), results))),
		Cluster: fc.Key().String(),
		Results: results,
		Message: problem.Truncate(message, maxListedText),
	}
}
