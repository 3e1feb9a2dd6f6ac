package compat_test

import (
	"context"
	"encoding/json"
	"os/exec"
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
	"fleetcluster.dev/fleetcluster/test/upgrade/hubtest"
)

// scenario runs one version on a hub of its own, and adds what it shows to its surface.
type scenario struct {
	surface
	*hubtest.Hub
	servers map[string]string
}

func (s surface) addBehaviour() {
	c := scenario{surface: s, Hub: hubtest.Start(s.tree), servers: map[string]string{}}
	operator := c.Run(s.tree, "--allow-loopback-servers", "--removal-budget=100%", "--removal-delay=0s")
	c.addSet()
	c.addEvents()
	c.addMetrics(operator)
	c.addPlan()
	c.addRemovals()
	c.addStatus(operator)
	c.addImportAndConvert()
}

func (c scenario) server(name string) string {
	if c.servers[name] == "" {
		c.servers[name] = c.NewServer().URL
	}
	return c.servers[name]
}

func (c scenario) provide(name string) {
	c.PutSource(name, c.KubeconfigFor(c.server(name), c.AdminLogin()))
}

func (c scenario) register(name, fields string) {
	GinkgoHelper()
	c.provide(name)
	c.Declare(name, fields)
	c.AwaitReason(name, v1alpha1.ReasonReconciled)
}

// addSet has a set find two clusters, and lose the one that never answered.
func (c scenario) addSet() {
	Expect(c.InstallStandIns(ctx, testenv.ClusterAPICRD)).To(Succeed())
	hubtest.Must(c.Kubectl(ctx, "apply", "--filename="+filepath.Join(c.tree.Dir, "config", "producers", "clusterapi", "rbac.yaml")))
	produce := func(name string, kubeconfig []byte) client.Object {
		source := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: hubtest.Namespace, Name: name + "-kubeconfig"}, Data: map[string][]byte{"value": kubeconfig}}
		Expect(c.Client.Create(ctx, source)).To(Succeed())
		return c.Create(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: fleet, name: ` + name + `},
  status: {initialization: {controlPlaneInitialized: true}}}`)
	}
	produce("found", c.KubeconfigFor(c.server("found"), c.AdminLogin()))
	gone := produce("gone", []byte("no kubeconfig"))
	c.Create("{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetClusterSet, metadata: {namespace: fleet, name: capi}, spec: {source: {preset: ClusterAPI}}}")
	for name, reason := range map[string]string{"found": v1alpha1.ReasonReconciled, "gone": v1alpha1.ReasonSourceInvalid} {
		Eventually(c.Client.Get).WithArguments(ctx, client.ObjectKey{Namespace: hubtest.Namespace, Name: name}, &v1alpha1.FleetCluster{}).Should(Succeed())
		c.AwaitReason(name, reason)
	}
	Expect(c.Client.Delete(ctx, gone)).To(Succeed())
	c.AwaitGone("gone")
}

// addRemovals leaves a cluster held, one draining and one drained.
func (c scenario) addRemovals() {
	const selected = "labels: {lb: deployed}"
	set := c.Create(hubtest.ApplicationSet("lb", hubtest.Selecting("lb: deployed"), ""))
	for name, fields := range map[string]string{"held": "protected: true", "approved": "protected: true", "rejected": "protected: true", "draining": ""} {
		c.register(name, selected+", "+fields)
		c.CreateApplication("lb-"+name, c.server(name), set)
	}
	c.command("plan -f - -n fleet -o json --allow-loopback-servers", "of a change to a protected cluster", hubtest.Manifest("held", "protected: true"))
	c.register("drained", "")
	for name, status := range map[string]metav1.ConditionStatus{"draining": metav1.ConditionFalse, "drained": metav1.ConditionTrue} {
		c.Patch(c.Get(name), "spec: {drain: {active: true}}")
		Eventually(c.Condition).WithArguments(name, v1alpha1.ConditionDrained).Should(HaveField("Status", status))
		c.AwaitReason(name, v1alpha1.ReasonReconciled)
	}
	c.Patch(c.Get("held"), "spec: {labels: null}")
	c.Patch(c.Get("approved"), "spec: {labels: null}")
	c.Delete("rejected")
	for _, name := range []string{"held", "approved", "rejected"} {
		Eventually(func() bool { return c.Get(name).Status.Removal.IsHeld() }).Should(BeTrue(), name)
	}

	c.command("status held -n fleet -o json", "of a held cluster", "")
	c.exitCode("status --check -n fleet", "with --check, of a fleet with a hold", "")
	c.exitCode("approve approved -n fleet", "of a held change", "")
	c.exitCode("approve drained -n fleet", "of a cluster with no hold", "")
	c.exitCode("reject rejected -n fleet", "of a held deletion", "")
	c.exitCode("reject held -n fleet", "of a held change", "")
	c.AwaitReason("approved", v1alpha1.ReasonReconciled)
	c.AwaitGone("rejected")
}

const eventReasons = "Registered Adopted Rotated Updated Unregistered Orphaned ServiceAccountLeft ClusterGone"

func (c scenario) addEvents() {
	c.RegisterByHand("adopted", c.server("adopted"), "fleetcluster.dev/adopt: fleet/adopted")
	c.register("adopted", "")
	c.register("rotated", "")
	c.provide("rotated")
	c.register("updated", "")
	c.Patch(c.Get("updated"), "spec: {labels: {env: prod}}")
	c.register("orphaned", "deletionPolicy: Orphan")
	c.Delete("orphaned")

	// With no source and no account, the operator has no credential to clean up the cluster with.
	c.register("deleted", "auth: {serviceAccount: {}}")
	c.PutSource("deleted", nil)
	Eventually(c.Condition).WithArguments("deleted", v1alpha1.ConditionReady).Should(HaveField("Status", metav1.ConditionFalse))
	account := c.Get("deleted").Status.ServiceAccounts[0]
	Expect(c.Clientset.CoreV1().ServiceAccounts(account.Namespace).Delete(ctx, account.Name, metav1.DeleteOptions{})).To(Succeed())
	c.Delete("deleted")
	c.AwaitGone("deleted")
	c.AwaitGone("orphaned")

	// Other events repeat a reason of Ready, and those are in the Go API.
	reasons, seen := sets.New(strings.Fields(eventReasons)...), sets.New[string]()
	// Running out of time is no error here: the comparison names what is missing.
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 15*time.Second, true, func(context.Context) (bool, error) {
		var events corev1.EventList
		Expect(c.Client.List(ctx, &events, client.InNamespace(hubtest.Namespace))).To(Succeed())
		for _, event := range events.Items {
			seen.Insert(event.Reason)
		}
		return seen.IsSuperset(reasons), nil
	})
	for reason := range reasons.Intersection(seen) {
		c.add("event %s", reason)
	}
}

var (
	metricType  = regexp.MustCompile(`(?m)^# TYPE (fleetcluster_\w+) (\w+)`)
	series      = regexp.MustCompile(`(?m)^(fleetcluster_\w+)\{(.*)\}`)
	seriesLabel = regexp.MustCompile(`(\w+)="`)
	controller  = regexp.MustCompile(`controller="\w+"`)
)

