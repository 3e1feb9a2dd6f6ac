package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

const onTheHub = "{server: https://kubernetes.default.svc}"

// waitsFor takes the cluster from Argo CD, by both ways, and sees it held back until the Application is gone.
func (c *cluster) waitsFor(create func() client.Object) {
	GinkgoHelper()
	application := create()
	c.deleteSecret()
	Eventually(c.reports).WithArguments(v1alpha1.ReasonWaitingToRegister).Should(ContainSubstring(application.GetName()))
	Expect(registrations()).To(BeEmpty())
	remove(application)
	c.isBack()

	application = create()
	c.delete()
	Eventually(c.reports).WithArguments(v1alpha1.ReasonDeleting).Should(ContainSubstring(application.GetName()))
	Expect(registrations()).To(BeEmpty())
	remove(application)
	c.disappears()
}

var _ = Describe("Applications, wherever they are", Ordered, ContinueOnFailure, func() {
	var c *cluster

	BeforeAll(installArgoCRDs)
	BeforeEach(func() { c = registeredCluster() })

	elsewhere := func(edits ...argoEdit) func() client.Object {
		return func() client.Object {
			return createApplication(c.byServer(), createApplicationSet(clusterGenerator, inNamespace(namespace)), edits...)
		}
	}

	It("are waited for in a namespace that Argo CD's ConfigMap names", func() {
		serveNamespaces("other, team-*")
		c.waitsFor(elsewhere())
	})

	It("are waited for in a namespace that only their status shows to be served", func() {
		c.waitsFor(elsewhere(reconciledBy(firstArgoCD)))
	})

	It("are waited for in a namespace that only an AppProject names", func() {
		allowSourceNamespace(namespace)
		c.waitsFor(elsewhere())
	})

	It("are not waited for if they are another Argo CD's, or none's", func() {
		elsewhere(reconciledBy(secondArgoCD))()
		elsewhere()()
		createApplication(c.byServer(), createApplicationSet(clusterGenerator, inNamespace(secondArgoCD)))

		c.deleteSecret()

		c.isBack()
	})

	It("are waited for below a generated parent, at any depth", func() {
		parent := createApplication(onTheHub, createApplicationSet(clusterGenerator))
		middle := createApplicationSet(listGenerator, trackedBy(createApplication(onTheHub, nil, trackedBy(parent))))
		c.waitsFor(func() client.Object { return createApplication(c.byServer(), middle) })
	})

	It("do not delay a cluster that Argo CD has never had, unless they show that it has", func() {
		fresh, known := newCluster(), newCluster()
		set := createApplicationSet(clusterGenerator)
		createApplication(fresh.byServer(), set)
		createApplication(known.byServer(), set, reconciledBy(firstArgoCD))

		fresh.register()
		known.provideToken(firstToken)
		known.declare()
		known.reports(v1alpha1.ReasonWaitingToRegister)
	})

	It("cost no request and no reconcile while a cluster waits for them", func() {
		application := createApplication(c.byServer(), createApplicationSet(clusterGenerator))
		c.deleteSecret()
		c.reports(v1alpha1.ReasonWaitingToRegister)
		c.settle()
		forgetRequests()

		for range 20 {
			kubectl("-n", firstArgoCD, "annotate", "--overwrite", "applications/"+application.GetName(), "at="+time.Now().String())
		}

		Expect(len(requests(func(r testenv.Request) bool { return r.Resource == "secrets" }))).To(BeNumerically("<", 10))
	})

	Context("beside a second Secret for the same server", func() {
		var (
			second      *corev1.Secret
			application client.Object
		)

		BeforeEach(func() {
			c.update(withLabels(specLabels{"env": "prod"}))
			c.becomesReady()
			second = registerByHand("legacy", c.server)
			c.reports(v1alpha1.ReasonConflict)
		})

		It("hold a deletion, while the cluster keeps rotating, until that Secret has gone", func() {
			application = createApplication(c.byServer(), createApplicationSet(`{clusters: {selector: {matchLabels: {env: prod}}}}`))
			c.delete()
			Expect(c.reports(v1alpha1.ReasonDeleting)).To(And(ContainSubstring(second.Name), ContainSubstring(application.GetName()), ContainSubstring("Orphan")))
			c.provideToken("second-token")
			Eventually(c.token).Should(Equal("second-token"))

			Expect(k8s.Delete(ctx, second)).To(Succeed())
			Eventually(registrations).Should(BeEmpty())
			remove(application)
			c.disappears()
		})

		It("do not hold it if it costs no workload", func() {
			createApplication(c.byServer(), nil)
			createApplication(c.byServer(), createApplicationSet(clusterGenerator), withoutFinalizer)
			createApplication(c.byServer(), createApplicationSet(`{clusters: {selector: {matchExpressions: [{key: env, operator: DoesNotExist}]}}}`))

			c.delete()

			c.disappears()
			Expect(registrations()).To(ConsistOf(HaveField("UID", second.UID)))
		})
	})

	Context("to an operator with --watch-namespace", func() {
		var account testenv.Account

		start := func() {
			GinkgoHelper()
			expectingForbidden = true
			account = newScopedAccount(namespace)
			startOperatorWith(testenv.OperatorOptions{Account: account, Flags: []string{
				"--argocd-namespace=" + firstArgoCD, "--watch-namespace=" + namespace, "--application-wait=1s",
			}})
			DeferCleanup(stopOperator)
		}

		It("are waited for in a namespace that only an AppProject names", func() {
			apps := newNamespace()
			allowSourceNamespace(apps)
			start()
			kubectl("-n", apps, "create", "role", "apps", "--verb=list,watch", "--resource=applications,applicationsets")
			kubectl("-n", apps, "create", "rolebinding", "apps", "--role=apps", "--user="+account.User())

			c.waitsFor(func() client.Object {
				return createApplication(c.byServer(), createApplicationSet(clusterGenerator, inNamespace(apps)))
			})
		})

		DescribeTable("make a returning cluster, but no new one, wait for approval if Argo CD may serve",
			func(serve func(string), pattern string) {
				serve(pattern)
				start()
				added := registeredCluster(orphaning)
				Expect(added.get().Status.WaitingSince).To(BeNil())

				c.deleteSecret()

				Expect(c.stalls()).To(ContainSubstring(pattern))
				c.settle()
				Expect(c.isRegistered()).To(BeFalse())
				c.approve()
				c.becomesReady()
			},
			Entry("another namespace", serveNamespaces, "hidden"),
			Entry("a pattern", serveNamespaces, "team-*"),
			Entry("a namespace that only its flags name", allowSourceNamespace, "hidden"),
		)

		It("keep the Secret under WaitForApplications while a namespace is hidden, until that is approved", func() {
			serveNamespaces("hidden")
			start()
			c.update(waitingForApplications)

			c.delete()

			Expect(c.stalls()).To(ContainSubstring("cannot tell whether Applications target the cluster"))
			Expect(registrations()).To(HaveLen(1))
			c.approve()
			Eventually(registrations).Should(BeEmpty())
			Eventually(c.stalls).Should(ContainSubstring("cannot tell whether Argo CD is still removing"))
			c.approve()
			c.disappears()
		})
	})
})

var _ = Describe("Argo CD's CRDs, installed while the operator runs", func() {
	It("are noticed", func() {
		c := registeredCluster()
		installArgoCRDs()
		c.waitsFor(func() client.Object { return createApplication(c.byServer(), createApplicationSet(clusterGenerator)) })
	})
})
