package controllers

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var (
	updateMetric = objectMetric("update",
		"1 for each ApplicationSet in whose rollout the cluster has a part. Absent once the rollout has ended.",
		"application_set", "state")
	updateHeldMetric = objectMetric("update_held",
		"1 for each ApplicationSet whose update is held, as it has turned out badly on another cluster. Else absent.",
		"application_set", "failed_cluster", "cause")
)

// updateReading is a cluster's part in one rollout.
type updateReading struct {
	applicationSet, state string
	// failedCluster and cause are empty unless the update is held.
	failedCluster, cause string
}

func readUpdates(updates []v1alpha1.Update) []updateReading {
	var readings []updateReading
	for _, update := range updates {
		r := updateReading{applicationSet: update.ApplicationSet, state: stateOfUpdate(update)}
		if failure := update.HeldBy(); failure != nil {
			r.failedCluster = failure.Cluster
			r.cause = causesOf(failure)
		}
		readings = append(readings, r)
	}
	return readings
}

// stateOfUpdate gives one state even where an update waits behind the cluster's last, so that states add up to clusters.
func stateOfUpdate(update v1alpha1.Update) string {
	switch {
	case update.Failure() != nil:
		return "Failed"
	case update.HeldBy() != nil:
		return "Held"
	case update.IsInFlight():
		return "InFlight"
	case update.Waiting != nil:
		return "Waiting"
	default:
		return "Done"
	}
}

// causesOf joins them in one label, so that one failure raises one alert.
func causesOf(failure *v1alpha1.UpdateFailure) string {
	causes := sets.New[string]()
	for _, result := range failure.Results {
		causes.Insert(string(result.Cause))
	}
	return strings.Join(sets.List(causes), ",")
}
