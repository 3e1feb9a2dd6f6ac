package controllers_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("fleetcluster snapshot", Ordered, ContinueOnFailure, func() {
	const (
		noChange, changes, deletes, cannotTell = 0, 2, 3, 4

		versionLabel = "argocd.argoproj.io/kubernetes-version"
		withDNS      = "template: {metadata: {labels: {dns: 'on'}}}"
		selectsDNS   = "matchLabels: {dns: 'on'}"
	)
	// operatorFlags are given to each command, as the operator has no Deployment here.
	var operatorFlags []string

	snapshot := func() string {
		GinkgoHelper()
		got := fleetcluster(append([]string{"snapshot"}, operatorFlags...)...)
		Expect(got.Code).To(BeZero(), got.Stderr)
		return got.Stdout
	}
	planned := func(code int, args ...string) report.Summary {
		GinkgoHelper()
		got := fleetcluster(append([]string{"plan", "-n", namespace, "-o", "json"}, args...)...)
		Expect(got.Code).To(Equal(code), "%v\n%s%s", args, got.Stdout, got.Stderr)
		var report report.Report
		Expect(json.Unmarshal([]byte(got.Stdout), &report)).To(Succeed())
		return report.Summary
	}
	// expectAsOnHub plans on the hub, on its snapshot alone, and on its snapshot with the tree that the hub has applied.
	expectAsOnHub := func(code int, before, after string) {
		GinkgoHelper()
		onHub := planned(code, append([]string{"-f", fileWith(after), "--prune"}, operatorFlags...)...)
		offline := []string{"--snapshot", fileWith(snapshot()), "-f", fileWith(after), "--kubeconfig", "/none"}
		Expect(planned(code, append(offline, "--prune")...)).To(Equal(onHub))
		Expect(planned(code, append(offline, "--base", fileWith(before))...)).To(Equal(onHub))
	}
	applicationSet := func(name, selector string) string {
		return "---\n" + fmt.Sprintf(argoObject, "ApplicationSet", name, "", `{generators: [{clusters: {selector: {`+selector+`}}}],
  template: {metadata: {name: "`+name+`-{{name}}"}, spec: {destination: {name: "{{name}}"},
    source: {repoURL: "https://bot:hunter2-in-url@git.example.com/a.git"}}}}`) + "\n"
	}
	fleetClusterSet := func(spec ...string) string {
		return fmt.Sprintf("---\n{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetClusterSet, metadata: {namespace: %s, name: all}, spec: {%s}}\n",
			namespace, strings.Join(spec, ", "))
	}
	apply := func(manifests ...string) {
		GinkgoHelper()
		for _, manifest := range manifests {
			createForSpec("%s", strings.TrimPrefix(manifest, "---\n"))
		}
	}
	dns := applicationSet("dns", selectsDNS)

	BeforeAll(func() {
		installArgoCRDs()
		capiKind.install()
	})

	BeforeEach(func() { operatorFlags = []string{"--argocd-namespace=" + firstArgoCD} })

	Context("of a set whose objects are not in Git", func() {
		var (
			c      *cluster
			object client.Object
			set    string
		)
		BeforeEach(func() {
			c = newCluster()
			object = c.producedByCAPI("metadata: {labels: {fleet: 'yes', tier: gold}}", "spec: {region: eu, sshKey: never-read}")
			set = fleetClusterSet(capiSource, fleetSelector, withDNS)
			apply(set, dns)
			c.isDiscovered()
		})

		It("judges an edit of the template, and the deletion of an ApplicationSet", func() {
			other := applicationSet("other", "matchLabels: {other: 'on'}")
			apply(other)
			before := set + dns + other
			expectAsOnHub(noChange, before, before)
			expectAsOnHub(deletes, before, fleetClusterSet(capiSource, fleetSelector)+dns+other)
			expectAsOnHub(deletes, before, set+other)
		})

		It("judges a selector on the label that Argo CD writes", func() {
			c.tamper(func(secret *corev1.Secret) { secret.Labels[versionLabel] = "1.33" })
			versions := func(list string) string {
				return applicationSet("versions", "matchExpressions: [{key: "+versionLabel+", operator: In, values: ["+list+"]}]")
			}
			apply(versions("'1.33'"))
			expectAsOnHub(deletes, dns+versions("'1.33'"), dns+versions("'1.34'"))
		})

		It("judges a wider selector and other labels to copy, and cannot tell of a field that it lacks", func() {
			newCluster().producedByCAPI()
			capiKind.produce(newCluster()) // It is not ready.
			expectAsOnHub(changes, set, fleetClusterSet(capiSource, withDNS))
			expectAsOnHub(changes, set, fleetClusterSet(capiSource, fleetSelector, withDNS, "copyLabels: [tier]"))

			readsRegion := fleetClusterSet(capiSource, fleetSelector, withDNS, "labelsFrom: {region: .spec.region}")
			planned(cannotTell, "--snapshot", fileWith(snapshot()), "--base", fileWith(set), "-f", fileWith(readsRegion))
		})

		It("gives the same bytes after a rotation, and after what no set reads has changed", func() {
			before := snapshot()
			Expect(before).NotTo(MatchRegexp(`never-read|resourceVersion|uid|managedFields|Timestamp|\d\d:\d\d:\d\d`))

			c.provideAs("value", kubeconfigFor(c.server, withToken("rotated")))
			Eventually(c.token).Should(Equal("rotated"))
			patch(object, "status: {initialization: {controlPlaneInitialized: false}, phase: Upgrading}")
			Expect(snapshot()).To(Equal(before))
		})
	})

	It("judges a set that looks in other namespaces", func() {
		operatorFlags = append(operatorFlags, "--allow-discovery="+namespace)
		startOperator(operatorFlags...)
		inTeam := func(team string) *cluster {
			c := newCluster()
			c.namespace = newNamespace()
			kubectl("label", "namespace", c.namespace, namespace+"="+team)
			c.producedByCAPI("metadata: {annotations: {endpoint: '" + c.server + "'}}")
			return c
		}
		selecting := func(teams string, more ...string) string {
			selector := "namespaceSelector: {matchExpressions: [{key: " + namespace + ", operator: In, values: [" + teams + "]}]}"
			return fleetClusterSet(append(more, capiSource, selector)...)
		}
		first := inTeam("a")
		inTeam("b")
		apply(selecting("a", withDNS), dns)
		first.isDiscovered()

		expectAsOnHub(changes, selecting("a", withDNS), selecting("a, b", withDNS))
		expectAsOnHub(deletes, selecting("a", withDNS), selecting("a"))
		Expect(snapshot()).NotTo(ContainSubstring(first.server))
	})

	It("judges an inventory that a set selects, also under another name", func() {
		c := newCluster()
		c.provide(c.kubeconfig())
		inventory := func(name, workloads string) string {
			return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s, labels: {fleet: 'yes'}}, "+
				"data: {%s.yaml: 'workloads: {%s}'}}\n", namespace, name, c.name, workloads)
		}
		apply(fleetClusterSet("source: {preset: Inventory}", fleetSelector, "template: {spec: {secretRef: {name: '{{.name}}'}}}"),
			applicationSet("workload", "matchLabels: {workloads.dns: deployed}"), inventory("b", "dns: deployed"))
		c.isDiscovered()
		expectAsOnHub(deletes, inventory("b", "dns: deployed"), inventory("b", ""))
		planned(deletes, "--snapshot", fileWith(snapshot()), "-f", fileWith(inventory("c", "")))
	})

	It("tells the labels that an apply takes off from those that it leaves", func() {
		c := newCluster()
		c.provide(c.kubeconfig())
		manifest := func(labels string) string {
			return fmt.Sprintf(`{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetCluster, metadata: {namespace: %s, name: %s, labels: {%s}},
  spec: {secretRef: {name: %[2]s}, namespaces: [a], connection: {tlsServerName: api}}}`, namespace, c.name, labels)
		}
		Expect(hub.Apply(ctx, manifest("dns: 'on'"), "--server-side")).To(Succeed())
		kubectl("label", "fleetcluster", c.name, "by=hand", "--namespace", namespace)
		c.becomesReady()
		Eventually(c.labels).Should(HaveKey("by"))
		apply(dns, applicationSet("by-hand", "matchLabels: {by: hand}"))

		before := manifest("dns: 'on'")
		expectAsOnHub(noChange, before, before)
		expectAsOnHub(deletes, before, manifest(""))
		expectAsOnHub(changes, before, strings.Replace(before, "tlsServerName: api", "tlsServerName: other", 1))
	})

	It("has the labels that a suspension or a fault has kept", func() {
		paused := registeredCluster(withLabels(specLabels{"dns": "on"}))
		paused.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.Suspend, fc.Spec.Labels = true, nil })
		paused.reports(v1alpha1.ReasonSuspended)
		faulty := newCluster()
		faulty.provideInventory("workloads: {dns: deployed}")
		faulty.register(withInventory)
		faulty.provideInventory("workloads: [")
		faulty.reports(v1alpha1.ReasonInventoryInvalid)
		workload := applicationSet("workload", "matchLabels: {workloads.dns: deployed}")
		apply(dns, workload)

		expectAsOnHub(deletes, dns+workload, dns)
		expectAsOnHub(deletes, dns+workload, workload)
	})

	It("has hand-made clusters, whether or not they are in Git", func() {
		labelled := func(secret *corev1.Secret) { secret.Labels["dns"] = "on" }
		registerByHand("unseen", "https://unseen.fleet.test", labelled)
		inGit := `---
{apiVersion: v1, kind: Secret, metadata: {namespace: argocd, name: in-git, labels: {` + secretTypeLabel + `: cluster}},
  stringData: {name: in-git, server: "https://in-git.fleet.test", namespaces: a, config: '{"bearerToken": "by-hand"}'}}
`
		apply(inGit, dns)
		expectAsOnHub(deletes, dns, applicationSet("dns", "matchLabels: {dns: other}"))

		taken := fileWith(snapshot())
		planned(noChange, "--snapshot", taken, "-f", fileWith(inGit))
		planned(noChange, "--snapshot", taken, "--base", fileWith(inGit), "-f", fileWith(inGit+dns))
		planned(changes, "--snapshot", taken, "-f", fileWith(strings.Replace(inGit, "in-git.fleet", "moved.fleet", 1)))
	})

	It("has the ApplicationSets of a namespace that only an AppProject names, and of the settings what is read", func() {
		registeredCluster(withLabels(specLabels{"dns": "on"}))
		allowSourceNamespace(namespace)
		configureArgoCD("argocd-cmd-params-cm", "applicationsetcontroller.policy: sync, otlp.headers: never-read")
		elsewhere := strings.Replace(dns, "namespace: argocd", "namespace: "+namespace, 1)
		apply(elsewhere)

		expectAsOnHub(deletes, elsewhere, strings.Replace(elsewhere, "'on'", "other", 1))
		Expect(snapshot()).To(And(ContainSubstring("applicationsetcontroller.policy"), Not(ContainSubstring("never-read"))))
	})

	It("holds nothing of a Secret's data, wherever that is repeated", func() {
		const token = "a-token-of-some-length"
		c := newCluster()
		host := strings.TrimPrefix(c.server, "https://")
		source := c.source()
		put(source, func(secret *corev1.Secret) {
			secret.Data = kubeconfigFor(c.server, withToken(token), trustingFleet)
			secret.Labels = map[string]string{"fleet": "yes", "host": host}
			secret.Annotations = map[string]string{
				"copied/url": c.server, "copied/note": "it is hand-made-token", "copied/team": "platform", "note": "it is " + token,
				"kapp.k14s.io/original": base64.StdEncoding.EncodeToString(secret.Data["kubeconfig"]), "rotated": "first",
			}
		})
		copying := func(globs string) string {
			return fleetClusterSet("source: {preset: Secret}", fleetSelector, "copyLabels: [host]", "copyAnnotations: ["+globs+"]")
		}
		apply(copying("'copied/*'"), dns)
		c.isDiscovered()
		registerByHand("by-hand", "https://10.1.2.3:6443", func(secret *corev1.Secret) {
			secret.Data["config"] = []byte(`{"bearerToken": "hand-made-token"}`)
			secret.Annotations = map[string]string{"endpoint": "10.1.2.3", "memo": "use hand-made-token"}
		})
		inventoried := newCluster()
		inventoried.provideInventory("workloads: {ecr-credentials: deployed}\nconfig: {password: in-the-inventory}")
		inventoried.register(withInventory)

		taken := snapshot()
		authority := base64.StdEncoding.EncodeToString(c.config().TLS.CAData)[:64]
		for _, value := range []string{token, host, authority, "10.1.2.3", "hand-made-token", "hunter2", "in-the-inventory", "kapp"} {
			Expect(taken).NotTo(ContainSubstring(value))
		}
		Expect(taken).To(And(ContainSubstring("copied/team: platform"), ContainSubstring("{ecr-credentials: deployed}")))

		By("still knowing that the set gave the hidden annotations")
		expectAsOnHub(noChange, copying("'copied/*'"), copying("'copied/*'"))
		expectAsOnHub(changes, copying("'copied/*'"), copying("copied/team"))

		By("not changing with what the producer notes of a rotation")
		put(source, func(secret *corev1.Secret) { secret.Annotations["rotated"] = "second" })
		Expect(snapshot()).To(Equal(taken))
	})

	It("changes nothing if it is applied by mistake", func() {
		c := registeredCluster()
		stored := c.secret()
		taken := fileWith(snapshot())
		for _, flags := range [][]string{nil, {"--server-side", "--force-conflicts"}} {
			applied, err := hub.Kubectl(ctx, append([]string{"apply", "-f", taken}, flags...)...)
			Expect(err).To(MatchError(ContainSubstring("do not apply")))
			Expect(applied + err.Error()).NotTo(MatchRegexp(`(?m) (configured|created|serverside-applied)$`))
		}
		Expect(c.secret()).To(Equal(stored))
	})

	It("has those of the deployed operator's flags that bear on a plan", func() {
		operatorFlags = nil
		Expect(fleetcluster("snapshot").Stderr).To(ContainSubstring("lacks its flags"))
		createForSpec(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: operator, labels: {app.kubernetes.io/name: fleetcluster}},
  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [
    {name: manager, image: fleetcluster, args: [controller, --leader-elect, --concurrency=3, "--ignore-label=a,b"]}]}}}}`, namespace)
		Expect(snapshot()).To(ContainSubstring("operators:\n- flags:\n  - --ignore-label=a\n  - --ignore-label=b\nwhole"))
	})

	It("needs only to read, and prints nothing if it lacks a permission", func() {
		expectingForbidden = true
		c := newCluster()
		c.provideInventory("workloads: {}")
		c.register(withInventory)
		apply(dns, fleetClusterSet(capiSource))
		needed := []testenv.Access{
			{Verb: "list", Group: "apps", Resource: "deployments"},
			{Verb: "list", Group: "fleetcluster.dev", Resource: "fleetclusters"},
			{Verb: "list", Group: "fleetcluster.dev", Resource: "fleetclustersets"},
			{Verb: "list", Group: capiKind.Group, Resource: "clusters"},
			{Verb: "list", Resource: "secrets"},
			{Verb: "list", Resource: "configmaps"},
			{Verb: "get", Resource: "configmaps"},
			{Verb: "list", Group: "argoproj.io", Resource: "applicationsets"},
			{Verb: "list", Group: "argoproj.io", Resource: "applications"},
			{Verb: "list", Group: "argoproj.io", Resource: "appprojects"},
		}
		runWith := func(granted []testenv.Access) testenv.Result {
			GinkgoHelper()
			account := testenv.Account{Namespace: namespace, Name: uniqueName("reader")}
			var rules []string
			for _, access := range granted {
				rules = append(rules, fmt.Sprintf("{apiGroups: [%q], resources: [%s], verbs: [%s]}", access.Group, access.Resource, access.Verb))
			}
			createForSpec(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}, rules: [%s]}`,
				account.Name, strings.Join(rules, ", "))
			createForSpec(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
  roleRef: {kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: %[2]q}]}`, account.Name, account.User())
			Eventually(hub.Allows).WithArguments(ctx, account.User(), granted[0]).Should(BeTrue())
			return fleetcluster("snapshot", loggedInAs(account))
		}

		Expect(runWith(needed)).To(HaveField("Code", 0))
		for i, access := range needed {
			got := runWith(slices.Delete(slices.Clone(needed), i, i+1))
			Expect(got).To(And(HaveField("Code", 1), HaveField("Stdout", "")), "%+v", access)
			Expect(strings.ToLower(got.Stderr)).To(And(ContainSubstring("grant"), ContainSubstring(strings.TrimSuffix(access.Resource, "s"))))
		}
	})
})
