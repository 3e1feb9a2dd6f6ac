package e2e_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
)

const twoSteps = `  strategy:
    type: RollingSync
    rollingSync:
      steps:
        - matchExpressions: [{key: cluster, operator: In, values: [%s]}]
        - matchExpressions: [{key: cluster, operator: In, values: [%s]}]
`

// The guide to rings says what these show.
var _ = Describe("An update that prunes, by a set with the strategy RollingSync,", Label("guides"), func() {
	deployInSteps := func() *rollingFleet {
		GinkgoHelper()
		f := newRollingFleet(2)
		set := harness.VersionedSet(f.Service, world.Repo.URL) + fmt.Sprintf(twoSteps, f.Clusters[0], f.Clusters[1])
		set = strings.Replace(set, `-{{name}}"}`, `-{{name}}", labels: {cluster: "{{name}}"}}`, 1)
		Expect(world.Hub.Apply(ctx, set)).To(Succeed())
		Expect(f.Declare(ctx, f.Clusters...)).To(Succeed())
		f.settlesAt(harness.FirstVersion)
		Expect(f.databases()).To(HaveLen(2))
		return f
	}

	It("is left to Argo CD, and reaches every cluster", func() {
		runArgoCD(harness.ArgoCDOptions{ProgressiveSyncs: true})
		f := deployInSteps()
		Expect(world.ArgoCD.Stall()).To(Succeed())

		Expect(f.SetVersion(ctx, harness.PruningVersion)).To(Succeed())

		Eventually(f.reached).WithArguments(harness.PruningVersion).Should(HaveLen(2))
		Expect(world.ArgoCD.Resume()).To(Succeed())
		f.settlesAt(harness.PruningVersion)
		Expect(f.databases()).To(BeEmpty())
	})

	It("stops at one cluster if Argo CD has no progressive syncs", func() {
		f := deployInSteps()

		Expect(f.SetVersion(ctx, harness.PruningVersion)).To(Succeed())

		Eventually(f.reached).WithArguments(harness.PruningVersion).ShouldNot(BeEmpty())
		other := f.others(f.reached(harness.PruningVersion)[0])[0]
		other.reports(v1alpha1.ReasonUpdateHeld)
		Eventually(f.databases).Should(And(HaveLen(1), HaveKey(other.name)))
	})
})
