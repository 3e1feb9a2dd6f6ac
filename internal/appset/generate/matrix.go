package generate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"dario.cat/mergo"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// matrixRows returns the rows that any of the place's clusters has a part in. Where both generators read clusters,
// those are their pairs with every cluster, and the pairs of the others with them.
func (e *Evaluator) matrixRows(g *generator, at place) ([]row, error) {
	if len(g.children) != 2 {
		return nil, errors.New("its matrix does not have two generators")
	}
	if len(at.others) == 0 || !g.pairsClusters() {
		return e.product(g, at, at)
	}
	asFirst, err := e.product(g, at, at.with(slices.Concat(at.clusters, at.others)))
	if err != nil || e.yieldsNothing(g.children[1], at) {
		return asFirst, err
	}
	asSecond, err := e.product(g, at.with(at.others), at)
	return append(asFirst, asSecond...), err
}

// yieldsNothing reports whether a matrix's second generator has no row, whatever the first yields.
func (e *Evaluator) yieldsNothing(g *generator, at place) bool {
	if g.isTemplated() {
		return false
	}
	rows, err := e.rows(g, at)
	return err == nil && len(rows) == 0
}

// product pairs each row of a matrix's first generator with each that the second yields for it.
func (e *Evaluator) product(g *generator, atFirst, atSecond place) ([]row, error) {
	firsts, err := e.rows(g.children[0], atFirst)
	if err != nil {
		return nil, err
	}
	templated := g.children[1].isTemplated()
	mayLeak := e.goTemplate() && atFirst.inMerge

	rows := make([]row, 0, len(firsts))
	var seconds []row
	for i, first := range firsts {
		if i == 0 || templated {
			atSecond.outer = first.join(atFirst.outer)
			seconds, err = e.rows(g.children[1], atSecond)
			if err != nil {
				return nil, first.failure(err)
			}
		}
		if err := e.checkRows(len(rows) + len(seconds)); err != nil {
			return nil, err
		}
		if mayLeak {
			first = first.join(row{shared: mapsOf(&firsts[i])})
		}
		for _, second := range seconds {
			both, err := e.pair(first, second)
			if err != nil {
				return nil, both.failure(err)
			}
			rows = append(rows, both)
		}
	}
	return rows, nil
}

func mapsOf(r *row) map[string]*row {
	shared := map[string]*row{}
	for key, value := range r.params {
		if template.IsMap(value) {
			shared[key] = r
		}
	}
	return shared
}

// pair lets the first generator win under goTemplate. Without it, the two must agree.
func (e *Evaluator) pair(first, second row) (both row, err error) {
	if first.open && e.goTemplate() {
		second.overrides += cmp.Or(first.overrides, "first")
		second.params = e.overridable(second, nil)
	}
	both = first.join(second)
	if e.goTemplate() {
		both.params, err = e.overlay(second.params, first.params)
	} else {
		both.params, err = e.union(second.params, first.params)
	}
	return both, err
}

// union returns the parameters of two generators as strings, and fails where they differ.
func (e *Evaluator) union(a, b object) (object, error) {
	both := make(object, len(a)+len(b))
	conflict := ""
	for _, params := range []object{a, b} {
		for key, value := range params {
			text, isText := value.(string)
			if !isText {
				text = fmt.Sprint(value)
				value = text
				e.steps.Charge(len(text) / template.BytesPerStep)
			}
			switch other, shared := both[key].(string); {
			case !shared || template.IsOpaque(other) && !template.IsOpaque(text):
				both[key] = value
			case template.IsOpaque(other):
				both[key] = e.renderer.Parameter(key, other, text)
			case !template.IsOpaque(text) && other != text:
				conflict = max(conflict, key)
			}
		}
	}
	if conflict != "" {
		return nil, fmt.Errorf("both generators of its matrix give the parameter %s", conflict)
	}
	return both, e.steps.Spend(template.StepsPerMap + len(both))
}

// overlay returns base with over's parameters laid on it, at any depth under goTemplate.
func (e *Evaluator) overlay(base, over object) (object, error) {
	merged := make(object, max(len(base), len(over)))
	maps.Copy(merged, base)
	var differing []string
	for key, value := range over {
		under, shared := base[key]
		if !shared {
			merged[key] = value
		} else if template.IsOpaqueValue(value) || !reflect.DeepEqual(under, value) {
			differing = append(differing, key)
		}
	}
	slices.Sort(differing) // The first error is then always the same.
	for _, key := range differing {
		var err error
		merged[key], err = e.overlayValue(key, base[key], over[key])
		if err != nil {
			return nil, err
		}
	}
	return merged, e.steps.Spend(template.StepsPerMap + len(merged))
}

// overlayValue is for a parameter that two generators may give differently.
func (e *Evaluator) overlayValue(key string, under, value any) (any, error) {
	_, isText := value.(string)
	if template.IsOpaqueValue(value) || template.IsOpaqueValue(under) && !isText {
		return e.renderer.Parameter(key, under, value), nil // Either may be a map, or absent.
	}
	if !e.goTemplate() || template.IsOpaqueValue(under) {
		return value, nil
	}
	if err := e.steps.Spend(template.Size([]any{under, value}) / template.ParsedBytesPerStep); err != nil {
		return nil, err
	}
	pair, err := mergeDeeply(template.Clone(object{key: under}), template.Clone(object{key: value}))
	if err != nil {
		return nil, fmt.Errorf("the parameter %s of two generators cannot be merged", key)
	}
	return pair[key], nil
}

func mergeDeeply(base, over object) (merged object, err error) {
	defer func() {
		if recover() != nil { // The library panics on some maps of different types, in Argo CD too.
			err = errors.ErrUnsupported
		}
	}()
	return base, mergo.Merge(&base, over, mergo.WithOverride)
}
