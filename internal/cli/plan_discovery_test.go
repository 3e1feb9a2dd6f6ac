package cli

import (
	"fmt"
	"testing"
)

func TestPlanExpandsFleetClusterSets(t *testing.T) {
	clusterSet := func(spec string) string {
		return "---\n{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetClusterSet, metadata: {namespace: fleet, name: all}, spec: {" + spec + "}}\n"
	}
	cluster := func(name, metadata string) string {
		return fmt.Sprintf("---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: fleet, name: %s, %s}}\n", name, metadata)
	}
	const on = `labels: {dns: "on"}`
	dns, copying := set{}.String(), clusterSet("source: {preset: ClusterAPI}, copyLabels: [dns]")
	files := clusterSet(`source: {preset: Inventory}, selector: {}, template: {spec: {secretRef: {name: "{{.name}}"}}}`) +
		set{generator: `{clusters: {selector: {matchLabels: {workloads.dns: deployed}}}}`}.String()
	rancher := clusterSet("source: {preset: Rancher}, namespaceSelector: {}, copyLabels: [dns]")
	const local = "---\n{apiVersion: provisioning.cattle.io/v1, kind: Cluster, metadata: {namespace: fleet-local, name: local, " + on + "}}\n"
	const deployed = `a.yaml: "workloads: {dns: deployed}"`

	expectEach(t, map[string]change{
		"nothing changes":         {both: dns + copying + cluster("a", on), flags: []string{"--prune"}, code: noChange},
		"a new Cluster":           {both: dns + copying, after: cluster("a", on), code: changes, says: "dns-a"},
		"a Cluster loses a label": {both: dns + copying, before: cluster("a", on), after: cluster("a", ""), code: deletes, says: "dns-a"},
		"the set stops copying":   {both: dns + cluster("a", on), before: copying, after: clusterSet("source: {preset: ClusterAPI}"), code: deletes, says: "dns-a"},
		"a Cluster is drained": {
			both: dns + copying, before: cluster("a", on), after: cluster("a", on+`, annotations: {fleetcluster.dev/drain: "true"}`), code: deletes, says: "dns-a",
		},
		"a Cluster is pruned": {both: dns + copying, before: cluster("a", on), flags: []string{"--prune"}, code: removes, says: "unregister"},
		"a pruned Cluster's set waits": {
			both: dns + copying, before: cluster("a", on), flags: []string{"--prune"}, code: removes, says: "only once its cluster has gone",
		},
		"the set is pruned": {both: dns + cluster("a", on), before: copying, flags: []string{"--prune"}, code: changes, says: "- FleetClusterSet fleet/all is deleted"},
		"a Cluster is no longer selected": {
			both: dns + cluster("a", on), before: copying, after: clusterSet("source: {preset: ClusterAPI}, selector: {matchLabels: {x: z}}"), code: changes, says: "kept",
		},
		"a bad template": {
			both: dns + cluster("a", on), before: copying, after: clusterSet("source: {preset: ClusterAPI}, template: {spec: {lables: {}}}"), code: refused, says: "lables",
		},
		"Rancher's local, with no flag known": {both: dns + rancher, after: local, code: changes, says: "dns-local"},
		"Rancher's local, not allowed": {
			both: dns + rancher, after: local, flags: []string{"--allow-discovery=fleet"}, code: noChange, says: "--allow-in-cluster=fleet-local",
		},
		"a new inventory file": {
			both: files, before: configMap("fleet", "files", deployed), after: configMap("fleet", "files", deployed+`, b.yaml: "workloads: {dns: deployed}"`),
			code: changes, says: "dns-b",
		},
		"an edited inventory file": {
			both: files, before: configMap("fleet", "files-1", deployed), after: configMap("fleet", "files-2", `a.yaml: "workloads: {}"`), code: deletes, says: "dns-a",
		},
	})
}
