package cli

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestPlanOutput(t *testing.T) {
	g := NewWithT(t)
	c := change{
		before: set{}.String() + labelled("a", `dns: "on"`) + labelled("b", `dns: "on"`) + labelled("c", `dns: "on"`) + labelled("added", ""),
		after:  set{path: "v2"}.String() + labelled("a", "") + labelled("b", "") + labelled("c", `dns: "on"`) + labelled("added", `dns: "on"`),
		code:   deletes,
	}
	g.Expect(c.expect(t)).To(Equal(`WORKLOADS WOULD BE DELETED: see the lines marked !.
3 clusters changed. Applications: 1 added, 1 updated, 2 deleted; 1 may prune.

2 clusters (fleet/a, fleet/b): update
  ! leaves ApplicationSet dns (dns-a, dns-b), which DELETES its workloads
  - label dns: "on"
  # the operator would hold this until 'fleetcluster approve',
      as more clusters have a removal than --removal-budget=10% allows

~ ApplicationSet dns is edited

cluster c: dns path dns → v2
  ~ is updated by ApplicationSet dns (dns-c), and may prune

fleet/added: update
  + label dns: "on"
  > joins ApplicationSet dns (dns-added)
`))

	c = change{both: set{}.String(), before: selected, after: unselected, code: deletes, flags: []string{"-o", "markdown"}}
	g.Expect(c.expect(t)).To(Equal("**WORKLOADS WOULD BE DELETED: see the lines marked !.**\n\n" +
		"1 cluster changed. Applications: 0 added, 0 updated, 1 deleted.\n\n````diff\nfleet/a: update\n" + leavesDNS + "\n- label dns: \"on\"\n````\n"))
	g.Expect(change{both: selected, flags: c.flags}.expect(t)).To(Equal("No change.\n"))

	c.flags = []string{"-o", "json"}
	g.Expect(c.expect(t)).To(MatchJSON(`{"verdict": "DeletesWorkloads",
		"summary": {"clustersChanged": 1, "applicationsAdded": 0, "applicationsUpdated": 0, "applicationsDeleted": 1},
		"clusters": [{"name": "a", "fleetCluster": "fleet/a", "action": "Update", "fields": [{"field": "label dns", "before": "on"}],
			"applicationSets": [{"name": "dns", "left": ["dns-a"], "deletesWorkloads": true,
				"applications": [{"name": "dns-a", "action": "Deleted", "deletesWorkloads": true}]}]}]}`))
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "`````\n# @all <img src=x> \x1b[2J\u202e"
	g := NewWithT(t)
	c := change{both: set{}.String(), after: strings.Replace(handMade("a", `dns: "on"`), "{name: a,", fmt.Sprintf("{name: %q,", text), 1), code: removes}
	g.Expect(c.expect(t)).To(And(ContainSubstring("cluster `````\\n# @all <img src=x> \\x1b[2J\\u202e: register"), Not(MatchRegexp("[\x1b\u202e]"))))

	c.flags = []string{"-o", "markdown"}
	parts := strings.Split(c.expect(t), "````")
	g.Expect(parts).To(HaveExactElements(Not(ContainSubstring("@all")), ContainSubstring("@all"), Equal("\n")))

	twice := configMap("fleet", `"\e[2J"`, "")
	change{before: selected, after: twice + twice, code: refused, says: `fleet/\x1b[2J: it is given twice`}.expect(t)
}

func TestMarkdownFitsAComment(t *testing.T) {
	c := change{both: set{}.String(), before: labelled("z", `dns: "on"`), after: labelled("z", ""), flags: []string{"-o", "markdown"}, code: deletes}
	for i := range 500 {
		c.after += labelled(fmt.Sprint("new-", i), fmt.Sprintf(`dns: "on", number: "%d"`, i))
	}
	out := c.expect(t)
	g := NewWithT(t)
	g.Expect(len(out)).To(BeNumerically("<", 65536))
	open, folded, _ := strings.Cut(out, "<details>")
	g.Expect(open).To(ContainSubstring("(dns-z), which DELETES"))
	g.Expect(strings.Count(open, "\n")).To(BeNumerically("<", 50))
	g.Expect(folded).To(ContainSubstring("\n````\n\n</details>\n\nThe rest is too long"))
}

func TestAToolsCopyOfASecretIsNotShown(t *testing.T) {
	withCopy := func(text string) string {
		return withMetadata(handMade("a", ""), "annotations: {kapp.k14s.io/original: "+text+"}")
	}
	expectEach(t, map[string]change{
		"dropped": {before: withCopy("never-shown"), after: handMade("a", ""), code: changes, says: `- annotation kapp.k14s.io/original: "(old)"`},
		"changed": {before: withCopy("never-shown-1"), after: withCopy("never-shown-2"), code: changes, says: `"(old)" → "(new)"`},
		"no copy": {before: handMade("a", ""), after: withMetadata(handMade("a", ""), noPrune), code: changes, says: "Prune=false"},
	})
}
