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

// WriteText writes the explanation for people.
func (d Detail) WriteText(out io.Writer, now time.Time) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = terminal.Printable(cell)
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	section := func(title string, read bool, entries int) {
		switch {
		case !read:
			title += ": " + notKnown
		case entries == 0:
			title += ": none"
		default:
			title += ":"
		}
		fmt.Fprint(table, "\n", title, "\n")
	}

	for _, field := range d.fields(now) {
		if field.value != "" {
			row(field.name+":", field.value)
		}
	}
	// The first problem is the headline, and a hold is told at the end.
	if others := untold(d.Problems[min(1, len(d.Problems)):], toldByHold); len(others)+len(d.restOfHeadline()) > 0 {
		fmt.Fprint(table, "\nOther problems:\n")
		for _, problem := range append(d.restOfHeadline(), others...) {
			row("  " + problem.line(now))
		}
	}
	if removal := d.Removal; removal != nil {
		title := fmt.Sprintf("Removal %s (%s)", removal.ID, removal.State)
		section(terminal.Printable(title), true, len(removal.Changes))
		for _, change := range removal.Changes {
			row("  - " + change)
		}
		for _, application := range removal.Applications {
			row("  ! " + application)
		}
	}
	if len(d.Waves) > 0 {
		fmt.Fprint(table, "\nWaves:\n")
	}
	for i, wave := range d.Waves {
		row(fmt.Sprintf("  %d. %s%s", i+1, strings.Join(wave.Labels, ", "), prefixed("; held back: ", strings.Join(wave.HeldBack, ", "))))
	}
	d.writeUpdates(table)
	section("Labels", d.Labels != nil, len(d.Labels))
	writeEntries(table, d.Labels)
	section("Annotations", d.Annotations != nil, len(d.Annotations))
	writeEntries(table, d.Annotations)
	section("ApplicationSets", d.ApplicationSets != nil, len(d.ApplicationSets))
	for _, set := range d.ApplicationSets {
		row("  " + set)
	}
	title := "Applications"
	if counts := d.ApplicationCounts; counts != nil && counts.Total != len(d.Applications) {
		title += " that target it now" // The others are on the hub, or do not exist yet.
	}
	section(title, d.Applications != nil, len(d.Applications))
	for _, application := range d.Applications {
		row("  "+application.Name, application.describe())
	}
	for _, hold := range d.Holds {
		hold.writeText(table, now)
	}
	for _, pending := range d.pending {
		pending.writeText(table, now)
	}
	return table.Flush()
}

// headline has the state, since when, and the cause.
func (d Detail) headline(now time.Time) string {
	if len(d.Problems) == 0 {
		return string(d.State) + prefixed(": ", d.Ready)
	}
	worst := d.Problems[0]
	cause := worst.Message
	if worst.toldBy == toldByHold && len(d.Holds) > 0 {
		cause = d.Holds[0].Message
	}
	return string(d.State) + since(worst.Since, now) + ": " + cause
}

// restOfHeadline is what Ready says besides the hold that the headline tells of.
func (d Detail) restOfHeadline() []Problem {
	if len(d.Problems) == 0 || d.Problems[0].toldBy != toldByHold {
		return nil
	}
	return untold(d.Problems[:1], toldByHold)
}

func (d Detail) writeUpdates(out io.Writer) {
	if len(d.Updates) == 0 {
		return
	}
	fmt.Fprint(out, "\nUpdates:\n")
	for _, update := range d.Updates {
		terminal.Line(out, "  The update of %s %s", update.ApplicationSet, update.describe())
	}
	for _, waiting := range d.WaitingKeys {
		kind := "label"
		if waiting.Annotation {
			kind = "annotation"
		}
		terminal.Line(out, "  The change of %s %s waits", kind, waiting.Key)
	}
	for _, rollout := range d.Rollouts {
		terminal.Line(out, "  %s", rollout.line())
	}
}

// field is a line at the top of the text. One without a value is left out.
type field struct{ name, value string }

func (d Detail) fields(now time.Time) []field {
	source := "the spec"
	if d.Source != nil {
		source = "Secret " + d.Source.Secret + prefixed(", key ", d.Source.Key) + prefixed(", context ", d.Source.Context)
	}
	object := ""
	if d.Object.Name != "" {
		object = d.Object.String()
	}
	written := ""
	if d.LastRotationTime != nil {
		written = ", written " + duration.HumanDuration(now.Sub(d.LastRotationTime.Time)) + " ago"
	}
	expires := ""
	if d.CredentialsExpireAt != nil {
		expires = d.expires(now) + ", at " + d.CredentialsExpireAt.UTC().Format(time.RFC3339)
	} else if d.AuthType != "" {
		expires = "no expiry is known"
	}
	reason := ""
	if len(d.Problems) > 0 && d.Problems[0].Reason != string(d.State) {
		reason = d.Problems[0].Reason
	}
	fields := []field{
		{"FleetCluster", d.Namespace + "/" + d.Name},
		{"Set", d.Set},
		{"Object", object},
		{"State", d.headline(now)},
		{"Reason", reason},
		{"In Argo CD", cmp.Or(d.ArgoCDName, "not registered") + prefixed(", in Secret ", d.ArgoCDSecret)},
		{"Server", d.Server},
		{v1alpha1.ConditionReachable, d.Reachable.line(now)},
		{"Version", d.KubernetesVersion},
		{"Source", source},
		{"Login", string(d.AuthType) + written},
		{"Expires", expires},
	}
	return slices.Concat(fields, d.inventoryFields(), d.workloadFields())
}

func (d Detail) workloadFields() []field {
	var fields []field
	if ready := d.WorkloadsReady; ready != nil {
		fields = append(fields, field{v1alpha1.ConditionWorkloadsReady, string(ready.Status) + prefixed(": ", ready.Message)})
	}
	if d.columns.Applications {
		fields = append(fields, field{"Applications", d.ApplicationCounts.cell()})
	}
	for _, key := range d.columns.Keys {
		fields = append(fields, field{key, cmp.Or(d.Values.cell(key), "-")})
	}
	return fields
}

// inventoryFields are in the order in which the files are laid over each other.
func (d Detail) inventoryFields() []field {
	var fields []field
	for _, layer := range d.Inventory.Layers() {
		text := "ConfigMap " + d.Namespace + "/" + layer.Name + prefixed(", key ", layer.Key) + prefixed(", key from label ", layer.KeyFrom)
		if layer.Optional {
			text += ", optional"
		}
		fields = append(fields, field{"Layer", text})
	}
	if own := d.Inventory; own != nil && own.Name != "" {
		fields = append(fields, field{"Inventory", "ConfigMap " + d.Namespace + "/" + own.Name + prefixed(", key ", own.Key)})
	}
	// Only then can the lines above leave it open which files there are.
	isUncertain := func(layer v1alpha1.InventoryLayer) bool { return layer.Key == "" || layer.Optional }
	if slices.ContainsFunc(d.Inventory.Layers(), isUncertain) {
		var files []string
		for _, file := range d.Files {
			files = append(files, file.String())
		}
		fields = append(fields, field{"Files found", strings.Join(files, ", ")})
	}
	return fields
}

func (a Application) describe() string {
	text := "deleting it keeps its workloads"
	if a.DeletesWorkloads {
		text = "deleting it deletes its workloads"
	}
	if a.State != "" {
		text = a.Progress.describe() + "; " + text
	}
	return text + prefixed("; from ", strings.Join(a.ApplicationSets, ", "))
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
