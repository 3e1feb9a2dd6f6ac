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
	// The last column is there only on a hub that has sets.
	columns := 7
	if slices.ContainsFunc(r.Clusters, func(c Cluster) bool { return c.Set != "" }) {
		columns++
	}
	if len(r.Clusters) > 0 {
		fmt.Fprintln(table)
		row([]string{"NAMESPACE", "NAME", "STATE", "SERVER", "VERSION", "LOGIN", "EXPIRES", "SET"}[:columns]...)
	}
	for _, c := range r.Clusters {
		cells := []string{
			c.Namespace, c.Name, string(c.State), c.Server, c.KubernetesVersion, string(c.AuthType), c.expires(now), c.Set,
		}
		row(cells[:columns]...)
	}
	for _, c := range r.Clusters {
		if len(c.Problems) > 0 {
			fmt.Fprintf(table, "\n%s/%s\n", c.Namespace, c.Name)
		}
		for _, problem := range c.Problems {
			fmt.Fprintf(table, "  %s: %s\n", problem.Reason, terminal.Printable(problem.Message))
		}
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
	return table.Flush()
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
