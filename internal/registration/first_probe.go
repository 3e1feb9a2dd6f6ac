package registration

import "fleetcluster.dev/fleetcluster/internal/remote/check"

// FirstProbe returns the checks of a new cluster that is about to be registered, unless its probe has been asked for.
// With the result in hand, one write of status can say both that the cluster is registered and whether it is reachable.
func (r Rules) FirstProbe(o Observation, d Decision) (checks check.Requests, isDue bool) {
	if !o.Checks.Probing || d.Phase != PhaseNew || d.Action != ActionCreate {
		return checks, false
	}
	checks = newCluster(r, o).checksFor(d)
	return checks, checks.Probe != nil && checks.Probe.Subject() != o.Checks.Probe.Subject
}
