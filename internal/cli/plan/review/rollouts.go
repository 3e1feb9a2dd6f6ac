package review

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/duration"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/group"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// rolloutSections puts in one section the ApplicationSets that roll alike.
func rolloutSections(r report.Report, groups *group.Namer) []section {
	var alike group.Ordered[string, report.Rollout]
	for _, rollout := range r.Rollouts {
		alike.Add(rolloutKey(rollout), rollout)
	}
	byName := map[string]*report.Cluster{}
	for i, cluster := range r.Clusters {
		byName[cluster.FleetCluster] = &r.Clusters[i]
	}

	var sections []section
	for _, rollouts := range alike.All() {
		var clusters []group.Cluster
		for _, name := range rollouts[0].Clusters {
			clusters = append(clusters, memberOf(byName[name]))
		}
		var sets []string
		for _, rollout := range rollouts {
			sets = append(sets, rollout.ApplicationSet)
		}
		who, _ := groups.Name(clusters)
		heading := who + ": the update of " + setsText(sets) + " rolls"
		if len(sets) > 1 {
			heading = who + ": the updates of " + setsText(sets) + " roll, each set by itself"
		}
		lines := slices.Concat(holdLines(rollouts[0]), turnLines(rollouts[0]))
		sections = append(sections, section{headings: []string{heading}, lines: lines})
	}
	return sections
}

// rolloutKey leaves out the set, and what follows from the clusters.
func rolloutKey(rollout report.Rollout) string {
	return strings.Join(rollout.Clusters, " ") + fmt.Sprint(rollout.Waiting, rollout.HeldBy)
}

func holdLines(rollout report.Rollout) []line {
	var lines []line
	for _, failure := range rollout.HeldBy {
		text := "the rollout is held already, as an update of " + failure.FleetCluster + " " + resultsText(failure.Results)
		lines = append(lines, line{mark: markNote, text: text + "; " + holdText(rollout, failure)})
	}
	if len(rollout.Waiting) > 0 {
		lines = append(lines, line{mark: markNote, text: "what is shown includes updates that wait already", names: rollout.Waiting})
	}
	return lines
}

// holdText says what a failure means for this change.
func holdText(rollout report.Rollout, failure report.FailedUpdate) string {
	text := "unless it is a revert, this change would be held too"
	if slices.Contains(rollout.Clusters, failure.FleetCluster) {
		text = "unless it is a revert, this change would reach only that cluster"
	}
	if (&v1alpha1.UpdateFailure{Results: failure.Results}).HasPruned() {
		return text + ", until 'fleetcluster approve'"
	}
	return text + ", until its Applications are well again or 'fleetcluster approve'"
}

func resultsText(results []v1alpha1.UpdateResult) string {
	var texts []string
	for _, result := range results {
		switch result.Cause {
		case v1alpha1.UpdateCauseSyncFailed:
			texts = append(texts, "failed to sync")
		case v1alpha1.UpdateCauseDegraded:
			texts = append(texts, "left an Application Degraded")
		case v1alpha1.UpdateCausePruned:
			texts = append(texts, "pruned a resource of kind "+result.Kind)
		case v1alpha1.UpdateCauseTimedOut:
			texts = append(texts, "did not settle in time")
		default:
			texts = append(texts, "turned out badly")
		}
	}
	return strings.Join(texts, " and ")
}

// turnLines has none for one cluster.
func turnLines(rollout report.Rollout) []line {
	all := len(rollout.Clusters)
	if all == 1 {
		return nil
	}
	pace := "one cluster goes at a time"
	if atOnce := min(rollout.MaxInFlight, all-1); atOnce > 1 {
		pace = fmt.Sprintf("one cluster goes first, and then up to %d at once", atOnce)
	}
	timeout := duration.HumanDuration(rollout.Timeout.Duration)
	lines := []line{{mark: markNote, text: pace + "; the rest are held if one turns out badly, or takes over " + timeout}}
	if some := len(rollout.Expendable); some > 0 && some < all {
		lines = append(lines, line{mark: markNote, text: "expendable clusters go first", names: rollout.Expendable})
	}
	if some := len(rollout.Protected); some > 0 && some < all {
		lines = append(lines, line{mark: markNote, text: "protected clusters go last", names: rollout.Protected})
	}
	return lines
}
