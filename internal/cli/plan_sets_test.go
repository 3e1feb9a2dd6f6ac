package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const leavesDNS = "! leaves ApplicationSet dns (dns-a), which DELETES its workloads"

var selected, unselected = labelled("a", `dns: "on"`), labelled("a", "")

func TestPlanEvaluatesSets(t *testing.T) {
	createUpdate := set{more: "syncPolicy: {applicationsSync: create-update}"}.String()
	addOns := set{goTemplate: true, appName: "{{.addon}}-{{.name}}", generator: `{matrix: {generators: [{clusters: {selector: {matchLabels: {dns: "on"}}}}, {list: {elementsYaml:
    "[{{range $key, $value := .metadata.labels}}{{if hasPrefix \"addon-\" $key}}{addon: {{$value}}},{{end}}{{end}}]"}}]}}`}.String()
	byStage := change{
		both: set{goTemplate: true, generator: `{clusters: {selector: {matchLabels: {dns: "on"}}},
    selector: {matchExpressions: [{key: metadata.labels.stage, operator: NotIn, values: [two]}]}}`}.String(),
		before: labelled("a", `dns: "on", stage: one`), after: labelled("a", `dns: "on", stage: two`),
	}
	on := func(version string, code int, says string) change {
		c := byStage
		c.flags, c.code, c.says = []string{"--argocd-version=" + version}, code, says
		return c
	}

	expectEach(t, map[string]change{
		"in another namespace": {both: set{namespace: "team"}.String() + argoCDSettings("applicationsetcontroller.namespaces: te*"),
			before: selected, after: unselected, code: deletes, says: "! leaves ApplicationSet team/dns (dns-a)"},
		"under a policy that cannot be seen": {both: createUpdate, before: selected, after: unselected, code: deletes, says: "policy cannot be seen"},
		"kept by its policy": {both: createUpdate + argoCDSettings("server.insecure: 'true'"), before: selected, after: unselected, code: changes,
			says: "0 deleted.\n\nfleet/a: update\n  - label dns: \"on\"\n  ~ leaves ApplicationSet dns (dns-a); workloads stay, as applicationsSync"},
		"under the controller's policy": {both: createUpdate + argoCDSettings("applicationsetcontroller.policy: sync"),
			before: selected, after: unselected, code: deletes, says: leavesDNS},
		"under a policy that changes": {both: createUpdate + selected, after: argoCDSettings("applicationsetcontroller.policy: sync"),
			code: cannotTell, says: "changes how Argo CD treats every ApplicationSet"},
		"renamed through elementsYaml": {both: addOns, before: labelled("a", `dns: "on", addon-x: old`), after: labelled("a", `dns: "on", addon-x: new`),
			code: deletes, says: "! is renamed by ApplicationSet dns (old-a → new-a)"},
		"post-selected, in any version": on("", deletes, leavesDNS+"; only on Argo CD 3.4 and later"),
		"post-selected, in 3.4":         on("v3.4.2", deletes, leavesDNS+"\n"),
		"post-selected, in 3.3":         on("3.3", changes, "No workload is deleted"),
		"moved to another namespace": {both: set{goTemplate: true, destination: `name: "{{.name}}", namespace: "app-{{.metadata.labels.home}}"`}.String(),
			before: labelled("a", `dns: "on", home: x`), after: labelled("a", `dns: "on", home: z`), code: deletes,
			says: "! is updated by ApplicationSet dns (dns-a), which DELETES its workloads; it moves from namespace app-x to app-z"},
		"on a hand-made cluster": {both: set{}.String(), before: handMade("a", `dns: "on"`), after: handMade("a", ""),
			code: deletes, says: "cluster a: update\n  " + leavesDNS + "\n  - label dns: \"on\""},
		"with another path": {both: selected, before: set{}.String(), after: set{path: "other"}.String(), code: changes,
			says: "cluster a: dns path dns → other\n  ~ is updated by ApplicationSet dns (dns-a), and may prune"},
		"merged on server": {both: set{more: "syncPolicy: {preserveResourcesOnDeletion: true}", generator: `{merge: {mergeKeys: [server], generators: [
    {clusters: {selector: {matchLabels: {enable_metrics: "true"}}, values: {version: "1"}}},
    {clusters: {selector: {matchLabels: {env: prod}}, values: {version: "2"}}}]}}`}.String(),
			before: labelled("a", `env: prod, enable_metrics: "true"`), after: labelled("a", `env: prod, enable_metrics: "false"`),
			code: removes, says: "< leaves ApplicationSet dns (dns-a); workloads stay, as preserveResourcesOnDeletion is set"},
		"merged with overrides": {both: set{generator: `{merge: {mergeKeys: [nameNormalized], generators: [` + selecting +
			`, {list: {elements: [{nameNormalized: a, replicas: "3"}]}}]}}`}.String(), before: selected, after: unselected, code: deletes, says: leavesDNS},
		"on no known cluster": {before: set{generator: `{list: {elements: [{name: a}]}}`}.String(), after: set{generator: `{list: {elements: [{name: b}]}}`}.String(),
			code: deletes, says: "other Applications: on no known cluster\n  " + leavesDNS},
		"with a plugin that is edited": {before: set{generator: `{plugin: {configMapRef: {name: a}}}`}.String(), after: set{generator: `{plugin: {configMapRef: {name: b}}}`}.String(),
			code: cannotTell, says: "\n? cannot evaluate ApplicationSet dns: "},
	})
}

