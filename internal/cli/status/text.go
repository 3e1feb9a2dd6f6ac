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

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

// notKnown stands for what could not be read.
const notKnown = "not known"

// WriteText writes a report for people: the tables first, then what to do.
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
	r.writeProblems(table)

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
	return table.Flush()
}

// writeProblems lets one cluster speak for all whose only problem is that they wait in the same rollouts for the same reason.
func (r Report) writeProblems(out io.Writer) {
	alike := map[string]int{}
	for _, c := range r.Clusters {
		alike[c.sharedWait()]++
	}
	for _, c := range r.Clusters {
		wait := c.sharedWait()
		switch {
		case len(c.Problems) == 0 || wait != "" && alike[wait] == 0:
			continue
		case wait != "" && alike[wait] > 1:
			fmt.Fprintf(out, "\n%s/%s, and %d more like it\n", c.Namespace, c.Name, alike[wait]-1)
			delete(alike, wait)
		default:
			fmt.Fprintf(out, "\n%s/%s\n", c.Namespace, c.Name)
		}
		for _, problem := range c.Problems {
			fmt.Fprintf(out, "  %s: %s\n", problem.Reason, terminal.Printable(problem.Message))
		}
	}
}

// sharedWait is the same for such clusters, and empty for any other.
func (c Cluster) sharedWait() string {
	if len(c.Problems) != 1 || c.Problems[0].Reason != v1alpha1.ReasonUpdateHeld && c.Problems[0].Reason != v1alpha1.ReasonUpdatePending {
		return ""
	}
	var facts []string
	for _, update := range c.Updates {
		switch update.State {
		case UpdateHeld:
			facts = append(facts, update.HeldBy.ID)
		case UpdateWaiting:
			facts = append(facts, update.ApplicationSet)
		default:
		}
	}
	return strings.Join(facts, " ")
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

func (r Report) summary() string {
	if len(r.Clusters) == 0 {
		return "No FleetClusters."
	}
	healthy := 0
	for _, c := range r.Clusters {
		if c.State == Healthy {
			healthy++
		}
	}
	return fmt.Sprintf("%d of %d healthy", healthy, len(r.Clusters))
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
