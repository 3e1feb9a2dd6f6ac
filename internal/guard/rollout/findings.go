package rollout

import (
	"fmt"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// Finding is one bad result, on one Application.
type Finding struct {
	v1alpha1.UpdateResult
	Application string
	// Pruned are the resources, if the sync's result is still there and they may be named.
	Pruned []applications.Resource
	State  applications.State
}

// stateNotUpdated is that of an Application whose ApplicationSet has not given it the new spec.
const stateNotUpdated applications.State = "not updated by its ApplicationSet yet"

func (c Check) findingsOn(a application) []Finding {
	if a.is == nil || !a.isUpdated || !a.is.Compared {
		return nil
	}
	var findings []Finding
	found := func(cause v1alpha1.UpdateCause) {
		findings = append(findings, Finding{UpdateResult: v1alpha1.UpdateResult{Cause: cause}, Application: a.was.Name, State: a.is.State()})
	}
	if (a.was.WasHealthy || c.mustNotWorsen(a)) && a.is.Health == applications.HealthDegraded {
		found(v1alpha1.UpdateCauseDegraded)
	}
	if c.Update.State != v1alpha1.UpdateStateInFlight {
		return findings
	}
	if (a.was.MustSettle || c.mustNotWorsen(a)) && (a.is.State() == applications.StateSyncFailed || a.is.ComparisonFailed) {
		found(v1alpha1.UpdateCauseSyncFailed)
	}
	if a.isNew {
		return findings // What it has pruned may be from long ago.
	}
	return append(findings, c.prunes(a)...)
}

// prunes asks the sync's result, and also looks for what has gone, as a later sync may have replaced that result.
func (c Check) prunes(a application) []Finding {
	had := applications.Resources(a.was.Resources)
	var pruned []applications.Resource
	if a.is.LastSync.ID != a.was.LastSync {
		pruned = a.is.LastSync.Pruned
	}
	if c.Update.Repairs {
		pruned = had.Among(pruned)
	}
	kinds := had.KindsLostIn(a.is.Resources)
	for _, resource := range pruned {
		kinds = append(kinds, resource.GroupKind())
	}
	slices.Sort(kinds)

	var findings []Finding
	for _, kind := range slices.Compact(kinds) {
		finding := Finding{UpdateResult: v1alpha1.UpdateResult{Cause: v1alpha1.UpdateCausePruned, Kind: kind}, Application: a.was.Name}
		if !c.Update.HasSecretValues {
			finding.Pruned = slices.DeleteFunc(slices.Clone(pruned), func(r applications.Resource) bool { return r.GroupKind() != kind })
		}
		findings = append(findings, finding)
	}
	return findings
}

func timedOut(unsettled []application) []Finding {
	var findings []Finding
	for _, a := range unsettled {
		state := a.is.State()
		if !a.isUpdated {
			state = stateNotUpdated
		}
		result := v1alpha1.UpdateResult{Cause: v1alpha1.UpdateCauseTimedOut}
		findings = append(findings, Finding{UpdateResult: result, Application: a.was.Name, State: state})
	}
	return findings
}

// String words a finding for a message.
func (f Finding) String() string {
	name := "Application " + f.Application
	switch f.Cause {
	case v1alpha1.UpdateCauseDegraded:
		return name + " has become Degraded"
	case v1alpha1.UpdateCauseSyncFailed:
		return name + " " + f.State.String()
	case v1alpha1.UpdateCausePruned:
		return name + " has pruned " + f.whatWasPruned()
	default:
		return fmt.Sprintf("%s has not settled within --update-timeout (it %s)", name, f.State)
	}
}

func (f Finding) whatWasPruned() string {
	switch len(f.Pruned) {
	case 0:
		return "a " + f.Kind
	case 1:
		return f.Kind + " " + f.Pruned[0].Name
	default:
		return fmt.Sprintf("%s %s and %d more", f.Kind, f.Pruned[0].Name, len(f.Pruned)-1)
	}
}
