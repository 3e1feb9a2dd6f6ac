package cli

import (
	"fmt"
	"strings"
	"testing"
)

const layers = "inventoryRef: {labelsAt: addons, defaults: [{name: defaults, key: all.yaml}, {name: defaults, keyFrom: env}]}"

func layered(name, env string) string { return fleetCluster(name, "labels: {env: "+env+"}, "+layers) }

func defaults(all, prod string) string {
	return configMap("fleet", "defaults", fmt.Sprintf(`all.yaml: %q, prod.yaml: %q, dev.yaml: "addons: {}"`, all, prod))
}

func fleetClusterSet(spec string) string {
	return "---\n{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetClusterSet, metadata: {namespace: fleet, name: all}, " +
		"spec: {source: {preset: ClusterAPI}, " + spec + "}}\n"
}

func capiCluster(name, labels string) string {
	return fmt.Sprintf("---\n{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {namespace: fleet, name: %s, labels: {%s}}}\n", name, labels)
}

func TestPlanFollowsSharedDefaults(t *testing.T) {
	const on, none = "addons: {dns: 'on'}", "addons: {size: s}"
	fleet := set{}.String() + layered("a", "prod") + layered("b", "prod") + layered("c", "dev")
	forProd := defaults(none, on)
	renamed := func(manifests string) string {
		return strings.ReplaceAll(manifests, "name: defaults", "name: defaults-2")
	}
	ofSet := fleetClusterSet("copyLabels: [env], overrides: [{selector: {}, template: {spec: {" + layers + "}}}]")
	readsFiles := set{generator: `{git: {repoURL: "` + repoURL + `", revision: HEAD, files: [{path: "defaults/prod.yaml"}]}}`}.String()
	expectEach(t, map[string]change{
		"an add-on is turned on": {both: fleet, before: defaults(none, none), after: forProd, code: changes, says: "prod (2 clusters)"},
		"it is turned off":       {both: fleet, before: forProd, after: defaults(none, none), code: deletes, says: "2 deleted"},
		"the whole commit is held": {
			both: fleet, before: defaults(on, none), after: defaults(none, none), flags: []string{"--removal-budget=2"},
			code: deletes, says: "more clusters have a removal than --removal-budget=2",
		},
		"it moves to another layer": {both: set{}.String() + layered("a", "prod"), before: forProd, after: defaults(on, none), code: noChange},
		"kustomize renames it":      {before: fleet + forProd, after: renamed(fleet + forProd), code: noChange},
		"it is pruned":              {both: fleet, before: forProd, code: refused, says: "0 deleted"},
		"it is damaged":             {both: fleet, before: forProd, after: defaults(none, "addons: ["), code: refused, says: "0 deleted"},
		"a typo picks no file": {
			both: set{}.String() + forProd, before: layered("a", "prod"), after: layered("a", "prd"), code: refused, says: "0 deleted",
		},
		"it is out of sight": {
			both: set{}.String(), before: layered("a", "prod"), after: layered("a", "dev"), code: cannotTell, says: "neither tree shows",
		},
		"a set's clusters read it": {
			both: set{}.String() + ofSet + capiCluster("a", "env: prod"), before: forProd, after: defaults(none, none), code: deletes,
		},
		"they are out of sight": {
			both: fleet + ofSet, before: defaults(none, none), after: forProd, code: cannotTell, says: "clusters of a FleetClusterSet",
		},
		"a Git generator may read it": {
			both: readsFiles + layered("a", "prod"), before: forProd, after: defaults(none, none), code: cannotTell, says: "--repo",
		},
		"it reads another file": {
			both: readsFiles + layered("a", "prod"), before: forProd, after: defaults(on, on), code: changes,
		},
		"an optional one is out of sight": {
			both: set{}.String(), before: labelled("a", ""), after: fleetCluster("a", "inventoryRef: {defaults: [{name: more, optional: true}]}"),
			code: cannotTell, says: "optional defaults in ConfigMap fleet/more",
		},
		"key beside keyFrom": {
			both: forProd, after: strings.Replace(layered("a", "prod"), "keyFrom:", "key: prod.yaml, keyFrom:", 1),
			code: refused, says: "key and keyFrom",
		},
	})
}

func TestPlanFollowsASetsValuesAndOverrides(t *testing.T) {
	const template = `template: {spec: {labels: {dns: "on"}}}, `
	const vpc = template + "annotationsFrom: {aws_vpc: .status.vpc}"
	const region = template + "labelsFrom: {region: .status.region}"
	fleet := capiCluster("a", "env: prod") + capiCluster("b", "env: dev")
	forProd := func(spec string) string {
		return fleetClusterSet(vpc + ", overrides: [{selector: {matchLabels: {env: prod}}, template: {spec: {" + spec + "}}}]")
	}
	inRegion := set{generator: `{clusters: {selector: {matchLabels: {dns: "on", region: eu}}}}`}.String()
	expectEach(t, map[string]change{
		"an override protects": {
			both: readsVPC.String() + fleet, before: fleetClusterSet(vpc), after: forProd("protected: true"), code: changes, says: "spec.protected",
		},
		"an override opts out": {
			both: readsVPC.String() + fleet, before: fleetClusterSet(vpc), after: forProd(`labels: {dns: "off"}`), code: deletes, says: "1 deleted",
		},
		"an object comes under it": {
			both: readsVPC.String() + forProd(`labels: {dns: "off"}`), before: capiCluster("a", "env: dev"), after: capiCluster("a", "env: prod"),
			code: deletes,
		},
		"a new object has no status": {both: readsVPC.String() + fleetClusterSet(vpc), after: fleet, code: changes, says: "2 added"},
		"a field that the CRD refuses": {
			both: fleet, before: fleetClusterSet(vpc), after: strings.Replace(fleetClusterSet(vpc), "ClusterAPI", "ClusterAPI, accessProvider: a", 1),
			code: refused, says: "accessProvider",
		},
		"a path is edited": {
			both: readsVPC.String() + fleet, before: fleetClusterSet(vpc), after: fleetClusterSet(strings.Replace(vpc, "status.vpc", "status.id", 1)), code: cannotTell, says: "aws_vpc",
		},
		"a label from the status is selected": {
			both: inRegion + fleet, before: fleetClusterSet(region), after: fleetClusterSet(strings.Replace(region, `"on"`, `"off"`, 1)),
			code: deletes,
		},
		"it is beside the change": {
			both: inRegion + fleet, before: fleetClusterSet(region), after: fleetClusterSet(region + ", copyLabels: [env]"), code: changes,
		},
		"it picks a layer": {
			both:   set{}.String() + fleet + fleetClusterSet("labelsFrom: {env: .status.env}, template: {spec: {"+layers+"}}"),
			before: defaults("addons: {}", "addons: {dns: 'on'}"), after: defaults("addons: {}", "addons: {}"), code: cannotTell, says: "label env",
		},
	})
}

func TestPlanTakesClustersWithNoCredential(t *testing.T) {
	for _, server := range []string{"https://a.tailnet.test", "arn:aws:eks:eu-west-1:111122223333:cluster/a"} {
		cluster := func(labels string) string {
			return strings.Replace(labelled("a", labels), "secretRef: {name: a}", `auth: {none: {}}, connection: {server: "`+server+`"}`, 1)
		}
		expectEach(t, map[string]change{
			"it is new":        {both: set{}.String(), after: cluster(dnsOn), code: changes, says: server},
			"it loses a label": {both: set{}.String(), before: cluster(dnsOn), after: cluster(""), code: deletes},
		})
	}
}
