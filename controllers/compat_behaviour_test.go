package controllers_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// addBehaviour runs the version on a hub of its own, and adds what it shows.
func (s surface) addBehaviour() {
	startVersion(s.tree, "--allow-loopback-servers", "--removal-budget=100%", "--removal-delay=0s")
	s.addSet()
	s.addEvents()
	s.addMetrics()
	s.addPlan()
	s.addRemovals()
	s.addStatus()
	s.addImportAndConvert()
}

// answering returns a cluster that is Ready and answers.
func answering(name string, edits ...edit) *cluster {
	GinkgoHelper()
	return dialledCluster(name).registerAs(asAdmin(), edits...)
}

// fleetClusterManifest is that of a FleetCluster which reads the Secret of its own name. fields are the rest of its spec.
func fleetClusterManifest(name, fields string) string {
	return fmt.Sprintf(`{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetCluster, metadata: {namespace: %s, name: %s},
  spec: {secretRef: {name: %[2]s}, %s}}`, namespace, name, fields)
}

// addSet has a set find two clusters, and lose the one that never answered.
func (s surface) addSet() {
	Expect(hub.InstallStandIns(ctx, testenv.ClusterAPICRD)).To(Succeed())
	kubectl("apply", "--filename="+filepath.Join(s.tree.Dir, "config", "producers", "clusterapi", "rbac.yaml"))
	found, gone := dialledCluster("found"), clusterNamed("gone")
	found.provideAs("value", kubeconfigFor(found.server, asAdmin()))
	capiKind.produce(found, initialized)
	gone.provideAs("value", secretData{"kubeconfig": []byte("no kubeconfig")})
	object := capiKind.produce(gone, initialized)
	createSet(capiSource)
	found.isDiscovered()
	Eventually(gone.exists).Should(BeTrue())
	gone.reports(v1alpha1.ReasonSourceInvalid)
	remove(object)
	gone.disappears()
}

// addRemovals leaves a cluster held, one draining and one drained.
func (s surface) addRemovals() {
	set := createDeployingSet("lb", "{matchLabels: {lb: deployed}}")
	deployed := func(name string, edits ...edit) *cluster {
		c := answering(name, append(edits, withSpec("labels: {lb: deployed}"))...)
		c.generatedBy(set, synced)
		return c
	}
	held, approved, rejected := deployed("held", protected), deployed("approved", protected), deployed("rejected", protected)
	unfinished := deployed("draining")
	s.command("plan -f - -n fleet -o json --allow-loopback-servers", "of a change to a protected cluster", fleetClusterManifest("held", "protected: true"))
	for c, status := range map[*cluster]metav1.ConditionStatus{unfinished: metav1.ConditionFalse, answering("drained"): metav1.ConditionTrue} {
		c.update(draining())
		Eventually(c.condition).WithArguments(v1alpha1.ConditionDrained).Should(HaveField("Status", status))
		c.becomesReady()
	}
	held.patch("spec: {labels: null}")
	approved.patch("spec: {labels: null}")
	rejected.delete()
	for _, c := range []*cluster{held, approved, rejected} {
		Eventually(func() bool { return c.get().Status.Removal.IsHeld() }).Should(BeTrue(), c.name)
	}

	s.command("status held -n fleet -o json", "of a held cluster", "")
	s.exitCode("status --check -n fleet", "with --check, of a fleet with a hold", "")
	s.exitCode("approve approved -n fleet", "of a held change", "")
	s.exitCode("approve drained -n fleet", "of a cluster with no hold", "")
	s.exitCode("reject rejected -n fleet", "of a held deletion", "")
	s.exitCode("reject held -n fleet", "of a held change", "")
	approved.becomesReady()
	rejected.disappears()
}

const eventReasons = "Registered Adopted Rotated Updated Unregistered Orphaned ServiceAccountLeft ClusterGone"

