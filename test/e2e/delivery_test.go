package e2e_test

import (
	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

var _ = Describe("A registered cluster", core, func() {
	var w *workload

	BeforeEach(func() { w = offeredWorkload("default") })

	DescribeTable("gets its workload, and no other cluster does",
		func(provide func(*cluster)) {
			registeredCluster(world.West)
			c := newCluster(world.East)
			provide(c)
			c.declare(w.optIn)

			w.arrivesOn(world.East)
			syncedApplication(w.generatedFor(c.name).Name)
			var all argov1.ApplicationList
			Expect(hub.List(ctx, &all)).To(Succeed())
			Expect(all.Items).To(HaveLen(1))
			w.isAbsentFrom(world.West)
			w.isAbsentFrom(world.Hub)
		},
		Entry("with a token", func(c *cluster) { c.provideToken("") }),
		Entry("with a client certificate", (*cluster).provideCertificate),
	)

	It("still syncs after its source is rotated and the old credential revoked", func() {
		c := newCluster(world.East)
		old := c.provideToken("")
		c.declare(w.optIn)
		uid := w.arrivesOn(world.East)
		asOld := c.asArgoCD()

		c.provideToken("")
		Expect(world.East.Clientset.CoreV1().ServiceAccounts(old.Namespace).Delete(ctx, old.Name, metav1.DeleteOptions{})).To(Succeed())
		Eventually(func() error {
			_, err := asOld.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
			return err
		}).Should(MatchError(apierrors.IsUnauthorized, "IsUnauthorized"))

		w.keeps(uid, world.East)
	})

	It("opts in to a workload, and out, in its inventory file", func() {
		c := newCluster(world.East)
		c.provideCertificate()
		c.provideInventory("workloads: {}")
		c.declare(withInventory)
		c.becomesReady()
		w.isAbsentFrom(world.East)

		c.provideInventory(w.inventory())
		w.arrivesOn(world.East)

		c.provideInventory("workloads:\n  # " + w.name + ": deployed\n")
		w.isAbsentFrom(world.East)
	})

	It("is followed to a new address by the Applications that target it by name", func() {
		c := registeredCluster(world.East)
		application := w.target(argov1.ApplicationDestination{Name: c.name})
		uid := w.arrivesOn(world.East)

		old := c.relay
		c.takeNewAddress()
		c.provideCertificate()
		old.Close()

		w.keeps(uid, world.East)
		Expect(syncedApplication(application.Name).Spec).To(Equal(application.Spec))
	})
})

// asArgoCD returns a client that has the token now in the Argo CD Secret.
func (c *cluster) asArgoCD() kubernetes.Interface {
	GinkgoHelper()
	config, _ := clustersecret.ConfigOf(must(c.secret()))
	Expect(config.BearerToken).NotTo(BeEmpty())
	return must(kubernetes.NewForConfig(&rest.Config{
		Host: c.plane.Server, BearerToken: config.BearerToken, TLSClientConfig: rest.TLSClientConfig{CAData: c.plane.CA},
	}))
}
