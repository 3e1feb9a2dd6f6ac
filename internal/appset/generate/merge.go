package generate

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// mergeRows lays each later generator's rows over those of the first that have the same merge keys.
func (e *Evaluator) mergeRows(g *generator, at place) ([]row, error) {
	if len(g.children) < 2 || len(g.mergeKeys) == 0 {
		return nil, errors.New("its merge needs two generators and a merge key")
	}
	var base *keyedRows
	var rows []row
	for _, child := range g.children {
		yielded, err := e.rows(child, at)
		if err != nil {
			return nil, err
		}
		over, err := e.keyRows(yielded, g.mergeKeys)
		if err != nil {
			return nil, err
		}
		if base == nil {
			base = over
			rows = yielded
			continue
		}
		merged := make([]row, len(rows))
		for i, r := range rows {
			merged[i], err = e.override(r, base.keys[i], over, g.mergeKeys)
			if err != nil {
				return nil, err
			}
		}
		e.leak(rows, merged)
		rows = merged
	}
	return rows, nil
}

// mergeKey has the JSON of each merge key's value. One that is not known is template.AnyValue.
type mergeKey []string

// keyedRows is what one generator of a merge yields.
type keyedRows struct {
	rows []row
	keys []mergeKey
	// certain has the index of each row whose merge keys are known, and uncertain those of the others.
	certain   map[string]int
	uncertain []int
}

func (e *Evaluator) keyRows(rows []row, mergeKeys []string) (*keyedRows, error) {
	keyed := &keyedRows{rows: rows, keys: make([]mergeKey, 0, len(rows)), certain: make(map[string]int, len(rows))}
	for i, r := range rows {
		key := make(mergeKey, len(mergeKeys))
		for j, name := range mergeKeys {
			value, present := r.params[name]
			key[j] = template.Canonical(value)
			if template.IsOpaque(key[j]) || !present && r.scope().MayLack(name) || r.presumes(name) {
				key[j] = template.AnyValue
			}
			if err := e.steps.Spend(3 + len(key[j])/template.BytesPerStep); err != nil {
				return nil, err
			}
		}
		keyed.keys = append(keyed.keys, key)
		switch first, twice := keyed.certain[key.String()]; {
		case slices.Contains(key, template.AnyValue) || twice && rows[first].premise+r.premise != "":
			keyed.uncertain = append(keyed.uncertain, i)
		case twice:
			return nil, errors.New("a generator of its merge yields the same merge keys twice")
		default:
			keyed.certain[key.String()] = i
		}
	}
	return keyed, nil
}

func (k mergeKey) String() string { return strings.Join(k, ",") }

func (k mergeKey) couldBe(other mergeKey) bool {
	return slices.EqualFunc(k, other, func(a, b string) bool {
		return a == b || a == template.AnyValue || b == template.AnyValue
	})
}

// candidates returns the rows that may have a key, and how many it looked at.
func (k *keyedRows) candidates(key mergeKey) (found []row, tried int) {
	try := func(i int) {
		tried++
		if key.couldBe(k.keys[i]) {
			found = append(found, k.rows[i])
		}
	}
	if slices.Contains(key, template.AnyValue) {
		for i := range k.rows {
			try(i)
		}
		return found, tried
	}
	for _, i := range k.uncertain {
		try(i)
	}
	if i, has := k.certain[key.String()]; has {
		try(i)
	}
	return found, tried
}

func (e *Evaluator) override(r row, key mergeKey, over *keyedRows, mergeKeys []string) (_ row, err error) {
	if i, found := over.certain[key.String()]; found && over.rows[i].premise == "" && !over.rows[i].open {
		r.params, err = e.overlay(r.params, over.rows[i].params)
		return r.join(over.rows[i]), err
	}
	candidates, tried := over.candidates(key)
	if err := e.steps.Spend(tried * len(key) / 8); err != nil || len(candidates) == 0 {
		return r, err
	}
	return e.mayOverride(r, candidates, mergeKeys)
}

// mayOverride returns a row over which any of the candidates may be laid, or none.
// Each parameter that they could replace or add becomes opaque, and depends on them.
func (e *Evaluator) mayOverride(r row, candidates []row, mergeKeys []string) (row, error) {
	keysOf := func(r row) string {
		values := []any{r.overrides}
		for _, key := range mergeKeys {
			values = append(values, r.params[key])
		}
		return template.Digest(template.Canonical(values))
	}
	own := keysOf(r)
	opened := ""
	inputs := map[string][]any{}
	for _, candidate := range candidates {
		applies := own + keysOf(candidate) + candidate.premise
		r = r.because(candidate.causes...)
		if candidate.open {
			opened = template.Digest(opened + applies)
		}
		for key, value := range candidate.params {
			mayDiffer := template.IsOpaqueValue(value) || !reflect.DeepEqual(value, r.params[key])
			if mayDiffer && !slices.Contains(mergeKeys, key) {
				inputs[key] = append(inputs[key], applies, value)
			}
		}
		if err := e.steps.Spend(template.Size(candidate.params) / template.BytesPerStep); err != nil {
			return r, err
		}
	}

	params := make(object, len(r.params)+len(inputs))
	maps.Copy(params, r.params)
	for _, key := range mergeKeys { // They stay as they are, whatever is laid over the row.
		if _, present := params[key]; !present && r.scope().MayLack(key) {
			params[key] = e.renderer.Parameter(key, r.overrides)
		}
	}
	for key, values := range inputs {
		params[key] = e.renderer.Parameter(key, r.overrides, params[key], values)
	}
	r.params = params
	if opened != "" {
		r.open = true
		r.overrides = template.Digest(r.overrides + opened)
		r.params = e.overridable(r, mergeKeys)
	}
	return r, e.steps.Spend(template.StepsPerMap + len(params))
}
