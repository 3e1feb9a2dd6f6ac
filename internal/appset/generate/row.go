package generate

import (
	"maps"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// row is one set of parameters, from which one Application is made.
type row struct {
	params object
	// clusters are those that it came from.
	clusters []*Cluster
	// open is whether an opaque generator adds parameters of its own, so that any that is missing is opaque.
	open bool
	// premise is all that is opaque and decides whether the row exists, and how often.
	premise string
	// overrides stands for the opaque rows that a matrix or a merge may have laid over it.
	overrides string
	// branch is the revision that a checkout has stood for.
	branch string
	// shared names, by parameter, the row of a matrix whose map Argo CD gives to this row and to others, uncopied.
	shared map[string]*row
	// causes say, for people, what is opaque and how to resolve that.
	causes []string
}

// join returns r with what is known of another row besides its parameters.
func (r row) join(other row) row {
	r.open = r.open || other.open
	r.premise += other.premise
	r.overrides += other.overrides
	r.branch += other.branch
	if len(other.clusters) > 0 {
		r.clusters = slices.Concat(r.clusters, other.clusters)
	}
	if len(r.shared) == 0 {
		r.shared = other.shared
	} else if len(other.shared) > 0 {
		shared := maps.Clone(other.shared)
		maps.Copy(shared, r.shared)
		r.shared = shared
	}
	return r.because(other.causes...)
}

func (r row) because(causes ...string) row {
	for _, cause := range causes {
		if !slices.Contains(r.causes, cause) {
			r.causes = append(slices.Clip(r.causes), cause)
		}
	}
	return r
}

// opaqueRow stands for all that a generator yields, which is the same while premise is.
func opaqueRow(premise, cause string) row {
	return row{params: object{}, open: true, premise: template.Digest(premise), causes: []string{cause}}
}

func (r row) scope() template.Scope {
	return template.Scope{Params: r.params, Open: r.open, Overrides: r.overrides, OfCluster: len(r.clusters) > 0}
}

// isEmpty reports whether there is nothing to fill a template in from.
func (r row) isEmpty() bool { return len(r.params) == 0 && !r.open }

// presumes reports whether a parameter is the cluster's only if no opaque generator has replaced it, as a file may
// well do. Templates take it as it is, since the live Applications show if that is wrong. Selectors and merges do not.
func (r row) presumes(key string) bool {
	return r.overrides != "" && (key == "name" || key == "project")
}

var clusterParams = []string{"name", "nameNormalized", "server", "project", "metadata"}

// overridable returns parameters as they are once an opaque generator may have replaced them.
// It leaves those that say which cluster it is, and the kept ones.
func (e *Evaluator) overridable(r row, kept []string) object {
	params := make(object, len(r.params))
	for key, value := range r.params {
		root, _, _ := strings.Cut(key, ".")
		isClusters := len(r.clusters) > 0 && slices.Contains(clusterParams, root)
		if !isClusters && !slices.Contains(kept, key) {
			value = e.renderer.Parameter(key, r.overrides, value)
		}
		params[key] = value
	}
	return params
}
