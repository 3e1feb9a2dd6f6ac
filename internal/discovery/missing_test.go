package discovery_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

const goneAfter = 5 * time.Minute

// deletes has a registered FleetCluster's object go, and says whether the set deletes it. seenAgo is zero if no watch showed that.
func deletes(t *testing.T, source, lastState string, seenAgo time.Duration, e discovery.Evidence) bool {
	t.Helper()
	g, set := NewWithT(t), newSet(t, "source: {"+source+"}")
	last := read(t, set, lastState)[0]
	fc := set.Decide(observe([]discovery.Cluster{read(t, set, "")[0].Finished()})).Writes[0].FleetCluster
	fc.Status.ArgoCDSecretRef = &v1alpha1.ArgoCDSecretReference{UID: "a"}
	o := observe(nil, fc)
	if seenAgo > 0 {
		o.Deletions = map[discovery.ObjectRef]discovery.Deletion{last.Object: {Cluster: last, At: now.Add(-seenAgo)}}
	}
	if writes := set.Decide(o).Writes; len(writes) > 0 { // A move is saved first, and a restart then forgets the deletion.
		o = observe(nil, writes[0].FleetCluster)
	}
	missing := set.Missing(o)
	g.Expect(missing).To(HaveLen(1))

	e.Now, e.GoneAfter = now, goneAfter
	o.Evidence = map[types.NamespacedName]discovery.Evidence{fc.Key(): e}
	decision := set.Decide(o)
	deleted := len(decision.Deletes) > 0
	if deleted {
		g.Expect(decision.Deletes[0].ObjectIsGone()).To(BeTrue())
	} else {
		g.Expect(decision.Problems).To(HaveLen(1))
	}
	g.Expect(set.WouldDelete(missing[0], e)).To(Equal(deleted))
	return deleted
}

func TestWithProbesOnlyTheClusterShowsThatItHasGone(t *testing.T) {
	for _, fate := range []discovery.Fate{discovery.FateExists, discovery.FateDeleted, discovery.FateCRDDeleting, discovery.FateCRDReplaced, discovery.FateCRDUnknown} {
		for liveness := check.LivenessNotProbed; liveness <= check.LivenessGone; liveness++ {
			for _, seenAgo := range []time.Duration{0, time.Second} {
				want := liveness == check.LivenessGone && (fate == discovery.FateDeleted || fate == discovery.FateCRDUnknown) ||
					liveness == check.LivenessNeverAnswered && fate == discovery.FateDeleted && seenAgo > 0
				got := deletes(t, "preset: ClusterAPI", "", seenAgo, discovery.Evidence{Lookup: discovery.Lookup{Fate: fate}, Probing: true, Liveness: liveness})
				NewWithT(t).Expect(got).To(Equal(want), "fate %d, liveness %d, seen %s ago", fate, liveness, seenAgo)
			}
		}
	}
}

