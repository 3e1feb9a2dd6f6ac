package controllers_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// addon is an ApplicationSet, for which the spec plays Argo CD. It selects the clusters that have its label, whose value is the version.
type addon struct {
	name, label string
	set         *unstructured.Unstructured
	// generated has the Applications by cluster.
	generated map[*cluster]*addonApplication
}

// createAddon creates a set that selects the label workloads.NAME. Its Applications sync and prune by themselves.
func createAddon(name string, edits ...argoEdit) *addon {
	GinkgoHelper()
	const spec = `{generators: [%[3]s], template: {metadata: {name: "%[1]s-{{name}}"}, spec: {
		project: default,
		source: {repoURL: "https://git.test/addons", path: %[1]s, targetRevision: "{{metadata.labels.%[2]s}}"},
		destination: {server: "{{server}}", namespace: %[1]s},
		syncPolicy: {automated: {prune: true}}}}}`
	label := "workloads." + name
	set := createEdited(edits, argoObject, "ApplicationSet", name, "", fmt.Sprintf(spec, name, label, clustersWith(label)))
	return &addon{name: name, label: label, set: set.(*unstructured.Unstructured), generated: map[*cluster]*addonApplication{}}
}

func clustersWith(label string) string {
	return "{clusters: {selector: {matchExpressions: [{key: " + label + ", operator: Exists}]}}}"
}

// withSetSpec replaces a field of a set's spec, such as template.spec.source, with a value in YAML.
func withSetSpec(path, value string) argoEdit {
	return func(u *unstructured.Unstructured) {
		var parsed any
		Expect(yaml.Unmarshal([]byte(value), &parsed)).To(Succeed())
		withField(parsed, strings.Split("spec."+path, ".")...)(u)
	}
}

var neverPruning = withSetSpec("template.spec.syncPolicy", "{automated: {}}")

// The generators that only Argo CD can evaluate. Each gives the parameter path.basename.
const (
	directoriesInGit  = `{git: {repoURL: "https://git.test/addons", revision: HEAD, directories: [{path: "apps/*"}]}}`
	elementsOfAPlugin = `{plugin: {configMapRef: {name: catalogue}}}`
)

// createOpaqueAddon is createAddon for a matrix of the clusters and such a generator.
func createOpaqueAddon(name, generator string) *addon {
	GinkgoHelper()
	return createAddon(name,
		withSetSpec("generators", "[{matrix: {generators: ["+clustersWith("workloads."+name)+", "+generator+"]}}]"),
		withSetSpec("template.metadata.name", name+"-{{path.basename}}-{{name}}"),
		withSetSpec("template.spec.source.path", "apps/{{path.basename}}"))
}

// render fills the template in from the cluster's Argo CD Secret as it is now.
func (a *addon) render(c *cluster) (name string, spec map[string]any) {
	GinkgoHelper()
	secret := c.secret()
	Expect(secret.Labels).To(HaveKey(a.label), "the set does not select %s", c.name)
	parameters := []string{"{{name}}", string(secret.Data["name"]), "{{server}}", string(secret.Data["server"]), "{{path.basename}}", "main"}
	for key, value := range secret.Labels {
		parameters = append(parameters, "{{metadata.labels."+key+"}}", value)
	}
	for key, value := range secret.Annotations {
		parameters = append(parameters, "{{metadata.annotations."+key+"}}", value)
	}
	template, _, _ := unstructured.NestedMap(a.set.Object, "spec", "template")
	rendered := unstructured.Unstructured{}
	Expect(json.Unmarshal([]byte(strings.NewReplacer(parameters...).Replace(string(must(json.Marshal(template))))), &rendered.Object)).To(Succeed())
	return rendered.GetName(), rendered.Object["spec"].(map[string]any)
}

// generate creates or updates the cluster's Application, as the ApplicationSet controller does. Its status stays as it was.
func (a *addon) generate(c *cluster) *addonApplication {
	GinkgoHelper()
	name, spec := a.render(c)
	if application := a.generated[c]; application != nil {
		application.respecify(spec)
		return application
	}
	a.generated[c] = createAddonApplication(name, spec, a.set)
	return a.generated[c]
}

// deploy is all that Argo CD does once some clusters' Secrets have changed, if it goes well.
func (a *addon) deploy(clusters ...*cluster) {
	GinkgoHelper()
	for _, c := range clusters {
		a.generate(c).syncs(turnsHealthy)
	}
}

// undeploy removes the Application of a cluster that is no longer selected.
func (a *addon) undeploy(c *cluster) {
	GinkgoHelper()
	remove(a.generated[c].object)
	delete(a.generated, c)
}

// addonApplication is an Application, to which the spec gives the statuses that the application controller would.
type addonApplication struct {
	name   string
	object client.Object
	spec   map[string]any
	// deployed is what its last sync has left on the cluster.
	deployed []deployedResource
	children []deployedResource
}

