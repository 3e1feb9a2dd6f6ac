package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// healthMissing is Argo CD's word for what should exist and does not.
const healthMissing applications.Health = "Missing"

// Progress is how far an Application is from having settled.
type Progress struct {
	State applications.State `json:"state,omitempty"`
	// Health is Unknown while it is that of an earlier spec.
	Health applications.Health `json:"health,omitempty"`
	// Awaits is what its ApplicationSet has yet to do to it.
	Awaits SetStep `json:"awaits,omitempty"`
}

// SetStep is something that an ApplicationSet does to an Application.
type SetStep string

// The steps.
const (
	SetStepCreate SetStep = "Create"
	SetStepUpdate SetStep = "Update"
	SetStepDelete SetStep = "Delete"
)

func progressOf(status *applications.Status, awaits SetStep) Progress {
	progress := Progress{State: status.State(), Awaits: awaits}
	switch {
	case status == nil:
		progress.Health = healthMissing
	case awaits == SetStepUpdate:
		progress.Health = applications.HealthUnknown
	default:
		progress.Health = status.Health
	}
	return progress
}

func (p Progress) hasSettled() bool { return p.State == applications.StateWell && p.Awaits == "" }

// describe words it so that it follows the Application's name.
func (p Progress) describe() string {
	switch {
	case p.Awaits == SetStepUpdate:
		return "has yet to be updated by its ApplicationSet"
	case p.Awaits == SetStepDelete && p.State != applications.StateDeleting:
		return "has yet to be deleted by its ApplicationSet"
	default:
		return p.State.String()
	}
}

// ApplicationCounts sum up a cluster's Applications.
type ApplicationCounts struct {
	Total   int `json:"total"`
	Settled int `json:"settled"`
	// ByHealth counts one that does not exist yet as Missing.
	ByHealth map[applications.Health]int `json:"byHealth"`
}

func countApplications(all map[string]Progress) *ApplicationCounts {
	counts := &ApplicationCounts{Total: len(all), ByHealth: map[applications.Health]int{}}
	for _, progress := range all {
		counts.ByHealth[progress.Health]++
		if progress.hasSettled() {
			counts.Settled++
		}
	}
	return counts
}

// cell has the Healthy first.
func (c *ApplicationCounts) cell() string {
	switch {
	case c == nil:
		return notKnown
	case c.Total == 0:
		return "none"
	}
	var parts []string
	for _, health := range slices.Sorted(maps.Keys(c.ByHealth)) {
		part := fmt.Sprintf("%d %s", c.ByHealth[health], health)
		if health == applications.HealthHealthy {
			parts = slices.Insert(parts, 0, part)
		} else {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ", ")
}
