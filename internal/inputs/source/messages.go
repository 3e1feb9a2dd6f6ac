package source

import (
	"fmt"
	"strconv"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// A message may show the names of keys, contexts, commands and variables, and nothing else from a source.

func invalid(format string, args ...any) error {
	return problem.New(v1alpha1.ReasonSourceInvalid, format, args...)
}

func invalidAt(line int, format string, args ...any) error {
	return invalid("line %d of the kubeconfig: %s", line, fmt.Sprintf(format, args...))
}

func pending(format string, args ...any) error {
	return problem.New(v1alpha1.ReasonSourcePending, format+"; waiting for its producer to fill it", args...)
}

func badSpec(format string, args ...any) error {
	return problem.New(v1alpha1.ReasonSpecInvalid, format, args...)
}

// quote shows a name. One that is long or has spaces may be a stray credential, or the lines after a mistake in indentation.
func quote(name string) string {
	const most = 100
	quoted := strconv.Quote(name)
	if len(quoted) > most || strings.ContainsAny(quoted, `\`) || strings.Count(name, " ") > 3 || connection.IsKnownToken(name) {
		return "(name withheld)"
	}
	return quoted
}

func list(names []string) string { return problem.List(names, quote) }
