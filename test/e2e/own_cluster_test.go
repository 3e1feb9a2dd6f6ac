package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
)

// Argo CD's own account has no permission in dev, so a workload can get there only with the credential that we wrote.
var _ = Describe("A namespace-scoped Argo CD, on its own cluster", func() {
	var (
		w *workload
		c *cluster
	)

	BeforeEach(func() {
		runArgoCD(harness.ArgoCDOptions{Account: harness.ScopedAccount})
		Expect(world.Hub.CreateNamespace(ctx, "dev")).To(Succeed())
		w, c = offeredWorkload("dev"), newOwnCluster()
	})

	It("deploys with the given token, and not as itself", func() {
		audit := must(world.Hub.Audit())
		deployer := c.provideToken("dev")
		c.declare(w.optIn, limitedTo("dev"))

		w.arrivesOn(world.Hub)
		Eventually(func() (writers []string) {
			for _, request := range must(audit.Requests()) {
				if request.IsWrite() && request.Namespace == "dev" {
					writers = append(writers, request.User)
				}
			}
			return writers
		}).Should(HaveEach(deployer.User()))
	})

	It("is not given a certificate that it would ignore, and uses it after the fix that the message names", func() {
		const fixed = "https://kubernetes.default.svc:443"
		c.provideCertificate()
		c.declare(w.optIn, limitedTo("dev"))
		Expect(c.reports(v1alpha1.ReasonNotAllowed)).To(ContainSubstring("connection.server: " + fixed))
		Expect(c.secret()).Error().To(HaveOccurred())

		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.Connection = &v1alpha1.Connection{Server: fixed} })
		w.arrivesOn(world.Hub)
	})
})

var _ = Describe("An Argo CD with cluster.inClusterEnabled: false", Label("guides"), func() {
	It("deploys nothing to inCluster, which is not Ready, and does so under another spelling of the server", func() {
		setting := func(value string) {
			kubectl("patch", "--namespace=argocd", "configmap/argocd-cm", "--type=merge", `--patch={"data": {"cluster.inClusterEnabled": `+value+`}}`)
		}
		setting(`"false"`)
		runArgoCD(harness.ArgoCDOptions{})
		DeferCleanup(setting, "null")
		w, c := offeredWorkload("default"), newOwnCluster()
		c.declare(w.optIn, inCluster, withPolicy(v1alpha1.DeletionPolicyDelete))
		c.reports(v1alpha1.ReasonInClusterDisabled)
		Eventually(func() string { return kubectl("get", "--namespace=argocd", "applicationset/"+w.name, "--output=yaml") }).Should(ContainSubstring("is disabled"))
		w.isAbsentFrom(world.Hub)
		c.delete()
		c.disappears()

		c = newOwnCluster()
		c.server += ":443"
		c.provideToken("")
		c.declare(w.optIn)
		w.arrivesOn(world.Hub)
	})
})
