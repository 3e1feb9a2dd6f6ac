package controllers_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

var _ = Describe("What plan says of order", func() {
	BeforeEach(installArgoCRDs)

	// plan takes the clusters as they would be after some edits.
	plan := func(clusters []*cluster, edits []edit, flags ...string) (planned report.Report) {
		GinkgoHelper()
		var manifests []string
		for _, c := range clusters {
			fc := c.manifest(edits...)
			fc.TypeMeta = metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind}
			manifests = append(manifests, string(must(json.Marshal(fc))))
		}
		cmd := command(append([]string{"plan", "-f", "-", "-o=json"}, flags...)...)
		cmd.Stdin = strings.NewReader(strings.Join(manifests, "\n"))
		Expect(json.Unmarshal([]byte(execute(cmd).Stdout), &planned)).To(Succeed())
		return planned
	}

	It("is how the operator brings waves up, and drains them", func() {
		addons := map[string]*addon{}
		for _, a := range []*addon{
			createAddon("network"), createAddon("dns"), createAddon("shop"), createAddon("logs"),
			createAddon("mesh", withSetSpec("template.spec.source.path", `"{{metadata.labels.workloads.mode}}"`)),
		} {
			addons[a.name] = a
		}
		c := newCluster()
		c.provideToken(firstToken)
		addonOf := func(application string) *addon { return addons[strings.TrimSuffix(application, "-"+c.name)] }
		inWaves := func() []string {
			isInNoWave := func(key string) bool { return !strings.HasPrefix(key, "workloads.") || key == "workloads.logs" }
			return slices.DeleteFunc(slices.Collect(maps.Keys(c.labels())), isInNoWave)
		}
		waved := withSpec(`labels: {workloads.network: v1, workloads.mesh: v1, workloads.dns: v1, workloads.shop: v1, workloads.mode: a, workloads.logs: v1},
  waves: [{labels: [workloads.network]}, {labels: [workloads.mesh, workloads.dns]}, {labels: ["workloads.s*", workloads.mode]}]`)

		waves := plan([]*cluster{c}, []edit{waved}).Clusters[0].Waves
		Expect(waves).To(HaveLen(3))
		c.register(waved)
		addons["logs"].deploy(c)
		on := map[string]bool{}
		for i, wave := range waves {
			Eventually(c.condition).WithArguments(v1alpha1.ConditionWorkloadsReady).Should(
				HaveField("Message", HavePrefix(fmt.Sprintf("wave %d of 3 waits", i+1))))
			for _, key := range slices.Concat(wave.Added, wave.Early) {
				on[key] = true
			}
			Eventually(inWaves).Should(ConsistOf(slices.Collect(maps.Keys(on))))
			for _, application := range wave.Applications {
				addonOf(application).deploy(c)
			}
		}
		Eventually(c.condition).WithArguments(v1alpha1.ConditionWorkloadsReady).Should(HaveField("Status", metav1.ConditionTrue))

		draining := withSpec("drain: {active: true}")
		steps := plan([]*cluster{c}, []edit{waved, draining}).Clusters[0].Drain
		Expect(steps).To(HaveLen(4))
		c.update(draining)
		for _, step := range steps {
			for _, key := range step.Labels {
				delete(on, key)
			}
			Eventually(inWaves).Should(ConsistOf(slices.Collect(maps.Keys(on))))
			Eventually(c.labels).ShouldNot(HaveKey(BeElementOf(step.Labels)))
			for _, application := range step.Applications {
				addonOf(application).undeploy(c)
			}
		}
		Eventually(c.condition).WithArguments(v1alpha1.ConditionDrained).Should(HaveField("Status", metav1.ConditionTrue))
	})

	It("is how the operator rolls an update, on the hub and in a snapshot", func() {
		const budget = "--update-budget=2"
		startOperator(budget)
		createForSpec(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: operator, labels: {app.kubernetes.io/name: fleetcluster}},
			spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [
				{name: manager, image: fleetcluster, args: [controller, %s]}]}}}}`, namespace, budget)
		web := createAddon("web")
		manual := createAddon("manual", withSetSpec("template.spec.syncPolicy", "{}"))
		fleet := web.runsOn(3, manual.at("v1"))
		manual.deploy(fleet...)
		rolloutsAt := func(version string) []report.Rollout {
			GinkgoHelper()
			edits := []edit{web.at(version), manual.at(version)}
			onHub := plan(fleet, edits).Rollouts
			Expect(plan(fleet, edits, "--snapshot", fileWith(must(run("snapshot")))).Rollouts).To(Equal(onHub))
			return onHub
		}

		Expect(rolloutsAt("v2")).To(ConsistOf(And(
			HaveField("ApplicationSet", web.name), HaveField("Clusters", HaveLen(3)), HaveField("MaxInFlight", 2), HaveField("HeldBy", BeEmpty()),
		)))
		manual.commit("v2", fleet...)
		manual.reaches("v2", 3, fleet)
		first, rest := web.goesWrong("v2", turnsDegraded, fleet)

		Expect(rolloutsAt("v3")).To(ConsistOf(And(
			HaveField("HeldBy", ConsistOf(HaveField("FleetCluster", first.key().String()))),
			HaveField("Waiting", ConsistOf(rest[0].key().String(), rest[1].key().String())),
		)))
		web.commit("v3", fleet...)
		web.reaches("v3", 1, fleet)
		web.staysHeld("v3", rest)

		Expect(rolloutsAt("v1")).To(BeEmpty())
		web.commit("v1", fleet...)
		web.reaches("v1", 3, fleet)
	})
})
