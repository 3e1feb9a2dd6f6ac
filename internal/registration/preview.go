package registration

import (
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// Preview is Decide for the commands, which dial nothing. It tells where the operator ends up if every check passes
// and every removal is approved, on a hub with no ApplicationSet.
func (r Rules) Preview(o Observation) Decision {
	return r.PreviewIn(removal.Fleet{}, o)
}

// PreviewIn is Preview among a fleet's ApplicationSets. The decision's Removal says what the change would wait for.
func (r Rules) PreviewIn(fleet removal.Fleet, o Observation) Decision {
	o.preview = true
	_, decision := r.decideJudging(o, fleet)
	return decision
}
