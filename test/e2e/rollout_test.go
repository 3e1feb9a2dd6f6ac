package e2e_test

import (
	"fmt"
	"slices"
	"time"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
)

var _ = Describe("A fleet of ten clusters with the default flags", func() {
	// One spec, as it takes Argo CD longer to connect to the clusters than to update them.
	It("brings waves up in order, rolls a good update out, stops bad ones at one cluster, and drains in reverse", func() {
		guardWith(chartFlags()...)
		f := newRollingFleet(10)
		first := f.clusters[0]
		network, certificates := offeredWorkload(first.name), offeredWorkload(first.name)
		waves := []string{network.name, certificates.name, f.Service}

		By("three waves")
		Expect(world.Hub.Apply(ctx, f.Manifest(first.name)+fmt.Sprintf(threeWaves, network.name, certificates.name))).To(Succeed())
		Expect(f.Declare(ctx, f.Clusters[1:]...)).To(Succeed())
		first.awaitCondition(v1alpha1.ConditionWorkloadsReady)
		f.cameUpInOrder(first, waves)
		f.settlesAt(harness.FirstVersion)
		databases := f.databases()
		Expect(databases).To(HaveLen(10))

		By("a good update")
		Expect(f.SetVersion(ctx, harness.GoodVersion)).To(Succeed())
		f.settlesAt(harness.GoodVersion)
		f.wentOneByOneTo(harness.GoodVersion)

		By("an unhealthy update, and its revert")
		unhealthy := f.stopsThroughKills(harness.UnhealthyVersion, isDegraded, "Degraded")
		f.revertsFrom(harness.UnhealthyVersion, unhealthy)
		Expect(f.databases()).To(Equal(databases))

		By("an update that prunes the database, and its revert")
		pruned := f.stopsThroughKills(harness.PruningVersion, isWell, "StatefulSet")
		delete(databases, pruned.name)
		Expect(f.databases()).To(Equal(databases))
		f.revertsFrom(harness.PruningVersion, pruned)
		Expect(f.databases()).To(HaveLen(10))

		By("a drain")
		kubectl("patch", "fleetcluster", first.name, "--namespace", harness.FleetNamespace, "--type=merge", `--patch={"spec": {"drain": {"active": true}}}`)
		first.awaitCondition(v1alpha1.ConditionDrained)
		f.drainedInReverse(first, waves)
		network.isAbsentFrom(world.East)
	})
})

const threeWaves = `
  labels: {workloads.%[1]s: deployed, workloads.%[2]s: deployed}
  waves: [{labels: [workloads.%[1]s]}, {labels: [workloads.%[2]s]}, {labels: ["workloads.*"]}]
`

// rollingFleet knows every version of its Secrets and Applications.
type rollingFleet struct {
	*harness.Fleet
	clusters     []*cluster
	secrets      *history[corev1.Secret]
	applications *history[argov1.Application]
}

func newRollingFleet(size int) *rollingFleet {
	GinkgoHelper()
	f := &rollingFleet{
		Fleet:        world.NewFleet(uniqueName("service")),
		secrets:      recordHistory[corev1.Secret](corev1.SchemeGroupVersion.WithResource("secrets")),
		applications: recordApplications(),
	}
	DeferCleanup(f.Close)
	var names []string
	for range size {
		c := &cluster{name: uniqueName("cluster"), plane: world.East}
		f.clusters = append(f.clusters, c)
		names = append(names, c.name)
	}
	Expect(f.Start(ctx, names...)).To(Succeed())
	return f
}

func (f *rollingFleet) cameUpInOrder(c *cluster, waves []string) {
	GinkgoHelper()
	for i, later := range waves[1:] {
		earlier := f.applications.first(waves[i]+"-"+c.name, isWell)
		labelled := f.secrets.first(c.secretName(), hasWorkload(later))
		Expect(labelled.revision).To(BeNumerically(">", earlier.revision), "%s did not wait for %s", later, earlier.name)
	}
}

func (f *rollingFleet) drainedInReverse(c *cluster, waves []string) {
	GinkgoHelper()
	for i, later := range waves[1:] {
		gone := f.applications.first(later+"-"+c.name, func(a observedApplication) bool { return a.deleted })
		labelled := f.secrets.first(c.secretName(), hasWorkload(waves[i]))
		unlabelled := f.secrets.first(c.secretName(), func(secret observedSecret) bool {
			return secret.revision > labelled.revision && !hasWorkload(waves[i])(secret)
		})
		Expect(unlabelled.revision).To(BeNumerically(">", gone.revision), "%s did not outlast %s", waves[i], gone.name)
	}
}

