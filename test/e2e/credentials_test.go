package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
)

var _ = DescribeTable("An administrator's certificate goes in, and Argo CD deploys with a token for one namespace",
	func(choose func() *cluster) {
		c, allowed := choose(), uniqueName("allowed")
		Expect(c.plane.CreateNamespace(ctx, allowed)).To(Succeed())
		w := offeredWorkload(allowed)
		c.provideCertificate()
		c.declare(w.optIn, limitedTo(allowed), func(fc *v1alpha1.FleetCluster) {
			fc.Spec.Auth = &v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{Namespace: allowed}}
		})

		w.arrivesOn(c.plane)
		config, _ := clustersecret.ConfigOf(must(c.secret()))
		Expect(config.TLS).To(And(HaveField("CertData", BeEmpty()), HaveField("KeyData", BeEmpty())))
		_, err := c.asArgoCD().CoreV1().ConfigMaps(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{})
		Expect(err).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
	},
	Entry("on a fleet cluster", func() *cluster { return newCluster(world.East) }),
	Entry("on its own cluster, where it has no such permission itself", func() *cluster {
		runArgoCD(harness.ArgoCDOptions{Account: harness.ScopedAccount})
		return newOwnCluster()
	}),
)

var _ = It("A bad token in the source does not interrupt syncing, and a good one after it is taken", core, func() {
	w, c := offeredWorkload("default"), newCluster(world.East)
	c.provideToken("")
	c.declare(w.optIn)
	uid := w.arrivesOn(world.East)
	before := must(c.secret()).Data["config"]

	c.provide(must(world.East.TokenKubeconfig("bad")))
	c.reports(v1alpha1.ReasonCredentialsRejected)
	w.keeps(uid, world.East)

	c.provideToken("")
	c.becomesReady()
	Expect(must(c.secret()).Data["config"]).NotTo(Equal(before))
	w.keeps(uid, world.East)
})
