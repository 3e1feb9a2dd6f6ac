package controllers_test

import (
	"bytes"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

func atMostEvery(interval time.Duration) edit {
	return func(fc *v1alpha1.FleetCluster) {
		fc.Spec.Rotation = &v1alpha1.Rotation{MinInterval: &metav1.Duration{Duration: interval}}
	}
}

func skippingCheck(fc *v1alpha1.FleetCluster) { fc.Spec.Rotation = &v1alpha1.Rotation{SkipCheck: true} }

var _ = Describe("Checked rotation", func() {
	var (
		c       *cluster
		working string
		account testenv.Account
	)

	BeforeEach(func() {
		startDiallingOperator()
		c = newFleetCluster()
		working, account = fleetToken("")
		c.provideFleetToken(working)
		c.declare()
		c.becomesReady()
	})

	It("keeps a credential that works over one that is rejected, and takes a good one after it", func() {
		c.provideFleetToken("bad-marker")
		Expect(c.reports(v1alpha1.ReasonCredentialsRejected)).NotTo(ContainSubstring("marker"))
		c.update(withLabels(specLabels{"still": "flowing"}))
		Eventually(c.labels).Should(HaveKey("still"))
		Expect(c.token()).To(Equal(working))

		good, _ := fleetToken("")
		c.provideFleetToken(good)
		c.becomesReady()
		Expect(c.token()).To(Equal(good))
		Expect(operatorLog()).NotTo(Or(ContainSubstring("bad-marker"), ContainSubstring(good)))
	})

	It("tries again, for a credential whose permissions are granted late", func() {
		early, owner := fleetToken()
		c.provideFleetToken(early)
		c.reports(v1alpha1.ReasonCredentialsRejected)

		makeAdmin(owner, "")
		Eventually(c.token).Should(Equal(early))
	})

	It("keeps a token that was put in by hand just before the source's is revoked, as by argocd cluster rotate-auth", func() {
		startDiallingOperator("--removal-delay=5s")
		c.reportsReachable(v1alpha1.ReasonAuthenticated)
		c.settle()
		rotated, _ := fleetToken("")

		c.tamper(func(s *corev1.Secret) {
			s.Data["config"] = bytes.Replace(s.Data["config"], []byte(working), []byte(rotated), 1)
		})
		Eventually(operatorLog).Should(ContainSubstring("about to be revoked"))
		Expect(fleet.Clientset.RbacV1().ClusterRoleBindings().Delete(ctx, account.Name, metav1.DeleteOptions{})).To(Succeed())

		c.reports(v1alpha1.ReasonCredentialsRejected)
		Expect(c.token()).To(Equal(rotated))

		By("restoring the source's token after all, if it goes on working")
		makeAdmin(account, "")
		Eventually(c.token).Should(Equal(working))
	})

	It("does not make Ready flap", func() {
		good, _ := fleetToken("")
		c.provideFleetToken(good)

		Eventually(c.events).Should(Equal([]string{"Normal Registered", "Normal Rotated"}))
		c.settle()
		Expect(c.events()).To(HaveLen(2))
	})

	It("does not let minInterval keep a credential that is rejected", func() {
		c.update(atMostEvery(time.Hour))
		c.becomesReady()
		next, _ := fleetToken("")
		c.provideFleetToken(next)
		c.settle()
		Expect(c.token()).To(Equal(working))

		Expect(fleet.Clientset.RbacV1().ClusterRoleBindings().Delete(ctx, account.Name, metav1.DeleteOptions{})).To(Succeed())
		Eventually(c.token).Should(Equal(next))
	})
})

var _ = Describe("rotation.minInterval", func() {
	It("writes only the latest credential, once the interval is over, across a restart", func() {
		const interval = 5 * time.Second
		start := time.Now()
		c := registeredCluster(atMostEvery(interval))
		c.provideToken("second")
		c.provideToken("third")
		startOperator()

		Eventually(c.token).Should(Equal("third"))
		Expect(time.Since(start)).To(BeNumerically(">=", interval))
	})

	It("does not let the held credential gain a scope on the strength of another", func() {
		c := registeredCluster(atMostEvery(time.Hour))
		c.provideToken("second")
		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.Project = "wider" })

		Eventually(c.fields).Should(HaveKey("project"))
		Expect(c.token()).To(Equal("second"))
	})

	It("holds back a new token, but not a new server or CA", func() {
		c := registeredCluster(atMostEvery(time.Hour))
		c.provideToken("second")
		c.settle()
		c.becomesReady()
		Expect(c.token()).To(Equal(firstToken))

		c.server += "/moved"
		c.provideToken("third")
		Eventually(c.token).Should(Equal("third"))

		c.provide(secretData{"kubeconfig": sourcetest.Kubeconfig(sourcetest.NewPKI().Cluster(c.server), sourcetest.User{Token: "fourth"})})
		Eventually(c.token).Should(Equal("fourth"))
	})

	It("does not hold back the successor of a credential near its expiry", func() {
		c := newCluster()
		c.provideToken(sourcetest.EKSToken(time.Now().Add(-10*time.Minute + 3*time.Second)))
		c.declare(atMostEvery(time.Hour))
		c.becomesReady()

		fresh := sourcetest.EKSToken(time.Now())
		c.provideToken(fresh)
		Eventually(c.token).Should(Equal(fresh))
	})
})
