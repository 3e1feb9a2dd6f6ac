package controllers_test

import (
	"bytes"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// longestWait is the default of --application-wait.
const longestWait = 5 * time.Minute

func (c *cluster) byServer() string { return fmt.Sprintf("{server: %q}", c.server) }

func (c *cluster) deleteSecret() {
	GinkgoHelper()
	Expect(k8s.Delete(ctx, c.secret())).To(Succeed())
}

func (c *cluster) isBack() {
	GinkgoHelper()
	Eventually(registrations).Should(ConsistOf(HaveField("Labels", HaveKey(secretTypeLabel))))
	c.becomesReady()
	Expect(c.get().Status.WaitingSince).To(BeNil())
}

// restartNearDeadline restarts the operator with the wait all but at its limit, and returns when it will be.
func (c *cluster) restartNearDeadline() time.Time {
	GinkgoHelper()
	crashOperator()
	deadline := time.Now().Add(2 * time.Second)
	fc := c.get()
	fc.Status.WaitingSince = &metav1.MicroTime{Time: deadline.Add(-longestWait)}
	Expect(k8s.Status().Update(ctx, fc)).To(Succeed())
	startOperator()
	return deadline
}

// When a cluster leaves Argo CD, its generated Applications are deleted and their workloads stay. If the cluster is
// back before they are gone, the workloads are deleted with them.
var _ = Describe("A server that has left Argo CD", Ordered, ContinueOnFailure, func() {
	var c *cluster

	BeforeAll(installArgoCRDs)

	BeforeEach(func() { c = registeredCluster() })

	byServer := func() string { return c.byServer() }

	DescribeTable("is registered again only once the Application is gone that",
		func(generator string, destination func() string) {
			application := createApplication(destination(), createApplicationSet(generator))

			c.deleteSecret()
			c.reports(v1alpha1.ReasonWaitingToRegister)
			since := c.get().Status.WaitingSince
			Expect(since).NotTo(BeNil())
			c.settle()
			Expect(registrations()).To(BeEmpty())
			Expect(c.isRegistered()).To(BeFalse())
			Expect(c.get().Status.WaitingSince).To(Equal(since))

			remove(application)
			c.isBack()
		},
		Entry("targets it by server", clusterGenerator, byServer),
		Entry("targets it by name", clusterGenerator, func() string { return fmt.Sprintf("{name: %s}", c.name) }),
		Entry("a set made that cannot be decoded", `{list: {elements: [dev, prod]}}`, byServer),
		Entry("a nested cluster generator made", fmt.Sprintf("{matrix: {generators: [%s, %s]}}", listGenerator, clusterGenerator), byServer),
	)

	It("does not wait for Applications that Argo CD will not remove", func() {
		createApplication(byServer(), nil)
		createApplication(byServer(), createApplicationSet(listGenerator))
		createApplication("{server: https://other.fleet.test}", createApplicationSet(clusterGenerator))
		createApplication(byServer(), createApplicationSet(clusterGenerator), withoutFinalizer)
		createApplication("nowhere", createApplicationSet(`{list: {elements: [dev, prod]}}`))
		listed := fmt.Sprintf("{list: {elements: [{name: listed, server: %q}]}}", c.server)
		mixed := createApplicationSet(clusterGenerator+", "+listed, withField("{{name}}", "spec", "template", "metadata", "name"))
		createApplication(byServer(), mixed, withField("listed", "metadata", "name"))
		gone := createApplicationSet(clusterGenerator)
		createApplication(byServer(), gone)
		Expect(k8s.Delete(ctx, gone)).To(Succeed())

		c.deleteSecret()

		c.isBack()
	})

	It("waits for an Application with delete hooks, though its resources are preserved", func() {
		c.waitsFor(func() client.Object {
			return createApplication(c.byServer(), createApplicationSet(clusterGenerator), withOnlyHooks)
		})
	})

	It("waits for a set that never deletes only while Argo CD's policy cannot be seen, or outranks it", func() {
		createApplication(byServer(), createApplicationSet(clusterGenerator, neverDeleting))
		c.deleteSecret()
		c.reports(v1alpha1.ReasonWaitingToRegister)

		settings := configureArgoCD("argocd-cmd-params-cm", "applicationsetcontroller.policy: sync")
		c.settle()
		Expect(registrations()).To(BeEmpty())

		Expect(k8s.Patch(ctx, settings, client.RawPatch(types.MergePatchType, []byte(`{"data": null}`)))).To(Succeed())
		c.isBack()
	})

	It("needs only one approval from a cluster that moves to it with a credential to check", func() {
		c.delete()
		c.disappears()
		startOperator("--allow-loopback-servers", "--probe-interval=1h")
		c = newFleetCluster()
		c.provideCertificate(fleet)
		c.declare(skippingCheck)
		c.becomesReady()
		c.server = fleet.Server + "/moved"
		createApplication(byServer(), createApplicationSet(clusterGenerator), reconciledBy(firstArgoCD))
		c.provide(secretData{"kubeconfig": bytes.ReplaceAll(must(fleet.TokenKubeconfig("second-token")), []byte(fleet.Server), []byte(c.server))})
		c.reports(v1alpha1.ReasonWaitingToRegister)

		c.approve()

		Eventually(c.token).Should(Equal("second-token"))
	})

	Context("or is to leave, under WaitForApplications,", core, func() {
		BeforeEach(func() { c.update(waitingForApplications) })

		It("keeps rotating while Applications that would outlast its Secret target it, and lists them", func() {
			generated := createApplication(byServer(), createApplicationSet(clusterGenerator))
			users := []client.Object{
				createApplication(fmt.Sprintf("{name: %s}", c.name), nil),
				createApplication(byServer(), createApplicationSet(listGenerator)),
				createApplication(byServer(), createApplicationSet(listGenerator+`, {clusters: {selector: {matchLabels: {env: other}}}}`)),
			}

			c.delete()
			for _, user := range users {
				Eventually(c.reports).WithArguments(v1alpha1.ReasonDeleting).Should(ContainSubstring(user.GetName()))
			}
			Expect(c.reports(v1alpha1.ReasonDeleting)).NotTo(ContainSubstring(generated.GetName()))
			c.provideToken("second-token")
			Eventually(c.token).Should(Equal("second-token"))

			for _, user := range users {
				remove(user)
			}
			Eventually(registrations).Should(BeEmpty())
			remove(generated)
			c.disappears()
		})
	})

	Context("with a generated Application", core, func() {
		var application client.Object

		BeforeEach(func() { application = createApplication(byServer(), createApplicationSet(clusterGenerator)) })

		It("stalls at --application-wait, counted across a restart, and returns only on an approval, which is good once", func() {
			c.deleteSecret()
			c.reports(v1alpha1.ReasonWaitingToRegister)

			deadline := c.restartNearDeadline()

			Expect(c.stalls()).To(And(ContainSubstring(application.GetName()), ContainSubstring("fleetcluster approve "+c.name)))
			Expect(time.Now()).To(BeTemporally(">=", deadline))
			Eventually(kubectl).WithArguments("-n", namespace, "get", "events.events.k8s.io", "--field-selector=reason=ApplicationWaitTimedOut,type=Warning", "-o", "yaml").
				Should(ContainSubstring(application.GetName()))
			c.settle()
			Expect(registrations()).To(BeEmpty())
			Expect(run("status")).To(MatchRegexp(`(?s)Held .*\n\nHeld since .*To go ahead all the same:\n  fleetcluster approve `))
			Expect(run("status")).NotTo(ContainSubstring(v1alpha1.ReasonWaitingToRegister))

			Expect(run("approve", "--all")).To(ContainSubstring(application.GetName()))
			c.isBack()
			Eventually(c.get).Should(HaveField("Status.Waits", BeEmpty()))

			c.deleteSecret()
			c.reports(v1alpha1.ReasonWaitingToRegister)
		})

		It("waits past that limit, and holds the finalizer too, while the Application is being deleted", func() {
			c.deleteSecret()
			c.reports(v1alpha1.ReasonWaitingToRegister)
			Expect(k8s.Delete(ctx, application)).To(Succeed())

			c.restartNearDeadline()

			Eventually(c.reports).WithArguments(v1alpha1.ReasonWaitingToRegister).Should(ContainSubstring("stuck deleting " + application.GetName()))
			Expect(registrations()).To(BeEmpty())
			c.delete()
			Expect(c.reports(v1alpha1.ReasonDeleting)).To(ContainSubstring("stuck deleting"))
			remove(application)
			c.disappears()
		})

		It("waits before it repairs a name that an Application targets", func() {
			byName := createApplication(fmt.Sprintf("{name: %s}", c.name), createApplicationSet(clusterGenerator))

			c.tamper(func(s *corev1.Secret) { s.Data["name"] = []byte("renamed") })

			Expect(c.reports(v1alpha1.ReasonWaitingToRegister)).To(And(ContainSubstring(byName.GetName()), Not(ContainSubstring(application.GetName()))))
			remove(byName)
			Eventually(c.fields).Should(HaveKeyWithValue("name", c.name))
		})

		It("does not count the time that a move has waited", func() {
			crashOperator()
			fc := c.get()
			fc.Status.WaitingSince = &metav1.MicroTime{Time: time.Now().Add(-2 * longestWait)}
			Expect(k8s.Status().Update(ctx, fc)).To(Succeed())
			c.deleteSecret()

			startOperator()

			c.reports(v1alpha1.ReasonWaitingToRegister)
			Expect(registrations()).To(BeEmpty())
		})

		It("waits too when it left by losing the secret-type label, then comes back in place", func() {
			uid := c.secret().UID

			c.tamper(func(s *corev1.Secret) { delete(s.Labels, secretTypeLabel) })
			c.reports(v1alpha1.ReasonWaitingToRegister)
			c.settle()
			Expect(c.secret().Labels).NotTo(HaveKey(secretTypeLabel))

			remove(application)
			c.isBack()
			Expect(c.secret().UID).To(Equal(uid))
		})

		It("holds the finalizer, and any successor, until the Application is gone", func() {
			successor := newCluster()
			successor.server = c.server
			successor.provideToken(firstToken)
			successor.declare()
			successor.reports(v1alpha1.ReasonConflict)

			c.delete()
			c.reports(v1alpha1.ReasonDeleting)
			successor.settle()
			successor.reports(v1alpha1.ReasonConflict)
			Expect(registrations()).To(BeEmpty())

			remove(application)
			c.disappears()
			successor.becomesReady()
		})

		It("holds back a new FleetCluster too, when the Secret that left was someone else's", func() {
			added := newCluster()
			theirs := registerByHand("legacy", added.server)
			generated := createApplication(fmt.Sprintf("{server: %q}", added.server), createApplicationSet(clusterGenerator))
			added.provideToken(firstToken)
			added.declare()
			added.reports(v1alpha1.ReasonConflict)

			Expect(k8s.Delete(ctx, theirs)).To(Succeed())
			added.reports(v1alpha1.ReasonWaitingToRegister)
			Expect(added.isRegistered()).To(BeFalse())

			remove(generated)
			added.becomesReady()
		})

		DescribeTable("holds the finalizer by the source's server, if the Secret came and went before status told of it",
			func(stale func(*v1alpha1.FleetClusterStatus)) {
				reconciled := createApplication(byServer(), createApplicationSet(clusterGenerator), reconciledBy(firstArgoCD))
				crashOperator()
				c.deleteSecret()
				fc := c.get()
				stale(&fc.Status)
				Expect(k8s.Status().Update(ctx, fc)).To(Succeed())
				c.delete()

				startOperator()

				Eventually(c.reports).WithArguments(v1alpha1.ReasonDeleting).Should(ContainSubstring(reconciled.GetName()))
				remove(application)
				remove(reconciled)
				c.disappears()
			},
			Entry("when it was new", func(status *v1alpha1.FleetClusterStatus) { *status = v1alpha1.FleetClusterStatus{} }),
			Entry("when it had moved", func(status *v1alpha1.FleetClusterStatus) { status.Server = "https://former.fleet.test" }),
		)

		It("holds the finalizer past --application-wait, until that is approved", func() {
			c.delete()
			c.reports(v1alpha1.ReasonDeleting)

			c.restartNearDeadline()

			Expect(c.stalls()).To(ContainSubstring(application.GetName()))
			Expect(errorOf(run("reject", c.name))).To(MatchError(ContainSubstring("has left Argo CD already")))
			c.approve()
			c.disappears()
		})

		It("has not left, and so does not wait, when its credential rotates", func() {
			c.provideToken("second-token")
			c.settle()

			Expect(c.token()).To(Equal("second-token"))
		})
	})
})
