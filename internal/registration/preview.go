package registration

import (
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// Preview is Decide for the commands, which dial nothing. It tells where the operator ends up if every check passes
// and every removal is approved, on a hub with no ApplicationSet.
func (r Rules) Preview(o Observation) Decision {
	return r.PreviewIn(removal.Fleet{}, o)
}

// PreviewIn is Preview among a fleet's ApplicationSets, which decide what a drain takes off.
func (r Rules) PreviewIn(fleet removal.Fleet, o Observation) Decision {
	o.unguarded = true
	return r.PreviewGuard(fleet, o)
}

// PreviewGuard is PreviewIn before anyone approves. The decision's Removal says what the change would wait for, and
// its Secret has what is written meanwhile.
func (r Rules) PreviewGuard(fleet removal.Fleet, o Observation) Decision {
	o.preview = true
	o.fleet = fleet
	_, decision := r.decideJudging(o, fleet)
	return decision
}

// PreviewMetadata returns the current Secret with the labels and annotations that are declared, before any of them is held back.
// The error says which origins are faulty.
func (r Rules) PreviewMetadata(o Observation) (*corev1.Secret, error) {
	declared := newCluster(r, o).declareMetadata()
	return declared.draft.Secret, declared.err
}