// wentOneByOneTo holds since a tenth of this fleet is one cluster.
func (f *rollingFleet) wentOneByOneTo(version string) {
	GinkgoHelper()
	order := f.reached(version)
	Expect(order).To(ConsistOf(f.clusters))
	for i, next := range order[1:] {
		settled := f.applications.first(f.application(order[i]), f.at(version, isWell))
		started := f.secrets.first(next.secretName(), f.hasVersion(version))
		Expect(started.revision).To(BeNumerically(">", settled.revision), "%s did not wait for %s", next.name, settled.name)
	}
}

// stopsThroughKills lets an update go wrong while no operator runs, and kills the next one too. It returns where that was.
func (f *rollingFleet) stopsThroughKills(version string, hasGoneWrong func(observedApplication) bool, cause string) *cluster {
	GinkgoHelper()
	Expect(world.ArgoCD.Stall()).To(Succeed())
	Expect(f.SetVersion(ctx, version)).To(Succeed())
	Eventually(f.reached).WithArguments(version).ShouldNot(BeEmpty())
	Expect(world.Operator.Kill()).To(Succeed())
	Expect(world.ArgoCD.Resume()).To(Succeed())
	first := f.reached(version)[0]
	f.applications.first(f.application(first), f.at(version, hasGoneWrong))

	flags := chartFlags()
	for range 2 {
		Expect(world.RestartOperator(ctx, flags...)).To(Succeed())
		for _, c := range f.others(first) {
			c.touch()
			Expect(c.reports(v1alpha1.ReasonUpdateHeld)).To(And(ContainSubstring(first.name), ContainSubstring(cause)))
		}
	}
	return first
}

// revertsFrom also shows that a bad version has been on one cluster only, from first to last.
func (f *rollingFleet) revertsFrom(version string, only *cluster) {
	GinkgoHelper()
	Expect(f.SetVersion(ctx, harness.GoodVersion)).To(Succeed())
	f.settlesAt(harness.GoodVersion)
	Expect(f.reached(version)).To(ConsistOf(only))
}

// settlesAt waits until each Application is well at a version, and the operator has no more to say of the rollout.
func (f *rollingFleet) settlesAt(version string) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		for _, c := range f.clusters {
			versions := f.applications.of(f.application(c))
			g.Expect(versions).NotTo(BeEmpty())
			g.Expect(f.at(version, isWell)(versions[len(versions)-1])).To(BeTrue(), "%s is not well at %s", c.name, version)
			fc := c.manifest()
			g.Expect(reload(fc)).To(Succeed())
			g.Expect(fc.Status.Updates).To(BeEmpty())
		}
	}).WithTimeout(fleetTimeout).WithPolling(500 * time.Millisecond).Should(Succeed())
	for _, c := range f.clusters {
		c.becomesReady()
	}
}

// reached returns the clusters whose Secret has ever had a version, in the order in which they got it.
func (f *rollingFleet) reached(version string) []*cluster {
	GinkgoHelper()
	var order []*cluster
	for _, secret := range f.secrets.all() {
		for _, c := range f.clusters {
			if c.secretName() == secret.name && f.hasVersion(version)(secret) && !slices.Contains(order, c) {
				order = append(order, c)
			}
		}
	}
	return order
}

// databases has the UID of each cluster's.
func (f *rollingFleet) databases() map[string]types.UID {
	GinkgoHelper()
	var list appsv1.StatefulSetList
	Expect(world.East.Client.List(ctx, &list, client.MatchingFields{"metadata.name": f.Service + "-database"})).To(Succeed())
	uids := map[string]types.UID{}
	for _, database := range list.Items {
		uids[database.Namespace] = database.UID
	}
	return uids
}

func (f *rollingFleet) others(one *cluster) []*cluster {
	return slices.DeleteFunc(slices.Clone(f.clusters), func(c *cluster) bool { return c == one })
}

func (f *rollingFleet) application(c *cluster) string { return f.Service + "-" + c.name }

func (f *rollingFleet) at(version string, passes func(observedApplication) bool) func(observedApplication) bool {
	return func(a observedApplication) bool { return isComparedAt(a, f.Service+"-"+version) && passes(a) }
}

func (f *rollingFleet) hasVersion(version string) func(observedSecret) bool {
	return func(secret observedSecret) bool { return secret.object.Labels["workloads."+f.Service] == version }
}

func hasWorkload(name string) func(observedSecret) bool {
	return func(secret observedSecret) bool { return secret.object.Labels["workloads."+name] != "" }
}
