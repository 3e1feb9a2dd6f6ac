package cli_test

import (
	"encoding/base64"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("fleetcluster import", func() {
	versions := func() string {
		return kubectl("get", "secrets,fleetclusters", "-A", "-o=jsonpath={.items[*].metadata.resourceVersion}")
	}
	meaning := func() string {
		return kubectl("get", "secrets", "-n=argocd", "-o=jsonpath={range .items[*]}{.metadata.uid}{.metadata.labels}{.metadata.annotations.domain}{.data}{end}")
	}

	It("by default writes nothing, shows no credential, and tells the steps", func() {
		registerWithToken("prod", "env: prod")
		registerByHand("eks", "https://eks.fleet.test", `{"awsAuthConfig": {"clusterName": "eks"}}`)
		before := versions()

		got := fleetcluster("import", "-n", namespace)

		Expect(got.Code).To(BeZero())
		Expect(versions()).To(Equal(before))
		Expect(got.Stdout).To(And(ContainSubstring("env: prod"), ContainSubstring("domain: example.com"), Not(ContainSubstring("kind: Secret"))))
		Expect(got.Stdout + got.Stderr).NotTo(ContainSubstring(token))
		Expect(got.Stderr).To(And(ContainSubstring("needs: --allow-cloud-auth=eks.fleet.test\n"), ContainSubstring("Nothing was written")))
	})

	It("leaves argocdNamespace out, unless the operator's default is another", func() {
		registerWithToken("prod")
		Expect(fleetcluster("import", "-n", namespace).Stdout).To(And(ContainSubstring("kind: FleetCluster"), Not(ContainSubstring("argocdNamespace"))))

		Expect(hub.Apply(ctx, `{apiVersion: apps/v1, kind: Deployment,
  metadata: {namespace: `+namespace+`, name: operator, labels: {app.kubernetes.io/name: fleetcluster}},
  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
    spec: {containers: [{name: manager, image: none, args: [controller, "--argocd-namespace=gitops,argocd"]}]}}}}`)).To(Succeed())
		DeferCleanup(func() { kubectl("delete", "deployment/operator", "-n", namespace) })
		Expect(fleetcluster("import", "-n", namespace).Stdout).To(ContainSubstring("argocdNamespace: argocd"))
	})

	It("finishes an import whose FleetCluster spells the default out", func() {
		registerWithToken("prod")
		spelt := strings.Replace(fleetcluster("import", "-n", namespace).Stdout, "\nspec:\n", "\nspec:\n  argocdNamespace: argocd\n", 1)
		Expect(hub.Apply(ctx, spelt)).To(Succeed())

		Expect(fleetcluster("import", "-n", namespace, "--apply")).To(And(HaveField("Code", 0), HaveField("Stdout", ContainSubstring("argocdNamespace: argocd"))))
		becomesReady(namespace, "prod")
	})

	It("prints, when asked, all that it takes to follow the steps by hand", func() {
		registerWithToken("prod")
		got := fleetcluster("import", "-n", namespace, "--show-credentials")

		Expect(hub.Apply(ctx, got.Stdout)).To(Succeed())
		_, command, _ := strings.Cut(got.Stderr, "to do: kubectl ")
		command, _, _ = strings.Cut(command, "\n")
		kubectl(strings.Fields(command)...)
		becomesReady(namespace, "prod")
	})

	It("with --apply has each kind of cluster adopted unchanged, and then has nothing to do", func() {
		registerWithToken("prod", "env: prod")
		registerByHand("eks", "https://eks.fleet.test", `{"awsAuthConfig": {"clusterName": "eks"}}`)
		registerByHand("in-cluster", "https://kubernetes.default.svc", `{"tlsClientConfig": {"insecure": false}}`)
		before := meaning()

		got := fleetcluster("import", "--apply")
		Expect(got.Code).To(BeZero())
		Expect(got.Stdout + got.Stderr).NotTo(ContainSubstring(token))
		becomesReady("default", "prod", "eks", "in-cluster")
		Expect(meaning()).To(Equal(before))

		before = versions()
		Expect(fleetcluster("import", "--apply")).To(Equal(result{Stderr: "0 imported, 3 already managed, 0 skipped.\n"}))
		Expect(versions()).To(Equal(before))
	})

	It("repeats no step while the operator holds back", func() {
		registerByHand("lax", "https://lax.fleet.test", `{"bearerToken": "t", "tlsClientConfig": {"insecure": true}}`)
		Expect(fleetcluster("import", "-n", namespace, "--apply").Stderr).To(ContainSubstring("needs: --allow-insecure-tls"))
		kubectl("wait", "--for=condition=Ready=false", "-n", namespace, "fleetcluster/lax")
		before := versions()

		Expect(fleetcluster("import", "-n", namespace, "--apply")).To(And(HaveField("Code", 0), HaveField("Stderr", ContainSubstring("All is in place"))))
		Expect(versions()).To(Equal(before))
	})

	It("overwrites nothing, and goes on with the other clusters", func() {
		for _, name := range []string{"clash", "taken", "prod"} {
			registerWithToken(name)
		}
		kubectl("create", "secret", "generic", "clash-credentials", "-n", namespace, "--from-literal=mine=yes")
		declare("taken", "Delete")

		got := fleetcluster("import", "-n", namespace, "--apply")

		Expect(got.Code).To(Equal(2))
		Expect(got.Stderr).To(And(ContainSubstring("holds something else"), ContainSubstring("says something else")))
		becomesReady(namespace, "prod")
		Expect(kubectl("get", "secrets,fleetclusters", "-n", namespace, "-o=jsonpath={.items[*].metadata.name}")).To(Equal("clash-credentials prod-credentials prod taken"))
		Expect(kubectl("get", "secrets", "-n=argocd", "-o=yaml")).NotTo(ContainSubstring("fleetcluster.dev/adopt"))
	})

	It("points a cluster from capi2argo at Cluster API's Secret, if the two agree", func() {
		registerWithToken("capi", `capi-to-argocd/owned: "true"`, "capi-to-argocd/cluster-secret-name: capi-kubeconfig", "capi-to-argocd/cluster-namespace: "+namespace)
		provide("capi-kubeconfig", "capi", "a-newer-token")
		Expect(fleetcluster("import")).To(And(HaveField("Code", 2), HaveField("Stderr", ContainSubstring("would change its config"))))

		provide("capi-kubeconfig", "capi", token)
		Expect(fleetcluster("import", "-n=default").Stderr).To(ContainSubstring("add default to the annotation fleetcluster.dev/allowed-namespaces"))
		Expect(fleetcluster("import", "--apply").Stderr).To(ContainSubstring("capi2argo may still manage it"))
		becomesReady(namespace, "capi")

		provide("capi-kubeconfig", "capi", "a-newer-token")
		Eventually(func() string {
			return string(must(base64.StdEncoding.DecodeString(kubectl("get", "secret/cluster-capi", "-n=argocd", "-o=jsonpath={.data.config}"))))
		}).Should(ContainSubstring("a-newer-token"))
	})

	It("can look before the operator is installed", func() {
		bare := must(testenv.Start(ctx, testenv.Options{}))
		DeferCleanup(bare.Stop)
		Expect(bare.CreateNamespace(ctx, "argocd")).To(Succeed())
		registerWithToken("prod")
		Expect(bare.Apply(ctx, kubectl("get", "secret/cluster-prod", "-n=argocd", "-o=yaml"))).To(Succeed())

		Expect(fleetcluster("import", "--kubeconfig", bare.Kubeconfig)).To(And(HaveField("Code", 0), HaveField("Stdout", ContainSubstring("kind: FleetCluster"))))
		Expect(fleetcluster("import", "--kubeconfig", bare.Kubeconfig, "--apply").Stderr).To(ContainSubstring("install the operator"))
	})

	DescribeTable("names the fix for bad input",
		func(fix string, args ...string) {
			registerWithToken("prod")
			before := versions()
			Expect(fleetcluster(append([]string{"import", "--apply"}, args...)...)).To(And(HaveField("Code", Not(BeZero())), HaveField("Stderr", ContainSubstring(fix))))
			Expect(versions()).To(Equal(before))
		},
		Entry("an unknown cluster", "leave out the names", "prod", "prdo"),
		Entry("a namespace without Argo CD", "set --argocd-namespace", "--argocd-namespace=argo"),
		Entry("a namespace that does not exist", "pick another --namespace", "-n=nowhere"),
	)
})
