package report

import (
	"slices"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

// Summary counts what changes.
type Summary struct {
	ClustersChanged      int `json:"clustersChanged"`
	ClustersUnregistered int `json:"clustersUnregistered,omitempty"`
	ApplicationsAdded    int `json:"applicationsAdded"`
	ApplicationsUpdated  int `json:"applicationsUpdated"`
	ApplicationsDeleted  int `json:"applicationsDeleted"`
	// ApplicationsRenamed are among both the added and the deleted.
	ApplicationsRenamed int `json:"applicationsRenamed,omitempty"`
	// ApplicationsMayPrune and UncertainUpdates are among the updated.
	ApplicationsMayPrune int `json:"applicationsMayPrune,omitempty"`
	UncertainUpdates     int `json:"uncertainUpdates,omitempty"`
	// AtLeast has the actions whose counts are only lower bounds, as a generator is not evaluated.
	AtLeast []impact.Action `json:"atLeast,omitempty"`
}

func summaryOf(report Report) Summary {
	var s Summary
	for _, cluster := range report.Clusters {
		if cluster.Action != ActionNone {
			s.ClustersChanged++
		}
		if cluster.Action == ActionUnregister {
			s.ClustersUnregistered++
		}
	}
	for effect := range report.Effects() {
		for _, application := range effect.Applications {
			s.count(application)
		}
	}
	slices.Sort(s.AtLeast)
	return s
}

func (s *Summary) count(application ApplicationChange) {
	switch application.Action {
	case impact.Added:
		s.ApplicationsAdded++
	case impact.Updated:
		s.ApplicationsUpdated++
	case impact.Deleted:
		s.ApplicationsDeleted++
	default:
		return
	}
	if application.RenamedTo != "" {
		s.ApplicationsRenamed++
	}
	if application.MayPrune {
		s.ApplicationsMayPrune++
	}
	if application.Uncertain {
		s.UncertainUpdates++
	}
	if application.AtLeast && !slices.Contains(s.AtLeast, application.Action) {
		s.AtLeast = append(s.AtLeast, application.Action)
	}
}