func (c scenario) addMetrics(operator *testenv.Operator) {
	Eventually(c.Condition).WithArguments("updated", v1alpha1.ConditionReachable).Should(HaveField("Status", metav1.ConditionTrue))
	metrics := hubtest.Must(operator.Metrics(ctx))
	for _, metric := range metricType.FindAllStringSubmatch(metrics, -1) {
		c.facts.Insert("metric "+metric[1], "metric "+metric[1]+" is a "+metric[2])
	}
	for _, metric := range series.FindAllStringSubmatch(metrics, -1) {
		for _, label := range seriesLabel.FindAllStringSubmatch(metric[2], -1) {
			c.add("metric %s: label %s", metric[1], label[1])
		}
	}
	for _, label := range controller.FindAllString(metrics, -1) {
		c.add("controller-runtime's metrics: %s", label)
	}
}

// exitCode adds a command's exit code in one situation, and returns what it prints.
func (c scenario) exitCode(line, situation, stdin string) []byte {
	GinkgoHelper()
	args := strings.Fields(line)
	cmd := exec.Command(c.tree.Binary, args...)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), GinkgoWriter
	out, err := cmd.Output()
	Expect(err).To(Or(Succeed(), BeAssignableToTypeOf(&exec.ExitError{})))
	GinkgoWriter.Printf("%s %s: exit code %d\n", args[0], situation, cmd.ProcessState.ExitCode())
	c.add("%s %s: exit code %d", args[0], situation, cmd.ProcessState.ExitCode())
	return out
}

// command also adds the shape of the JSON or YAML that it prints.
func (c scenario) command(line, situation, stdin string) {
	GinkgoHelper()
	out := c.exitCode(line, situation, stdin)
	if strings.Contains(line, "-o json") && len(out) > 0 {
		Expect(json.Valid(out)).To(BeTrue(), "%s printed %s", line, out)
	}
	for text := range strings.SplitSeq(string(out), "---\n") {
		var document map[string]any
		Expect(yaml.Unmarshal([]byte(text), &document)).To(Succeed())
		c.addJSON(strings.Fields(line)[0]+": ", "", document)
	}
}