func TestPlanFollowsInventoriesIntoGit(t *testing.T) {
	const before, after = "cluster: {name: a}\nworkloads: {}", "cluster: {name: b}\nworkloads: {}"
	const renamesDNS = "! is renamed by ApplicationSet dns (dns-a → dns-b), which DELETES its workloads"
	files := set{generator: `{git: {repoURL: "` + repoURL + `", files: [{path: "clusters/*.yaml"}]}}`, appName: "dns-{{cluster.name}}", destination: "name: in-cluster"}.String()
	// The operator refuses a rename, unless the name is given.
	inventory := func(file string) string {
		return strings.Replace(withInventory("a", file), "spec: {", "spec: {name: a, ", 1)
	}
	edit := func(code int, says string, flags ...string) change {
		return change{both: files, before: inventory(before), after: inventory(after), flags: flags, code: code, says: says}
	}
	removal := func(code int, says string, flags ...string) change {
		return change{both: files, before: inventory(before), flags: flags, code: code, says: says}
	}
	was, is, none := checkout(t, map[string]string{"clusters/a.yaml": before}), checkout(t, map[string]string{"clusters/a.yaml": after}), checkout(t, nil)
	hashed := func(file, hash string) string {
		return strings.NewReplacer("inventoryRef: {name: a}", "inventoryRef: {name: a-"+hash+"}", "name: a}, data", "name: a-"+hash+"}, data").Replace(inventory(file))
	}
	outside := checkout(t, map[string]string{"clusters/keep": ""})
	NewWithT(t).Expect(os.Symlink(fileWith(t, "cluster: {name: never-shown}"), filepath.Join(strings.TrimPrefix(outside, repoURL+"="), "clusters", "a.yaml"))).To(Succeed())

	expectEach(t, map[string]change{
		"an edit, without a checkout":   edit(cannotTell, "give plan a checkout with --repo"),
		"an edit, with one":             edit(deletes, renamesDNS, "--repo", is),
		"an edit, with both":            edit(deletes, renamesDNS, "--repo", is, "--base-repo", was),
		"a removal, without a checkout": removal(cannotTell, "--repo"),
		"a removal, with one":           removal(cannotTell, "--base-repo", "--repo", none),
		"a removal, with both":          removal(deletes, leavesDNS, "--repo", none, "--base-repo", was),
		"an addition":                   {both: files, after: inventory(before), flags: []string{"--repo", was}, code: changes, says: "> joins ApplicationSet dns (dns-a)"},
		"an edit that renames the ConfigMap": {both: files, before: hashed(before, "x"), after: hashed(after, "z"),
			flags: []string{"--repo", is}, code: deletes, says: renamesDNS},
		"an edit in Git alone": {both: files, flags: []string{"--repo", is, "--base-repo", was}, code: deletes, says: renamesDNS},
		"a change of other labels": {both: set{generator: `{git: {repoURL: "` + repoURL + `", files: [{path: "metrics/environments/*/config.yaml"}]}}`}.String(),
			before: labelled("a", "env: dev"), after: labelled("a", "env: prod"), code: changes, says: "0 added, 0 updated, 0 deleted"},
		"a link out of the checkout": edit(cannotTell, "cannot be read", "--repo", outside, "--base-repo", was),
	})
}

func TestPlanPrunes(t *testing.T) {
	dns, namespace := set{}.String(), "---\n{apiVersion: v1, kind: Namespace, metadata: {name: fleet}}\n"
	const controlled = "ownerReferences: [{apiVersion: example.com/v1, kind: Cluster, name: a, uid: a, controller: true}]"
	expectEach(t, map[string]change{
		"the last set":                 {both: selected, before: dns, code: deletes, says: leavesDNS},
		"the last FleetCluster":        {both: dns, before: selected, code: removes, says: "fleet/a: unregister\n  < leaves Argo CD\n  < leaves ApplicationSet dns (dns-a); workloads stay"},
		"the last cluster Secret":      {both: dns, before: handMade("a", `dns: "on"`), code: removes, says: "cluster a: unregister\n  < leaves Argo CD\n  < leaves ApplicationSet dns (dns-a)"},
		"all that it reads":            {both: namespace, before: selected, code: removes, says: "fleet/a: unregister"},
		"an inventory in use":          {both: fleetCluster("a", "inventoryRef: {name: a}"), before: configMap("fleet", "a", "a.yaml: 'workloads: {}'"), code: refused, says: "does not exist"},
		"unless told not to":           {both: selected, before: dns, flags: []string{"--prune=false"}, code: noChange},
		"no set with Prune=false":      {both: selected, before: withMetadata(dns, noPrune), code: noChange, says: "ApplicationSet dns leaves the manifests, but is not pruned"},
		"no set with a controller":     {both: selected, before: withMetadata(dns, controlled), code: noChange},
		"no cluster with Prune=false":  {both: dns, before: withMetadata(selected, noPrune) + withMetadata(handMade("b", `dns: "on"`), noPrune), code: noChange},
		"no cluster with a controller": {both: dns, before: withMetadata(selected, controlled) + withMetadata(handMade("b", `dns: "on"`), controlled), code: noChange},
	})
}
