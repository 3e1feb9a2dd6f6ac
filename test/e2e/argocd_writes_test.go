package e2e_test

import (
	"net/http"
	"net/url"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("When Argo CD writes to our Secret", func() {
	It("what it adds for itself causes no write of ours", core, func() {
		w := offeredWorkload("default")
		c := registeredCluster(world.East, w.optIn, func(fc *v1alpha1.FleetCluster) {
			fc.Spec.Labels = map[string]v1alpha1.LabelValue{"argocd.argoproj.io/auto-label-cluster-info": "true"}
		})
		audit := must(world.Hub.Audit())
		w.arrivesOn(world.East)
		Eventually(c.secret).Should(HaveField("Labels", HaveKey("argocd.argoproj.io/kubernetes-version")))

		api := "http://" + must(world.ArgoCD.APIServer(ctx)) + "/api/v1/clusters/" + url.QueryEscape(c.server)
		Eventually(http.Post).WithArguments(api+"/invalidate-cache", "application/json", http.NoBody).Should(HaveHTTPStatus(http.StatusOK))
		Expect(c.secret()).To(HaveField("Annotations", And(HaveKey("argocd.argoproj.io/refresh"), HaveKey("managed-by"))))

		c.settle()
		Expect(secretWritesBy(audit, harness.AdminAccount)).NotTo(BeEmpty())
		Expect(secretWritesBy(audit, testenv.OperatorAccount)).To(BeEmpty())
	})

	DescribeTable("an edit with 'argocd cluster set' is repaired, and the Secret stays ours",
		func(flags ...string) {
			c := registeredCluster(world.East, func(fc *v1alpha1.FleetCluster) {
				fc.Labels = map[string]string{"env": "prod"}
				fc.Spec.Annotations = map[string]v1alpha1.AnnotationValue{"team": "platform"}
			})
			before, audit := must(c.secret()), must(world.Hub.Audit())

			Eventually(func() error { return world.ArgoCD.CLI(ctx, append([]string{"cluster", "set", c.name}, flags...)...) }).Should(Succeed())

			Eventually(secretWritesBy).WithArguments(audit, testenv.OperatorAccount).Should(HaveLen(1))
			c.settle()
			Expect(c.secret()).To(And(
				HaveField("UID", before.UID),
				HaveField("Labels", HaveKeyWithValue("env", "prod")),
				HaveField("Annotations", HaveKeyWithValue("team", "platform")),
				HaveField("Annotations", HaveKeyWithValue(v1alpha1.OwnerAnnotation, c.manifest().Key().String())),
				WithTransform(clustersecret.Name, Equal(c.name)),
				WithTransform(clustersecret.ScopeOf, BeZero()),
			))

			c.delete()
			disappears(&corev1.Secret{ObjectMeta: before.ObjectMeta})
		},
		Entry("to its name", "--name=renamed"),
		Entry("to its labels", "--label=other=label"),
		Entry("to its annotations", "--annotation=other=annotation"),
		Entry("to its namespaces", "--namespace=dev"),
	)
})

func secretWritesBy(audit *testenv.AuditLog, account testenv.Account) []testenv.Request {
	GinkgoHelper()
	return slices.DeleteFunc(must(audit.Requests()), func(r testenv.Request) bool {
		return r.User != account.User() || r.Resource != "secrets" || !r.IsWrite()
	})
}
