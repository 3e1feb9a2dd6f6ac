package discovery

import (
	"errors"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// passingError marks a problem that is expected to end by itself.
type passingError struct{ error }

func (p passingError) Unwrap() error { return p.error }

// stalledError marks the problem of a FleetCluster that is Stalled, whatever its reason.
type stalledError struct{ error }

func (s stalledError) Unwrap() error { return s.error }

// needsPerson is true of any problem that is not known to pass. It makes Flux, kstatus and Argo CD fail, rather than wait.
func needsPerson(err error) bool {
	if _, isStalled := errors.AsType[stalledError](err); isStalled {
		return true
	}
	_, passes := errors.AsType[passingError](err)
	reason := problem.Reason(err)
	awaitsProducer := reason == v1alpha1.ReasonValueMissing || reason == v1alpha1.ReasonSourceNotFound
	return !passes && !awaitsProducer && !problem.IsTransient(err)
}
