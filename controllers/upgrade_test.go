package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/release"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// These specs let a released binary register a fleet, and then replace it with today's.
var _ = DescribeTableSubtree("An upgrade", ownHub, fromRelease, func(version release.Version) {
	const loopback = "--allow-loopback-servers"

	Describe("of a fleet", Ordered, ContinueOnFailure, func() { describeFleetUpgrade(version) })

	// 0.1.0 gives up this wait after 30 seconds, so little may happen between the deletion and the upgrade.
	It("of a cluster whose Secret has just gone holds its finalizer until Argo CD has removed its Application", func() {
		today := todaysTree()
		startVersion(releasedTree(version), loopback)
		c := dialledCluster("leaving").registerAs(asAdmin(), withSpec("labels: {dns: deployed}"))
		application := c.generatedBy(createDeployingSet("dns", "{matchLabels: {dns: deployed}}"), synced)
		installFrom(today)
		c.delete()
		c.reports(v1alpha1.ReasonDeleting)
		Expect(registrations()).To(BeEmpty())

		replaceBinary(loopback)

		Eventually(audit.Requests).Should(ContainElement(HaveField("Resource", "applications")))
		Consistently(c.get, 2*time.Second).Should(HaveField("Finalizers", ContainElement(v1alpha1.Finalizer)))
		remove(application)
		c.disappears()
		Expect(attemptedWrites()).To(BeEmpty())
	})

	It("of the binary alone says what to apply, and writes nothing", func() {
		startVersion(releasedTree(version), loopback)
		c := dialledCluster("prod").registerAs(asAdmin())
		stopOperator()
		token, _ := fleetToken("")
		c.provideToken(token)
		forgetRequests()

		_, err := hub.StartOperator(ctx, testenv.OperatorOptions{Flags: []string{
			loopback, "--leader-elect", "--leader-election-namespace=" + testenv.OperatorNamespace,
		}})

		Expect(err).To(MatchError(And(
			ContainSubstring("exit status 1"),
			ContainSubstring("The CRD fleetclusters.fleetcluster.dev is outdated"), ContainSubstring("kubectl apply -k config/crd"),
			ContainSubstring("in namespace argocd lacks list, watch on appprojects.argoproj.io"), ContainSubstring("kubectl apply -k config/rbac"))))
		Expect(audit.Requests()).To(And(Not(BeEmpty()), Not(ContainElement(Satisfy(testenv.Request.IsWrite)))))

		By("applying that")
		installFrom(todaysTree())
		replaceOperator(testenv.OperatorOptions{Flags: []string{loopback}})
		Eventually(c.token).Should(Equal(token))
	})

	It("of Argo CD's own cluster writes no Secret, and still prunes", func() {
		flags := []string{"--probe-interval=0", "--allow-in-cluster=fleet"} // Its address is not on loopback.
		startVersion(releasedTree(version), flags...)
		c := clusterNamed("own")
		c.declare(withSpec("secretRef: null, inCluster: true, labels: {env: hub}"))
		c.becomesReady()

		installFrom(todaysTree())
		replaceBinary(flags...)

		Expect(attemptedWrites()).To(BeEmpty())
		Expect(secretsByName()["in-cluster"].Labels).To(HaveKey("env"))
		c.patch("spec: {labels: null}")
		Eventually(c.labels).ShouldNot(HaveKey("env"))
	})
},
	Entry("from 0.2.0", release.Latest),
	Entry("from 0.1.0", release.First),
)

