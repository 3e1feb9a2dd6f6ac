package e2e_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// plannedSet is an ApplicationSet of one of the kinds that plan handles.
type plannedSet struct {
	name, generators string
	// suffix ends the names of its Applications.
	suffix string
	// more is added to the spec.
	more string
	// keepsWorkloads leaves the resources finalizer out of the template.
	keepsWorkloads bool
}

const (
	inProd = `{clusters: {selector: {matchLabels: {env: prod}}}}`
	anyEnv = `{clusters: {selector: {matchExpressions: [{key: env, operator: Exists}]}}}`
	tiers  = `{list: {elements: [{tier: gold}, {tier: silver}]}}`
)

var plannedSets = []plannedSet{
	{name: "labels", generators: inProd, suffix: "{{name}}"},
	{name: "expressions", suffix: "{{nameNormalized}}",
		generators: `{clusters: {selector: {matchExpressions: [{key: tier, operator: NotIn, values: [gold]}, {key: workloads.dns, operator: Exists}]}}}`},
	{name: "two", generators: inProd + `, {clusters: {selector: {matchLabels: {env: dev, tier: gold}}}}`, suffix: "{{name}}"},
	{name: "post", suffix: "{{name}}",
		generators: `{clusters: {selector: {matchLabels: {planned: "true"}}}, selector: {matchLabels: {metadata.labels.tier: gold}}}`},
	{name: "values", suffix: "{{name}}",
		generators: `{clusters: {selector: {matchExpressions: [{key: env, operator: Exists}]}, values: {stage: "{{metadata.labels.env}}"}}, ` +
			`selector: {matchExpressions: [{key: values.stage, operator: In, values: [dev]}]}}`},
	{name: "renamed", generators: anyEnv, suffix: "{{metadata.labels.env}}"},
	{name: "go", suffix: "{{ .tier }}-{{ .metadata.labels.env }}", more: "goTemplate: true",
		generators: `{matrix: {generators: [` + anyEnv + `, ` + tiers + `]}, selector: {matchLabels: {tier: gold}}}`},
	{name: "matrix", suffix: "{{tier}}",
		generators: `{matrix: {generators: [` + inProd + `, ` + tiers + `]}, selector: {matchLabels: {metadata.labels.workloads.dns: deployed}}}`},
	{name: "templated", suffix: "{{tier}}",
		generators: `{matrix: {generators: [` + tiers + `, {clusters: {selector: {matchLabels: {tier: "{{tier}}"}}}}]}}`},
	{name: "git", suffix: "{{name}}",
		generators: `{matrix: {generators: [{git: {repoURL: REPO, revision: main, directories: [{path: planned}]}}, ` + inProd + `]}}`},
	{name: "preserved", generators: inProd, suffix: "{{name}}", more: "syncPolicy: {preserveResourcesOnDeletion: true}", keepsWorkloads: true},
	{name: "create-update", generators: inProd, suffix: "{{name}}", more: "syncPolicy: {applicationsSync: create-update}"},
}

