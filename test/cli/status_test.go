package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/cli/status"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// provide writes a source Secret as Cluster API does.
func provide(secret, cluster, token string) {
	GinkgoHelper()
	Expect(hub.Apply(ctx, fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {namespace: %s, name: %s}
stringData:
  value: |
    clusters: [{name: c, cluster: {server: "https://%s.fleet.test"}}]
    users: [{name: u, user: {token: %s}}]
    contexts: [{name: c, context: {cluster: c, user: u}}]
`, namespace, secret, cluster, token))).To(Succeed())
}

// declare creates a FleetCluster whose source shares its name.
func declare(name, deletionPolicy string) {
	GinkgoHelper()
	Expect(hub.Apply(ctx, fmt.Sprintf(`
apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata: {namespace: %s, name: %s}
spec: {secretRef: {name: %[2]s}, deletionPolicy: %s}
`, namespace, name, deletionPolicy))).To(Succeed())
}

func register(name, deletionPolicy string) {
	GinkgoHelper()
	provide(name, name, token)
	declare(name, deletionPolicy)
	becomesReady(namespace, name)
}

const explained = `
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %[1]s, name: prod}, data: {a.yaml: "{cluster: {name: prod-eu}, themes: {env: prod, tier: gold}}"}}
---
apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata: {namespace: %[1]s, name: prod, labels: {shop: "yes"}}
spec: {secretRef: {name: prod}, inventoryRef: {name: prod}, labels: {themes.env: dev}, protected: true, deletionPolicy: Orphan}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: argocd, name: shop}
spec:
  generators: [{clusters: {selector: {matchLabels: {shop: "yes"}}}}]
  template: {metadata: {name: "shop-{{name}}"}, spec: {destination: {server: "{{server}}"}}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {namespace: argocd, name: by-hand}, spec: {destination: {name: prod-eu}}}
