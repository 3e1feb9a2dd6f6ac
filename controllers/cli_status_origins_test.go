package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/status"
	"fleetcluster.dev/fleetcluster/internal/origin"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("fleetcluster status NAME", func() {
	// show matches a text with a line for each of the patterns.
	show := func(patterns ...string) OmegaMatcher {
		var lines []OmegaMatcher
		for _, pattern := range patterns {
			lines = append(lines, MatchRegexp(`(?m)^ *`+pattern+`$`))
		}
		return And(lines...)
	}

	It("names the layer or the object that gave each key, and shows no value from a Secret", func() {
		const role = "private-role"
		installArgoCRDs()
		createApplication("{name: prod}", nil, withoutFinalizer, withField("dns-"+role, "metadata", "name"))
		defaults := createForSpec(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: defaults},
  data: {all.yaml: '{workloads: {dns: v1, lb: v1}, vpc: none, owner: platform}', prod.yaml: 'workloads: {dns: v2}'}}`, namespace)
		createForSpec(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: network}, data: {vpc: vpc-1, zone: a}}`, namespace)
		createForSpec(`{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: terraform}, stringData: {role: %s}}`, namespace, role)
		c := clusterNamed("prod")
		c.provideInventory("themes: {env: prod}")
		c.register(withSpec(`annotations: {zone: b},
  annotationsFrom: [{configMapRef: {name: network}}, {secretRef: {name: terraform}, keys: [role]}],
  inventoryRef: {name: prod, defaults: [{name: defaults, key: all.yaml}, {name: defaults, keyFrom: themes.env}]}`))
		c.tamper(func(s *corev1.Secret) { s.Annotations["note"] = "log in with " + firstToken })

		Expect(run("status", "prod")).To(show(
			`Layer: +ConfigMap \S+/defaults, key all.yaml`, `Layer: +ConfigMap \S+/defaults, key from label themes.env`,
			`Files found: +defaults/all.yaml, defaults/prod.yaml, prod/cluster.yaml`,
			`themes.env=prod +inventory prod/cluster.yaml`, `workloads.dns=v2 +layer defaults/prod.yaml`,
			`owner=platform +layer defaults/all.yaml`, `vpc=vpc-1 +ConfigMap network, over layer defaults/all.yaml`,
			`zone=b +spec.annotations, over ConfigMap network`, `role=\(hidden\) +Secret terraform`,
			`note=\(hidden\) +not declared`, `fleetcluster.dev/owner=\S+ +operator`, `dns-\*\*\* +deleting it keeps its workloads`,
		))
		for _, format := range [][]string{nil, {"-o=json"}, {"-o=yaml"}} {
			Expect(run(append(format, "status", "prod")...)).
				NotTo(Or(ContainSubstring(role), ContainSubstring(firstToken), ContainSubstring(v1alpha1.RecordAnnotation)))
		}
		var detail status.Detail
		Expect(yaml.UnmarshalStrict([]byte(must(run("status", "prod", "-o=json"))), &detail)).To(Succeed())
		Expect(detail.Labels).To(ContainElement(status.Entry{Key: "workloads.lb", Value: "v1", Origin: "inventory", From: []origin.From{
			{Origin: "inventory", File: origin.File{ConfigMap: "defaults", Key: "all.yaml", Layer: true}},
		}}))

		By("naming no file that has another value by now")
		c.patch("spec: {suspend: true}")
		c.settle()
		patch(defaults, "data: {prod.yaml: 'workloads: {dns: v3}'}")
		Expect(run("status", "prod")).To(show(`workloads.dns=v2 +inventory`, `workloads.lb=v1 +layer defaults/all.yaml`))

		By("serving a user who may not read the ConfigMaps")
		expectingForbidden = true
		viewer := testenv.Account{Namespace: namespace, Name: "viewer"}
		loggedIn := loggedInAs(viewer)
		kubectl("create", "role", "viewer", "-n", namespace, "--verb=list", "--resource=fleetclusters")
		kubectl("create", "rolebinding", "viewer", "-n", namespace, "--role=viewer", "--user="+viewer.User())
		Eventually(run).WithArguments("status", "prod", loggedIn).Should(show("Labels: not known", "Annotations: not known"))
		createForSpec(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: argocd, name: %s},
  rules: [{apiGroups: [""], resources: [secrets], verbs: [list]}]}`, namespace)
		createForSpec(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: argocd, name: %[1]s},
  roleRef: {kind: Role, name: %[1]s}, subjects: [{kind: User, name: %[2]q}]}`, namespace, viewer.User())
		Eventually(run).WithArguments("status", "prod", loggedIn).
			Should(show(`workloads.lb=v1 +inventory`, `role=\(hidden\) +Secret terraform`, `Warning: which file .* is forbidden.*`))
	})

	It("names what in a set gave each key", func() {
		capiKind.install()
		c := clusterNamed("prod")
		set := createSet(capiSource, "copyLabels: [env]", "labelsFrom: {id: .metadata.name}", "annotationsFrom: {home: .metadata.namespace}",
			"template: {metadata: {labels: {tier: bronze, team: shop}}}",
			"overrides: [{selector: {matchLabels: {env: prod}}, template: {spec: {labels: {tier: gold}, annotations: {page: always}}}}]")
		c.producedByCAPI("metadata: {labels: {env: prod}}")
		c.isDiscovered()
		c.patch("metadata: {labels: {extra: mine}}")

		Eventually(run).WithArguments("status", "prod").Should(show(
			`Object: +Cluster.cluster.x-k8s.io \S+/prod`,
			`team=shop +the set's template`, `tier=gold +the set's overrides\[0\]`,
			`env=prod +the object, by the set's copyLabels`, `id=prod +the object, by the set's labelsFrom`,
			`extra=mine +metadata.labels, by hand`,
			`page=always +the set's overrides\[0\]`, `home=\S+ +the object, by the set's annotationsFrom`,
		))

		By("showing what only the set reports")
		patch(set.Object, "spec: {labelsFrom: {id: .status.typo}}")
		for _, args := range [][]any{{"status", "prod"}, {"status"}} {
			Eventually(fleetcluster).WithArguments(append(args, "--check", "-n", namespace)...).Should(And(
				HaveField("Code", 2), HaveField("Stdout", And(ContainSubstring("ValueMissing"), MatchRegexp(`ago\): FleetClusterSet .* labelsFrom id at `))),
			))
		}

		By("serving a user who may not read sets")
		expectingForbidden = true
		viewer := testenv.Account{Namespace: namespace, Name: "viewer"}
		loggedIn := loggedInAs(viewer)
		kubectl("create", "role", "viewer", "-n", namespace, "--verb=list", "--resource=fleetclusters")
		kubectl("create", "rolebinding", "viewer", "-n", namespace, "--role=viewer", "--user="+viewer.User())
		Eventually(run).WithArguments("status", "prod", loggedIn).Should(show(`State: +Unsettled: you may not list FleetClusterSets .*`))
	})
})
