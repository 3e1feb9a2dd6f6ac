package check

import "time"

// Liveness is what probes show of whether a cluster still exists.
type Liveness int

// The kinds of liveness.
const (
	// LivenessNotProbed is for a cluster that nothing probes.
	LivenessNotProbed Liveness = iota
	// LivenessPending is for one that has no probe as recent as was asked for. One is under way.
	LivenessPending
	// LivenessAnswers is for any reply, even a refusal.
	LivenessAnswers
	// LivenessNeverAnswered is for one whose silence proves nothing, as only Argo CD may be able to reach it.
	LivenessNeverAnswered
	// LivenessSilent is for one that has not been silent for long enough, or is silent along with most others.
	LivenessSilent
	// LivenessGone is for one that has been silent for --gone-after, while others answered.
	LivenessGone
)

// History is what status remembers of a server's replies, so that a restart forgets no silence.
type History struct {
	Server   string
	Answered bool
	// SilentSince is zero unless silence is being counted.
	SilentSince time.Time
}
