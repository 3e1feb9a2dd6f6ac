package generate

import "errors"

// conditionalError is the failure of a row that may not exist, as something opaque decides that.
type conditionalError struct{ error }

func (e conditionalError) Unwrap() error { return e.error }

// failure returns an error that arose from the row.
func (r row) failure(err error) error {
	if r.premise == "" {
		return err
	}
	return conditionalError{err}
}

// IsConditional reports whether Argo CD meets an error of Generate only if what is opaque yields a certain row.
func IsConditional(err error) bool { return errors.As(err, &conditionalError{}) }
