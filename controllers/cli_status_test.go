package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/status"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("fleetcluster status", func() {
	report := func(args ...string) (report status.Report) {
		GinkgoHelper()
		got := fleetcluster(append([]string{"status"}, args...)...)
		Expect(got.Code).To(BeZero())
		Expect(got.Stdout).NotTo(ContainSubstring(firstToken))
		Expect(yaml.UnmarshalStrict([]byte(got.Stdout), &report)).To(Succeed())
		return report
	}

	It("shows the worst first, with its fix", func() {
		clusterNamed("a-good").register()
		bad := clusterNamed("b-bad")
		bad.declare()
		bad.reports(v1alpha1.ReasonSourceNotFound)

		Expect(fleetcluster("status", "-A").Stdout).To(MatchRegexp(`(?s)^1 of 2 healthy.*b-bad +Unregistered.*a-good +Healthy.*SourceNotFound since .* ago\): .*fix spec.secretRef`))
		Expect(report("-o=json", "-n", namespace).Clusters).To(HaveLen(2))
		Expect(report("-o=yaml")).To(And(
			HaveField("Clusters", BeEmpty()), HaveField("Unmanaged", BeEmpty()), HaveField("Warnings", ConsistOf(ContainSubstring("add --all-namespaces"))),
		))
	})

	It("selects by a label of any origin, and tells a script of a problem", func() {
		clusterNamed("good").register(withLabels(specLabels{"env": "prod"}))
		bad := clusterNamed("bad")
		bad.declare()
		bad.reports(v1alpha1.ReasonSourceNotFound)

		Expect(report("-A", "-l=env=prod", "-o=json", "--check").Clusters).To(ConsistOf(HaveField("Name", "good")))
		for args, code := range map[string]int{"-A": 2, "-A -l=env!=prod -o=json": 2, "-A bad": 2, "-A good": 0, "-A absent": 1, "good": 1, "-l=a=b=c": 1} {
			Expect(fleetcluster(append([]string{"status", "--check"}, strings.Fields(args)...)...).Code).To(Equal(code), args)
		}
	})

	It("explains one cluster", func() {
		installArgoCRDs()
		createDeployingSet("shop", `{matchLabels: {shop: "yes"}}`)
		createApplication("{name: prod-eu}", nil, withoutFinalizer, withField("by-hand", "metadata", "name"))
		c := clusterNamed("prod")
		c.provideInventory("{cluster: {name: prod-eu}, themes: {env: prod, tier: gold}}")
		labelled := func(fc *v1alpha1.FleetCluster) { fc.Labels = map[string]string{"shop": "yes"} }
		c.register(labelled, withInventory, withLabels(specLabels{"themes.env": "dev"}), protected, orphaning)
		c.tamper(func(s *corev1.Secret) { s.Labels["by"] = "hand" })
		c.patch("metadata: {labels: null}")
		c.stalls()

		got := fleetcluster("status", "prod-eu", "-n", namespace)
		Expect(got.Stdout).To(And(
			MatchRegexp(`State: +Held`), MatchRegexp(`Source: +Secret `+namespace+`/prod\n`), MatchRegexp(`Login: +Token`),
			MatchRegexp(`themes.env=dev +spec.labels, over inventory`), MatchRegexp(`themes.tier=gold +inventory`), MatchRegexp(`by=hand +not declared`),
			MatchRegexp(`shop=yes +metadata.labels; kept while the removal waits`), MatchRegexp(`Removal \S+ \(Protected\):\n  - label shop is dropped`),
			ContainSubstring("ApplicationSets:\n  shop\n"), MatchRegexp(`by-hand +deleting it keeps its workloads`), Not(ContainSubstring(firstToken)),
		))
		var detail status.Detail
		Expect(yaml.UnmarshalStrict([]byte(fleetcluster("status", "prod", "-A", "-o=json").Stdout), &detail)).To(Succeed())
		Expect(detail).To(And(HaveField("ArgoCDName", "prod-eu"), HaveField("ApplicationSets", ConsistOf("shop"))))
	})

	It("lists the clusters that nothing manages, and its advice works", func() {
		applyWithToken("manual")
		applyByHand("odd", "https://me:"+firstToken+"@odd.fleet.test", "{}")
		left, forced := clusterNamed("left"), clusterNamed("forced")
		left.register(orphaning)
		left.delete()
		left.disappears()
		forced.register()
		// A running operator would win the race against a forced deletion, so the Secret is put back as that would leave it.
		manifest := kubectl("get", "-n=argocd", "secret", forced.secret().Name, "-o=yaml")
		forced.delete()
		forced.disappears()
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
		Expect(fleetcluster("status").Stdout).To(And(MatchRegexp(`argocd/cluster-manual +manual`), Not(ContainSubstring(firstToken))))

		Expect(fleetcluster("import", "cluster-manual", "-n", namespace, "--apply")).To(And(
			HaveField("Code", 0), HaveField("Stderr", ContainSubstring("a restore from Git would lose them: "+namespace+"/manual-credentials")),
		))
		left.declare()
		forced.declare()
		for _, c := range []*cluster{clusterNamed("manual"), left, forced} {
			c.becomesReady()
		}
		Expect(report("-A", "-o=json").Unmanaged).To(ConsistOf(HaveField("Name", "odd")))
	})

	It("serves a user who may only list the FleetClusters of one namespace", func() {
		expectingForbidden = true
		clusterNamed("prod").register()
		tenant := testenv.Account{Namespace: namespace, Name: "tenant"}
		loggedIn := loggedInAs(tenant)
		kubectl("create", "role", "viewer", "-n", namespace, "--verb=list", "--resource=fleetclusters")
		kubectl("create", "rolebinding", "viewer", "-n", namespace, "--role=viewer", "--user="+tenant.User())

		Eventually(fleetcluster).WithArguments("status", loggedIn, "-n", namespace).Should(And(
			HaveField("Code", 0), HaveField("Stdout", MatchRegexp(`prod +Healthy`)), HaveField("Stderr", ContainSubstring("may not list Secrets in namespace argocd")),
		))
		Expect(fleetcluster("status", loggedIn, "-A")).To(And(HaveField("Code", 1), HaveField("Stderr", ContainSubstring("--namespace"))))
	})
})