`

var _ = Describe("fleetcluster status", func() {
	report := func(args ...string) (report status.Report) {
		GinkgoHelper()
		got := fleetcluster(append([]string{"status"}, args...)...)
		Expect(got.Code).To(BeZero())
		Expect(got.Stdout).NotTo(ContainSubstring(token))
		Expect(yaml.UnmarshalStrict([]byte(got.Stdout), &report)).To(Succeed())
		return report
	}

	It("shows the worst first, with its fix", func() {
		register("a-good", "Delete")
		declare("b-bad", "Delete")
		kubectl("wait", "--for=condition=Ready=false", "-n", namespace, "fleetcluster/b-bad")

		Expect(fleetcluster("status", "-A").Stdout).To(MatchRegexp(`(?s)^1 of 2 healthy.*b-bad +Unregistered.*a-good +Healthy.*SourceNotFound: .*fix spec.secretRef`))
		Expect(report("-o=json", "-n", namespace).Clusters).To(HaveLen(2))
		Expect(report("-o=yaml")).To(And(
			HaveField("Clusters", BeEmpty()), HaveField("Unmanaged", BeEmpty()), HaveField("Warnings", ConsistOf(ContainSubstring("add --all-namespaces"))),
		))
	})

	It("selects by a label of any origin, and tells a script of a problem", func() {
		register("good", "Delete")
		declare("bad", "Delete")
		kubectl("wait", "--for=condition=Ready=false", "-n", namespace, "fleetcluster/bad")
		kubectl("patch", "-n", namespace, "fleetcluster/good", "--type=merge", "-p=spec: {labels: {env: prod}}")
		becomesReady(namespace, "good")

		Expect(report("-A", "-l=env=prod", "-o=json", "--check").Clusters).To(ConsistOf(HaveField("Name", "good")))
		for args, code := range map[string]int{"-A": 2, "-A -l=env!=prod -o=json": 2, "-A bad": 2, "-A good": 0, "-A absent": 1, "good": 1, "-l=a=b=c": 1} {
			Expect(fleetcluster(append([]string{"status", "--check"}, strings.Fields(args)...)...).Code).To(Equal(code), args)
		}
	})

	It("explains one cluster", func() {
		Expect(hub.InstallStandIns(ctx, testenv.ArgoCDCRDs...)).To(Succeed())
		provide("prod", "prod", token)
		Expect(hub.Apply(ctx, fmt.Sprintf(explained, namespace))).To(Succeed())
		DeferCleanup(kubectl, "delete", "applications,applicationsets", "--all", "--namespace=argocd")
		becomesReady(namespace, "prod")
		kubectl("label", "secrets", "--all", "-n=argocd", "by=hand")
		kubectl("label", "-n", namespace, "fleetcluster/prod", "shop-")
		kubectl("wait", "--for=condition=Stalled", "-n", namespace, "fleetcluster/prod")

		got := fleetcluster("status", "prod-eu", "-n", namespace)
		Expect(got.Stdout).To(And(
			MatchRegexp(`State: +Held`), MatchRegexp(`Source: +Secret `+namespace+`/prod\n`), MatchRegexp(`Login: +Token`),
			MatchRegexp(`themes.env=dev +spec.labels, over inventory`), MatchRegexp(`themes.tier=gold +inventory`), MatchRegexp(`by=hand +not declared`),
			MatchRegexp(`shop=yes +metadata.labels; kept while the removal waits`), MatchRegexp(`Removal \S+ \(Protected\):\n  - label shop is dropped`),
			ContainSubstring("ApplicationSets:\n  shop\n"), MatchRegexp(`by-hand +its workloads outlive it`), Not(ContainSubstring(token)),
		))
		var detail status.Detail
		Expect(yaml.UnmarshalStrict([]byte(fleetcluster("status", "prod", "-A", "-o=json").Stdout), &detail)).To(Succeed())
		Expect(detail).To(And(HaveField("ArgoCDName", "prod-eu"), HaveField("ApplicationSets", ConsistOf("shop"))))
	})

	It("lists the clusters that nothing manages, and its advice works", func() {
		registerWithToken("manual")
		registerByHand("odd", "https://me:"+token+"@odd.fleet.test", "{}")
		register("left", "Orphan")
		kubectl("delete", "-n", namespace, "fleetcluster/left")
		register("forced", "Delete")
		// A running operator would win the race against a forced deletion, so the Secret is put back as that would leave it.
		secret := kubectl("get", "-n", namespace, "fleetcluster/forced", "-o=jsonpath={.status.argocdSecretRef.name}")
		manifest := kubectl("get", "-n=argocd", "secret", secret, "-o=yaml")
		kubectl("delete", "-n", namespace, "fleetcluster/forced")
		Expect(hub.Apply(ctx, manifest)).To(Succeed())

		unmanaged := func(name string, origin status.Origin, advice string) OmegaMatcher {
			return And(HaveField("Name", name), HaveField("Origin", origin), HaveField("Message", ContainSubstring(advice)))
		}
		Expect(report("-A", "-o=json").Unmanaged).To(ConsistOf(
			unmanaged("manual", status.Foreign, "fleetcluster import cluster-manual"),
			unmanaged("odd", status.Foreign, "fleetcluster import cluster-odd"),
			unmanaged("left", status.Orphaned, namespace+"/left"),
			unmanaged("forced", status.Abandoned, namespace+"/forced"),
		))
		Expect(fleetcluster("status").Stdout).To(And(MatchRegexp(`argocd/cluster-manual +manual`), Not(ContainSubstring(token))))

		Expect(fleetcluster("import", "cluster-manual", "-n", namespace, "--apply")).To(And(
			HaveField("Code", 0), HaveField("Stderr", ContainSubstring("a restore from Git would lose them: "+namespace+"/manual-credentials")),
		))
		declare("left", "Delete")
		declare("forced", "Delete")
		becomesReady(namespace, "manual", "left", "forced")
		Expect(report("-A", "-o=json").Unmanaged).To(ConsistOf(HaveField("Name", "odd")))
	})

	It("serves a user who may only list the FleetClusters of one namespace", func() {
		register("prod", "Delete")
		tenant := testenv.Account{Namespace: namespace, Name: "tenant"}
		kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		Expect(os.WriteFile(kubeconfig, must(hub.TokenKubeconfig(must(hub.Token(ctx, tenant)))), 0o600)).To(Succeed())
		kubectl("create", "role", "viewer", "-n", namespace, "--verb=list", "--resource=fleetclusters")
		kubectl("create", "rolebinding", "viewer", "-n", namespace, "--role=viewer", "--user="+tenant.User())

		Eventually(fleetcluster).WithArguments("status", "--kubeconfig", kubeconfig, "-n", namespace).Should(And(
			HaveField("Code", 0), HaveField("Stdout", MatchRegexp(`prod +Healthy`)), HaveField("Stderr", ContainSubstring("may not list Secrets in namespace argocd")),
		))
		Expect(fleetcluster("status", "--kubeconfig", kubeconfig, "-A")).To(And(HaveField("Code", 1), HaveField("Stderr", ContainSubstring("--namespace"))))
	})
})
