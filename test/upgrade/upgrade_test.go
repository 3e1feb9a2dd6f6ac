package upgrade_test

import (
	"encoding/base64"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
	"fleetcluster.dev/fleetcluster/test/upgrade/hubtest"
	"fleetcluster.dev/fleetcluster/test/upgrade/release"
)

var _ = DescribeTableSubtree("An upgrade", func(released *release.Tree) {
	Describe("of a fleet", Ordered, ContinueOnFailure, func() { fleetSpecs(released) })

	// 0.1.0 gives up this wait after 30 seconds, so little may happen between the deletion and the upgrade.
	It("of a cluster whose Secret has just gone holds its finalizer until Argo CD has removed its Application", func() {
		f := startReleased(*released, "--allow-loopback-servers")
		f.register("leaving", f.AdminLogin(), "labels: {dns: deployed}")
		set := f.Create(hubtest.ApplicationSet("dns", hubtest.Selecting("dns: deployed"), ""))
		application := f.CreateApplication("dns-leaving", f.servers["leaving"].URL, set)
		f.InstallFrom(current)
		f.Delete("leaving")
		f.AwaitReason("leaving", v1alpha1.ReasonDeleting)
		Expect(f.secrets()).To(BeEmpty())

		f.replaceBinary()

		Eventually(f.audit.Requests).Should(ContainElement(HaveField("Resource", "applications")))
		Consistently(f.Get).WithArguments("leaving").WithTimeout(2 * time.Second).Should(HaveField("Finalizers", ContainElement(v1alpha1.Finalizer)))
		f.RemoveApplication(application)
		f.AwaitGone("leaving")
		Expect(f.secretWrites()).To(BeEmpty())
	})

	It("of the binary alone says what to apply, and writes nothing", func() {
		f := startReleased(*released, "--allow-loopback-servers")
		f.register("prod", f.AdminLogin(), "")
		Expect(f.operator.Stop()).To(Succeed())
		login := f.AdminLogin()
		f.provide("prod", login)
		audit := hubtest.Must(f.Audit())

		_, err := f.StartOperator(ctx, testenv.OperatorOptions{Binary: current.Binary, Flags: []string{
			"--allow-loopback-servers", "--leader-elect", "--leader-election-namespace=" + testenv.OperatorNamespace,
		}})

		Expect(err).To(MatchError(And(
			ContainSubstring("exit status 1"),
			ContainSubstring("The CRD fleetclusters.fleetcluster.dev is outdated"), ContainSubstring("kubectl apply -k config/crd"),
			ContainSubstring("in namespace argocd lacks list, watch on appprojects.argoproj.io"), ContainSubstring("kubectl apply -k config/rbac"))))
		Expect(audit.Requests()).To(And(Not(BeEmpty()), Not(ContainElement(Satisfy(testenv.Request.IsWrite)))))

		By("applying that")
		f.InstallFrom(current)
		f.Run(current, f.flags...)
		Eventually(f.config).WithArguments("prod").Should(ContainSubstring(login.Token))
	})

	// Its address is not on loopback, so probes are off.
	It("of Argo CD's own cluster writes no Secret, and still prunes", func() {
		f := startReleased(*released, "--probe-interval=0", "--allow-in-cluster="+hubtest.Namespace)
		own := f.Create("{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetCluster, metadata: {namespace: fleet, name: own}, spec: {inCluster: true, labels: {env: hub}}}")
		f.AwaitReason("own", v1alpha1.ReasonReconciled)

		f.InstallFrom(current)
		f.replaceBinary()

		Expect(f.secretWrites()).To(BeEmpty())
		Expect(f.labels("in-cluster")).To(HaveKey("env"))
		f.Patch(own, "spec: {labels: null}")
		Eventually(f.labels).WithArguments("in-cluster").Should(And(Not(BeEmpty()), Not(HaveKey("env"))))
	})
},
	Entry("from 0.2.0", &latest),
	Entry("from 0.1.0", &first),
)

