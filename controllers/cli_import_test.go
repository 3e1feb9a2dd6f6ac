package controllers_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// applyByHand applies a cluster Secret, whose kubectl annotation so holds a copy of the credential.
func applyByHand(name, server, config string, labels ...string) {
	GinkgoHelper()
	Expect(hub.Apply(ctx, fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata:
  namespace: argocd
  name: cluster-%[1]s
  labels: {%[4]s}
  annotations: {domain: example.com}
stringData: {name: %[1]s, server: %[2]q, config: %[3]q}
`, name, server, config, strings.Join(append(labels, secretTypeLabel+": cluster"), ", ")))).To(Succeed())
}

func applyWithToken(name string, labels ...string) {
	GinkgoHelper()
	applyByHand(name, clusterNamed(name).server, `{"bearerToken": "`+firstToken+`"}`, labels...)
}

var _ = Describe("fleetcluster import", func() {
	versions := func() string {
		return kubectl("get", "secrets,fleetclusters", "-A", "-o=jsonpath={.items[*].metadata.resourceVersion}")
	}
	meaning := func() string {
		return kubectl("get", "secrets", "-n=argocd", "-o=jsonpath={range .items[*]}{.metadata.uid}{.metadata.labels}{.metadata.annotations.domain}{.data}{end}")
	}

	It("by default writes nothing, shows no credential, and tells the steps", func() {
		applyWithToken("prod", "env: prod")
		applyByHand("eks", "https://eks.fleet.test", `{"awsAuthConfig": {"clusterName": "eks"}}`)
		before := versions()

		got := fleetcluster("import", "-n", namespace)

		Expect(got.Code).To(BeZero())
		Expect(versions()).To(Equal(before))
		Expect(got.Stdout).To(And(ContainSubstring("env: prod"), ContainSubstring("domain: example.com"), Not(ContainSubstring("kind: Secret"))))
		Expect(got.Stdout + got.Stderr).NotTo(ContainSubstring(firstToken))
		Expect(got.Stderr).To(And(ContainSubstring("needs: --allow-cloud-auth=eks.fleet.test\n"), ContainSubstring("Nothing was written")))
	})

	It("leaves argocdNamespace out, unless the operator's default is another", func() {
		applyWithToken("prod")
		Expect(fleetcluster("import", "-n", namespace).Stdout).To(And(ContainSubstring("kind: FleetCluster"), Not(ContainSubstring("argocdNamespace"))))

		createForSpec(`{apiVersion: apps/v1, kind: Deployment,
  metadata: {namespace: %s, name: operator, labels: {app.kubernetes.io/name: fleetcluster}},
  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
    spec: {containers: [{name: manager, image: none, args: [controller, "--argocd-namespace=gitops,argocd"]}]}}}}`, namespace)
		Expect(fleetcluster("import", "-n", namespace).Stdout).To(ContainSubstring("argocdNamespace: argocd"))
	})

	It("finishes an import whose FleetCluster spells the default out", func() {
		applyWithToken("prod")
		spelt := strings.Replace(fleetcluster("import", "-n", namespace).Stdout, "\nspec:\n", "\nspec:\n  argocdNamespace: argocd\n", 1)
		Expect(hub.Apply(ctx, spelt)).To(Succeed())

		Expect(fleetcluster("import", "-n", namespace, "--apply")).To(And(HaveField("Code", 0), HaveField("Stdout", ContainSubstring("argocdNamespace: argocd"))))
		clusterNamed("prod").becomesReady()
	})

	It("prints, when asked, all that it takes to follow the steps by hand", func() {
		applyWithToken("prod")
		got := fleetcluster("import", "-n", namespace, "--show-credentials")

		Expect(hub.Apply(ctx, got.Stdout)).To(Succeed())
		_, command, _ := strings.Cut(got.Stderr, "to do: kubectl ")
		command, _, _ = strings.Cut(command, "\n")
		kubectl(strings.Fields(command)...)
		clusterNamed("prod").becomesReady()
	})

	It("with --apply has each kind of cluster adopted unchanged, and then has nothing to do", func() {
		startOperator("--allow-cloud-auth=*.fleet.test", "--allow-in-cluster=default")
		applyWithToken("prod", "env: prod")
		applyByHand("eks", "https://eks.fleet.test", `{"awsAuthConfig": {"clusterName": "eks"}}`)
		applyByHand("in-cluster", "https://kubernetes.default.svc", `{"tlsClientConfig": {"insecure": false}}`)
		before := meaning()

		got := fleetcluster("import", "--apply")
		Expect(got.Code).To(BeZero())
		Expect(got.Stdout + got.Stderr).NotTo(ContainSubstring(firstToken))
		for _, name := range []string{"prod", "eks", "in-cluster"} {
			imported := &cluster{namespace: "default", name: name}
			imported.becomesReady()
		}
		Expect(meaning()).To(Equal(before))

		before = versions()
		Expect(fleetcluster("import", "--apply")).To(Equal(testenv.Result{Stderr: "0 imported, 3 already managed, 0 skipped.\n"}))
		Expect(versions()).To(Equal(before))
	})

	It("repeats no step while the operator holds back", func() {
		applyByHand("lax", "https://lax.fleet.test", `{"bearerToken": "t", "tlsClientConfig": {"insecure": true}}`)
		Expect(fleetcluster("import", "-n", namespace, "--apply").Stderr).To(ContainSubstring("needs: --allow-insecure-tls"))
		Eventually(clusterNamed("lax").condition).WithArguments(v1alpha1.ConditionReady).Should(HaveField("Status", metav1.ConditionFalse))
		before := versions()

		Expect(fleetcluster("import", "-n", namespace, "--apply")).To(And(HaveField("Code", 0), HaveField("Stderr", ContainSubstring("All is in place"))))
		Expect(versions()).To(Equal(before))
	})

	It("overwrites nothing, and goes on with the other clusters", func() {
		for _, name := range []string{"clash", "taken", "prod"} {
			applyWithToken(name)
		}
		kubectl("create", "secret", "generic", "clash-credentials", "-n", namespace, "--from-literal=mine=yes")
		clusterNamed("taken").declare()

		got := fleetcluster("import", "-n", namespace, "--apply")

		Expect(got.Code).To(Equal(2))
		Expect(got.Stderr).To(And(ContainSubstring("holds something else"), ContainSubstring("says something else")))
		clusterNamed("prod").becomesReady()
		Expect(kubectl("get", "secrets,fleetclusters", "-n", namespace, "-o=jsonpath={.items[*].metadata.name}")).To(Equal("clash-credentials prod-credentials prod taken"))
		Expect(kubectl("get", "secrets", "-n=argocd", "-o=yaml")).NotTo(ContainSubstring("fleetcluster.dev/adopt"))
	})

	It("points a cluster from capi2argo at Cluster API's Secret, if the two agree", func() {
		c := clusterNamed("capi")
		withoutCA := func(entry *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) { entry.CertificateAuthorityData = nil }
		provide := func(offered string) { c.provideAs("value", kubeconfigFor(c.server, withToken(offered), withoutCA)) }
		applyWithToken("capi", `capi-to-argocd/owned: "true"`, "capi-to-argocd/cluster-secret-name: capi-kubeconfig", "capi-to-argocd/cluster-namespace: "+namespace)
		provide("a-newer-token")
		Expect(fleetcluster("import")).To(And(HaveField("Code", 2), HaveField("Stderr", ContainSubstring("would change its config"))))

		provide(firstToken)
		Expect(fleetcluster("import", "-n=default").Stderr).To(ContainSubstring("add default to the annotation fleetcluster.dev/allowed-namespaces"))
		Expect(fleetcluster("import", "--apply").Stderr).To(ContainSubstring("capi2argo may still manage it"))
		c.becomesReady()

		provide("a-newer-token")
		Eventually(c.token).Should(Equal("a-newer-token"))
	})

	It("skips the same Secrets with and without --apply, and prints what others wrote as text", func() {
		const hostile = "a\x1b[2J\u202e"
		ownedBy := func(kind string) func(*corev1.Secret) {
			return func(secret *corev1.Secret) {
				secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "argoproj.io/v1beta1", Kind: kind, Name: hostile + "\nb", UID: "1"}}
			}
		}
		registerByHand("own", "https://own.fleet.test", ownedBy("ArgoCD"))
		registerByHand("a\u202e", "https://odd.fleet.test", ownedBy("Object"))
		registerByHand("teams", "https://teams.fleet.test", func(secret *corev1.Secret) { secret.Data["namespaces"] = []byte("team-*") })
		Expect(fleetcluster("status", "-A").Stdout).To(And(ContainSubstring(`a\u202e`), Not(ContainSubstring("\u202e"))))

		for _, apply := range []string{"--apply=false", "--apply"} {
			got := fleetcluster("import", "-n", namespace, apply)

			Expect(got.Code).To(Equal(2))
			Expect(got.Stderr).To(And(ContainSubstring("2 skipped"), ContainSubstring("ArgoCD resource"), ContainSubstring("list the exact names")))
			Expect(got.Stdout + got.Stderr).NotTo(MatchRegexp("[\x1b\u202e]"))
			var printed v1alpha1.FleetCluster
			Expect(yaml.UnmarshalStrict([]byte(got.Stdout), &printed)).To(Succeed())
			Expect(printed.Spec.Name).To(Equal("a\u202e"))
		}
	})

	It("can look before the operator is installed", func() {
		bare := startControlPlane()
		Expect(bare.CreateNamespace(ctx, "argocd")).To(Succeed())
		applyWithToken("prod")
		Expect(bare.Apply(ctx, kubectl("get", "secret/cluster-prod", "-n=argocd", "-o=yaml"))).To(Succeed())

		Expect(fleetcluster("import", "--kubeconfig", bare.Kubeconfig)).To(And(HaveField("Code", 0), HaveField("Stdout", ContainSubstring("kind: FleetCluster"))))
		Expect(fleetcluster("import", "--kubeconfig", bare.Kubeconfig, "--apply").Stderr).To(ContainSubstring("install the operator"))
	})

	DescribeTable("names the fix for bad input",
		func(fix string, args ...string) {
			applyWithToken("prod")
			before := versions()
			Expect(fleetcluster(append([]string{"import", "--apply"}, args...)...)).To(And(HaveField("Code", Not(BeZero())), HaveField("Stderr", ContainSubstring(fix))))
			Expect(versions()).To(Equal(before))
		},
		Entry("an unknown cluster", "leave out the names", "prod", "prdo"),
		Entry("a namespace without Argo CD", "set --argocd-namespace", "--argocd-namespace=argo"),
		Entry("a namespace that does not exist", "pick another --namespace", "-n=nowhere"),
	)
})
