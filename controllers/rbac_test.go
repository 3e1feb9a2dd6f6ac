package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("The operator's permissions", func() {
	It("let it write Secrets in Argo CD's namespace and nowhere else", func() {
		may := func(verb, namespace string) bool {
			return must(hub.Allows(ctx, testenv.OperatorAccount.User(), testenv.Access{Verb: verb, Resource: "secrets", Namespace: namespace}))
		}

		Expect(may("update", firstArgoCD)).To(BeTrue())
		for _, elsewhere := range []string{namespace, testenv.OperatorNamespace, "kube-system"} {
			for _, verb := range []string{"create", "update", "patch", "delete", "deletecollection"} {
				Expect(may(verb, elsewhere)).To(BeFalse(), "it may %s Secrets in %s", verb, elsewhere)
			}
		}
	})

	It("may be missing in one watched namespace, which holds up no other and is served once they come", func() {
		expectingForbidden = true
		late := newCluster()
		late.namespace = newNamespace()
		late.sourceNamespace = late.namespace
		account := newScopedAccount(namespace)
		startScopedOperator(account, late.namespace)
		late.provideToken(firstToken)
		late.declare()

		registeredCluster()
		Eventually(operatorLog).Should(MatchRegexp("forbidden.*" + late.namespace))

		Expect(hub.GrantWatch(ctx, account, late.namespace)).To(Succeed())
		late.becomesReady()
		late.provideToken("second-token")
		Eventually(late.token).Should(Equal("second-token"))
	})

	It("may be missing in the namespace of one Argo CD, which holds up no other", func() {
		expectingForbidden = true
		late := newNamespace()
		startOperator("--argocd-namespace="+firstArgoCD, "--argocd-namespace="+late)

		registeredCluster()
		Expect(operatorLog()).To(ContainSubstring("Role fleetcluster-argocd in namespace " + late))

		Expect(hub.GrantArgoCD(ctx, testenv.OperatorAccount, late)).To(Succeed())
		c := registeredCluster(inArgoCD(late))
		c.delete()
		c.disappears()
	})

	Context("with --watch-namespace, and no cluster-wide permission at all", func() {
		var secondWatched string

		BeforeEach(func() {
			secondWatched = newNamespace()
			startScopedOperator(newScopedAccount(namespace, secondWatched), secondWatched)
		})

		It("suffice for a cluster's whole life, and other namespaces are left alone", func() {
			outsider := newCluster()
			outsider.namespace = newNamespace()
			outsider.declare()

			c := newCluster()
			c.provideInventory("themes: {environment: production}\n")
			c.register(withInventory)
			c.provideToken("second-token")
			Eventually(c.token).Should(Equal("second-token"))
			c.delete()
			c.disappears()

			Expect(registrations()).To(BeEmpty())
			Eventually(c.events).Should(ContainElement("Normal Unregistered"))
			Expect(outsider.get().Status).To(Equal(v1alpha1.FleetClusterStatus{ObservedGeneration: -1}))
			Expect(requests(testenv.Request.IsForbidden)).To(BeEmpty())
		})

		It("allow consent on a Secret, but not on its Namespace", func() {
			c := newCluster()
			c.sourceNamespace = secondWatched
			c.provideToken(firstToken)
			c.consentOnNamespace(namespace)
			c.declare()
			c.reports(v1alpha1.ReasonSourceNotPermitted)

			c.consentOnSecret(namespace)

			c.becomesReady()
		})

		It("do not reach a source in a namespace that is not watched", func() {
			c := newCluster()
			c.sourceNamespace = newNamespace()
			c.provideToken(firstToken)
			c.consentOnSecret(namespace)
			c.declare()

			Expect(c.reports(v1alpha1.ReasonSourceNotPermitted)).To(ContainSubstring("--watch-namespace"))
		})
	})
})

// newScopedAccount returns an account with the operator's permissions in the first Argo CD, and in just these namespaces.
func newScopedAccount(granted ...string) testenv.Account {
	GinkgoHelper()
	account := testenv.Account{Namespace: namespace, Name: uniqueName("scoped")}
	Expect(hub.GrantArgoCD(ctx, account, firstArgoCD)).To(Succeed())
	for _, each := range granted {
		Expect(hub.GrantWatch(ctx, account, each)).To(Succeed())
	}
	return account
}

// startScopedOperator starts an operator that watches the spec's namespace and one more.
func startScopedOperator(account testenv.Account, alsoWatched string) {
	GinkgoHelper()
	startOperatorWith(testenv.OperatorOptions{Account: account, Flags: []string{
		"--argocd-namespace=" + firstArgoCD, "--watch-namespace=" + namespace, "--watch-namespace=" + alsoWatched,
	}})
}
