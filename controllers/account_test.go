package controllers_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

var _ = Describe("auth.serviceAccount", func() {
	var (
		c          *cluster
		home, apps string
	)
	asAccount := func(name string) edit {
		return withAuth(v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{Namespace: home, Name: name}})
	}
	register := func(edits ...edit) {
		GinkgoHelper()
		c.declare(append([]edit{asAccount("argocd")}, edits...)...)
		c.becomesReady()
	}
	may := func(namespace string) {
		GinkgoHelper()
		Eventually(func() error { return listWith(c.token(), namespace) }).Should(Succeed())
	}
	mayNot := func(namespace string) {
		GinkgoHelper()
		Eventually(func() error { return listWith(c.token(), namespace) }).Should(MatchError(apierrors.IsForbidden, "IsForbidden"))
	}
	made := func() []string { return c.accountObjects() }

	BeforeEach(func() {
		startDiallingOperator()
		c, home, apps = newFleetCluster(), newFleetNamespace(), newFleetNamespace()
		c.provideCertificate(fleet)
	})

	It("gives Argo CD a token and nothing of the source's credential, and cleans up after itself", func() {
		register(withAuth(v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{}}))

		Expect(c.config().TLS).To(Equal(argoTLS{CAData: fleet.CA}))
		may("")
		Expect(c.get().Status.AuthType).To(Equal(v1alpha1.AuthTypeServiceAccount))
		Expect(c.get().Status.CredentialsExpireAt.Time).To(BeTemporally("~", time.Now().Add(24*time.Hour), time.Minute))
		Expect(made()).To(ConsistOf("ServiceAccount/kube-system", "ClusterRole/", "ClusterRoleBinding/"))

		c.delete()
		c.disappears()
		Expect(made()).To(BeEmpty())
	})

	DescribeTable("removes itself with its own token if the source has gone first",
		func(scope func() edit, left func() []string) {
			register(scope())
			may(apps)
			token := c.token()
			c.removeSource()

			c.delete()

			c.disappears()
			Expect(made()).To(ConsistOf(left()))
			Eventually(listWith).WithArguments(token, apps).ShouldNot(Succeed())
			Expect(registrations()).To(BeEmpty())
		},
		Entry("from the whole cluster", func() edit { return limitedTo() }, func() []string { return nil }),
		Entry("from its namespaces", func() edit { return limitedTo(apps, home) }, func() []string { return nil }),
		Entry("but for an account without permissions, outside its namespaces",
			func() edit { return limitedTo(apps) }, func() []string { return []string{"ServiceAccount/" + home} }),
	)

	It("reports a source that expires, long before a renewal needs it", func() {
		register()
		held := c.token()
		admin, _ := fleetToken("")

		c.provideFleetToken(must(fleet.Redate(admin, time.Now().Add(-time.Minute), time.Now().Add(3*time.Second))))

		c.reports(v1alpha1.ReasonCredentialsExpired)
		Expect(c.token()).To(Equal(held))
	})

	It("keeps its roles in step with spec.namespaces and clusterResources, on one token", func() {
		more := newFleetNamespace()
		register(limitedTo(apps))
		token := c.token()
		may(apps)
		mayNot(more)

		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.ClusterResources = true })
		may("")

		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.ClusterResources, fc.Spec.Namespaces = false, []string{more} })
		c.becomesReady()
		may(more)
		mayNot(apps)
		Expect(made()).To(ConsistOf("ServiceAccount/"+home, "Role/"+more, "RoleBinding/"+more))
		Expect(c.token()).To(Equal(token))
	})

	It("needs no permission outside its namespaces, and makes no write for a hundred new source tokens or a restart", func() {
		token, producer := fleetToken(home, apps)
		c.provideFleetToken(token)
		register(limitedTo(apps))
		c.reportsReachable(v1alpha1.ReasonAuthenticated)

		forgetRequests()
		onFleet := must(fleet.Audit())
		for range 100 {
			c.provideFleetToken(must(fleet.Token(ctx, producer)))
		}
		c.settle()
		startDiallingOperator()
		Eventually(onFleet.Requests).Should(ContainElement(HaveField("Resource", "rolebindings")), "the new process looks at the account")
		c.update(limitedTo(apps, home)) // A later job than the one that could have minted.
		c.becomesReady()

		Expect(secretWrites()).To(Equal([]string{"update"}), "for the namespaces alone")
		Expect(onFleet.Requests()).NotTo(ContainElement(HaveField("Subresource", "token")))
	})

	It("recovers when its account or its role is deleted", func() {
		register(limitedTo(apps, home))
		first := c.token()

		for _, namespace := range []string{apps, home} {
			must(fleet.Kubectl(ctx, "delete", "rolebindings", "--all", "--namespace", namespace))
			Eventually(made).Should(ContainElement("RoleBinding/" + namespace))
		}

		Expect(fleet.Clientset.CoreV1().ServiceAccounts(home).Delete(ctx, "argocd", metav1.DeleteOptions{})).To(Succeed())
		Eventually(c.token).ShouldNot(Equal(first))
		may(apps)
	})

	It("follows an approved move to another cluster, stays Ready while that is down, and does not hold the finalizer for it", func() {
		rebuilt := startControlPlane("--service-account-max-token-expiration=1h")
		Expect(rebuilt.CreateNamespace(ctx, home)).To(Succeed())
		register()
		first := c.token()

		c.provideCertificate(rebuilt)
		c.reports(v1alpha1.ReasonClusterChanged)
		c.approve()
		Eventually(c.token).ShouldNot(Equal(first))
		c.reportsReachable(v1alpha1.ReasonAuthenticated)
		validity := connection.Credential{Token: c.token()}.Validity()
		Expect(validity.Until.Sub(validity.From)).To(Equal(time.Hour), "what the server grants")

		rebuilt.StopAPIServer()
		startDiallingOperator()
		c.reportsReachable(v1alpha1.ReasonConnectionRefused)
		c.settle()
		c.becomesReady()

		c.delete()
		c.disappears()
		Eventually(c.events).Should(ContainElement("Warning ServiceAccountLeft"))
	})

	It("makes no account until status names it, as nothing else would remember to remove it", func() {
		proxy := startOperatorBehindProxy("/fleetclusters", "--allow-loopback-servers")
		proxy.failStatus.Store(true)
		c.declare(asAccount("never-recorded"))
		Eventually(proxy.statusFailures.Load).Should(BeNumerically(">=", 6))
		Expect(made()).To(BeEmpty())

		c.update(asAccount("argocd"))
		proxy.failStatus.Store(false)
		c.becomesReady()
		c.delete()
		c.disappears()
		Expect(made()).To(BeEmpty())
	})

	It("neither alters nor deletes an account that it did not make", func() {
		accounts := fleet.Clientset.CoreV1().ServiceAccounts(home)
		theirs := must(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "argocd"}}, metav1.CreateOptions{}))
		c.declare(asAccount("argocd"))
		Expect(c.reports(v1alpha1.ReasonConflict)).To(ContainSubstring("auth.serviceAccount.name"))
		Expect(registrations()).To(BeEmpty())

		c.delete()
		c.disappears()
		Expect(accounts.Get(ctx, "argocd", metav1.GetOptions{})).To(Equal(theirs))
		Expect(made()).To(BeEmpty())
	})

	It("says what the source may not do, and writes no Secret", func() {
		token, _ := fleetToken(home)
		c.provideFleetToken(token)
		c.declare(asAccount("argocd"), limitedTo(apps))

		Expect(c.reports(v1alpha1.ReasonServiceAccountFailed)).To(ContainSubstring("Role " + apps))
		Expect(registrations()).To(BeEmpty())
	})

	It("removes an account that is no longer declared, once Argo CD has another credential", func() {
		register()

		c.update(asAccount("renamed"))
		Eventually(c.get).Should(HaveField("Status.ServiceAccounts", ConsistOf(HaveField("Name", "renamed"))))
		Expect(made()).To(HaveLen(3))
		may("")

		startDiallingOperator("--allow-cloud-auth=127.0.0.1")
		c.update(withAuth(v1alpha1.Auth{GCP: &v1alpha1.GCPAuth{}}))
		Eventually(made).Should(BeEmpty())
		Expect(c.token()).To(BeEmpty())
	})

	It("leaves everything under Orphan, and touches nothing while suspended", func() {
		register(limitedTo(apps), orphaning)
		token := c.token()

		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.Suspend, fc.Spec.Namespaces = true, nil })
		c.reports(v1alpha1.ReasonSuspended)
		c.delete()
		c.disappears()
		Expect(made()).To(ConsistOf("ServiceAccount/"+home, "Role/"+apps, "RoleBinding/"+apps))
		Expect(listWith(token, apps)).To(Succeed())
	})

	// Kubernetes grants no token for less than ten minutes, so an older one is signed with the fleet cluster's key.
	It("renews at half of the token's lifetime, with no event to prompt it, though one role cannot be made", func() {
		register(limitedTo(apps))
		c.update(limitedTo(apps, "absent"))
		Expect(c.reports(v1alpha1.ReasonServiceAccountFailed)).To(ContainSubstring("no namespace absent"))
		stopOperator()
		half := time.Now().Add(4 * time.Second).Truncate(time.Second)
		aged := must(fleet.Redate(c.token(), half.Add(-time.Hour), half.Add(time.Hour)))
		c.tamper(func(s *corev1.Secret) {
			s.Data["config"] = []byte(strings.Replace(string(s.Data["config"]), c.token(), aged, 1))
		})
		Expect(listWith(aged, apps)).To(Succeed())
		startOperator("--allow-loopback-servers")

		Eventually(c.token).WithTimeout(time.Minute).ShouldNot(Equal(aged))
		Expect(time.Now()).To(BeTemporally(">=", half))
		may(apps)
		Expect(c.fields()).To(HaveKeyWithValue("namespaces", apps))
	})
})
