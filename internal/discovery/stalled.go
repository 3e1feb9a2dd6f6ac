package discovery

import (
	"errors"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// passingError marks a problem that is expected to end by itself.
type passingError struct{ error }

func (p passingError) Unwrap() error { return p.error }

// needsPerson is true of any problem that is not known to pass. It makes Flux, kstatus and Argo CD fail, rather than wait.
func needsPerson(err error) bool {
	_, passes := errors.AsType[passingError](err)
	reason := problem.Reason(err)
	awaitsProducer := reason == v1alpha1.ReasonValueMissing || reason == v1alpha1.ReasonSourceNotFound
	return !passes && !awaitsProducer && !problem.IsTransient(err)
}
