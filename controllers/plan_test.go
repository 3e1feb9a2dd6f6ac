package controllers_test

import (
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// plan is specified beside the operator, since it is correct only if it says what the operator does.
var _ = Describe("fleetcluster plan", Ordered, ContinueOnFailure, func() {
	const (
		noChange, refused, changes, deletes, cannotTell, removes = 0, 1, 2, 3, 4, 5
		optedIn                                                  = "workloads: {dns: deployed}"
	)
	var (
		c   *cluster
		set string
		// owner is the ApplicationSet of that name.
		owner client.Object
		// account is who runs plan.
		account testenv.Account
	)
	// expectPlan runs plan as a service account, so that the audit log shows what it does.
	expectPlan := func(manifests string, code int, flags ...string) string {
		GinkgoHelper()
		cmd := command(append([]string{"plan", "-f", "-", "-n", namespace, loggedInAs(account)}, flags...)...)
		cmd.Stdin = strings.NewReader(manifests)
		got := execute(cmd)
		printed := got.Stdout + got.Stderr
		Expect(got.Code).To(Equal(code), printed)
		Expect(printed).NotTo(Or(ContainSubstring(firstToken), ContainSubstring("marker")))
		Expect(requests(func(r testenv.Request) bool { return r.User == account.User() && r.IsWrite() })).To(BeEmpty())
		return unwrapped(printed)
	}
	inventory := func(file string) string {
		return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {cluster.yaml: %q}\n", c.name, file)
	}
	rotatedSource := func(metadata, server string) string {
		return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {%s}\nstringData: {kubeconfig: %q}\n", metadata, kubeconfigFor(server, withToken("marker"))["kubeconfig"])
	}
	fleetCluster := func(name, spec string) string {
		return fmt.Sprintf("---\napiVersion: fleetcluster.dev/v1alpha1\nkind: FleetCluster\nmetadata: {name: %s}\nspec: {%s}\n", name, spec)
	}
	asItIs := func(more string) string {
		return fleetCluster(c.name, fmt.Sprintf("secretRef: {name: %[1]s}, inventoryRef: {name: %[1]s}, %s", c.name, more))
	}
	const setSpec = `{generators: [%s], template: {metadata: {name: "dns-{{name}}"}, spec: {destination: {name: "{{name}}"}}}}`
	const selecting = `{clusters: {selector: {matchLabels: {workloads.dns: deployed}}}}`

	applicationSet := func(name, generator string) string {
		return "---\n" + fmt.Sprintf(argoObject, "ApplicationSet", name, "", fmt.Sprintf(setSpec, generator)) + "\n"
	}

	BeforeAll(func() {
		installArgoCRDs()
		kubectl("create", "clusterrolebinding", "planner", "--clusterrole=cluster-admin", "--user="+planner.User())
		DeferCleanup(func() { kubectl("delete", "clusterrolebinding", "planner") })
	})

	BeforeEach(func() {
		c, set, account = newCluster(), uniqueName("set"), planner
		c.provideInventory(optedIn)
		c.register(withInventory)
		owner = createForSpec(argoObject, "ApplicationSet", set, "", fmt.Sprintf(setSpec, selecting))
	})

	It("finds no change in what is applied, whatever others have added", func() {
		kubectl("label", "fleetcluster", c.name, "by=hand", "--namespace", namespace)
		Eventually(c.labels).Should(HaveKey("by"))
		Expect(expectPlan(asItIs("")+inventory("# reworded\n"+optedIn), noChange)).To(Equal("No change.\n"))
	})

	It("shows a label that goes, and the workloads that go with it", func() {
		Expect(expectPlan(inventory("workloads: {}"), deletes)).To(Equal(fmt.Sprintf(`WORKLOADS WOULD BE DELETED: see the lines marked !.
1 cluster changed. Applications: 0 added, 0 updated, 1 deleted.

%s: update
  ! leaves ApplicationSet %s (dns-%s), which DELETES its workloads
  - label workloads.dns: "deployed"
`, c.key(), set, c.name)))
	})

	It("shows that a credential changes, and not to what", func() {
		Expect(expectPlan(rotatedSource("name: "+c.name, c.server), changes)).To(ContainSubstring(`credential: "(old)" → "(new)"`))
	})

	It("shows what a cluster will join whose source is still to come", func() {
		Expect(expectPlan(fleetCluster("next", "secretRef: {name: next}, labels: {workloads.dns: deployed}"), changes, "-o", "yaml")).
			To(And(ContainSubstring("action: Register"), ContainSubstring("- dns-next"), ContainSubstring("once its source is there")))
	})

	It("follows a changed ApplicationSet to clusters that do not change", func() {
		changed := applicationSet(set, strings.Replace(selecting, "dns", "other", 1))
		Expect(expectPlan(changed, deletes)).To(ContainSubstring("cluster " + c.name + ": registration unchanged"))
	})

	It("follows one to Argo CD's own cluster, which needs no Secret", func() {
		createForSpec(argoObject, "ApplicationSet", "everywhere", "", fmt.Sprintf(setSpec, `{clusters: {}}`))
		expectPlan(applicationSet("everywhere", `{clusters: {}}`), noChange)
		Expect(expectPlan(applicationSet("everywhere", selecting), deletes)).To(
			MatchRegexp(`! leaves ApplicationSet everywhere \(.*dns-in-cluster`))
	})

	It("shows, with --prune, the workloads that go with a removed ApplicationSet", func() {
		remaining := applicationSet("remaining", `{list: {elements: []}}`)
		Expect(expectPlan(remaining, changes)).To(And(ContainSubstring("+ ApplicationSet remaining is added"), Not(ContainSubstring(set))))
		expectPlan(asItIs(""), noChange, "--prune")
		expectPlan(applicationSet(set, selecting), noChange, "--prune")
		Expect(expectPlan(remaining, deletes, "--prune")).To(ContainSubstring("! leaves ApplicationSet %s (dns-%s)", set, c.name))
	})

	It("does not skip an ApplicationSet that reads no cluster, or has no namespace", func() {
		createForSpec(argoObject, "ApplicationSet", "listed", "", fmt.Sprintf(setSpec, `{list: {elements: [{name: a}]}}`))
		expectPlan(applicationSet("listed", `{list: {elements: [{name: a}]}}`), noChange)
		Expect(expectPlan(applicationSet("listed", `{list: {elements: []}}`), deletes)).To(ContainSubstring("! leaves ApplicationSet listed (dns-a)"))

		homeless := strings.Replace(applicationSet(set, `{clusters: {}}`), "namespace: argocd,", "", 1)
		Expect(expectPlan(homeless, cannotTell)).To(ContainSubstring("metadata.namespace"))
	})

	It("sees a label go that a client-side apply added to someone else's FleetCluster", func() {
		c.provideInventory("workloads: {}")
		labelled := strings.Replace(asItIs(""), "metadata: {", "metadata: {labels: {workloads.dns: deployed}, namespace: "+namespace+", ", 1)
		Expect(hub.Apply(ctx, labelled)).To(Succeed())
		c.becomesReady()

		expectPlan(labelled, noChange)
		expectPlan(asItIs(""), deletes)
	})

	It("shows what another of the operator's flags would do to what is applied", func() {
		c.provideInventory("workloads: {}")
		labelled := strings.Replace(asItIs(""), "metadata: {", "metadata: {labels: {workloads.dns: deployed}, namespace: "+namespace+", ", 1)
		Expect(hub.Apply(ctx, labelled)).To(Succeed())
		Eventually(func() map[string]string { return clustersecret.RecordOf(c.secret()).Inventory.Labels }).Should(BeEmpty())
		c.becomesReady()
		expectPlan(labelled, deletes, "--ignore-label=workloads.*")
	})

	It("follows a source to a FleetCluster in another namespace", func() {
		user := newCluster()
		user.sourceNamespace = newNamespace()
		user.provideToken(firstToken)
		user.consentOnNamespace(namespace)
		user.declare()
		user.becomesReady()

		source := rotatedSource("namespace: "+user.sourceNamespace+", name: "+user.name, user.server)
		Expect(expectPlan(source, changes)).To(ContainSubstring(user.key().String() + ": update"))
	})

	It("lets a renamed FleetCluster have the server that --prune frees", func() {
		Expect(expectPlan(fleetCluster("an-earlier-name", "secretRef: {name: "+c.name+"}"), removes, "--prune")).To(ContainSubstring("an-earlier-name: register"))
	})

	It("plans a deletion only with --prune", func() {
		other := fleetCluster("other", "secretRef: {name: other}")
		Expect(expectPlan(other, changes)).NotTo(ContainSubstring(c.name))
		Expect(expectPlan(other, removes, "--prune")).To(And(ContainSubstring(c.key().String()+": unregister"), ContainSubstring("workloads stay")))
	})

	It("says what it cannot evaluate", func() {
		Expect(expectPlan(asItIs("labels: {tier: gold}"), changes)).NotTo(ContainSubstring("?"))
		createForSpec(argoObject, "ApplicationSet", "novel", "", fmt.Sprintf(setSpec, `{clusters: {novelField: true}}`))
		Expect(expectPlan(asItIs("labels: {tier: gold}"), cannotTell)).To(ContainSubstring("cannot evaluate ApplicationSet novel"))
	})

	It("takes the operator's flags from its Deployment, and does not guess without them", func() {
		cloud := asItIs("auth: {gcp: {}}")
		Expect(expectPlan(cloud, cannotTell)).To(ContainSubstring("flags were not found"))
		expectPlan(cloud, refused, "--allow-cloud-auth=other.test")

		createForSpec(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: operator, labels: {app.kubernetes.io/name: fleetcluster}},
			spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [
				{name: manager, image: fleetcluster, args: [controller, --leader-elect, "--allow-cloud-auth=*.fleet.test"]}]}}}}`, namespace)
		Expect(expectPlan(cloud, changes)).To(ContainSubstring(`authType: "Token" → "GCP"`))
	})

	It("takes those flags from variables, as OLM gives them", func() {
		createForSpec(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: operator, labels: {app.kubernetes.io/name: fleetcluster}},
			spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}, annotations: {olm.targetNamespaces: "other,%[1]s"}}, spec: {containers: [{
				name: manager, image: fleetcluster,
				args: [controller, "--watch-namespace=$(WATCH)", "--removal-budget=$(BUDGET)", "--allow-cloud-auth=$(CLOUD)"],
				env: [{name: BUDGET}, {name: CLOUD, value: "*.fleet.test"},
					{name: WATCH, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['olm.targetNamespaces']"}}}]}]}}}}`, namespace)

		Expect(expectPlan(asItIs("auth: {gcp: {}}"), changes)).To(ContainSubstring(`authType: "Token" → "GCP"`))
	})

	It("fails on a change that the operator then refuses", func() {
		Expect(expectPlan(inventory("worklods: {dns: deployed}"), refused)).To(ContainSubstring("no workloads section"))
		Expect(expectPlan(fleetCluster("twin", "secretRef: {name: "+c.name+"}"), refused)).To(ContainSubstring("same server or name"))

		c.provideInventory("worklods: {dns: deployed}")
		c.reports(v1alpha1.ReasonInventoryInvalid)
		Expect(expectPlan(asItIs(""), noChange)).To(ContainSubstring("has a fault already"))
	})

	It("fails on input that must not be mistaken for no change", func() {
		Expect(expectPlan("", refused)).To(ContainSubstring("has no FleetCluster"))
		Expect(expectPlan(optedIn, refused)).To(ContainSubstring("kubectl kustomize"))
		Expect(expectPlan(asItIs("lables: {}"), refused)).To(ContainSubstring(`unknown field "spec.lables"`))
		Expect(expectPlan("kind: Secret\ndata: [marker", refused)).To(ContainSubstring("standard input: line 2"))
	})

	It("spares, with --prune, what the apply would", func() {
		others := applicationSet("remaining", listGenerator) + fleetCluster("other", "secretRef: {name: other}")
		kubectl("annotate", "applicationset", set, "--namespace=argocd", "argocd.argoproj.io/sync-options=Prune=false")
		kubectl("patch", "fleetcluster", c.name, "--namespace", namespace, "--type=merge",
			`--patch={"metadata": {"ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Cluster", "name": "a", "uid": "a", "controller": true}]}}`)
		Expect(expectPlan(others, changes, "--prune")).NotTo(ContainSubstring(c.name))
	})

	It("takes a hand-made cluster Secret in the input for a cluster", func() {
		secret := func(name, labels string) string {
			return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {namespace: argocd, name: %[1]s, labels: {argocd.argoproj.io/secret-type: cluster, %[2]s}},
				stringData: {name: %[1]s, server: "https://%[1]s.fleet.test", config: '{"bearerToken": "marker"}'}}`, name, labels)
		}
		Expect(hub.Apply(ctx, secret("by-hand", "workloads.dns: deployed"))).To(Succeed())
		DeferCleanup(func() { kubectl("delete", "secret", "by-hand", "--namespace=argocd") })
		kubectl("label", "secret", "by-hand", "--namespace=argocd", "argocd.argoproj.io/kubernetes-version=1.34")

		expectPlan(secret("by-hand", "workloads.dns: deployed"), noChange)
		Expect(expectPlan(secret("by-hand", ""), deletes)).To(ContainSubstring("! leaves ApplicationSet %s (dns-by-hand)", set))
		Expect(expectPlan(secret("another", ""), changes)).NotTo(ContainSubstring("by-hand"))
		Expect(expectPlan(secret("another", ""), removes, "--prune")).To(And(ContainSubstring("cluster by-hand: unregister"), Not(ContainSubstring(c.name))))
	})

	const preserving = `--patch={"spec": {"syncPolicy": {"preserveResourcesOnDeletion": true}}}`
	const keeping = `--patch={"spec": {"syncPolicy": {"applicationsSync": "create-update"}}}`
	editSet := func(patch string) {
		kubectl("patch", "applicationset", set, "--namespace=argocd", "--type=merge", patch)
	}
	settings := func(data string) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: argocd, name: argocd-cmd-params-cm}, data: {` + data + `}}`
	}
	setIn := func(namespace string) {
		createEdited([]argoEdit{inNamespace(namespace)}, argoObject, "ApplicationSet", "theirs", "", fmt.Sprintf(setSpec, `{clusters: {selector: {matchExpressions: [{key: tier, operator: DoesNotExist}]}}}`))
	}
	optedOut := func() string { return inventory("workloads: {}") }

	It("goes by the finalizers of live Applications", func() {
		editSet(preserving)
		Expect(expectPlan(optedOut(), removes)).To(ContainSubstring("workloads stay"))
		createApplication("{name: "+c.name+"}", owner, func(u *unstructured.Unstructured) { u.SetName("dns-" + c.name) })
		expectPlan(optedOut(), deletes)
	})

	It("does not trust itself about a set with an Application that it cannot explain", func() {
		stray := createApplication("{name: "+c.name+"}", owner)
		Expect(expectPlan(asItIs("labels: {tier: gold}"), cannotTell)).To(ContainSubstring("it owns the Application " + stray.GetName()))
	})

	It("reads Argo CD's policy from the hub, or from the input", func() {
		editSet(keeping)
		Expect(expectPlan(optedOut(), deletes)).To(ContainSubstring("policy cannot be seen"))
		defaults := createForSpec("%s", settings(""))
		expectPlan(optedOut(), changes)
		expectPlan(settings("applicationsetcontroller.policy: sync")+"\n"+optedOut(), deletes)
		remove(defaults)
		createForSpec("%s", settings("applicationsetcontroller.policy: sync"))
		expectPlan(optedOut(), deletes)
	})

	It("evaluates the sets of each namespace that Argo CD serves", func() {
		setIn(namespace)
		expectPlan(asItIs("labels: {tier: gold}"), changes)
		serveNamespaces(namespace)
		Expect(expectPlan(asItIs("labels: {tier: gold}"), deletes)).To(ContainSubstring("! leaves ApplicationSet %s/theirs (dns-%s)", namespace, c.name))
	})

	Context("with few permissions", func() {
		// grant is across the hub for the namespace "".
		grant := func(namespace, verb, resource string) {
			rule := rbacv1.PolicyRule{APIGroups: []string{"*"}, Verbs: []string{verb}, Resources: []string{resource}}
			Expect(hub.Grant(ctx, account.User(), namespace, rule)).To(Succeed())
		}
		BeforeEach(func() {
			account, expectingForbidden = testenv.Account{Namespace: namespace, Name: "planner"}, true
			grant(namespace, "list", "fleetclusters")
			grant(namespace, "get", "configmaps")
			grant("argocd", "list", "secrets")
		})

		It("answers without Applications and Argo CD's settings, unless they could matter", func() {
			grant("", "list", "applicationsets")
			expectPlan(asItIs("labels: {tier: gold}"), changes)
			expectPlan(optedOut(), deletes)
			expectPlan(applicationSet("remaining", listGenerator), deletes, "--prune")

			editSet(preserving)
			Expect(expectPlan(optedOut(), cannotTell)).To(ContainSubstring("grant the permission to list Applications in argocd"))
			grant("argocd", "list", "applications")
			expectPlan(optedOut(), removes)

			editSet(`--patch={"spec": {"syncPolicy": {"applicationsSync": "create-update", "preserveResourcesOnDeletion": false}}}`)
			Expect(expectPlan(optedOut(), cannotTell)).To(ContainSubstring("grant the permission to get ConfigMap argocd/argocd-cmd-params-cm"))
			expectPlan(settings("")+"\n"+optedOut(), changes)

			setIn(namespace)
			Expect(expectPlan(asItIs("labels: {tier: gold}"), cannotTell)).To(ContainSubstring("may serve ApplicationSets in other namespaces"))
		})

		It("looks in each namespace, and names those that it may not", func() {
			relabelled := asItIs("labels: {tier: gold}")
			grant("argocd", "list", "applicationsets")
			Expect(expectPlan(relabelled, cannotTell)).To(ContainSubstring("list AppProjects in argocd"))
			grant("argocd", "list", "appprojects")
			expectPlan(asItIs(""), noChange)
			expectPlan(rotatedSource("name: "+c.name, c.server), changes)
			expectPlan(optedOut(), deletes)
			Expect(expectPlan(relabelled, cannotTell)).To(ContainSubstring("get ConfigMap argocd/argocd-cmd-params-cm"))
			grant("argocd", "get", "configmaps")
			expectPlan(relabelled, changes)

			Expect(expectPlan(settings("applicationsetcontroller.namespaces: team-*")+"\n"+relabelled, cannotTell)).To(ContainSubstring("across the hub"))
			serveNamespaces(namespace)
			setIn(namespace)
			Expect(expectPlan(relabelled, cannotTell)).To(ContainSubstring("serves the namespace %s; grant", namespace))
			grant(namespace, "list", "applicationsets")
			expectPlan(relabelled, deletes)
		})
	})

	It("lists a namespace's inventories once where the input has many", func() {
		manifests := optedOut()
		for i := range 30 {
			manifests += strings.Replace(inventory(optedIn), c.name, fmt.Sprint("unused-", i), 1)
		}
		expectPlan(manifests, deletes)
		Expect(requests(func(r testenv.Request) bool {
			return r.User == account.User() && r.Namespace == namespace && r.Resource == "configmaps"
		})).To(ConsistOf(HaveField("Verb", "list")))
	})
})

// unwrapped joins the lines of a plan that were too long.
func unwrapped(text string) string { return regexp.MustCompile(`\n {4,}`).ReplaceAllString(text, " ") }

var planner = testenv.Account{Namespace: "default", Name: "planner"}
