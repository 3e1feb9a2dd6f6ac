package controllers_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/status"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("fleetcluster status --check", func() {
	check := func(args ...string) testenv.Result {
		GinkgoHelper()
		return fleetcluster(append([]string{"status", "--check"}, args...)...)
	}
	passes := HaveField("Code", 0)
	failsWith := func(pattern string) OmegaMatcher {
		return And(HaveField("Code", 2), HaveField("Stdout", MatchRegexp(pattern)))
	}
	inProd := withLabels(specLabels{"env": "prod"})

	It("fails on a set that cannot see its kind, where that may bear on what is selected", func() {
		set := createSet(capiSource, "template: {metadata: {labels: {env: dev}}}")
		set.reports(v1alpha1.ReasonKindNotFound)
		Expect(check("-n", namespace)).To(failsWith(
			`(?s)^No FleetClusters; 1 FleetClusterSet not ready\n.*` + set.GetName() + ` +Failing .*KindNotFound since `))
		var report status.Report
		Expect(yaml.UnmarshalStrict([]byte(check("-A", "-o=yaml").Stdout), &report)).To(Succeed())
		Expect(report.Sets).To(ConsistOf(HaveField("Problems", ConsistOf(HaveField("Reason", v1alpha1.ReasonKindNotFound)))))
		Expect(check("-n=default")).To(passes)
		Expect(check("-A", set.GetName())).To(And(HaveField("Code", 1), HaveField("Stderr", ContainSubstring("-l fleetcluster.dev/set="))))

		c := registeredCluster(withLabels(specLabels{"env": "prod", "region": "eu"}))
		Expect(check("-A", "--wait=1ms")).To(And(HaveField("Code", 2), HaveField("Stderr", ContainSubstring("1ms: FleetClusterSet "+set.id()))))
		Expect(check("-A", "-l=region=eu")).To(failsWith("KindNotFound"))
		Expect(check("-A", "-l=env=prod")).To(passes)
		Expect(check("-A", c.name)).To(passes)
	})

	It("fails on a cluster that a set cannot make, and on a set that the operator has not seen", func() {
		capiKind.install()
		set := createSet(capiSource, "labelsFrom: {env: .spec.env}")
		clusterNamed("prod").producedByCAPI("spec: {env: prod}")
		set.counts(1, 1, 0)
		Expect(check("-A")).To(And(passes, HaveField("Stdout", MatchRegexp(set.GetName()+` +Healthy +1 +1 +0\n`))))

		lacking := clusterNamed("lacking")
		object := lacking.producedByCAPI()
		set.reportsFor(lacking, v1alpha1.ReasonValueMissing)
		Expect(check("-A", "-l=env=prod")).To(failsWith(`ValueMissing since .*/lacking: `))

		By("leaving out a cluster that is known not to match")
		patch(object, "spec: {env: dev}")
		lacking.isDiscovered()
		lacking.provideAs("value", secretData{"kubeconfig": []byte("{")})
		set.reportsFor(lacking, v1alpha1.ReasonSourceInvalid)
		Expect(check("-A")).To(failsWith(`(?s)Failing.*SourceInvalid`))
		Expect(check("-A", "-l=env=prod")).To(passes)

		stopOperator()
		patch(set.Object, "spec: {copyLabels: [team]}")
		Expect(check("-A", "prod")).To(failsWith(`State: +Pending since .*: FleetClusterSet \S+ the operator has not reported`))
	})

	It("calls a set Held if that is all that its clusters are", func() {
		installArgoCRDs()
		capiKind.install()
		createDeployingSet("dns", "{matchLabels: {dns: v1}}")
		startGuardingOperator("--removal-budget=0")
		set := createSet(capiSource, "copyLabels: [dns]")
		c := newCluster()
		object := c.producedByCAPI("metadata: {labels: {dns: v1}}")
		c.isDiscovered()
		patch(object, "metadata: {labels: {dns: null}}")
		set.reportsFor(c, v1alpha1.ReasonRemovalHeld)
		Expect(check("-A")).To(failsWith(set.GetName() + ` +Held `))
	})

	It("fails for a user who may not list sets, or cannot tell what a selector matches", func() {
		expectingForbidden = true
		c := newCluster()
		c.provideInventory("themes: {env: prod}")
		c.register(withInventory, inProd)
		viewer := testenv.Account{Namespace: namespace, Name: "viewer"}
		loggedIn := loggedInAs(viewer)
		allow := func(resource string) {
			kubectl("create", "role", resource, "-n", namespace, "--verb=list", "--resource="+resource)
			kubectl("create", "rolebinding", resource, "-n", namespace, "--role="+resource, "--user="+viewer.User())
		}
		allow("fleetclusters")
		Eventually(check).WithArguments(loggedIn, "-n", namespace).Should(failsWith(`(?s)^1 of 1 healthy; not everything.*may not list FleetClusterSets`))
		Expect(check(loggedIn, "-n", namespace, c.name)).To(passes)

		allow("fleetclustersets")
		Eventually(check).WithArguments(loggedIn, "-n", namespace, "-l=env=prod").Should(passes)
		Expect(check(loggedIn, "-n", namespace, "-l=themes.env!=prod")).To(failsWith("not known whether --selector matches"))
		allow("configmaps")
		Eventually(check).WithArguments(loggedIn, "-n", namespace, "-l=themes.env=prod").Should(passes)
		Expect(check(loggedIn, "-n", namespace).Stdout).To(HavePrefix("1 of 1 healthy; not everything could be checked\n"))
	})

	It("selects a cluster that Argo CD has never had by its inventory, and names each cluster's Argo CD", func() {
		registeredCluster(withLabels(specLabels{"themes.env": "prod"}))
		Expect(check("-A").Stdout).NotTo(ContainSubstring("ARGOCD"))
		c := newCluster()
		c.provideInventory("themes: {env: prod}")
		c.declare(withInventory, inArgoCD(secondArgoCD))
		c.reports(v1alpha1.ReasonSourceNotFound)
		Expect(check("-A", "-l=themes.env=prod")).To(failsWith(`NAME +ARGOCD +STATE .*\n.* ` + secondArgoCD + ` +Unregistered`))
	})

	It("calls a rejected credential a lockout, and gives the cause as the headline", func() {
		startDiallingOperator()
		c := newFleetCluster()
		c.provideFleetToken("unknown")
		c.declare()
		c.reportsReachable(v1alpha1.ReasonUnauthorized)
		Expect(check("-A")).To(failsWith(`(?s)^0 of 1 healthy, 1 LockedOut\n.*LockedOut since .* ago\): Argo CD is locked out`))
		Expect(check("-A", c.name)).To(And(
			failsWith(`State: +LockedOut since .* ago\): Argo CD is locked out`), HaveField("Stdout", Not(ContainSubstring("matches what is declared"))),
			failsWith(`put a new credential in Secret \S+/`+c.source().Name), failsWith(`\nReachable: +False since `),
		))

		By("giving the command for a cluster in another namespace")
		_, command, _ := strings.Cut(check("-n=default", c.name).Stderr, "run: ")
		Expect(paste(command).Stdout).To(ContainSubstring("LockedOut"))
	})

	It("fails on what a status that stands still does not show", func() {
		labelled := newCluster()
		labelled.provideInventory("themes: {env: prod}")
		labelled.register(withInventory)
		stuck := registeredCluster()
		stuck.holdDeletion()
		stuck.delete()
		Eventually(stuck.get).Should(HaveField("Finalizers", HaveLen(1)))
		Expect(check("-A", stuck.name)).To(failsWith(`State: +NotReady since .* finalizer example.com/hold`))

		stopOperator()
		labelled.provideInventory("themes: {env: dev}")
		Expect(check("-A", labelled.name)).To(failsWith(`does not have what is declared for themes.env`))
		unseen := newCluster()
		unseen.declare()
		Expect(check("-A", unseen.name)).To(failsWith(`State: +Pending since .* has not reported`))
		remove(labelled.secret())
		Expect(check("-A", "--argocd-namespace=other")).To(failsWith(`its Argo CD Secret is gone`))
	})

	It("fails while the operator does not run, or does not watch a cluster", func() {
		c := registeredCluster()
		Expect(check("-A")).To(And(passes, HaveField("Stderr", ContainSubstring("not known whether it runs"))))

		lease := uniqueName("lease")
		deployment := createForSpec(`{apiVersion: apps/v1, kind: Deployment,
  metadata: {namespace: %s, name: operator, labels: {app.kubernetes.io/name: fleetcluster}},
  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [
    {name: manager, image: fleetcluster, args: [controller, --leader-elect, --leader-election-id=%s]}]}}}}`, testenv.OperatorNamespace, lease)
		down := failsWith(`(?s)^1 of 1 healthy; the operator is not running\n.*OperatorNotRunning since .*describe deployment operator`)
		Expect(check("-A")).To(down)
		startOperator(electing(lease)...)
		Expect(check("-A")).To(And(passes, HaveField("Stderr", BeEmpty())))
		stopOperator()
		Expect(check("-A")).To(down)
		Expect(check("-A", c.name)).To(failsWith(`State: +Pending since .*: the operator is not running`))

		By("asking the Deployment about a pod of its own that leads")
		kubectl("patch", "lease", lease, "-n", testenv.OperatorNamespace, "--type=merge", fmt.Sprintf(
			`--patch={"spec": {"holderIdentity": "operator-5d8f-x2k_1", "renewTime": %q}}`, time.Now().UTC().Format(metav1.RFC3339Micro)))
		Expect(check("-A")).To(down)

		patch(deployment, `spec: {template: {spec: {containers: [{name: manager, image: fleetcluster, args: [controller, --watch-namespace=other]}]}}}`)
		Expect(check("-n", namespace)).To(failsWith("no operator watches namespace " + namespace))

		By("going by the Deployment's pods, where its arguments do not tell")
		patch(deployment, `spec: {template: {spec: {containers: [{name: manager, image: fleetcluster,
  args: [controller, "--watch-namespace=$(HIDDEN)", --leader-elect, "--leader-election-id=$(HIDDEN)"]}]}}}`)
		Expect(check("-A")).To(down)
		kubectl("patch", "deployment", "operator", "-n", testenv.OperatorNamespace, "--subresource=status", "--type=merge",
			`--patch={"status": {"replicas": 1, "readyReplicas": 1, "availableReplicas": 1}}`)
		Expect(check("-A")).To(passes)
		patch(deployment, `spec: {template: {spec: {containers: [{name: manager, image: fleetcluster,
  args: [controller, --leader-elect, --leader-election-id=`+lease+`]}]}}}`)
		Expect(check("-A")).To(passes)

		By("going by the Lease that an operator has left behind")
		remove(deployment)
		createForSpec(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: %s, name: fleetcluster},
  spec: {holderIdentity: killed, renewTime: %q}}`, namespace, time.Now().Add(-time.Hour).UTC().Format(metav1.RFC3339Micro))
		Expect(check("-A")).To(failsWith(`OperatorNotRunning since .*\(60m ago\).*install it again`))
	})
})
