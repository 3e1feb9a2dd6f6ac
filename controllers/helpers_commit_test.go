package controllers_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// drawnCommit is a random change to a random fleet.
type drawnCommit struct {
	before, after drawnState
	circumstances
}

// drawnState has the specs of FleetClusters and of ApplicationSets, by name.
type drawnState struct {
	clusters map[string]v1alpha1.FleetClusterSpec
	sets     map[string]string
}

// circumstances are what only the hub shows.
type circumstances struct {
	// offered has the labels of the hand-made Secrets that the commit adopts.
	offered map[string]specLabels
	// targeted are the clusters with an Application that no set generates.
	targeted []string
	// earlier is the cluster, if any, whose change is applied before the commit is planned.
	earlier                    string
	hasRecentRemoval, setsLast bool
}

func (c drawnCommit) names() []string {
	return sets.List(sets.KeySet(c.before.clusters).Union(sets.KeySet(c.after.clusters)))
}

// drawnSets take from clusters in each way that the guard knows. Each selects by the label that is filled in.
var drawnSets = map[string]string{
	"plain": `{generators: [{clusters: {selector: {matchLabels: {%s: "on"}}}}],
		template: {metadata: {name: "plain-{{name}}"}, spec: {destination: {name: "{{name}}"}}}}`,
	"pruning": `{generators: [{clusters: {selector: {matchLabels: {%s: "on"}}}}],
		template: {metadata: {name: "pruning-{{name}}"}, spec: {destination: {name: "{{name}}"},
			source: {path: "{{metadata.labels.env}}"}, syncPolicy: {automated: {prune: true}}}}}`,
	"opting-out": `{generators: [{clusters: {selector: {matchExpressions: [{key: %s, operator: DoesNotExist}]}}}],
		template: {metadata: {name: "opting-out-{{name}}"}, spec: {destination: {name: "{{name}}"}}}}`,
	"strict": `{goTemplate: true, goTemplateOptions: [missingkey=error],
		generators: [{clusters: {selector: {matchLabels: {%s: "on"}}}}],
		template: {metadata: {name: "strict-{{.name}}"}, spec: {destination: {name: "{{.name}}"},
			source: {path: "{{.metadata.labels.env}}"}}}}`,
	"fixed-name": `{generators: [{clusters: {selector: {matchLabels: {%s: "on", env: dev}}}}],
		template: {metadata: {name: fixed}, spec: {destination: {name: "{{name}}"}}}}`,
	"spokes": `{goTemplate: true, generators: [{matrix: {generators: [
			{clusters: {selector: {matchLabels: {%s: "on"}}}}, {clusters: {selector: {matchLabels: {hub: "on"}}}}]}}],
		template: {metadata: {name: "spoke-{{.name}}"}, spec: {destination: {name: "{{.name}}"}}}}`,
}

var (
	drawnKeys = []string{"dns", "mesh"}
	// drawnNames are all that a cluster can have. Each fleet has the hub, and the first few of the rest.
	drawnNames = []string{"c0", "c1", "c2", "c3", "hub"}
)

// drawer makes the choices.
type drawer struct{ *rand.Rand }

func (d drawer) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d drawer) key() string { return drawnKeys[d.IntN(len(drawnKeys))] }

func drawCommit(random *rand.Rand) drawnCommit {
	d := drawer{random}
	// --prune spares a kind of which the input has none, so one set and the hub always stay.
	idle := map[string]string{"idle": "{generators: [" + listGenerator + "]}"}
	c := drawnCommit{
		before:        drawnState{clusters: map[string]v1alpha1.FleetClusterSpec{}, sets: maps.Clone(idle)},
		after:         drawnState{clusters: map[string]v1alpha1.FleetClusterSpec{}, sets: maps.Clone(idle)},
		circumstances: circumstances{offered: map[string]specLabels{}, hasRecentRemoval: d.oneIn(5), setsLast: d.oneIn(2)},
	}
	for _, name := range slices.Sorted(maps.Keys(drawnSets)) {
		d.addSet(&c, name)
	}
	d.addHub(&c)
	for _, name := range drawnNames[:2+d.IntN(3)] {
		d.addCluster(&c, name)
	}
	if d.oneIn(4) {
		c.earlier = "c0"
	}
	return c
}

func (d drawer) addSet(c *drawnCommit, name string) {
	spec := fmt.Sprintf(drawnSets[name], d.key())
	switch d.IntN(12) {
	case 0: // It is added.
		c.after.sets[name] = spec
	case 1: // It is deleted.
		c.before.sets[name] = spec
	case 2: // It may select by another label.
		c.before.sets[name] = spec
		c.after.sets[name] = fmt.Sprintf(drawnSets[name], d.key())
	case 3, 4, 5, 6, 7:
		c.before.sets[name] = spec
		c.after.sets[name] = spec
	}
}

// addHub adds the cluster whose label gives Applications to the others.
func (d drawer) addHub(c *drawnCommit) {
	spec := v1alpha1.FleetClusterSpec{Labels: specLabels{"hub": "on"}, Expendable: d.oneIn(4)}
	c.before.clusters["hub"] = spec
	if d.oneIn(2) {
		spec.Labels = nil
	}
	c.after.clusters["hub"] = spec
}

func (d drawer) addCluster(c *drawnCommit, name string) {
	spec := v1alpha1.FleetClusterSpec{Labels: specLabels{"env": "dev"}}
	for _, key := range drawnKeys {
		if !d.oneIn(4) {
			spec.Labels[key] = "on"
		}
	}
	d.guard(&spec)

	switch d.IntN(10) {
	case 0: // It is registered.
		c.after.clusters[name] = spec
	case 1: // It is adopted.
		c.offered[name] = spec.Labels
		c.after.clusters[name] = d.edit(spec)
	case 2, 3: // It is deleted.
		policies := []v1alpha1.DeletionPolicy{v1alpha1.DeletionPolicyDelete, v1alpha1.DeletionPolicyDrain,
			v1alpha1.DeletionPolicyOrphan, v1alpha1.DeletionPolicyWaitForApplications}
		spec.DeletionPolicy = policies[d.IntN(len(policies))]
		c.before.clusters[name] = spec
		if d.oneIn(2) {
			c.targeted = append(c.targeted, name)
		}
	default:
		c.before.clusters[name] = spec
		c.after.clusters[name] = d.edit(spec)
	}
}

func (d drawer) guard(spec *v1alpha1.FleetClusterSpec) {
	spec.Protected = d.oneIn(3)
	spec.Expendable = !spec.Protected && d.oneIn(5)
}

func (d drawer) edit(spec v1alpha1.FleetClusterSpec) v1alpha1.FleetClusterSpec {
	spec.Labels = maps.Clone(spec.Labels)
	switch d.IntN(8) {
	case 0:
		spec.Labels["harmless"] = "yes"
	case 1:
		spec.Labels[d.key()] = "on"
	case 2:
		spec.Labels["env"] = "prod"
	case 3:
		delete(spec.Labels, "env")
	case 4:
		spec.Drain = &v1alpha1.Drain{Active: true, KeepLabels: []string{d.key()}}
	case 5, 6:
		delete(spec.Labels, d.key())
	}
	if d.oneIn(4) {
		d.guard(&spec)
	}
	return spec
}
