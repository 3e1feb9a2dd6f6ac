package registration

import (
	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// destroyed reports whether the cluster has stopped answering for good, and its producer agrees.
func (o Observation) destroyed() bool {
	return o.gone() && o.droppedByProducer()
}

// gone reports whether the server that Argo CD holds has been silent for --gone-after.
func (o Observation) gone() bool {
	return o.Checks != nil && o.Checks.Liveness == check.LivenessGone
}

func (o Observation) droppedByProducer() bool {
	return problem.Reason(o.Inputs.ConnectionErr) == v1alpha1.ReasonSourceNotFound || o.FleetCluster.Annotations[v1alpha1.ObjectGoneAnnotation] == "true"
}

// awaitsProbe reports whether a probe that is about to end may show the cluster to be destroyed.
func (d *decider) awaitsProbe() bool {
	if d.Checks == nil || !d.Checks.Probing || !clustersecret.IsCluster(d.Own()) {
		return false
	}
	unprobed := d.Checks.Liveness == check.LivenessPending || d.Checks.Liveness == check.LivenessNotProbed
	return unprobed && d.Connection.SilentSince != nil && d.droppedByProducer()
}