func (s surface) addEvents() {
	adopted := dialledCluster("adopted")
	adopted.handMade(adopted.offered)
	adopted.registerAs(asAdmin())
	rotated := answering("rotated")
	rotated.provide(kubeconfigFor(rotated.server, asAdmin()))
	answering("updated").patch("spec: {labels: {env: prod}}")
	orphaned := answering("orphaned", orphaning)
	orphaned.delete()

	// With no source and no account, the operator has no credential to clean up the cluster with.
	deleted := answering("deleted", withSpec("auth: {serviceAccount: {}}"))
	deleted.provide(secretData{"kubeconfig": nil})
	Eventually(deleted.condition).WithArguments(v1alpha1.ConditionReady).Should(HaveField("Status", metav1.ConditionFalse))
	account := deleted.get().Status.ServiceAccounts[0]
	Expect(fleet.Clientset.CoreV1().ServiceAccounts(account.Namespace).Delete(ctx, account.Name, metav1.DeleteOptions{})).To(Succeed())
	deleted.delete()
	deleted.disappears()
	orphaned.disappears()

	// Other events repeat a reason of Ready, and those are in the Go API.
	reasons, seen := sets.New(strings.Fields(eventReasons)...), sets.New[string]()
	// Running out of time is no error here: the comparison names what is missing.
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 15*time.Second, true, func(context.Context) (bool, error) {
		var events corev1.EventList
		Expect(k8s.List(ctx, &events, client.InNamespace(namespace))).To(Succeed())
		for _, event := range events.Items {
			seen.Insert(event.Reason)
		}
		return seen.IsSuperset(reasons), nil
	})
	for reason := range reasons.Intersection(seen) {
		s.add("event %s", reason)
	}
}

var (
	metricType      = regexp.MustCompile(`(?m)^# TYPE (fleetcluster_\w+) (\w+)`)
	metricSeries    = regexp.MustCompile(`(?m)^(fleetcluster_\w+)\{(.*)\}`)
	seriesLabel     = regexp.MustCompile(`(\w+)="`)
	controllerLabel = regexp.MustCompile(`controller="\w+"`)
)

func (s surface) addMetrics() {
	Eventually(clusterNamed("updated").condition).WithArguments(v1alpha1.ConditionReachable).Should(HaveField("Status", metav1.ConditionTrue))
	metrics := must(operator.Metrics(ctx))
	for _, metric := range metricType.FindAllStringSubmatch(metrics, -1) {
		s.facts.Insert("metric "+metric[1], "metric "+metric[1]+" is a "+metric[2])
	}
	for _, metric := range metricSeries.FindAllStringSubmatch(metrics, -1) {
		for _, label := range seriesLabel.FindAllStringSubmatch(metric[2], -1) {
			s.add("metric %s: label %s", metric[1], label[1])
		}
	}
	for _, label := range controllerLabel.FindAllString(metrics, -1) {
		s.add("controller-runtime's metrics: %s", label)
	}
}

// exitCode adds a command's exit code in one situation, and returns what it prints.
func (s surface) exitCode(line, situation, stdin string) string {
	GinkgoHelper()
	args := strings.Fields(line)
	cmd := hub.Command(ctx, s.tree.Binary, args...)
	cmd.Stdin = strings.NewReader(stdin)
	got := execute(cmd)
	s.add("%s %s: exit code %d", args[0], situation, got.Code)
	return got.Stdout
}

// command also adds the shape of the JSON or YAML that it prints.
func (s surface) command(line, situation, stdin string) {
	GinkgoHelper()
	out := s.exitCode(line, situation, stdin)
	if strings.Contains(line, "-o json") && len(out) > 0 {
		Expect(json.Valid([]byte(out))).To(BeTrue(), "%s printed %s", line, out)
	}
	for text := range strings.SplitSeq(out, "---\n") {
		var document map[string]any
		Expect(yaml.Unmarshal([]byte(text), &document)).To(Succeed())
		s.addJSON(strings.Fields(line)[0]+": ", "", document)
	}
}

