package status

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/glob"
)

// Wave is one of spec.waves.
type Wave struct {
	// Labels are its globs.
	Labels []string `json:"labels"`
	// HeldBack are the keys of its labels that wait for an earlier wave.
	HeldBack []string `json:"heldBack,omitempty"`
}

func wavesOf(fc *v1alpha1.FleetCluster) []Wave {
	var waves []Wave
	for _, wave := range fc.Spec.Waves {
		waves = append(waves, Wave{Labels: wave.Labels})
	}
	if fc.Status.Waves == nil {
		return waves
	}
	for _, key := range fc.Status.Waves.HeldBack {
		first := slices.IndexFunc(waves, func(wave Wave) bool { return glob.Matches(key, wave.Labels...) })
		if first >= 0 {
			waves[first].HeldBack = append(waves[first].HeldBack, key)
		}
	}
	return waves
}

// workloadsReadyOf is nil for a cluster without waves.
func workloadsReadyOf(fc *v1alpha1.FleetCluster) *Condition {
	if len(fc.Spec.Waves) == 0 {
		return nil
	}
	condition := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionWorkloadsReady)
	if condition == nil || condition.ObservedGeneration < fc.Generation {
		return &Condition{Status: metav1.ConditionUnknown, Reason: reasonNotObserved, Message: "the operator has not reported on these waves"}
	}
	return conditionOf(condition)
}

func (c *Cluster) noteWaves() {
	if ready := c.WorkloadsReady; ready != nil && ready.Status != metav1.ConditionTrue {
		c.noteOnce(Unsettled, Problem{Reason: ready.Reason, Message: ready.Message, Since: ready.Since})
	}
}
