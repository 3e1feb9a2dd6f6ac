package cli

import (
	"strings"
	"testing"
)

func TestWhatIsOutOfSightIsUnknown(t *testing.T) {
	clusterSet := func(labels string) string {
		return "---\n{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetClusterSet, metadata: {namespace: fleet, name: all}, " +
			"spec: {source: {preset: ClusterAPI}, template: {spec: {labels: {" + labels + "}}}}}\n"
	}
	byVersion := func(version string) string {
		return set{generator: `{clusters: {selector: {matchLabels: {dns: "on", argocd.argoproj.io/kubernetes-version: "` + version + `"}}}}`}.String()
	}
	const (
		noMatch   = "? cannot evaluate ApplicationSet dns: no cluster in the manifests matches it; run 'fleetcluster snapshot'"
		noObjects = "? cannot evaluate FleetClusterSet fleet/all: the manifests have none of the objects that it selects; run 'fleetcluster snapshot'"
		notAll    = "the manifests do not show the clusters of FleetClusterSet fleet/all"
		external  = "---\n{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {namespace: argocd, name: b}, " +
			"spec: {target: {template: {metadata: {labels: {argocd.argoproj.io/secret-type: cluster}}}}}}\n"
		byArgoCD   = "which Argo CD writes"
		onTheOther = `dns: "on", other: x`
	)
	dns, edited, discovering := set{}.String(), set{path: "other"}.String(), clusterSet(`dns: "on"`)
	byServer := set{generator: `{merge: {mergeKeys: [server], generators: [` + selecting + `, {list: {elements: [{server: "https://a.fleet.test"}]}}]}}`}.String()
	folders := set{appName: "{{path.basename}}-{{name}}", generator: `{matrix: {generators: [` + selecting +
		`, {git: {repoURL: "` + repoURL + `", directories: [{path: "*"}]}}]}}`}.String()
	lostFolder := []string{"--base-repo", checkout(t, map[string]string{"a/x": "", "b/x": ""}), "--repo", checkout(t, map[string]string{"a/x": ""})}

	expectEach(t, map[string]change{
		"a set is edited, and matches nothing":  {both: unselected, before: dns, after: edited, code: cannotTell, says: noMatch},
		"a set is deleted, and matches nothing": {both: unselected, before: dns, code: cannotTell, says: noMatch},
		"a set is deleted beside a fleet's set": {both: discovering, before: dns, code: cannotTell, says: notAll},
		"a set matches only some of its own":    {both: discovering + selected, before: dns, after: edited, code: cannotTell, says: notAll},
		"a set may match an ExternalSecret's":   {both: external + selected, before: dns, after: edited, code: cannotTell, says: "the clusters of ExternalSecret argocd/b"},
		"a folder goes from a set's repository": {both: discovering + folders, flags: lostFolder, code: cannotTell, says: notAll},
		"a fleet's template loses a label":      {both: dns, before: discovering, after: clusterSet(""), code: cannotTell, says: noObjects},
		"a fleet's set is deleted":              {both: dns, before: discovering, code: cannotTell, says: noObjects},
		"a selector on the version is edited":   {both: selected, before: byVersion("1.30"), after: byVersion("1.31"), code: cannotTell, says: "fleetcluster snapshot"},
		"a cluster leaves such a selector":      {both: byVersion("1.30"), before: selected, after: unselected, code: cannotTell, says: byArgoCD},
		"a set that goes by servers is edited": {
			both: selected, before: byServer, after: strings.Replace(byServer, "a.fleet", "b.fleet", 1), code: cannotTell, says: "by their servers",
		},
		"a label goes, with no set in sight": {before: selected, after: unselected, code: cannotTell, says: "have no ApplicationSet"},

		"nothing changes":                     {both: discovering + dns, code: noChange},
		"a label that no such set reads":      {both: byVersion("1.30"), before: selected, after: labelled("a", onTheOther), code: changes},
		"a label comes, with no set in sight": {before: selected, after: labelled("a", onTheOther), code: changes},
	})
}

func TestEveryChangedSetIsNamed(t *testing.T) {
	noElement := set{generator: "{list: {elements: []}}"}.String()
	expectEach(t, map[string]change{
		"added":   {both: unselected, after: set{}.String(), code: changes, says: "+ ApplicationSet dns is added"},
		"deleted": {both: unselected, before: noElement, code: changes, says: "- ApplicationSet dns is deleted"},
		"edited, in what no Application shows": {
			both: selected, before: set{}.String(), after: set{more: "strategy: {type: RollingSync}"}.String(), code: changes, says: "~ ApplicationSet dns is edited",
		},
		"edited, where no Argo CD is known": {
			both: selected, before: set{namespace: "team"}.String(), after: set{namespace: "team", path: "x"}.String(), code: cannotTell, says: "ApplicationSet team/dns",
		},
	})
}

func TestWhatNothingInSightReadsIsUnknown(t *testing.T) {
	dns := set{}.String()
	homeless := func(manifest string) string { return strings.Replace(manifest, "namespace: argocd, ", "", 1) }
	inventory := func(workloads string) string { return configMap("fleet", "b", `b.yaml: "workloads: {`+workloads+`}"`) }
	cluster := func(labels, spec string) string {
		return "---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: fleet, name: b, labels: {" + labels + "}}, spec: {" + spec + "}}\n"
	}
	expectEach(t, map[string]change{
		"a cluster Secret with no namespace": {
			both: dns, before: homeless(handMade("a", `dns: "on"`)), after: homeless(handMade("a", "")), code: cannotTell, says: "where no Argo CD is known",
		},
		"a set in another namespace": {both: dns + set{namespace: "team", generator: `{clusters: {selector: {matchLabels: {team: a}}}}`}.String(),
			before: labelled("a", "team: a"), after: unselected, code: cannotTell, says: "ApplicationSet team/dns"},
		"an inventory":        {both: dns, before: inventory("dns: deployed"), after: inventory(""), code: cannotTell, says: "no FleetCluster in sight reads"},
		"a producer's object": {both: dns, before: cluster(`dns: "on"`, ""), after: cluster("", ""), code: cannotTell, says: "no FleetClusterSet in sight"},

		"another ConfigMap":  {both: dns, before: configMap("fleet", "b", `b.yaml: "a: b"`), after: configMap("fleet", "b", ""), code: noChange},
		"that object's spec": {both: dns, before: cluster("", "a: b"), after: cluster("", "a: c"), code: noChange},
	})
}

func TestAHandMadeSecretThatArgoCDCannotUse(t *testing.T) {
	good := handMade("a", `dns: "on"`)
	edit := func(old, replacement string, code int, says string) change {
		return change{both: set{}.String(), before: good, after: strings.Replace(good, old, replacement, 1), code: code, says: says}
	}
	expectEach(t, map[string]change{
		"a broken config": edit(`"}'`, `",}'`, cannotTell, "every cluster generator then stops"),
		"no server":       edit(`server: "https://a.fleet.test", `, "", cannotTell, "it has no server"),
		"no config":       edit(`, config: '{"bearerToken": "never-shown"}'`, "", changes, `~ authType: "Token" → "None"`),
		"another name":    edit("name: cluster-a", "name: cluster-b", cannotTell, "is renamed to Secret cluster-b"),
	})
}
