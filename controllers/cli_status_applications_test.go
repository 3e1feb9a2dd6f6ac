package controllers_test

import (
	"bytes"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/cli/status"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("fleetcluster status, for a pipeline", func() {
	inSpec := func(args ...string) testenv.Result {
		GinkgoHelper()
		return fleetcluster(append([]string{"status", "-n", namespace}, args...)...)
	}
	failsWith := func(pattern string) OmegaMatcher {
		return And(HaveField("Code", 2), HaveField("Stdout", MatchRegexp(pattern)))
	}
	// reconcile plays Argo CD, which gives an Application a version, and has compared one.
	reconcile := func(c *cluster, application client.Object, version, compared, health string) {
		GinkgoHelper()
		patch(application, fmt.Sprintf(`{spec: {source: {targetRevision: %s}}, status: {health: {status: %s},
  sync: {status: Synced, comparedTo: {source: {targetRevision: %s}, destination: %s}}}}`, version, health, compared, c.byServer()))
	}
	createWebSet := func() client.Object {
		return createDeployingSet("web", "{matchExpressions: [{key: workloads.web, operator: Exists}]}",
			withField("{{metadata.labels.workloads.web}}", "spec", "template", "spec", "source", "targetRevision"))
	}

	It("passes only once a commit has come all the way to healthy Applications", func() {
		installArgoCRDs()
		set := createWebSet()
		c := clusterNamed("prod")
		c.provideInventory("workloads: {web: v1}")
		c.register(withInventory, orphaning)
		Expect(inSpec("--applications", "--check")).To(failsWith(`(?s)prod +Unsettled +1 Missing.*Application web-prod does not exist yet`))
		Expect(inSpec("--applications").Code).To(BeZero())
		Expect(inSpec("--check").Code).To(BeZero())

		application := c.generatedBy(set)
		reconcile(c, application, "v1", "v1", "Healthy")
		Expect(inSpec("--wait=1m")).To(And(HaveField("Code", 0), HaveField("Stdout", MatchRegexp(`prod +Healthy +1 Healthy`))))

		By("failing at each stage of the next commit")
		stopOperator()
		c.provideInventory("workloads: {web: v2}")
		Expect(inSpec("--wait=1ms", "--show=workloads.web")).To(And(
			failsWith(`prod +Pending +1 Healthy +v1 `),
			HaveField("Stderr", MatchRegexp(`(?m)^Not settled after 1ms: .*/prod: Argo CD does not have what is declared for workloads.web yet.*\n$`)),
		))
		startOperator()
		Eventually(c.labels).Should(HaveKeyWithValue("workloads.web", "v2"))
		Expect(inSpec("prod", "--applications", "--check")).To(failsWith(`web-prod +has yet to be updated by its ApplicationSet`))
		reconcile(c, application, "v2", "v1", "Healthy")
		var report status.Report
		Expect(yaml.UnmarshalStrict([]byte(inSpec("--applications", "-o=yaml").Stdout), &report)).To(Succeed())
		Expect(report.Clusters).To(ConsistOf(HaveField("ApplicationCounts", And(HaveField("Settled", 0), HaveField("ByHealth", And(
			HaveLen(1), HaveKeyWithValue(BeEquivalentTo("Unknown"), 1),
		))))))

		By("waiting for the last")
		viewer := testenv.Account{Namespace: namespace, Name: "pipeline"}
		createForSpec(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %s},
  roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: %q}]}`, namespace, viewer.User())
		loggedIn := loggedInAs(viewer)
		Eventually(inSpec).WithArguments(loggedIn).Should(HaveField("Code", 0))
		forgetRequests()
		var progress bytes.Buffer
		waiting := command("status", "-n", namespace, "--wait=1m", loggedIn)
		waiting.Stderr = &progress
		Expect(waiting.Start()).To(Succeed())
		endsALook := func(r testenv.Request) bool { return r.User == viewer.User() && r.Resource == "applicationsets" }
		Eventually(requests).WithArguments(endsALook).ShouldNot(BeEmpty())
		reconcile(c, application, "v2", "v2", "Healthy")
		Expect(waiting.Wait()).To(Succeed())
		Expect(progress.String()).To(MatchRegexp(`^Warning: no Deployment or Lease .*\n$`))
	})

	It("does not pass what it may not read, nor a selector that matches nothing", func() {
		expectingForbidden = true
		installArgoCRDs()
		c := clusterNamed("prod")
		c.register()
		Expect(inSpec("--applications", "--check")).To(And(HaveField("Code", 0), HaveField("Stderr", ContainSubstring("no Application targets"))))
		Expect(inSpec("--check", "-l=ring=none")).To(And(HaveField("Code", 2), HaveField("Stderr", ContainSubstring("matches --selector"))))
		Expect(inSpec("-l=ring=none").Code).To(BeZero())
		Expect(fleetcluster("status", "--applications", "--check", "-n=default").Code).To(Equal(2))

		viewer := testenv.Account{Namespace: namespace, Name: "viewer"}
		loggedIn := loggedInAs(viewer)
		allow := func(in, name, rule string) {
			createForSpec(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: %s, name: %s}, rules: [%s]}`,
				in, namespace+name, rule)
			createForSpec(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: %s, name: %s},
  roleRef: {kind: Role, name: %[2]s}, subjects: [{kind: User, name: %q}]}`, in, namespace+name, viewer.User())
		}
		allow(namespace, "fleet", `{apiGroups: ["*"], resources: [fleetclusters, fleetclustersets], verbs: [list]}`)
		Eventually(inSpec).WithArguments(loggedIn, "--wait=1h", "--show=env").Should(And(
			failsWith(`(?s)Unsettled +not known +not known.*Forbidden: you may not list Applications`),
			HaveField("Stderr", ContainSubstring("Stopped waiting")),
		))

		By("needing only Roles, and Argo CD's Secrets only once a set reads them")
		allow("argocd", "argocd", `{apiGroups: [argoproj.io], resources: ["*"], verbs: [list]}, {apiGroups: [""], resources: [configmaps], verbs: [get]}`)
		Eventually(inSpec).WithArguments(loggedIn, "--applications", "--check").Should(HaveField("Code", 0))
		createWebSet()
		Expect(inSpec(loggedIn, "--applications", "--check")).To(failsWith(`Forbidden: you may not list Secrets`))
	})

	It("shows labels and annotations as text, and none that came from a Secret or holds a credential", func() {
		const role = "private-role"
		createForSpec(`{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: terraform}, stringData: {role: %s}}`, namespace, role)
		createForSpec(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: network}, data: {vpc: vpc-1}}`, namespace)
		c := clusterNamed("prod")
		c.register(withSpec(`labels: {env: prod}, annotations: {owner: "a\e[2Jb"},
  annotationsFrom: [{configMapRef: {name: network}}, {secretRef: {name: terraform}, keys: [role]}]`))
		c.tamper(func(s *corev1.Secret) { s.Annotations["note"] = "log in with " + firstToken })

		const show = "--show=env,owner,absent,role,note,fleetcluster.dev/record"
		Expect(inSpec(show, "--argocd-namespace=other").Stdout).To(
			MatchRegexp(`STATE +env +owner +absent .*\n.* Healthy +prod +a\\x1b\[2Jb +- +\(hidden\) +\(hidden\) +\(hidden\) `))
		for _, args := range [][]string{{"-o=json"}, {"-o=yaml"}, {"prod"}, {"prod", "-o=json"}} {
			Expect(inSpec(append(args, show, "--applications", "--check")...)).To(And(
				HaveField("Code", 0),
				HaveField("Stdout", MatchRegexp(`env"?: +"?prod`)),
				HaveField("Stdout", Not(Or(ContainSubstring(role), ContainSubstring(firstToken), ContainSubstring("\x1b")))),
			))
		}
		Expect(inSpec("--show=workloads.*")).To(And(HaveField("Code", 1), HaveField("Stderr", ContainSubstring("give whole keys"))))
	})
})