func describeFleetUpgrade(version release.Version) {
	var (
		clusters    = map[string]*cluster{}
		relays      = map[string]*testenv.Relay{}
		admin       testenv.Account
		application client.Object
		left        leftovers
	)
	// No spec changes these, so nothing may ever write their Secrets.
	untouched := []string{"basic", "exec", "aws", "gcp", "azure", "scoped-account"}

	add := func(name string) *cluster {
		c := clusterNamed(name)
		clusters[name] = c
		relays[name] = c.takeOwnAddress()
		return c
	}
	// awaitProbes returns once the operator has had the result of a new probe of each registered cluster.
	awaitProbes := func() {
		GinkgoHelper()
		before := map[string]int64{}
		for name, secret := range secretsByName() {
			if secret.Annotations[v1alpha1.OrphanedAnnotation] == "" {
				before[name] = relays[name].Connections.Load()
			}
		}
		for name, connections := range before {
			// A second connection shows that the first probe is over.
			Eventually(relays[name].Connections.Load).Should(BeNumerically(">=", connections+2), "connections to "+name)
			Eventually(clusters[name].condition).WithArguments(v1alpha1.ConditionReachable).
				Should(HaveField("Status", BeElementOf(metav1.ConditionTrue, metav1.ConditionFalse)), "FleetCluster "+name)
		}
	}
	certificate := func() clientcmdapi.AuthInfo {
		pair := must(fleet.ClientCertificate("admin", testenv.AdminGroup))
		return clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}
	}
	rotateToken := func(c *cluster) {
		GinkgoHelper()
		token := must(fleet.Token(ctx, admin))
		c.provideToken(token)
		Eventually(c.token).Should(Equal(token))
	}

	BeforeAll(func() {
		flags := []string{"--probe-interval=2s", "--allow-loopback-servers", "--allow-cloud-auth=127.0.0.1", "--allow-exec=example-login"}
		startVersion(releasedTree(version), flags...)
		var token string
		token, admin = fleetToken("")
		login := withToken(token)

		By("registering with every way to authenticate")
		add("token").registerAs(login, withSpec("labels: {env: prod, tier: gold}, annotations: {note: old}"))
		add("certificate").registerAs(withUser(certificate()))
		add("basic").registerAs(withUser(clientcmdapi.AuthInfo{Username: "admin", Password: "unused"}), withSpec(
			"project: shop, shard: 0, namespaces: [shop, default], clusterResources: true, connection: {tlsServerName: localhost, disableCompression: true}"))
		add("exec").registerAs(withUser(clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1beta1", Command: "example-login", Args: []string{"token"},
			Env: []clientcmdapi.ExecEnvVar{{Name: "REGION", Value: "eu"}}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}}))
		add("aws").registerAs(login, withSpec(`auth: {aws: {clusterName: prod, roleARN: "arn:aws:iam::111122223333:role/argocd", profile: fleet}}`))
		add("gcp").registerAs(login, withSpec("auth: {gcp: {}}"))
		add("azure").registerAs(login, withSpec("auth: {azure: {clientID: client, tenantID: tenant}}"))
		add("account").registerAs(login, withSpec("auth: {serviceAccount: {}}"))
		add("scoped-account").registerAs(login, withSpec("namespaces: [default], auth: {serviceAccount: {namespace: default}}"))

		By("registering with an inventory")
		c := add("inventory")
		c.provideInventory("{themes: {env: prod}, workloads: {web: deployed, db: deployed}, config: {zones: [a, 1.10]}}")
		c.registerAs(login, withInventory)

		By("adopting a Secret")
		c = add("adopted")
		byHand := c.handMade(c.offered)
		c.registerAs(login, withSpec("labels: {env: prod}"))
		Expect(c.get().Status.ArgoCDSecretRef.UID).To(Equal(byHand.UID))

		By("leaving an orphan")
		c = add("orphan").registerAs(login, orphaning, withSpec("labels: {env: prod}"))
		c.delete()
		c.disappears()

		By("beginning a deletion that waits to remove its Secret")
		c = add("in-use").registerAs(login, waitingForApplications)
		application = createApplication(c.byServer(), nil, synced)
		c.delete()
		c.reports(v1alpha1.ReasonDeleting)

		awaitProbes()
		installFrom(todaysTree())
		left = replaceBinary(append(flags, "--removal-budget=100%", "--removal-delay=0s")...) // The guard is on, but these specs are not about it.
		awaitProbes()
	})

	It("covers every way to authenticate to a remote cluster", func() {
		for _, authType := range []v1alpha1.AuthType{
			v1alpha1.AuthTypeToken, v1alpha1.AuthTypeClientCertificate, v1alpha1.AuthTypeBasic, v1alpha1.AuthTypeExec,
			v1alpha1.AuthTypeAWS, v1alpha1.AuthTypeGCP, v1alpha1.AuthTypeAzure, v1alpha1.AuthTypeServiceAccount,
		} {
			Expect(left.clusters).To(ContainElement(HaveField("Status.AuthType", authType)))
		}
	})

	It("writes no Argo CD Secret", func() {
		for _, binding := range []string{"clusterrolebindings", "rolebindings"} {
			Eventually(audit.Requests).Should(ContainElement(And(HaveField("User", admin.User()), HaveField("Resource", binding))),
				"today's binary checks the managed accounts")
		}

		Expect(attemptedWrites()).To(BeEmpty())
		Expect(secretsByName()).To(Equal(left.secrets))
	})

	It("keeps what status recorded", func() {
		for _, fc := range left.clusters {
			was, is := fc.Status, clusters[fc.Name].get().Status
			Expect(is).To(And(
				HaveField("Name", was.Name), HaveField("Server", was.Server), HaveField("AuthType", was.AuthType),
				HaveField("ArgoCDSecretRef", Equal(was.ArgoCDSecretRef)), HaveField("LastRotationTime", Equal(was.LastRotationTime)),
				HaveField("ServiceAccounts", Equal(was.ServiceAccounts)), HaveField("InventorySections", Equal(was.InventorySections)),
			))
			for _, condition := range was.Conditions {
				Expect(clusters[fc.Name].condition(condition.Type)).
					To(And(HaveField("Status", condition.Status), HaveField("Reason", condition.Reason)), "FleetCluster "+fc.Name)
			}
		}
	})

	It("keeps a working credential when the new one is rejected", func() {
		c := clusters["token"]
		working := c.config()

		c.provideToken("rejected")

		c.reports(v1alpha1.ReasonCredentialsRejected)
		Expect(c.config()).To(Equal(working))
	})

	It("rotates a token and a certificate", func() {
		rotateToken(clusters["token"])
		c, login := clusters["certificate"], certificate()
		c.provide(kubeconfigFor(c.server, withUser(login)))
		Eventually(c.config).Should(HaveField("TLS.CertData", login.ClientCertificateData))

		Eventually(attemptedWrites).Should(ContainElement(HaveField("Name", left.secrets["token"].Name)), "the audit log shows a write")
	})

	It("replaces the token of a managed account that was deleted", func() {
		c := clusters["account"]
		revoked, account := c.token(), c.get().Status.ServiceAccounts[0]

		Expect(fleet.Clientset.CoreV1().ServiceAccounts(account.Namespace).Delete(ctx, account.Name, metav1.DeleteOptions{})).To(Succeed())

		Eventually(c.token).Should(And(Not(BeEmpty()), Not(Equal(revoked))))
		Expect(c.get().Status.ServiceAccounts).To(ConsistOf(account))
	})

	It("prunes what the release set, and nothing else", func() {
		c := clusters["token"]
		Expect(c.labels()).To(HaveKey("tier"))
		c.patch("spec: {labels: {tier: null}, annotations: null}")
		Eventually(c.labels).Should(And(HaveKey("env"), Not(HaveKey("tier"))))
		Expect(c.annotations()).NotTo(HaveKey("note"))

		c = clusters["adopted"]
		c.patch("spec: {labels: null}")
		Eventually(c.labels).Should(And(HaveKey("legacy"), Not(HaveKey("env"))))
	})

	It("refuses an inventory that has lost a section, and prunes by one that is whole", func() {
		c := clusters["inventory"]
		c.provideInventory("{themes: {env: prod}}")
		c.reports(v1alpha1.ReasonInventoryInvalid)
		Expect(c.secret().Labels).To(And(HaveKey("workloads.db"), Equal(left.secrets["inventory"].Labels)))

		c.provideInventory("{themes: {env: prod}, workloads: {web: deployed}}")
		Eventually(c.labels).Should(And(HaveKey("workloads.web"), Not(HaveKey("workloads.db"))))
		Expect(c.annotations()).NotTo(HaveKey("config.zones"))
	})

	It("takes back the orphan", func() {
		c, orphan := clusters["orphan"], left.secrets["orphan"]
		Expect(orphan.Annotations).To(HaveKey(v1alpha1.OrphanedAnnotation))

		c.declare(withSpec("labels: {env: prod}"))

		c.becomesReady()
		Expect(secretsByName()["orphan"]).To(And(
			HaveField("UID", orphan.UID), HaveField("Data", orphan.Data), HaveField("Annotations", Not(HaveKey(v1alpha1.OrphanedAnnotation)))))
	})

	It("keeps a cluster that is in use, rotating meanwhile, and deletes it once the Application goes", func() {
		c := clusters["in-use"]
		rotateToken(c)
		c.reports(v1alpha1.ReasonDeleting)

		remove(application)

		c.disappears()
		Expect(secretsByName()).NotTo(HaveKey("in-use"))
	})

	It("deletes Secrets that the release made or adopted, and the account that it set up", func() {
		Expect(clusters["account"].accountObjects()).To(HaveExactElements(HavePrefix("ServiceAccount/"), "ClusterRole/", "ClusterRoleBinding/"))
		for _, name := range []string{"certificate", "adopted", "account"} {
			clusters[name].delete()
			clusters[name].disappears()
			Expect(secretsByName()).NotTo(HaveKey(name))
		}
		Expect(clusters["account"].accountObjects()).To(BeEmpty())
	})

	It("has still written no Secret whose inputs stayed the same", func() {
		stopOperator()
		for _, name := range untouched {
			Expect(attemptedWrites()).NotTo(ContainElement(HaveField("Name", left.secrets[name].Name)))
			Expect(secretsByName()).To(HaveKeyWithValue(name, left.secrets[name]))
		}
	})
}
