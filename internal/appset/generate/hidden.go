package generate

import (
	"fmt"
	"slices"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// hiddenKeys returns, sorted, those of the annotations that a template can be given and whose values are hidden.
func hiddenKeys(annotations map[string]string) []string {
	var keys []string
	for key, value := range annotations {
		if template.IsHidden(value) && !slices.Contains(omittedAnnotations, key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// withHidden gives a cluster's row a cause for each hidden annotation that the set can read.
func (e *Evaluator) withHidden(r row, c *Cluster) row {
	read := e.input.Set.keys
	for _, key := range c.hidden {
		if read.all || read.annotations.Has(key) {
			e.renderer.ExpectHidden()
			r = r.because(fmt.Sprintf("it can read the annotation %s, which may hold a credential and so is hidden; "+
				"check what depends on that by hand", key))
		}
	}
	return r
}