// manifest gives each Application a workload of its own name.
func (s plannedSet) manifest() string {
	finalizers := "[resources-finalizer.argocd.argoproj.io/background]"
	if s.keepsWorkloads {
		finalizers = "[]"
	}
	server := map[bool]string{false: "{{server}}", true: "{{ .server }}"}[strings.Contains(s.more, "goTemplate")]
	return strings.ReplaceAll(fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: argocd, name: %[1]s}
spec:
  %[4]s
  generators: [%[2]s]
  template:
    metadata: {name: "%[1]s-%[3]s", finalizers: %[5]s}
    spec:
      project: default
      source: {repoURL: REPO, path: planned, directory: {jsonnet: {tlas: [{name: name, value: "%[1]s-%[3]s"}]}}}
      destination: {server: "%[6]s", namespace: planned}
      syncPolicy: {automated: {prune: true}}
`, s.name, s.generators, s.suffix, s.more, finalizers, server), "REPO", fmt.Sprintf("%q", world.Repo.URL))
}

var _ = It("plan predicts what Argo CD then does, over random changes of labels", func() {
	const rounds = 16
	random := rand.New(rand.NewPCG(1, 2))
	Expect(world.East.CreateNamespace(ctx, "planned")).To(Succeed())
	commit(harness.Files{"planned/main.jsonnet": `function(name) {apiVersion: "v1", kind: "ConfigMap", metadata: {name: name}}`})
	for _, set := range plannedSets {
		Expect(world.Hub.Apply(ctx, set.manifest())).To(Succeed())
	}
	c := newCluster(world.East)
	c.provideCertificate()

	// What plan's words add up to, and the sets that it has seen joined and left.
	applications, workloads, exercised := map[string]bool{}, map[string]bool{}, map[string]bool{}
	var last string
	for round := range rounds {
		manifests := randomLabels(random, c.name)
		By(fmt.Sprintf("round %d:\n%s", round, manifests))
		report, code := runPlan(manifests)
		var deletesApplications, deletesWorkloads bool
		stay := uidsOfWorkloads()
		for _, cluster := range report.Clusters {
			for _, set := range cluster.ApplicationSets {
				Expect(set.Unknown).To(BeEmpty(), set.Name)
				for _, name := range set.Joined {
					applications[name], workloads[name], exercised["joined "+set.Name] = true, true, true
				}
				for _, name := range set.Left {
					exercised["left "+set.Name] = true
					if !strings.Contains(set.Spared, "keeps the Applications") {
						delete(applications, name)
						deletesApplications = true
					}
					if set.DeletesWorkloads {
						deletesWorkloads = true
						delete(workloads, name)
						delete(stay, name)
					}
				}
			}
		}
		switch {
		case deletesWorkloads:
			Expect(code).To(Equal(3))
		case deletesApplications:
			Expect(code).To(Equal(5))
		case manifests != last:
			Expect(code).To(Equal(2))
		default:
			Expect(code).To(BeZero())
		}

		applyAtOnce(c, manifests)
		last = manifests
		Eventually(func(g Gomega) {
			var all argov1.ApplicationList
			g.Expect(hub.List(ctx, &all)).To(Succeed())
			var synced []string
			for _, application := range all.Items {
				g.Expect(application.Operation).To(BeNil())
				g.Expect(application.Status.Sync.Status).To(BeEquivalentTo("Synced"), application.Name)
				synced = append(synced, application.Name)
			}
			g.Expect(synced).To(ConsistOf(slices.Collect(maps.Keys(applications))))
			g.Expect(slices.Collect(maps.Keys(uidsOfWorkloads()))).To(ConsistOf(slices.Collect(maps.Keys(workloads))))
		}).Should(Succeed())
		for name, uid := range stay {
			Expect(uidsOfWorkloads()).To(HaveKeyWithValue(name, uid))
		}
		_, code = runPlan(manifests)
		Expect(code).To(BeZero(), "once applied")
	}

	for _, set := range plannedSets {
		Expect(exercised).To(And(HaveKey("joined "+set.name), HaveKey("left "+set.name)), "the seed must exercise every kind")
	}
})

// randomLabels returns a FleetCluster and its inventory, with a label from each origin that is there or not.
func randomLabels(random *rand.Rand, name string) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	return fmt.Sprintf(`apiVersion: v1
kind: ConfigMap
metadata: {namespace: fleet, name: %[1]s}
data: {cluster.yaml: "workloads: {%[2]s}"}
---
apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata: {namespace: fleet, name: %[1]s, labels: {planned: "true", %[3]s}}
spec: {secretRef: {name: %[1]s}, inventoryRef: {name: %[1]s}, labels: {%[4]s}}
`, name, pick("dns: deployed", "dns: deployed", ""), pick("env: prod", "env: prod", "env: dev", ""), pick("tier: gold", "tier: silver", ""))
}

// applyAtOnce applies manifests while the FleetCluster is suspended. plan compares the ends of a change, and says
// nothing of the moment between two objects' updates.
func applyAtOnce(c *cluster, manifests string) {
	GinkgoHelper()
	if reload(c.manifest()) == nil {
		kubectl("patch", "fleetcluster", c.name, "--namespace=fleet", "--type=merge", `--patch={"spec": {"suspend": true}}`)
		Eventually(func() (*v1alpha1.FleetCluster, error) { fc := c.manifest(); return fc, reload(fc) }).
			Should(Satisfy(func(fc *v1alpha1.FleetCluster) bool { return fc.Status.ObservedGeneration == fc.Generation }))
	}
	Expect(world.Hub.Apply(ctx, manifests)).To(Succeed())
	kubectl("patch", "fleetcluster", c.name, "--namespace=fleet", "--type=merge", `--patch={"spec": {"suspend": null}}`)
	c.becomesReady()
}

func uidsOfWorkloads() map[string]types.UID {
	uids := map[string]types.UID{}
	for _, workload := range must(world.East.Clientset.CoreV1().ConfigMaps("planned").List(ctx, metav1.ListOptions{})).Items {
		uids[workload.Name] = workload.UID
	}
	return uids
}

// planReport is plan's JSON, spelt out as a user's script would read it.
type planReport struct {
	Verdict  string
	Unknown  []string
	Clusters []struct {
		Refusal, Unknown string
		ApplicationSets  []struct {
			Name, Spared, Unknown string
			Joined, Left          []string
			DeletesWorkloads      bool
		}
	}
}

func runPlan(manifests string, flags ...string) (report planReport, code int) {
	GinkgoHelper()
	var stderr bytes.Buffer
	cmd := exec.Command(must(testenv.BuildOperator(ctx)), "plan", "-f", "-", "-o", "json", "--kubeconfig", world.Hub.Kubeconfig, "--allow-loopback-servers")
	cmd.Args = append(cmd.Args, flags...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(manifests), &stderr
	out, _ := cmd.Output() // Most exit codes are not 0.
	Expect(json.Unmarshal(out, &report)).To(Succeed(), stderr.String())
	return report, cmd.ProcessState.ExitCode()
}
