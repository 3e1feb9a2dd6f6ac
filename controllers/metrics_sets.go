package controllers

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var (
	setReadyMetric = objectMetric("set_ready",
		"1 if the FleetClusterSet can be evaluated and none of its clusters has a problem, else 0.", "reason")
	setStalledMetric = objectMetric("set_stalled",
		"1 if the FleetClusterSet, or one of its clusters, needs a person, else 0.")
	setProblemsMetric = objectMetric("set_problems",
		"How many problems with this reason the clusters of the FleetClusterSet have. Absent if there are none.", "reason")
)

// setMetrics exports the series of FleetClusterSets.
type setMetrics struct {
	readings[setReading]
}

type setReading struct {
	ready   conditionReading
	stalled bool
	// problems counts them by reason.
	problems map[string]int
}

func (m *setMetrics) observe(key types.NamespacedName, status v1alpha1.FleetClusterSetStatus, problems []v1alpha1.ClusterProblem) {
	latest := setReading{
		ready:    readCondition(status.Conditions, v1alpha1.ConditionReady),
		stalled:  meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled),
		problems: map[string]int{},
	}
	for _, problem := range problems {
		latest.problems[problem.Reason]++
	}
	m.update(key, func(r *setReading) { *r = latest })
}

// Describe implements prometheus.Collector.
func (*setMetrics) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- setReadyMetric
	descriptions <- setStalledMetric
	descriptions <- setProblemsMetric
}

// Collect implements prometheus.Collector.
func (m *setMetrics) Collect(series chan<- prometheus.Metric) {
	for key, r := range m.snapshot() {
		gauge := seriesOf(key, series).gauge
		gauge(setReadyMetric, oneIf(r.ready.isTrue), r.ready.reason)
		gauge(setStalledMetric, oneIf(r.stalled))
		for reason, count := range r.problems {
			gauge(setProblemsMetric, float64(count), reason)
		}
	}
}
