package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

const (
	versionPath = "dns/{{metadata.labels.version}}"
	rollingSync = "strategy: {type: RollingSync, rollingSync: {steps: [{matchExpressions: []}]}}"
)

// atVersion returns some clusters that the set dns selects, named c0 and so on.
func atVersion(version string, clusters int) string {
	var manifests strings.Builder
	for i := range clusters {
		manifests.WriteString(labelled(fmt.Sprint("c", i), `dns: "on", version: `+version))
	}
	return manifests.String()
}

func TestPlanSaysThatAChangeRolls(t *testing.T) {
	g := NewWithT(t)
	dns := set{path: versionPath}.String()
	fleet := func(version string) string {
		labels := `labels: {dns: "on", version: ` + version + `}`
		return atVersion(version, 19) + fleetCluster("dev", "expendable: true, "+labels) + fleetCluster("prod", "protected: true, "+labels)
	}
	c := change{both: dns, before: fleet("v1"), after: fleet("v2"), code: changes}
	c.says = `
all 21 clusters: the update of ApplicationSet dns rolls
  # one cluster goes first, and then up to 3 at once; the rest are held if one turns out badly, or takes over 15m
  # expendable clusters go first (fleet/dev)
  # protected clusters go last (fleet/prod)
`
	c.expect(t)

	c.flags = []string{"-o", "markdown"}
	c.says = strings.ReplaceAll(c.says, "  #", "#")
	c.expect(t)

	c = change{both: dns, before: atVersion("v1", 2), after: atVersion("v2", 2), code: changes}
	c.flags = []string{"-o", "json", "--update-budget=5", "--update-timeout=1h"}
	var got report.Report
	g.Expect(json.Unmarshal([]byte(c.expect(t)), &got)).To(Succeed())
	g.Expect(got.Rollouts).To(Equal([]report.Rollout{{
		ApplicationSet: "dns", Clusters: []string{"fleet/c0", "fleet/c1"}, MaxInFlight: 5, Timeout: metav1.Duration{Duration: time.Hour},
	}}))
}

func TestWhichChangesRoll(t *testing.T) {
	dns := set{path: versionPath}.String()
	edited := set{path: "next/" + versionPath}.String()
	other := strings.Replace(set{path: versionPath, appName: "other-{{name}}"}.String(), "name: dns}", "name: other}", 1)
	flatList := set{
		generator: `{clusters: {flatList: true, selector: {matchLabels: {dns: "on"}}}}`, goTemplate: true, appName: "all",
		path: "{{range .clusters}}{{.metadata.labels.version}}{{end}}", destination: "namespace: dns, name: in-cluster",
	}.String()
	old, next := atVersion("v1", 3), atVersion("v2", 3)
	const rolls = "3 clusters (fleet/c0, fleet/c1, fleet/c2): the update of ApplicationSet dns rolls\n  # one cluster goes at a time"
	expectEach(t, map[string]change{
		"a value":                      {both: dns, before: old, after: next, code: changes, says: rolls},
		"a value, beside a set's edit": {before: dns + old, after: edited + next, code: changes, says: rolls},
		"a value that a list combines": {both: flatList, before: old, after: next, code: changes, says: rolls},
		"a value that two sets read":   {both: dns + other, before: old, after: next, code: changes, says: "ApplicationSets dns, other roll"},
		"a budget of nothing":          {both: dns, before: old, after: next, flags: []string{"--update-budget=0"}, code: refused, says: "=off"},
	})

	byHand := func(version string) string {
		return handMade("a", `dns: "on", version: `+version) + handMade("b", `dns: "on", version: `+version)
	}
	inGit := set{generator: `{matrix: {generators: [` + selecting + `, {git: {repoURL: "` + repoURL + `", files: [{path: dns.yaml}]}}]}}`,
		path: "{{chart}}", more: "templatePatch: ''"}.String()
	for name, c := range map[string]change{
		"one cluster":             {both: dns, before: atVersion("v1", 1), after: atVersion("v2", 1)},
		"no budget":               {both: dns, before: old, after: next, flags: []string{"--update-budget=off"}},
		"an edit of the set":      {both: old, before: dns, after: edited},
		"an edit, beside a label": {before: dns + old, after: edited + strings.ReplaceAll(old, "version:", "tier: gold, version:")},
		"new clusters":            {both: dns, after: next},
		"new Applications":        {both: dns, before: strings.ReplaceAll(old, `dns: "on", `, ""), after: next},
		"hand-made clusters":      {both: dns, before: byHand("v1"), after: byHand("v2")},
		"a manual sync":           {both: strings.Replace(dns, "automated: {prune: true}", "", 1), before: old, after: next},
		"RollingSync":             {both: set{path: versionPath, more: rollingSync}.String(), before: old, after: next},
		"a file in Git": {both: inGit, before: old, after: next, flags: []string{
			"--base-repo", checkout(t, map[string]string{"dns.yaml": "chart: one"}),
			"--repo", checkout(t, map[string]string{"dns.yaml": "chart: two"}),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			c.code = changes
			NewWithT(t).Expect(c.expect(t)).NotTo(ContainSubstring("roll"))
		})
	}
}

func TestPlanTakesRolloutsFromASnapshot(t *testing.T) {
	over := func(argoCD string) []string {
		snapshot := strings.Replace(snapshotOf(""), "[argocd/dns]", "[argocd/dns], "+argoCD, 1)
		return []string{"--snapshot", fileWith(t, strings.Replace(snapshot, "--watch-namespace=fleet", "--update-budget=2", 1))}
	}
	failedOn := func(cluster, result string) []string {
		return over("rollouts: {argocd/dns: {waiting: [fleet/c1], failures: [{fleetCluster: fleet/" + cluster + ", results: [" + result + "]}]}}")
	}
	dns := set{path: versionPath}.String()
	inSteps := set{path: versionPath, more: rollingSync}.String()
	old, next := atVersion("v1", 3), atVersion("v2", 3)
	expectEach(t, map[string]change{
		"its budget": {both: dns, before: old, after: next, flags: over(""), code: changes, says: "up to 2 at once"},
		"RollingSync that Argo CD has off": {
			both: inSteps, before: old, after: next, code: changes, says: "2 clusters (fleet/c0, fleet/c2): the update of",
			flags: over("autoSync: {argocd/dns: {automated: true, except: [" + secretOf("c1") + "]}}"),
		},
		"updates that wait": {
			both: dns, before: old, after: next, flags: failedOn("c0", "{cause: Degraded}"), code: changes, says: "wait already (fleet/c1)",
		},
		"a failure elsewhere": {
			both: dns, before: atVersion("v1", 1), after: atVersion("v2", 1), code: changes,
			flags: failedOn("x", "{cause: Pruned, kind: StatefulSet.apps}"),
			says: "held already, as an update of fleet/x pruned a resource of kind StatefulSet.apps; " +
				"unless it is a revert, this change would be held too, until 'fleetcluster approve'",
		},
		"a failure among them": {
			both: dns, before: old, after: next, flags: failedOn("c0", "{cause: Degraded}"), code: changes,
			says: "would reach only that cluster, until its Applications are well again",
		},
	})

	mending := change{both: dns, before: atVersion("v1", 1), after: atVersion("v2", 1), flags: failedOn("c0", "{cause: Degraded}"), code: changes}
	NewWithT(t).Expect(mending.expect(t)).NotTo(ContainSubstring("roll"))
}

func secretOf(name string) string {
	return clustersecret.SecretName(types.NamespacedName{Namespace: "fleet", Name: name})
}
