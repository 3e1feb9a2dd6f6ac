package main

import (
	"context"
	"crypto/rand"
	"fmt"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// The labels that every cluster gains: one that no ApplicationSet reads, and one that gives some their revision.
const (
	unreadLabel = "unread"
	readLabel   = "read"
	labelValue  = "new"
)

// setsPerCluster is how many of the plain ApplicationSets select each cluster.
const setsPerCluster = 5

// fleet is a hub on which every cluster is relabelled.
type fleet struct {
	name           string
	clusters, sets int
	// set returns the parts of the ith ApplicationSet that differ between fleets.
	set func(i int) setParts
	// hasApplications is whether each cluster is selected by setsPerCluster of them, and has their Applications.
	hasApplications bool
	// isAutomated is whether they sync by themselves, which makes readLabel an update.
	isAutomated bool
}

func (f fleet) syncPolicy() string {
	if f.isAutomated {
		return automatedSync
	}
	return manualSync
}

// setParts are a generator as JSON, and two Go templates.
type setParts struct{ generator, name, revision string }

const (
	readsLabel  = `{{index .metadata.labels "` + readLabel + `"}}`
	allClusters = `{"clusters": {"selector": {"matchLabels": {"env": "prod"}}}}`
	// withPeers pairs every cluster with those of a selector. A peer's name must pass through one rendering.
	withPeers = `{"matrix": {"generators": [` + allClusters + `,
		{"clusters": {"selector": {"matchLabels": {%q: %q}}, "values": {"peer": "{{ \"{{.name}}\" }}"}}}]}}`
)

// fleetsOf has no more clusters in any than the options ask for.
func fleetsOf(o options) []fleet {
	fleets := []fleet{
		{name: "plain", clusters: o.clusters, sets: o.sets, set: plainSet, hasApplications: true},
		automatedFleet(o),
		{name: "all with one hub", clusters: min(o.clusters, 100), sets: 20, set: setWithHub},
		{name: "all with all", clusters: min(o.clusters, 100), sets: 1, set: setOfPairs},
		{name: "all with all", clusters: min(o.clusters, 200), sets: 1, set: setOfPairs},
		{name: "too costly", clusters: min(o.clusters, 10), sets: 10, set: costlySet},
	}
	if o.onlyPlain {
		return fleets[:2]
	}
	return fleets
}

func automatedFleet(o options) fleet {
	return fleet{
		name: "plain, automated", clusters: o.clusters, sets: o.sets, set: plainSet, hasApplications: true, isAutomated: true,
	}
}

// plainSet has a cluster generator. Every other one reads the label.
func plainSet(i int) setParts {
	parts := setParts{
		generator: fmt.Sprintf(`{"clusters": {"selector": {"matchLabels": {%q: "deployed"}}}}`, workloadLabel(i)),
		name:      "{{.name}}",
		revision:  "main",
	}
	if i%2 == 0 {
		parts.revision = readsLabel
	}
	return parts
}

func setWithHub(int) setParts {
	return setParts{generator: fmt.Sprintf(withPeers, "role", "hub"), name: "{{.name}}", revision: readsLabel}
}

func setOfPairs(int) setParts {
	generator := fmt.Sprintf(withPeers, "env", "prod")
	return setParts{generator: generator, name: "{{.name}}-{{.values.peer}}", revision: readsLabel}
}

// costlySet takes all the steps that one rendering may.
func costlySet(int) setParts {
	return setParts{generator: allClusters, name: "{{.name}}", revision: "{{range 1000000000}}{{end}}" + readsLabel}
}

func workloadLabel(set int) string { return fmt.Sprint("workloads.set-", set) }

// setsOf returns the ApplicationSets that select the ith cluster by a label of their own.
func (f fleet) setsOf(i int) []int {
	if !f.hasApplications {
		return nil
	}
	sets := make([]int, min(setsPerCluster, f.sets))
	for n := range sets {
		sets[n] = (setsPerCluster*i + n) % f.sets
	}
	return sets
}

func (b *bench) populateFleet(ctx context.Context, f fleet) error {
	if err := b.hub.InstallStandIns(ctx, testenv.ArgoCDCRDs...); err != nil {
		return err
	}
	if err := b.createSets(ctx, f); err != nil {
		return err
	}
	return inParallel(f.clusters, func(i int) error {
		fc := fleetCluster(i)
		if i == 0 {
			fc.Labels["role"] = "hub"
		}
		for _, set := range f.setsOf(i) {
			fc.Labels[workloadLabel(set)] = "deployed"
		}
		return b.createCluster(ctx, b.source(i, rand.Text()), fc)
	})
}

// generateApplications does what Argo CD would. It comes after the clusters, which would otherwise wait for them to go.
func (b *bench) generateApplications(ctx context.Context, f fleet) error {
	return inParallel(f.clusters, func(i int) error {
		for _, set := range f.setsOf(i) {
			if err := b.createApplication(ctx, generatedBy(set, fleetCluster(i).Name, "", f.syncPolicy())); err != nil {
				return err
			}
		}
		return nil
	})
}
