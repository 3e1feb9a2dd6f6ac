package e2e_test

import (
	"strings"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("The GitOps example", func() {
	const (
		priorities = "priorityclass.scheduling.k8s.io/platform"
		limits     = "limitrange/default-limits"
	)
	workloadsOn := func(plane *testenv.ControlPlane) func() ([]string, error) {
		return func() ([]string, error) {
			names, err := plane.Kubectl(ctx, "get", priorities, limits, "--namespace=default", "--ignore-not-found", "--output=name")
			return strings.Fields(names), err
		}
	}

	It("runs a fleet from Git", func() {
		runArgoCDWithKustomize()
		files := forkExample("gitops")
		// These two need a download. The harness runs Argo CD and the operator in their place.
		amend(files, "kustomization.yaml", "- apps/argocd.yaml\n- apps/fleetcluster.yaml\n", "")
		commit(files)
		provideKubeconfig("prod-eu", world.East)

		By("applying the root Application, and nothing else")
		Expect(world.Hub.Apply(ctx, files["apps/root.yaml"])).To(Succeed())
		Eventually(workloadsOn(world.East)).Should(ConsistOf(priorities, limits))
		Eventually(workloadsOn(world.Hub)).Should(ConsistOf(priorities))
		syncedApplication("root")
		Expect(workloadsOn(world.West)()).To(BeEmpty())

		By("adding a cluster in one commit, before its kubeconfig exists")
		for _, folder := range []string{"clusters", "registrations"} {
			files[folder+"/prod-us.yaml"] = strings.ReplaceAll(files[folder+"/prod-eu.yaml"], "prod-eu", "prod-us")
		}
		amend(files, "kustomization.yaml", "resources:\n", "resources:\n- registrations/prod-us.yaml\n")
		files["kustomization.yaml"] += "- {name: prod-us, namespace: fleet, files: [clusters/prod-us.yaml]}\n"
		commit(files)
		added := &cluster{name: "prod-us"}
		added.reports(v1alpha1.ReasonSourceNotFound)
		provideKubeconfig("prod-us", world.West)
		Eventually(workloadsOn(world.West)).Should(ConsistOf(priorities, limits))

		By("opting that cluster out of one workload")
		commit(amend(files, "clusters/prod-us.yaml", "  default-limits: deployed\n", ""))
		Eventually(workloadsOn(world.West)).Should(ConsistOf(priorities))
		Expect(workloadsOn(world.East)()).To(ConsistOf(priorities, limits))

		By("losing a FleetCluster and an ApplicationSet from Git, and syncing with pruning on")
		amend(files, "kustomization.yaml", "- registrations/prod-us.yaml\n", "")
		commit(amend(files, "kustomization.yaml", "- workloads/priority-classes/applicationset.yaml\n", ""))
		Expect(syncWithPruning("root")).To(ContainElements(
			And(HaveField("Kind", "FleetCluster"), HaveField("Name", "prod-us"), HaveField("Status", BeEquivalentTo("PruneSkipped"))),
			And(HaveField("Kind", "ApplicationSet"), HaveField("Name", "priority-classes"), HaveField("Status", BeEquivalentTo("PruneSkipped"))),
		))
		added.becomesReady()
		Expect(workloadsOn(world.West)()).To(ConsistOf(priorities))

		// The root would put back whatever is cleared away after the spec.
		kubectl("delete", "application", "root", "--namespace", testenv.ArgoCDNamespace)
		kubectl("delete", "configmap", "hub", "prod-eu", "prod-us", "--namespace", harness.FleetNamespace)
	})
})

// syncWithPruning syncs an Application as a person would by hand, and returns what became of each resource.
func syncWithPruning(name string) argov1.ResourceResults {
	GinkgoHelper()
	application := applicationNamed(name)
	// A request made during another operation can be lost, so ask until one is seen to have ended.
	Eventually(func(g Gomega) {
		application = applicationNamed(name)
		g.Expect(reload(application)).To(Succeed())
		g.Expect(application.Operation).To(BeNil())
		state := application.Status.OperationState
		if !state.Operation.Sync.Prune {
			application.Operation = &argov1.Operation{Sync: &argov1.SyncOperation{Prune: true}}
			g.Expect(hub.Update(ctx, application)).To(Succeed())
		}
		g.Expect(state).To(And(HaveField("Operation.Sync.Prune", true), HaveField("Phase", BeEquivalentTo("Succeeded"))))
	}).Should(Succeed())
	return application.Status.OperationState.SyncResult.Resources
}
