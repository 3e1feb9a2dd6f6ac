package controllers

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// A fault is either a problem, which is for a person to mend and ends with a watch event, or a failed request.

// errOutdated means that a pass worked from an object that has changed since. It is run again, and reports nothing.
var errOutdated = errors.New("the object has changed since it was read")

// writeError says what failed, and marks the failures that only mean that someone else wrote first.
func writeError(action string, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		return errOutdated
	default:
		return fmt.Errorf("%s: %w", action, err)
	}
}

// failedRequests returns the part of a fault that has to be retried.
func failedRequests(fault error) error {
	var failed []error
	for _, err := range problem.Split(fault) {
		if problem.Reason(err) == "" {
			failed = append(failed, err)
		}
	}
	return errors.Join(failed...)
}

// isDenied reports whether err is a lack of access, which no retry mends.
func isDenied(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) ||
		problem.Reason(err) == v1alpha1.ReasonNotAllowed
}

// isTransient reports whether err is a request that failed with no definite answer.
func isTransient(err error) bool {
	return err != nil && problem.Reason(err) == "" && !isDenied(err)
}
