package status

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

// notKnown stands for what could not be read.
const notKnown = "not known"

// WriteText writes a report for people: the tables first, then what is wrong, and last what waits for an answer.
func (r Report) WriteText(out io.Writer, now time.Time) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = cmp.Or(terminal.Printable(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}

	fmt.Fprintln(table, r.summary())
	for _, rollout := range r.Rollouts {
		terminal.Line(table, "%s", rollout.line())
	}
	if len(r.Clusters) > 0 {
		fmt.Fprintln(table)
		for _, cells := range r.tableRows(now) {
			row(cells...)
		}
	}
	if len(r.Sets) > 0 {
		fmt.Fprintln(table)
		row("NAMESPACE", "FLEETCLUSTERSET", "STATE", "FOUND", "READY", "WAITING")
	}
	for _, set := range r.Sets {
		row(set.Namespace, set.Name, string(set.State), fmt.Sprint(set.Found), fmt.Sprint(set.Ready), fmt.Sprint(set.Waiting))
	}
	if len(r.Unmanaged) > 0 {
		fmt.Fprint(table, "\nIn Argo CD, but managed by no FleetCluster:\n\n")
		row("SECRET", "NAME", "SERVER", "ORIGIN")
	}
	for _, u := range r.Unmanaged {
		row(u.ArgoCDNamespace+"/"+u.Secret, u.Name, u.Server, string(u.Origin))
	}
	for _, u := range r.Unmanaged {
		fmt.Fprintf(table, "\n%s/%s\n  %s\n", u.ArgoCDNamespace, u.Secret, terminal.Printable(u.Message))
	}

	r.writeSetProblems(table, now)
	r.writeClusterProblems(table, now)
	for _, hold := range r.Holds {
		hold.writeText(table, now)
	}
	for _, pending := range r.pending {
		pending.writeText(table, now)
	}
	for _, problem := range r.Problems {
		fmt.Fprintln(table)
		terminal.Line(table, "%s", problem.line(now))
	}
	return table.Flush()
}

// column is one of the table of clusters.
type column struct {
	header string
	cell   func(Cluster) string
}

// tableColumns has those that were asked for beside the state, where a narrow terminal still shows them.
func (r Report) tableColumns(now time.Time) []column {
	columns := []column{
		{"NAMESPACE", func(c Cluster) string { return c.Namespace }},
		{"NAME", func(c Cluster) string { return c.Name }},
		{"STATE", func(c Cluster) string { return string(c.State) }},
	}
	if r.hasSeveralArgoCDs {
		columns = slices.Insert(columns, 2, column{"ARGOCD", func(c Cluster) string { return c.ArgoCDNamespace }})
	}
	if r.columns.Applications {
		columns = append(columns, column{"APPLICATIONS", func(c Cluster) string { return c.ApplicationCounts.cell() }})
	}
	for _, key := range r.columns.Keys {
		columns = append(columns, column{key, func(c Cluster) string { return c.Values.cell(key) }})
	}
	columns = append(columns,
		column{"SERVER", func(c Cluster) string { return c.Server }},
		column{"VERSION", func(c Cluster) string { return c.KubernetesVersion }},
		column{"LOGIN", func(c Cluster) string { return string(c.AuthType) }},
		column{"EXPIRES", func(c Cluster) string { return c.expires(now) }},
	)
	if slices.ContainsFunc(r.Clusters, func(c Cluster) bool { return c.Set != "" }) {
		columns = append(columns, column{"SET", func(c Cluster) string { return c.Set }})
	}
	return columns
}

// tableRows returns the headers, and a row for each cluster.
func (r Report) tableRows(now time.Time) [][]string {
	rows := make([][]string, 1+len(r.Clusters))
	for _, column := range r.tableColumns(now) {
		rows[0] = append(rows[0], column.header)
		for i, c := range r.Clusters {
			rows[1+i] = append(rows[1+i], column.cell(c))
		}
	}
	return rows
}

// summary has a word of each kind of problem, so that the first line never looks well while something is wrong.
func (r Report) summary() string {
	parts := []string{r.clusterCounts()}
	unwell := slices.DeleteFunc(slices.Clone(r.Sets), func(set Set) bool { return len(untold(set.Problems, toldByCluster)) == 0 })
	if len(unwell) > 0 {
		parts = append(parts, counted(len(unwell), "FleetClusterSet")+" not ready")
	}
	abandoned := slices.DeleteFunc(slices.Clone(r.Unmanaged), func(u Unmanaged) bool { return u.Origin != Abandoned })
	if len(abandoned) > 0 {
		parts = append(parts, counted(len(abandoned), "cluster")+" abandoned")
	}
	switch {
	case hasReason(r.Problems, reasonOperatorNotRunning):
		parts = append(parts, "the operator is not running")
	case len(r.Problems) > 0, r.isPartial:
		parts = append(parts, "not everything could be checked")
	}
	return strings.Join(parts, "; ")
}

func (r Report) clusterCounts() string {
	if len(r.Clusters) == 0 {
		return "No FleetClusters"
	}
	counts := map[State]int{}
	for _, c := range r.Clusters {
		counts[c.State]++
	}
	parts := []string{fmt.Sprintf("%d of %d healthy", counts[Healthy], len(r.Clusters))}
	for _, state := range worstFirst {
		if state != Healthy && counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	return strings.Join(parts, ", ")
}

func (c Cluster) expires(now time.Time) string {
	switch expiry := c.CredentialsExpireAt; {
	case expiry == nil:
		return ""
	case expiry.After(now):
		return "in " + duration.HumanDuration(expiry.Sub(now))
	default:
		return duration.HumanDuration(now.Sub(expiry.Time)) + " ago"
	}
}
