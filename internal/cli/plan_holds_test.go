package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestPlanPredictsHolds(t *testing.T) {
	const (
		on          = `dns: "on"`
		free        = ""
		asProtected = "as the cluster is protected"
		forAnother  = "another cluster, which is protected"
		overBudget  = "--removal-budget="
		byOrder     = "depends on the order"
	)
	protected := func(name, labels string) string { return fleetCluster(name, "protected: true, labels: {"+labels+"}") }
	named := func(name string, s set) string {
		return strings.Replace(s.String(), "name: dns}", "name: "+name+"}", 1)
	}
	dns := set{}.String()
	renamed := set{generator: `{clusters: {selector: {matchLabels: {addon: "on"}}}}`}
	spokes := set{goTemplate: true, generator: `{matrix: {generators: [` + selecting +
		`, {clusters: {selector: {matchLabels: {hub: "on"}}}}]}}`}.String()
	var idle string
	for i := range 8 {
		idle += labelled(fmt.Sprint("idle-", i), "")
	}

	for name, c := range map[string]struct {
		both, before, after, flag string
		// want has, for some clusters, a part of what is said of their holds.
		want map[string]string
		// unguarded is whether the plan must say that the guard cannot hold the change to the set dns.
		unguarded bool
	}{
		"a set is deleted, and a protected cluster gains a harmless label": {
			before: dns + protected("a", on), after: protected("a", on+", x: z"),
			want: map[string]string{"a": free}, unguarded: true,
		},
		"a protected cluster leaves a set that is deleted": {
			before: dns + protected("a", on), after: protected("a", ""),
			want: map[string]string{"a": free}, unguarded: true,
		},
		"a set's edit drops a protected cluster that gains a harmless label": {
			before: dns + protected("a", on), after: renamed.String() + protected("a", on+", x: z"),
			want: map[string]string{"a": free}, unguarded: true,
		},
		"a label and its selector are renamed together": {
			before: dns + protected("a", on), after: renamed.String() + protected("a", `addon: "on"`),
			want: map[string]string{"a": free},
		},
		"a protected cluster leaves a set that is edited harmlessly": {
			before: dns + protected("a", on), after: set{more: "goTemplateOptions: [missingkey=zero]"}.String() + protected("a", ""),
			want: map[string]string{"a": asProtected},
		},
		"a held cluster loses another set by its deletion": {
			both:   named("other", renamed),
			before: dns + protected("a", on+`, addon: "on"`), after: protected("a", on),
			want: map[string]string{"a": asProtected}, unguarded: true,
		},
		"a protected cluster leaves a set that is added": {
			before: protected("a", on), after: dns + protected("a", ""),
			want: map[string]string{"a": byOrder},
		},
		"a removal shares the budget with one that a set's deletion ends": {
			both:   named("other", renamed),
			before: dns + labelled("a", on) + labelled("b", `addon: "on"`), after: labelled("a", "") + labelled("b", ""),
			want: map[string]string{"a": free, "b": byOrder},
		},
		"a newcomer enlarges the budget": {
			both:   dns + idle,
			before: labelled("a", on) + labelled("b", on), after: labelled("a", "") + labelled("b", "") + labelled("new", ""),
			want: map[string]string{"a": byOrder, "b": byOrder},
		},
		"a hub takes from a protected cluster whose own leaving is held": {
			both:   spokes,
			before: labelled("hub", `hub: "on"`) + protected("a", on), after: labelled("hub", "") + protected("a", ""),
			want: map[string]string{"hub": forAnother, "a": asProtected},
		},
		"a hub takes from more clusters than the budget allows": {
			both:   spokes + labelled("a", on) + labelled("b", on),
			before: labelled("hub", `hub: "on"`), after: labelled("hub", ""),
			want: map[string]string{"hub": overBudget, "a": free},
		},
		"two protected clusters swap their merge keys, which neither can do alone": {
			both: set{generator: `{merge: {mergeKeys: [metadata.labels.env], generators: [` + selecting +
				`, {list: {elements: []}}]}}`}.String(),
			before: protected("a", on+", env: dev") + protected("b", on+", env: prod"),
			after:  protected("a", on+", env: prod") + protected("b", on+", env: dev"),
			want:   map[string]string{"a": asProtected, "b": asProtected},
		},
		"a protected cluster takes over a name once the other has left it": {
			both:   set{appName: "only"}.String(),
			before: labelled("a", on) + protected("b", ""), after: labelled("a", "") + protected("b", on),
			want: map[string]string{"a": free, "b": free},
		},
		"a hub leaves one set, and takes from a protected cluster through a later one": {
			both:   named("addon", renamed) + spokes + protected("a", on),
			before: labelled("hub", `hub: "on", addon: "on"`), after: labelled("hub", ""),
			want: map[string]string{"hub": forAnother},
		},
		"a protected cluster would duplicate a name": {
			both:   set{appName: "only"}.String() + labelled("a", on),
			before: protected("b", ""), after: protected("b", on),
			want: map[string]string{"b": asProtected},
		},
		"a set's edit brings back a label that a drain has taken off": {
			both:   fleetCluster("a", `protected: true, labels: {dns: "on", env: dev}, drain: {active: true, keepLabels: [dns]}`),
			before: dns, after: set{path: "{{metadata.labels.env}}"}.String(),
			want: map[string]string{"a": asProtected}, unguarded: true,
		},
		"the operator cannot see a namespace that Argo CD serves": {
			both:   argoCDSettings(`application.namespaces: "team-*"`),
			before: protected("a", ""), after: protected("a", "x: z"),
			flag: "--watch-namespace=fleet",
			want: map[string]string{"a": asProtected},
		},
		"a drain on deletion takes from a set that no label selects": {
			both:   set{generator: "{clusters: {}}"}.String(),
			before: fleetCluster("a", "protected: true, deletionPolicy: Drain"),
			want:   map[string]string{"a": asProtected + "; the deletion of a destroyed cluster"},
		},
		"the operator has no checkout, and so doubts what the plan knows": {
			both: set{generator: `{matrix: {generators: [` + selecting + `, {git: {repoURL: "` + repoURL +
				`", revision: HEAD, directories: [{path: "{{metadata.labels.env}}/*"}]}}]}}`,
				appName: "{{path.basename}}-{{name}}"}.String(),
			before: protected("a", on+", env: dev"), after: protected("a", on+", env: prod"),
			flag: "--repo=" + checkout(t, map[string]string{"dev/app/file": "", "prod/app/file": ""}),
			want: map[string]string{"a": asProtected},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			args := []string{"plan", "--base", fileWith(t, c.both+c.before), "-f", "-", "-o", "json"}
			got := run(t, c.both+c.after, append(args, strings.Fields(c.flag)...)...)
			var report struct {
				Clusters []struct{ Name, Held, Note string }
			}
			g.Expect(json.Unmarshal([]byte(got.stdout), &report)).To(Succeed(), got.stderr)

			said := map[string]string{}
			for _, cluster := range report.Clusters {
				said[cluster.Name] = cluster.Held
				if strings.Contains(cluster.Note, byOrder) {
					said[cluster.Name] += byOrder
				}
			}
			for cluster, want := range c.want {
				if want == free || want == byOrder {
					g.Expect(said[cluster]).To(Equal(want), cluster)
				} else {
					g.Expect(said[cluster]).To(ContainSubstring(want), cluster)
				}
			}
			g.Expect(strings.Contains(got.stdout, "cannot hold the change to ApplicationSet dns")).To(Equal(c.unguarded))
		})
	}
}