type deployedResource struct {
	Group     string `json:"group,omitempty"`
	Version   string `json:"version"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Status    string `json:"status"`
}

// addonResources are what each version renders, unless its syncOutcome says otherwise.
var addonResources = []deployedResource{
	{Group: "apps", Kind: "Deployment", Namespace: "addon", Name: "server"},
	{Group: "apps", Kind: "StatefulSet", Namespace: "addon", Name: "database"},
	{Kind: "PersistentVolumeClaim", Namespace: "addon", Name: "data"},
	{Kind: "ConfigMap", Namespace: "addon", Name: "settings"},
	{Kind: "Secret", Namespace: "addon", Name: "password"},
}

// syncOutcome is how a sync turns out.
type syncOutcome struct {
	// health is Healthy unless it is given.
	health string
	fails  bool
	// without are the kinds that this version does not render, and so prunes.
	without []string
}

var (
	turnsHealthy     = syncOutcome{}
	staysProgressing = syncOutcome{health: "Progressing"}
	turnsDegraded    = syncOutcome{health: "Degraded"}
	failsToSync      = syncOutcome{fails: true}
)

func prunesKinds(kinds ...string) syncOutcome { return syncOutcome{without: kinds} }

func createAddonApplication(name string, spec map[string]any, set client.Object, edits ...argoEdit) *addonApplication {
	GinkgoHelper()
	edits = append(edits, withField(name, "metadata", "name"), withField(spec, "spec"))
	return &addonApplication{name: name, spec: spec, object: createApplication("{}", set, edits...)}
}

// deploysChild makes this an app of apps from its next sync on. The function that it returns creates the child.
func (a *addonApplication) deploysChild(name string) func() *addonApplication {
	a.children = append(a.children, deployedResource{Group: "argoproj.io", Kind: "Application", Namespace: firstArgoCD, Name: name})
	return func() *addonApplication { return createAddonApplication(name, a.spec, nil, trackedBy(a.object)) }
}

func (a *addonApplication) respecify(spec map[string]any) {
	GinkgoHelper()
	a.spec = spec
	a.merge(map[string]any{"spec": spec})
}

func (a *addonApplication) merge(change map[string]any) {
	GinkgoHelper()
	Expect(k8s.Patch(ctx, a.object, client.RawPatch(types.MergePatchType, must(json.Marshal(change))))).To(Succeed())
}

func (a *addonApplication) revision() string {
	return fmt.Sprintf("%.20x", sha256.Sum256(must(json.Marshal(a.spec["source"]))))
}

// comparison is the part of the status that a refresh writes.
func (a *addonApplication) comparison(syncStatus, health string) map[string]any {
	return map[string]any{
		"controllerNamespace": firstArgoCD,
		"reconciledAt":        time.Now().UTC().Format(time.RFC3339),
		"health":              map[string]any{"status": health},
		"resources":           resourcesAs(syncStatus, a.deployed),
		"sync": map[string]any{"status": syncStatus, "revision": a.revision(),
			"comparedTo": map[string]any{"source": a.spec["source"], "destination": a.spec["destination"]}},
	}
}

func resourcesAs(status string, resources []deployedResource) []deployedResource {
	resources = slices.Clone(resources)
	for i := range resources {
		resources[i].Version = "v1"
		resources[i].Status = status
	}
	return resources
}

// isCompared refreshes the status for the present spec.
func (a *addonApplication) isCompared(syncStatus, health string) {
	GinkgoHelper()
	a.merge(map[string]any{"status": a.comparison(syncStatus, health)})
}

// becomes changes the health of an Application that is Synced.
func (a *addonApplication) becomes(health string) {
	GinkgoHelper()
	a.isCompared("Synced", health)
}

// startsToSync finds the Application OutOfSync, with the health that it had, and begins an automatic sync.
func (a *addonApplication) startsToSync() {
	GinkgoHelper()
	health, _, _ := unstructured.NestedString(a.object.(*unstructured.Unstructured).Object, "status", "health", "status")
	status := a.comparison("OutOfSync", cmp.Or(health, "Missing"))
	operation := map[string]any{"initiatedBy": map[string]any{"automated": true}, "sync": map[string]any{"revision": a.revision()}}
	status["operationState"] = map[string]any{
		"operation": operation, "phase": "Running", "startedAt": status["reconciledAt"], "finishedAt": nil, "syncResult": nil,
	}
	a.merge(map[string]any{"operation": operation, "status": status})
}

// endsSync writes the operation's result and then, as Argo CD does, the refresh that follows it.
func (a *addonApplication) endsSync(outcome syncOutcome) {
	GinkgoHelper()
	phase, syncStatus, results := "Failed", "OutOfSync", resourcesAs("SyncFailed", addonResources[:1])
	if !outcome.fails {
		isLeftOut := func(r deployedResource) bool { return slices.Contains(outcome.without, r.Kind) }
		rendered := slices.DeleteFunc(slices.Concat(addonResources, a.children), isLeftOut)
		pruned := slices.DeleteFunc(a.deployed, func(r deployedResource) bool { return !isLeftOut(r) })
		phase, syncStatus, results = "Succeeded", "Synced", slices.Concat(resourcesAs("Synced", rendered), resourcesAs("Pruned", pruned))
		a.deployed = rendered
	}
	a.merge(map[string]any{"operation": nil, "status": map[string]any{"operationState": map[string]any{
		"phase":      phase,
		"finishedAt": time.Now().UTC().Format(time.RFC3339),
		"syncResult": map[string]any{"revision": a.revision(), "source": a.spec["source"], "resources": results},
	}}})
	a.isCompared(syncStatus, cmp.Or(outcome.health, "Healthy"))
}

func (a *addonApplication) syncs(outcome syncOutcome) {
	GinkgoHelper()
	a.startsToSync()
	a.endsSync(outcome)
}

// flaps changes the health many times, and leaves it Healthy.
func (a *addonApplication) flaps() {
	GinkgoHelper()
	for range 5 {
		a.becomes("Progressing")
		a.becomes("Degraded")
		a.becomes("Healthy")
	}
}