func (c scenario) addPlan() {
	const (
		plan   = "plan -f - -n fleet -o json --allow-loopback-servers"
		labels = "labels: {dns: deployed, ntp: deployed, zone: a}"
		git    = `{git: {repoURL: "file:///fleet", files: [{path: "{{metadata.labels.zone}}.yaml"}]}}`
	)
	c.register("planned", labels)
	c.register("kept", "deletionPolicy: Orphan")
	c.RegisterByHand("offered", c.server("offered"), "fleetcluster.dev/adopt: fleet/offered")
	c.provide("offered")
	c.Create(hubtest.ApplicationSet("dns", hubtest.Selecting("dns: deployed"), ""))
	c.Create(hubtest.ApplicationSet("web", hubtest.Selecting("web: deployed"), ""))
	c.Create(hubtest.ApplicationSet("ntp", hubtest.Selecting("ntp: deployed"), "syncPolicy: {preserveResourcesOnDeletion: true}"))
	c.Create(hubtest.ApplicationSet("zones", "{matrix: {generators: ["+hubtest.Selecting("dns: deployed")+", "+git+"]}}", ""))
	c.Create(hubtest.ApplicationSet("files", `{git: {repoURL: "file:///fleet", files: [{path: a.yaml}]}}`, ""))
	relabelled := func(old, replacement string) string {
		return hubtest.Manifest("planned", strings.Replace(labels, old, replacement, 1))
	}

	c.command(plan, "of no change", hubtest.Manifest("planned", labels))
	c.command(plan, "of a change that spares workloads", relabelled("ntp", "web"))
	c.command(plan, "of a change that deletes workloads", relabelled("dns", "other"))
	c.command(plan, "of a change that depends on Git", relabelled("zone: a", "zone: b"))
	c.command(plan, "of a cluster whose source is to come", hubtest.Manifest("next", ""))
	c.command(plan, "of an adoption", hubtest.Manifest("offered", ""))
	c.command(plan+" --prune", "of deletions", hubtest.Manifest("planned", labels))
	c.command(plan, "of a wider selector", hubtest.ApplicationSet("web", hubtest.Selecting("zone: a"), ""))
	c.command(plan, "of an edited Git generator", hubtest.ApplicationSet("files", `{git: {repoURL: "file:///fleet", files: [{path: b.yaml}]}}`, ""))
	c.command(plan, "of a refused change", hubtest.Manifest("planned", labels+", auth: {gcp: {}}"))
	c.command("plan -f - -n fleet -o json", "without the operator's flags", hubtest.Manifest("planned", labels+", auth: {gcp: {}}"))
	c.command(plan, "of no input", "")
}

func (c scenario) addStatus(operator *testenv.Operator) {
	c.register("abandoned", "")
	c.register("suspended", "")
	c.Patch(c.Get("suspended"), "spec: {suspend: true}")
	c.register("not-ready", "")
	c.Patch(c.Get("not-ready"), "spec: {inventoryRef: {name: absent}}")
	c.AwaitReason("not-ready", v1alpha1.ReasonInventoryInvalid)
	c.Declare("unregistered", "")
	c.AwaitReason("unregistered", v1alpha1.ReasonSourceNotFound)
	c.AwaitReason("suspended", v1alpha1.ReasonReconciled)

	// The other states take time, or an operator that is down.
	Expect(operator.Stop()).To(Succeed())
	c.Patch(c.Get("abandoned"), "metadata: {finalizers: null}")
	c.Delete("abandoned")
	days := func(n int) *metav1.Time { return new(metav1.NewTime(time.Now().AddDate(0, 0, n))) }
	for name, status := range map[string]v1alpha1.FleetClusterStatus{
		"pending":  {},
		"expired":  {CredentialsExpireAt: days(-1)},
		"expiring": {CredentialsExpireAt: days(1), LastRotationTime: days(-100)},
		"unreachable": {Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionReachable, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonTimeout, LastTransitionTime: *days(0)},
		}},
	} {
		c.Declare(name, "")
		fc := c.Get(name)
		fc.Status = status
		Expect(c.Client.Status().Update(ctx, fc)).To(Succeed())
	}
	c.RegisterByHand("foreign", c.server("foreign"), "")

	c.command("status --all-namespaces -o json", "of a fleet with problems", "")
	c.command("status -n default -o json", "of an empty namespace", "")
	c.command("status --no-such-flag", "with an unknown flag", "")
}

func (c scenario) addImportAndConvert() {
	c.command("import -n fleet foreign --show-credentials", "of one cluster", "")
	Expect(c.CreateNamespace(ctx, "argocd-second")).To(Succeed())
	c.Create(`{apiVersion: v1, kind: Secret, metadata: {namespace: argocd-second, name: second, labels: {argocd.argoproj.io/secret-type: cluster}},
  stringData: {name: second, server: "` + c.server("second") + `", config: '{"bearerToken": "unused"}'}}`)
	c.command("import -n fleet --argocd-namespace argocd-second", "from another Argo CD", "")
	c.command("import -n fleet absent", "of an unknown cluster", "")
	c.RegisterByHand("twin", c.server("foreign"), "")
	c.command("import -n fleet foreign", "with a skipped cluster", "")

	kubeconfig := string(c.KubeconfigFor(c.server("converted"), c.AdminLogin()))
	c.command("convert - --name prod --label env=prod --allow-loopback-servers", "of a kubeconfig", kubeconfig)
	c.command("convert - --name prod", "of a refused kubeconfig", kubeconfig)
}
