package controllers

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

var (
	readyMetric = objectMetric("ready",
		"1 if Argo CD's Secret matches what is declared, else 0.", "reason")
	registeredMetric = objectMetric("registered",
		"1 if Argo CD has a Secret for the cluster, if only the last good one, else 0.")
	reachableMetric = objectMetric("reachable",
		"1 if the last probe succeeded, else 0. Absent for a cluster that is not probed.", "reason")
	workloadsReadyMetric = objectMetric("workloads_ready",
		"1 once the Applications of every wave have been Synced and Healthy, else 0. Absent without waves.", "reason")
	expiryMetric = objectMetric("credential_expiry_timestamp_seconds",
		"When the credential that Argo CD holds expires. Absent if it does not say.")
	issuedMetric = objectMetric("credential_issued_timestamp_seconds",
		"When a credential that expires was issued or, if it does not say, written.")
	removalHeldMetric = objectMetric("removal_held",
		"1 if a removal, or a wait that has stalled, needs approval, else 0.")
	rotationsMetric = objectMetric("rotations_total",
		"How often this process has replaced the credential that Argo CD holds.")
)

// fleetMetrics exports the series of FleetClusters.
type fleetMetrics struct {
	readings[reading]
	rules      registration.Rules
	labels     options.MetricsLabels
	infoMetric *prometheus.Desc
}

func newFleetMetrics(flags options.Controller) *fleetMetrics {
	return &fleetMetrics{rules: flags.Rules, labels: flags.MetricsLabels, infoMetric: newInfoMetric(flags.MetricsLabels)}
}

type reading struct {
	ready, reachable, workloadsReady conditionReading
	registered, removalHeld          bool
	// info and updates are replaced whole, as a scrape may be reading them.
	info    []string
	updates []updateReading
	// issued and expiry are Unix times. expiry is zero if the credential does not expire.
	issued, expiry int64
	rotations      int
}

// observe notes a FleetCluster's new status.
func (m *fleetMetrics) observe(o registration.Observation, report registration.Report) {
	fc := o.FleetCluster
	status := report.Status
	secret := report.Secret
	info := m.readInfo(o, secret)
	var issued int64
	if secret != nil && status.CredentialsExpireAt != nil {
		issued = clustersecret.IssuedAt(secret).Unix()
	}
	m.update(fc.Key(), func(r *reading) {
		r.info = info
		r.ready = readCondition(status.Conditions, v1alpha1.ConditionReady)
		r.reachable = readCondition(status.Conditions, v1alpha1.ConditionReachable)
		r.workloadsReady = readCondition(status.Conditions, v1alpha1.ConditionWorkloadsReady)
		r.updates = readUpdates(status.Updates)
		r.registered = meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionRegistered)
		r.removalHeld = status.NeedsApproval()
		r.issued = cmp.Or(issued, r.issued, fc.CreationTimestamp.Unix())
		r.expiry = 0
		if status.CredentialsExpireAt != nil {
			r.expiry = status.CredentialsExpireAt.Unix()
		}
	})
}

func (m *fleetMetrics) countRotation(key types.NamespacedName) {
	m.update(key, func(r *reading) { r.rotations++ })
}

// Describe implements prometheus.Collector.
func (m *fleetMetrics) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{
		readyMetric, registeredMetric, reachableMetric, expiryMetric, issuedMetric, removalHeldMetric, rotationsMetric,
		workloadsReadyMetric, updateMetric, updateHeldMetric, m.infoMetric,
	} {
		descriptions <- description
	}
}

// Collect implements prometheus.Collector.
func (m *fleetMetrics) Collect(series chan<- prometheus.Metric) {
	for key, r := range m.snapshot() {
		cluster := seriesOf(key, series)
		gauge := cluster.gauge
		if r.info != nil {
			gauge(m.infoMetric, 1, r.info...)
		}
		if r.ready.reason != "" {
			gauge(readyMetric, oneIf(r.ready.isTrue), r.ready.reason)
		}
		if r.reachable.reason != "" {
			gauge(reachableMetric, oneIf(r.reachable.isTrue), r.reachable.reason)
		}
		if r.workloadsReady.reason != "" {
			gauge(workloadsReadyMetric, oneIf(r.workloadsReady.isTrue), r.workloadsReady.reason)
		}
		for _, update := range r.updates {
			gauge(updateMetric, 1, update.applicationSet, update.state)
			if update.failedCluster != "" {
				gauge(updateHeldMetric, 1, update.applicationSet, update.failedCluster, update.cause)
			}
		}
		if r.expiry != 0 {
			gauge(expiryMetric, float64(r.expiry))
			gauge(issuedMetric, float64(r.issued))
		}
		gauge(registeredMetric, oneIf(r.registered))
		gauge(removalHeldMetric, oneIf(r.removalHeld))
		cluster.send(rotationsMetric, prometheus.CounterValue, float64(r.rotations))
	}
}
