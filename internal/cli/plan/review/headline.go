package review

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// headline says that no workload is deleted only where nothing could delete one.
func headline(r report.Report) string {
	switch r.Verdict {
	case report.VerdictRefused:
		return "The operator would refuse part of this change: see the lines marked x."
	case report.VerdictDeletesWorkloads:
		return "WORKLOADS WOULD BE DELETED: see the lines marked !."
	case report.VerdictUnknown:
		return "Cannot tell whether workloads would be deleted: see the lines marked ?."
	case report.VerdictRemoves:
		return "THIS CHANGE " + strings.Join(removals(r), " AND ") + ": see the lines marked <."
	case report.VerdictNoChange:
		return "No change."
	}
	if pruning := r.Summary.ApplicationsMayPrune; pruning > 0 {
		return fmt.Sprintf("There are changes. %s may prune: plan does not render manifests, and cannot tell what.",
			count(pruning, "updated Application"))
	}
	return "There are changes. No workload is deleted."
}

// removals returns what gives the verdict Removes.
func removals(r report.Report) []string {
	var found []string
	if r.Summary.ClustersUnregistered > 0 {
		found = append(found, "UNREGISTERS CLUSTERS")
	}
	if r.Summary.ApplicationsDeleted > 0 {
		found = append(found, "DELETES APPLICATIONS")
	}
	others := map[string]bool{}
	for effect := range r.Effects() {
		if effect.Stops != "" {
			others["STOPS AN APPLICATIONSET"] = true
		}
		if len(effect.Invalid) > 0 {
			others["GIVES APPLICATIONS THAT ARGO CD REFUSES"] = true
		}
		for _, application := range effect.Applications {
			if application.Emptied || len(effect.DroppedKeys) > 0 {
				others["TAKES AWAY KEYS THAT TEMPLATES READ"] = true
			}
			if application.MayBeDeleted {
				others["MAY REPLACE APPLICATIONS"] = true
			}
		}
	}
	return slices.Concat(found, slices.Sorted(maps.Keys(others)))
}

func counts(s report.Summary) string {
	number := func(n int, action impact.Action) string {
		if n > 0 && slices.Contains(s.AtLeast, action) {
			return fmt.Sprint("at least ", n)
		}
		return fmt.Sprint(n)
	}
	text := fmt.Sprintf("%s changed. Applications: %s added, %s updated, %s deleted",
		count(s.ClustersChanged, "cluster"),
		number(s.ApplicationsAdded, impact.Added),
		number(s.ApplicationsUpdated-s.UncertainUpdates, impact.Updated),
		number(s.ApplicationsDeleted, impact.Deleted))
	if s.ApplicationsRenamed > 0 {
		text += fmt.Sprintf(" (%d renamed)", s.ApplicationsRenamed)
	}
	if s.UncertainUpdates > 0 {
		text += fmt.Sprintf("; %d may be updated", s.UncertainUpdates)
	}
	if s.ApplicationsMayPrune > 0 {
		text += fmt.Sprintf("; %d may prune", s.ApplicationsMayPrune)
	}
	return text + "."
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