func fleetSpecs(released *release.Tree) {
	var (
		f                      *fleet
		inventory, application client.Object
	)
	// No spec changes these, so nothing may ever write their Secrets.
	untouched := []string{"basic", "exec", "aws", "gcp", "azure", "scoped-account"}

	certificate := func() *clientcmdapi.AuthInfo {
		pair := hubtest.Must(f.ClientCertificate("admin", testenv.AdminGroup))
		return &clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}
	}
	rotateToken := func(name string) {
		GinkgoHelper()
		login := f.AdminLogin()
		f.provide(name, login)
		Eventually(f.config).WithArguments(name).Should(ContainSubstring(login.Token))
	}

	BeforeAll(func() {
		f = startReleased(*released, "--probe-interval=2s", "--allow-loopback-servers", "--allow-cloud-auth=127.0.0.1", "--allow-exec=example-login")
		admin := f.AdminLogin()

		By("registering with every way to authenticate")
		f.register("token", admin, "labels: {env: prod, tier: gold}, annotations: {note: old}")
		f.register("certificate", certificate(), "")
		f.register("basic", &clientcmdapi.AuthInfo{Username: "admin", Password: "unused"},
			"project: shop, shard: 0, namespaces: [shop, default], clusterResources: true, connection: {tlsServerName: localhost, disableCompression: true}")
		f.register("exec", &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1beta1", Command: "example-login", Args: []string{"token"},
			Env: []clientcmdapi.ExecEnvVar{{Name: "REGION", Value: "eu"}}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}}, "")
		f.register("aws", admin, `auth: {aws: {clusterName: prod, roleARN: "arn:aws:iam::111122223333:role/argocd", profile: fleet}}`)
		f.register("gcp", admin, "auth: {gcp: {}}")
		f.register("azure", admin, "auth: {azure: {clientID: client, tenantID: tenant}}")
		f.register("account", admin, "auth: {serviceAccount: {}}")
		f.register("scoped-account", admin, "namespaces: [default], auth: {serviceAccount: {namespace: default}}")

		By("registering with an inventory")
		inventory = f.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: fleet, name: inventory},
  data: {file: "{themes: {env: prod}, workloads: {web: deployed, db: deployed}, config: {zones: [a, 1.10]}}"}}`)
		f.register("inventory", admin, "inventoryRef: {name: inventory}")

		By("adopting a Secret")
		f.servers["adopted"] = f.NewServer()
		byHand := f.RegisterByHand("adopted", f.servers["adopted"].URL, "fleetcluster.dev/adopt: fleet/adopted")
		f.register("adopted", admin, "labels: {env: prod}")
		Expect(f.Get("adopted").Status.ArgoCDSecretRef.UID).To(Equal(byHand.GetUID()))

		By("leaving an orphan")
		f.register("orphan", admin, "deletionPolicy: Orphan, labels: {env: prod}")
		f.Delete("orphan")
		f.AwaitGone("orphan")

		By("beginning a deletion that waits to remove its Secret")
		f.register("in-use", admin, "deletionPolicy: WaitForApplications")
		application = f.CreateApplication("shop", f.servers["in-use"].URL, nil)
		f.Delete("in-use")
		f.AwaitReason("in-use", v1alpha1.ReasonDeleting)

		f.awaitProbes()
		f.InstallFrom(current)
		f.replaceBinary("--removal-budget=100%", "--removal-delay=0s") // The guard is on, but these specs are not about it.
		f.awaitProbes()
	})

	It("covers every way to authenticate to a remote cluster", func() {
		for _, authType := range []v1alpha1.AuthType{
			v1alpha1.AuthTypeToken, v1alpha1.AuthTypeClientCertificate, v1alpha1.AuthTypeBasic, v1alpha1.AuthTypeExec,
			v1alpha1.AuthTypeAWS, v1alpha1.AuthTypeGCP, v1alpha1.AuthTypeAzure, v1alpha1.AuthTypeServiceAccount,
		} {
			Expect(f.leftClusters).To(ContainElement(HaveField("Status.AuthType", authType)))
		}
	})

	It("writes no Argo CD Secret", func() {
		for _, binding := range []string{"clusterrolebindings", "rolebindings"} {
			Eventually(f.audit.Requests).Should(ContainElement(And(HaveField("User", hubtest.Admin.User()), HaveField("Resource", binding))),
				"today's binary checks the managed accounts")
		}

		Expect(f.secretWrites()).To(BeEmpty())
		Expect(f.secrets()).To(Equal(f.leftSecrets))
	})

	It("keeps what status recorded", func() {
		for _, left := range f.leftClusters {
			was, is := left.Status, f.Get(left.Name).Status
			Expect(is).To(And(
				HaveField("Name", was.Name), HaveField("Server", was.Server), HaveField("AuthType", was.AuthType),
				HaveField("ArgoCDSecretRef", Equal(was.ArgoCDSecretRef)), HaveField("LastRotationTime", Equal(was.LastRotationTime)),
				HaveField("ServiceAccounts", Equal(was.ServiceAccounts)), HaveField("InventorySections", Equal(was.InventorySections)),
			))
			for _, condition := range was.Conditions {
				Expect(f.Condition(left.Name, condition.Type)).
					To(And(HaveField("Status", condition.Status), HaveField("Reason", condition.Reason)), "FleetCluster "+left.Name)
			}
		}
	})

	It("keeps a working credential when the new one is rejected", func() {
		held := f.config("token")

		f.provide("token", &clientcmdapi.AuthInfo{Token: "rejected"})

		f.AwaitReason("token", v1alpha1.ReasonCredentialsRejected)
		Expect(f.config("token")).To(Equal(held))
	})

	It("rotates a token and a certificate", func() {
		rotateToken("token")
		login := certificate()
		f.provide("certificate", login)
		Eventually(f.config).WithArguments("certificate").Should(ContainSubstring(base64.StdEncoding.EncodeToString(login.ClientCertificateData)))

		Eventually(f.secretWrites).Should(ContainElement(HaveField("Name", f.leftSecrets["token"].Name)), "the audit log shows a write")
	})

	It("replaces the token of a managed account that was deleted", func() {
		held, account := f.config("account"), f.Get("account").Status.ServiceAccounts[0]

		Expect(f.Clientset.CoreV1().ServiceAccounts(account.Namespace).Delete(ctx, account.Name, metav1.DeleteOptions{})).To(Succeed())

		Eventually(f.config).WithArguments("account").Should(And(ContainSubstring("bearerToken"), Not(Equal(held))))
		Expect(f.Get("account").Status.ServiceAccounts).To(ConsistOf(account))
	})

	It("prunes what the release set, and nothing else", func() {
		Expect(f.labels("token")).To(HaveKey("tier"))
		f.Patch(f.Get("token"), "spec: {labels: {tier: null}, annotations: null}")
		Eventually(f.labels).WithArguments("token").Should(And(HaveKey("env"), Not(HaveKey("tier"))))
		Expect(f.secrets()["token"].Annotations).NotTo(HaveKey("note"))

		f.Patch(f.Get("adopted"), "spec: {labels: null}")
		Eventually(f.labels).WithArguments("adopted").Should(And(HaveKey("legacy"), Not(HaveKey("env"))))
	})

	It("refuses an inventory that has lost a section, and prunes by one that is whole", func() {
		f.Patch(inventory, `data: {file: "{themes: {env: prod}}"}`)
		f.AwaitReason("inventory", v1alpha1.ReasonInventoryInvalid)
		Expect(f.labels("inventory")).To(And(HaveKey("workloads.db"), Equal(f.leftSecrets["inventory"].Labels)))

		f.Patch(inventory, `data: {file: "{themes: {env: prod}, workloads: {web: deployed}}"}`)
		Eventually(f.labels).WithArguments("inventory").Should(And(HaveKey("workloads.web"), Not(HaveKey("workloads.db"))))
		Expect(f.secrets()["inventory"].Annotations).NotTo(HaveKey("config.zones"))
	})

	It("takes back the orphan", func() {
		orphan := f.leftSecrets["orphan"]
		Expect(orphan.Annotations).To(HaveKey(v1alpha1.OrphanedAnnotation))

		f.Declare("orphan", "labels: {env: prod}")

		f.AwaitReason("orphan", v1alpha1.ReasonReconciled)
		Expect(f.secrets()["orphan"]).To(And(
			HaveField("UID", orphan.UID), HaveField("Data", orphan.Data), HaveField("Annotations", Not(HaveKey(v1alpha1.OrphanedAnnotation)))))
	})

	It("keeps a cluster that is in use, rotating meanwhile, and deletes it once the Application goes", func() {
		rotateToken("in-use")
		f.AwaitReason("in-use", v1alpha1.ReasonDeleting)

		f.RemoveApplication(application)

		f.AwaitGone("in-use")
		Expect(f.secrets()).NotTo(HaveKey("in-use"))
	})

	It("deletes Secrets that the release made or adopted, and the account that it set up", func() {
		Expect(f.accountObjects("account")).To(Equal("ServiceAccount ClusterRole ClusterRoleBinding"))
		for _, name := range []string{"certificate", "adopted", "account"} {
			f.Delete(name)
			f.AwaitGone(name)
			Expect(f.secrets()).NotTo(HaveKey(name))
		}
		Expect(f.accountObjects("account")).To(BeEmpty())
	})

	It("has still written no Secret whose inputs stayed the same", func() {
		Expect(f.operator.Stop()).To(Succeed())
		for _, name := range untouched {
			Expect(f.secretWrites()).NotTo(ContainElement(HaveField("Name", f.leftSecrets[name].Name)))
			Expect(f.secrets()).To(HaveKeyWithValue(name, f.leftSecrets[name]))
		}
	})
}