func TestWhatASeenDeletionShows(t *testing.T) {
	type outcome int
	const (
		deleted outcome = iota
		// onceSilent is kept without probes, and outlives is kept whatever they show.
		onceSilent
		outlives
	)
	const capi, hive, hyperShift, rancher = "preset: ClusterAPI", "preset: Hive", "preset: HyperShift", "preset: Rancher"
	for name, test := range map[string]struct {
		source, object string
		seenAgo        time.Duration
		want           outcome
	}{
		"a Cluster":                     {capi, "spec: {paused: false}", 59 * time.Second, deleted},
		"one not confirmed in time":     {capi, "", time.Minute, onceSilent},
		"a paused one":                  {capi, "spec: {paused: true}", time.Second, onceSilent},
		"one paused by annotation":      {capi, "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}", time.Second, onceSilent},
		"a moved one":                   {capi, "metadata: {annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: ''}}", time.Second, outlives},
		"a managed resource":            {crossplane, "spec: {forProvider: {}, managementPolicies: ['*']}", time.Second, deleted},
		"one managed with Delete":       {crossplane, "spec: {managementPolicies: [Observe, Delete]}", time.Second, deleted},
		"one managed without":           {crossplane, "spec: {managementPolicies: [Observe, Update]}", time.Second, outlives},
		"an orphaned one":               {crossplane, "spec: {deletionPolicy: Orphan}", time.Second, outlives},
		"one that Crossplane paused":    {crossplane, "metadata: {annotations: {crossplane.io/paused: 'true'}}", time.Second, onceSilent},
		"a v1 composite":                {crossplane, "spec: {resourceRefs: [{name: a}]}", time.Second, onceSilent},
		"a v2 composite":                {crossplane, "spec: {crossplane: {resourceRefs: [{name: a}]}}", time.Second, onceSilent},
		"a claim":                       {crossplane, "spec: {resourceRef: {name: a}}", time.Second, onceSilent},
		"Hive on a cloud":               {hive, "spec: {platform: {aws: {}}}", time.Second, deleted},
		"Hive on bare metal":            {hive, "spec: {platform: {baremetal: {}}}", time.Second, onceSilent},
		"Hive with another installer":   {hive, "spec: {clusterInstallRef: {name: a}}", time.Second, onceSilent},
		"Hive, paused":                  {hive, "metadata: {annotations: {hive.openshift.io/reconcile-pause: 'true'}}", time.Second, onceSilent},
		"HyperShift":                    {hyperShift, "spec: {pausedUntil: 'false'}", time.Second, deleted},
		"HyperShift, paused":            {hyperShift, "spec: {pausedUntil: 'true'}", time.Second, onceSilent},
		"HyperShift, paused for a time": {hyperShift, "spec: {pausedUntil: '2026-03-03T03:28:48Z'}", time.Second, onceSilent},
		"Kamaji, paused":                {"preset: Kamaji", "metadata: {annotations: {kamaji.clastix.io/paused: ''}}", time.Second, onceSilent},
		"Rancher's own machines":        {rancher, "spec: {rkeConfig: {machinePools: [{name: a}, {name: b}]}}", time.Second, deleted},
		"Rancher's custom cluster":      {rancher, "spec: {rkeConfig: {}}", time.Second, onceSilent},
		"Rancher's move":                {rancher, "spec: {}", time.Second, onceSilent},
		"a ClusterProfile":              {"preset: ClusterProfile", "", time.Second, onceSilent},
		"a Service that may come back":  {"preset: VCluster", "", goneAfter - time.Second, onceSilent},
		"a Service that has not":        {"preset: VCluster", "", goneAfter, deleted},
		"a Secret":                      {"preset: Secret", "", goneAfter, onceSilent},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			given := func(probing bool, liveness check.Liveness) bool {
				evidence := discovery.Evidence{Lookup: discovery.Lookup{Fate: discovery.FateDeleted}, Probing: probing, Liveness: liveness}
				return deletes(t, test.source, test.object, test.seenAgo, evidence)
			}
			g.Expect(given(false, check.LivenessNotProbed)).To(Equal(test.want == deleted), "without probes")
			g.Expect(given(true, check.LivenessNeverAnswered)).To(Equal(test.want == deleted), "if it never answered")
			g.Expect(given(true, check.LivenessGone)).To(Equal(test.want != outlives), "once it is silent")
			g.Expect(given(true, check.LivenessAnswers)).To(BeFalse(), "while it answers")
		})
	}
}

func TestARestartChangesNoMessageAboutAClusterThatNeverAnswered(t *testing.T) {
	set := newSet(t, "source: {preset: ClusterAPI}")
	fc := set.Decide(observe([]discovery.Cluster{read(t, set, "")[0].Finished()})).Writes[0].FleetCluster
	fc.Status.ArgoCDSecretRef, fc.Status.Connection = &v1alpha1.ArgoCDSecretReference{UID: "a"}, &v1alpha1.ConnectionStatus{}
	problemsAt := func(liveness check.Liveness) []v1alpha1.ClusterProblem {
		o := observe(nil, fc)
		o.Evidence = map[types.NamespacedName]discovery.Evidence{fc.Key(): {
			Lookup: discovery.Lookup{Fate: discovery.FateDeleted}, Probing: true, Liveness: liveness, GoneAfter: goneAfter, Now: now,
		}}
		return set.Decide(o).Problems
	}

	for _, liveness := range []check.Liveness{check.LivenessNotProbed, check.LivenessPending} {
		NewWithT(t).Expect(problemsAt(liveness)).To(And(HaveLen(1), Equal(problemsAt(check.LivenessNeverAnswered))))
	}
}
