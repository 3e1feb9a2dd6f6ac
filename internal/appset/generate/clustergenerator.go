package generate

import (
	"fmt"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

func (e *Evaluator) clusterRows(g *generator, at place) ([]row, error) {
	selector, err := newSelector(&g.clusters.Selector, true)
	if err != nil {
		return nil, err
	}
	if err := e.steps.Spend(len(at.clusters) * (1 + selector.cost())); err != nil {
		return nil, err
	}
	rows := make([]row, 0, len(at.clusters))
	for _, c := range at.clusters {
		if c.secret == nil && len(selector) > 0 {
			continue
		}
		matched, premise := selector.matches(c.labels, row{})
		if !matched {
			continue
		}
		r := row{params: c.params(e.goTemplate()), clusters: []*Cluster{c}, premise: premise}
		r = e.withHidden(r, c)
		r, err := e.withValues(r, g.clusters.Values, at.outer)
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	doubtNamesakes(rows)
	if g.clusters.FlatList {
		return []row{e.flatList(rows)}, nil
	}
	return rows, nil
}

// flatList returns one row that lists the others.
func (e *Evaluator) flatList(rows []row) row {
	var flat row
	var premise string
	all := make([]object, len(rows))
	for i, r := range rows {
		all[i] = r.params
		if r.premise != "" {
			premise = template.Digest(premise + r.premise + r.clusters[0].SecretName())
		}
		flat = flat.because(r.causes...)
	}
	flat.params = object{"clusters": all}
	if premise != "" {
		flat.params["clusters"] = e.renderer.Parameter("clusters", all, premise)
	}
	return flat
}

// doubtNamesakes takes rows in which namesakes are adjacent. Of the Secrets that have one name, Argo CD takes any one.
func doubtNamesakes(rows []row) {
	for len(rows) > 0 {
		name := rows[0].clusters[0].Name
		end := 1
		for end < len(rows) && rows[end].clusters[0].Name == name {
			end++
		}
		if end > 1 {
			doubtAmong(rows[:end], name)
		}
		rows = rows[end:]
	}
}

// doubtAmong takes the rows of the clusters that have one name.
func doubtAmong(rows []row, name string) {
	var secrets []string
	for _, r := range rows {
		if secret := r.clusters[0].SecretName(); secret != "" {
			secrets = append(secrets, secret)
		}
	}
	if len(secrets) < 2 {
		return
	}
	cause := fmt.Sprintf("the Secrets %s and %s both name their cluster %q, and Argo CD takes either; rename one",
		secrets[0], secrets[1], name)
	doubt := row{premise: template.Digest(strings.Join(secrets, " ")), causes: []string{cause}}
	for i := range rows {
		rows[i] = rows[i].join(doubt)
	}
}

// decisionRows has a row for each cluster that a resource elsewhere may choose. It goes by their names alone.
func (e *Evaluator) decisionRows(g *generator, clusters []*Cluster) []row {
	const cause = "its clusterDecisionResource generator is not evaluated; check which clusters it chooses by hand"
	rows := make([]row, len(clusters))
	for i, c := range clusters {
		rows[i] = opaqueRow(g.source+c.Name, cause)
		rows[i].params = object{"name": c.Name, "server": c.Server}
		rows[i].clusters = []*Cluster{c}
	}
	e.steps.Charge(len(rows) * len(g.source) / template.BytesPerStep)
	return rows
}
