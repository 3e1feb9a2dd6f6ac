package controllers_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/status"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("fleetcluster status, of a held commit", func() {
	var prod, dev []*cluster
	// declare puts all labels in the inventory, where no label selector of the API server sees them.
	declare := func(c *cluster, workloads string) {
		GinkgoHelper()
		env, _, _ := strings.Cut(c.name, "-")
		c.provideInventory(fmt.Sprintf("{themes: {env: %s}, workloads: {%s}}", env, workloads))
	}
	const all, withoutDNS, withoutLogs = "dns: v1, logs: v1", "logs: v1", "dns: v1"
	commit := func(workloads string, clusters ...*cluster) {
		GinkgoHelper()
		for _, c := range clusters {
			declare(c, workloads)
		}
		eachReports(v1alpha1.ReasonRemovalHeld, clusters)
	}
	register := func(names ...string) (clusters []*cluster) {
		GinkgoHelper()
		for _, name := range names {
			c := clusterNamed(name)
			declare(c, all)
			c.register(withInventory)
			clusters = append(clusters, c)
		}
		return clusters
	}

	BeforeEach(func() {
		installArgoCRDs()
		for _, name := range []string{"dns", "logs"} {
			createDeployingSet(name, "{matchLabels: {workloads."+name+": v1}}")
		}
		startGuardingOperator("--removal-budget=10%", "--removal-delay=0s")
		prod = register("prod-eu", "prod-us", "prod-ap", "prod-sa")
		dev = register("dev-eu", "dev-us")

		By("spending the budget")
		declare(dev[0], withoutLogs)
		Eventually(dev[0].labels).ShouldNot(HaveKey("workloads.logs"))
	})

	It("shows it once, and its command approves exactly what is shown", func() {
		commit(withoutDNS, prod...)
		got := fleetcluster("status", "-A", "--check")
		Expect(got.Code).To(Equal(2))
		Expect(got.Stdout).To(And(HavePrefix("2 of 6 healthy, 4 Held\n"), MatchRegexp(strings.ReplaceAll(`Healthy .*

Held since \d\d:\d\d UTC \(\d+s ago\), as more clusters have a removal at once than the budget allows.
The budget of the Argo CD in argocd is 1 cluster \(10%\) in 60m: 1 spent, 4 held.
  prod \(4 clusters\):
    - label workloads.dns is dropped
    ! dns-<cluster> \(its workloads are deleted\)
    # NS/prod-ap, NS/prod-eu, NS/prod-sa, NS/prod-us
To keep the clusters as they are, revert the change. To let it through:
  fleetcluster approve -n NS --id \w+
$`, "NS", namespace))))

		By("refusing once another cluster has joined, or a change has become another")
		stale := printedCommand("approve", "status", "-A")
		commit(withoutLogs, dev[1])
		Expect(paste(stale)).To(And(HaveField("Code", 1), HaveField("Stderr", ContainSubstring("changed since it was shown"))))
		stale = printedCommand("approve", "status", "-A")
		declare(prod[0], withoutLogs)
		Eventually(prod[0].get).Should(HaveField("Status.Removal.KeptLabels", HaveKey("workloads.logs")))
		Expect(paste(stale).Code).To(Equal(1))
		var report status.Report
		Expect(yaml.UnmarshalStrict([]byte(fleetcluster("status", "-A", "-o=json").Stdout), &report)).To(Succeed())
		Expect(report.Holds).To(ConsistOf(And(
			HaveField("Budget.Held", 5), HaveField("Groups", ConsistOf(HaveField("Clusters", HaveLen(2)), HaveField("Clusters", HaveLen(3)))),
		)))

		By("keeping the selector, the name and the hub that status was given")
		ofOne := printedCommand("approve", "status", prod[0].name, "-A", "--context=envtest")
		Expect(ofOne).To(HaveSuffix(" --context=envtest"))
		Expect(paste(ofOne).Code).To(BeZero())
		prod[0].becomesReady()
		Expect(paste(printedCommand("approve", "status", "-A", "-l", "themes.env in (prod),!frozen")).Code).To(BeZero())
		eachReports(v1alpha1.ReasonReconciled, prod)
		Expect(dev[1].get().Annotations).NotTo(HaveKey(v1alpha1.ApproveRemovalAnnotation))
	})

	It("keeps the clusters of a held deletion with its other command, and selects by any label", func() {
		commit(withoutDNS, dev[1])
		for _, c := range prod {
			c.delete()
		}
		eachReports(v1alpha1.ReasonRemovalHeld, prod)
		change := printedCommand("approve", "status", "-A", "-l=themes.env=dev")
		Expect(paste(strings.Replace(change, "approve", "reject", 1)).Stderr).To(ContainSubstring("revert it"))

		By("refusing a selector for a user who cannot tell what it matches")
		expectingForbidden = true
		tenant := testenv.Account{Namespace: namespace, Name: "tenant"}
		loggedIn := loggedInAs(tenant)
		kubectl("create", "role", "tenant", "-n", namespace, "--verb=list,patch", "--resource=fleetclusters")
		kubectl("create", "rolebinding", "tenant", "-n", namespace, "--role=tenant", "--user="+tenant.User())
		Eventually(run).WithArguments("status", loggedIn).Should(ContainSubstring("is 10% of the clusters in 60m: 5 held.\n"))
		Expect(errorOf(run("approve", loggedIn, "-l=themes.env!=prod"))).To(MatchError(ContainSubstring("not known whether --selector matches")))
		kubectl("create", "role", "files", "-n", namespace, "--verb=list", "--resource=configmaps")
		kubectl("create", "rolebinding", "files", "-n", namespace, "--role=files", "--user="+tenant.User())
		Eventually(run).WithArguments("approve", loggedIn, "-l=themes.env=staging").Should(ContainSubstring("No removal is held"))
		// Only a Secret, which this user cannot read, would show a label that someone has added by hand.
		Expect(errorOf(run("approve", loggedIn, "-l=!frozen"))).To(MatchError(ContainSubstring("not known whether --selector matches")))

		Expect(run("reject", "-l=themes.env=dev")).To(ContainSubstring("No deletion is held"))
		Expect(paste(printedCommand("reject", "status", "-A")).Code).To(BeZero())
		for _, c := range prod {
			c.disappears()
		}
		Expect(registrations()).To(HaveLen(6))

		Expect(run("approve", "-l=themes.env!=dev")).To(ContainSubstring("No removal is held"))
		Expect(run("approve", "-l=themes.env=dev,workloads.dns")).To(HaveSuffix("Approved " + dev[1].key().String() + ".\n"))
	})

	It("stops a wait at once, unless a revert or an approval is on its way, and hides no other problem", func() {
		c := prod[0]
		commit(withoutDNS, c)
		c.removeSource()
		Eventually(fleetcluster).WithArguments("status", "-A").Should(HaveField("Stdout", MatchRegexp(`\n  Also: source Secret \S+ does not exist`)))
		Expect(run("status", c.name)).To(MatchRegexp(`(?s)State: +Held since [^\n]*: more clusters have a removal.*Also: source Secret`))
		Expect(errorOf(run("status", "--wait=1h"))).To(MatchError(ContainSubstring("Stopped waiting: the removal of " + c.key().String())))

		stopOperator()
		declare(c, all)
		Expect(errorOf(run("status", "--wait=1ms"))).To(MatchError(ContainSubstring("Not settled after")))
		declare(c, withoutDNS)
		Expect(errorOf(run("status", "--wait=1ms"))).To(MatchError(ContainSubstring("Stopped waiting")))
		c.approve()
		Expect(errorOf(run("status", "--wait=1ms"))).To(MatchError(ContainSubstring("Not settled after")))
	})
})
