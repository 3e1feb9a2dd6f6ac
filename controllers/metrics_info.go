package controllers

import (
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/redact"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

func newInfoMetric(labels options.MetricsLabels) *prometheus.Desc {
	return objectMetric("info",
		"Always 1. It has the cluster's FleetClusterSet, its Argo CD's namespace, and the labels that --metrics-label names.",
		append([]string{"set", "argocd"}, labels.Names()...)...)
}

// readInfo returns the values of the info metric's labels. secret is nil if the reconcile did not see it.
func (m *fleetMetrics) readInfo(o registration.Observation, secret *corev1.Secret) []string {
	var set string
	if key, inSet := discovery.SetOf(o.FleetCluster); inSet {
		set = key.String()
	}
	argoCD, _ := m.rules.Namespace(o.FleetCluster) // It is empty if the operator does not serve that Argo CD.
	info := []string{set, argoCD}
	if len(m.labels) == 0 {
		return info
	}

	if secret == nil {
		// A production cluster that is missing from Argo CD must page too.
		secret, _ = m.rules.PreviewMetadata(o) // What a faulty origin would give is left out.
	}
	hidden := redact.Known(nil).HiddenLabels(secret)
	for _, key := range m.labels {
		value := secret.Labels[key]
		if hidden.Has(key) {
			value = redact.Hidden
		}
		info = append(info, value)
	}
	return info
}
