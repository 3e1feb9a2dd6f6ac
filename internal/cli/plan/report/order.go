package report

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Rollout is how the updates of one ApplicationSet would reach the clusters whose labels or annotations change.
// It does not bear on the verdict. All its clusters are FleetClusters, as namespace/name.
type Rollout struct {
	// ApplicationSet is spelt as in a SetEffect.
	ApplicationSet string   `json:"applicationSet"`
	Clusters       []string `json:"clusters"`
	// Expendable are those of them that go first, and Protected those that go last.
	Expendable []string `json:"expendable,omitempty"`
	Protected  []string `json:"protected,omitempty"`
	// Waiting are those of them that have an update of this set waiting already.
	Waiting []string `json:"waiting,omitempty"`
	// MaxInFlight is how many may go at once, after the first.
	MaxInFlight int `json:"maxInFlight"`
	// Timeout is --update-timeout.
	Timeout metav1.Duration `json:"timeout"`
	// HeldBy are the earlier updates that have turned out badly.
	HeldBy []FailedUpdate `json:"heldBy,omitempty"`
}

// FailedUpdate is an update that has turned out badly on one cluster.
type FailedUpdate struct {
	FleetCluster string                  `json:"fleetCluster"`
	Results      []v1alpha1.UpdateResult `json:"results"`
}

// Wave is one of spec.waves. All its labels are keys.
type Wave struct {
	Labels []string `json:"labels,omitempty"`
	// Added are those of them that Argo CD has yet to get.
	Added []string `json:"added,omitempty"`
	// Early are labels of later waves that cannot be held back any longer, and come with this one.
	Early []string `json:"early,omitempty"`
	WaveApplications
}

// DrainStep is some labels that come off together.
type DrainStep struct {
	// Wave counts from 1. It is 0 for the labels that are left after the waves.
	Wave   int      `json:"wave,omitempty"`
	Labels []string `json:"labels"`
	WaveApplications
}

// WaveApplications are those that the next wave or step waits for.
type WaveApplications struct {
	Applications []string `json:"applications,omitempty"`
	// UnevaluatedSets are the ApplicationSets whose Applications cannot be named.
	UnevaluatedSets []string `json:"unevaluatedSets,omitempty"`
}

// WaveNearMiss is a wave's glob that matches none of a cluster's labels, and the key of one that it nearly matches.
type WaveNearMiss struct {
	// Wave counts from 1.
	Wave  int    `json:"wave"`
	Glob  string `json:"glob"`
	Label string `json:"label"`
}
