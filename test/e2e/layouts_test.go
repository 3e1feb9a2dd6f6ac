package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// parentSet makes a parent on the hub for each cluster. The parent deploys childApplication.
const parentSet = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: argocd, name: %[1]s}
spec:
  generators: [{clusters: {selector: {matchLabels: {workloads.%[1]s: deployed}}}}]
  template:
    metadata: {name: "parent-{{name}}"}
    spec:
      project: default
      source:
        repoURL: %[2]q
        path: %[1]s-parent
        directory: {jsonnet: {tlas: [{name: name, value: "{{name}}"}, {name: server, value: "{{server}}"}]}}
      destination: {server: "https://kubernetes.default.svc", namespace: argocd}
      syncPolicy: {automated: {prune: true, selfHeal: true}}
`

const childApplication = `function(name, server) {
  apiVersion: "argoproj.io/v1alpha1",
  kind: "Application",
  metadata: {name: "%[1]s-" + name, finalizers: ["resources-finalizer.argocd.argoproj.io"]},
  spec: {
    project: "default",
    source: {repoURL: %[2]q, path: %[1]q},
    destination: {server: server, namespace: name},
    syncPolicy: {automated: {prune: true, selfHeal: true}},
  },
}`

// pluginSet asks a plugin once for each cluster.
const pluginSet = `apiVersion: v1
kind: ConfigMap
metadata: {namespace: argocd, name: %[1]s}
data: {baseUrl: %[3]q, token: $server.secretkey}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: argocd, name: %[1]s}
spec:
  generators:
    - matrix:
        generators:
          - clusters: {selector: {matchLabels: {workloads.%[1]s: deployed}}}
          - plugin: {configMapRef: {name: %[1]s}, input: {parameters: {cluster: "{{name}}"}}}
  template:
    metadata: {name: "%[1]s-{{name}}"}
    spec:
      project: default
      source: {repoURL: %[2]q, path: %[1]s}
      destination: {server: "{{server}}", namespace: "{{name}}"}
      syncPolicy: {automated: {prune: true, selfHeal: true}}
`

var _ = Describe("No workload is lost while the application controller stalls", func() {
	deleteSecret := func(c *cluster) { Expect(hub.Delete(ctx, must(c.secret()))).To(Succeed()) }

	DescribeTableSubtree("after", func(leave func(*cluster)) {
		It("with the set and its Applications in another namespace", core, func() {
			const namespace = "team-a"
			Expect(world.Hub.CreateNamespace(ctx, namespace)).To(Succeed())
			runArgoCD(harness.ArgoCDOptions{Namespaces: []string{"team-*"}})
			r := newRace()
			r.applicationNamespace = namespace
			r.deploy(r.plainSet(argov1.BackgroundPropagationPolicyFinalizer))

			r.stallAround(leave)
			r.returnWithEveryWorkload()
		})

		It("with a generated parent on the hub, whose child targets the cluster", core, func() {
			r := newRace()
			r.generatedPrefix = "parent"
			commit(harness.Files{r.name + "-parent/child.jsonnet": fmt.Sprintf(childApplication, r.name, world.Repo.URL)})
			r.deploy(fmt.Sprintf(parentSet, r.name, world.Repo.URL))

			r.stallAround(leave)
			r.returnWithEveryWorkload()
		})
	},
		Entry("the Argo CD Secret is deleted", deleteSecret),
		Entry("the FleetCluster is deleted and applied again", (*cluster).delete),
	)

	It("after the Argo CD Secret is deleted, with a set that takes 40 seconds to reconcile", func() {
		const others = 12
		r, plugin := newRace(), startPlugin()
		for range others {
			r.addCluster()
		}
		r.deploy(fmt.Sprintf(pluginSet, r.name, world.Repo.URL, plugin.URL))

		// The set gets no answer until every Secret has gone, so that one slow reconcile drops all their Applications.
		plugin.down.Store(true)
		Expect(world.ArgoCD.Stall()).To(Succeed())
		for _, t := range r.tries {
			deleteSecret(t.cluster)
		}
		left := time.Now()
		plugin.latency.Store(int64(40 * time.Second / others))
		plugin.down.Store(false)
		kubectl("annotate", "applicationset", r.name, "--namespace", testenv.ArgoCDNamespace, "--overwrite", harness.SetRefreshAnnotation+"=true")
		r.await(func(g Gomega, t *try) { g.Expect(r.dropped(g, t)).To(BeTrue(), "the set has not dropped %s", t.name) })
		Expect(time.Since(left)).To(BeNumerically(">", 39*time.Second))
		plugin.latency.Store(0)

		r.resumeOnceDecided()
		r.returnWithEveryWorkload()
	})

	It("after the FleetCluster is deleted, with a hand-made Secret for the same server", core, func() {
		r := newRace()
		r.deploy(r.plainSet())
		for _, t := range r.tries {
			ours, byHand := must(t.secret()), handMadeSecret(t.cluster)
			byHand.Data = map[string][]byte{"name": []byte(byHand.Name), "server": ours.Data["server"], "config": ours.Data["config"]}
			Expect(hub.Create(ctx, byHand)).To(Succeed())
		}
		for _, t := range r.tries {
			t.reports(v1alpha1.ReasonConflict)
		}

		r.reapply = false
		r.stallAround((*cluster).delete)
		r.await(func(g Gomega, t *try) { // An Application that was dropped has done its harm once it has gone.
			application, err := r.application(r.name, t)
			g.Expect(client.IgnoreNotFound(err)).To(Succeed())
			g.Expect(application.DeletionTimestamp).To(BeNil())
		})
		r.countLosses()

		By("naming that Secret, and going on once it is deleted")
		for _, t := range r.tries {
			Expect(t.reports(v1alpha1.ReasonDeleting)).To(And(ContainSubstring(handMadeSecret(t.cluster).Name), ContainSubstring("Orphan")))
			Expect(hub.Delete(ctx, handMadeSecret(t.cluster))).To(Succeed())
		}
		for _, t := range r.tries {
			t.disappears()
			disappears(r.generatedFor(t.name))
		}
		r.countLosses()
	})
})

func handMadeSecret(c *cluster) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: testenv.ArgoCDNamespace, Name: c.name + "-by-hand", Labels: map[string]string{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster},
	}}
}

// plugin is the service behind a plugin generator. It yields one element.
type plugin struct {
	*httptest.Server
	down    atomic.Bool
	latency atomic.Int64 // a time.Duration
}

func startPlugin() *plugin {
	p := &plugin{}
	p.Server = httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		if p.down.Load() {
			response.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		time.Sleep(time.Duration(p.latency.Load()))
		fmt.Fprint(response, `{"output": {"parameters": [{"answer": "yes"}]}}`)
	}))
	DeferCleanup(p.Close)
	return p
}
