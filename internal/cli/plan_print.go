package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/plan"
)

var verdictLines = map[plan.Verdict]string{
	plan.VerdictNoChange:         "No change.",
	plan.VerdictChanges:          "There are changes. No workload is deleted.",
	plan.VerdictUnknown:          "Cannot tell whether workloads would be deleted: see the lines marked ?.",
	plan.VerdictDeletesWorkloads: "WORKLOADS WOULD BE DELETED: see the lines marked !.",
	plan.VerdictRefused:          "The operator would refuse part of this change: see the lines marked x.",
}

func printPlan(out io.Writer, report plan.Report) error {
	var text strings.Builder
	line := func(mark, format string, args ...any) { fmt.Fprintf(&text, "  "+mark+" "+format+"\n", args...) }
	for _, cluster := range report.Clusters {
		action := strings.ToLower(string(cluster.Action))
		if cluster.Name == "" {
			action = "not registered"
		} else if cluster.Action == plan.ActionNone {
			action = "registration unchanged"
		}
		fmt.Fprintf(&text, "%s: %s\n", cmp.Or(cluster.FleetCluster, "cluster "+cluster.Name), action)

		for _, field := range cluster.Fields {
			switch {
			case field.Before == nil:
				line("+", "%s: %q", field.Field, *field.After)
			case field.After == nil:
				line("-", "%s: %q", field.Field, *field.Before)
			default:
				line("~", "%s: %q -> %q", field.Field, *field.Before, *field.After)
			}
		}
		for _, set := range cluster.ApplicationSets {
			if len(set.Joined) > 0 {
				line(">", "joins ApplicationSet %s (%s)", set.Name, strings.Join(set.Joined, ", "))
			}
			switch left := strings.Join(set.Left, ", "); {
			case set.Unknown != "":
				line("?", "cannot evaluate ApplicationSet %s: %s", set.Name, set.Unknown)
			case set.DeletesWorkloads:
				line("!", "leaves ApplicationSet %s (%s), which DELETES its workloads", set.Name, left)
			case left != "":
				line("<", "leaves ApplicationSet %s (%s); workloads stay, as %s", set.Name, left, set.Spared)
			}
		}
		for _, remark := range [][2]string{{"x", cluster.Refusal}, {"?", cluster.Unknown}, {"#", cluster.Note}} {
			if remark[1] != "" {
				line(remark[0], "%s", remark[1])
			}
		}
		text.WriteString("\n")
	}
	for _, unknown := range report.Unknown {
		fmt.Fprintf(&text, "? %s\n\n", unknown)
	}
	_, err := fmt.Fprintln(out, text.String()+verdictLines[report.Verdict])
	return err
}