func (s surface) addPlan() {
	const (
		plan   = "plan -f - -n fleet -o json --allow-loopback-servers"
		labels = "labels: {dns: deployed, ntp: deployed, zone: a}"
		git    = `{git: {repoURL: "file:///fleet", files: [{path: "{{metadata.labels.zone}}.yaml"}]}}`
	)
	selecting := func(label string) string { return "{clusters: {selector: {matchLabels: {" + label + "}}}}" }
	answering("planned", withSpec(labels))
	answering("kept", orphaning)
	offered := dialledCluster("offered")
	offered.handMade(offered.offered)
	offered.provide(kubeconfigFor(offered.server, asAdmin()))
	for _, set := range []string{
		deployingSet("dns", selecting("dns: deployed"), ""),
		deployingSet("web", selecting("web: deployed"), ""),
		deployingSet("ntp", selecting("ntp: deployed"), "syncPolicy: {preserveResourcesOnDeletion: true}"),
		deployingSet("zones", "{matrix: {generators: ["+selecting("dns: deployed")+", "+git+"]}}", ""),
		deployingSet("files", `{git: {repoURL: "file:///fleet", files: [{path: a.yaml}]}}`, ""),
	} {
		createForSpec("%s", set)
	}
	relabelled := func(old, replacement string) string {
		return fleetClusterManifest("planned", strings.Replace(labels, old, replacement, 1))
	}

	s.command(plan, "of no change", fleetClusterManifest("planned", labels))
	s.command(plan, "of a change that spares workloads", relabelled("ntp", "web"))
	s.command(plan, "of a change that deletes workloads", relabelled("dns", "other"))
	s.command(plan, "of a change that depends on Git", relabelled("zone: a", "zone: b"))
	s.command(plan, "of a cluster whose source is to come", fleetClusterManifest("next", ""))
	s.command(plan, "of an adoption", fleetClusterManifest("offered", ""))
	s.command(plan+" --prune", "of deletions", fleetClusterManifest("planned", labels))
	s.command(plan, "of a wider selector", deployingSet("web", selecting("zone: a"), ""))
	s.command(plan, "of an edited Git generator", deployingSet("files", `{git: {repoURL: "file:///fleet", files: [{path: b.yaml}]}}`, ""))
	s.command(plan, "of a refused change", fleetClusterManifest("planned", labels+", auth: {gcp: {}}"))
	s.command("plan -f - -n fleet -o json", "without the operator's flags", fleetClusterManifest("planned", labels+", auth: {gcp: {}}"))
	s.command(plan, "of no input", "")
}

func (s surface) addStatus() {
	abandoned := answering("abandoned")
	paused := answering("suspended")
	paused.update(suspended)
	notReady := answering("not-ready")
	notReady.update(withInventory)
	notReady.reports(v1alpha1.ReasonInventoryInvalid)
	unregistered := clusterNamed("unregistered")
	unregistered.declare()
	unregistered.reports(v1alpha1.ReasonSourceNotFound)
	Eventually(paused.condition).WithArguments(v1alpha1.ConditionReady).Should(HaveField("Reason", v1alpha1.ReasonReconciled))

	// The other states take time, or an operator that is down.
	stopOperator()
	remove(abandoned.manifest())
	days := func(n int) *metav1.Time { return new(metav1.NewTime(time.Now().AddDate(0, 0, n))) }
	for name, status := range map[string]v1alpha1.FleetClusterStatus{
		"pending":  {},
		"expired":  {CredentialsExpireAt: days(-1)},
		"expiring": {CredentialsExpireAt: days(1), LastRotationTime: days(-100)},
		"unreachable": {Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionReachable, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonTimeout, LastTransitionTime: *days(0)},
		}},
	} {
		c := clusterNamed(name)
		c.declare()
		fc := c.get()
		fc.Status = status
		Expect(k8s.Status().Update(ctx, fc)).To(Succeed())
	}
	dialledCluster("foreign").handMade()

	s.command("status --all-namespaces -o json", "of a fleet with problems", "")
	s.command("status -n default -o json", "of an empty namespace", "")
	s.exitCode("status --check -n default", "with --check, of an empty namespace", "")
	s.exitCode("status --check -n fleet -l ring=absent", "with --check, of a selector that matches nothing", "")
	s.command("status --no-such-flag", "with an unknown flag", "")
}

func (s surface) addImportAndConvert() {
	s.command("import -n fleet foreign --show-credentials", "of one cluster", "")
	Expect(hub.CreateNamespace(ctx, secondArgoCD)).To(Succeed())
	registerByHand("second", dialledCluster("second").server, func(secret *corev1.Secret) { secret.Namespace = secondArgoCD })
	s.command("import -n fleet --argocd-namespace argocd-second", "from another Argo CD", "")
	s.command("import -n fleet absent", "of an unknown cluster", "")
	registerByHand("twin", string(secretsByName()["foreign"].Data["server"]))
	s.command("import -n fleet foreign", "with a skipped cluster", "")

	kubeconfig := string(kubeconfigFor(dialledCluster("converted").server, asAdmin())["kubeconfig"])
	s.command("convert - --name prod --label env=prod --allow-loopback-servers", "of a kubeconfig", kubeconfig)
	s.command("convert - --name prod", "of a refused kubeconfig", kubeconfig)
}
