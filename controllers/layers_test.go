package controllers_test

import (
	"maps"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("An inventory's defaults", func() {
	type pairs = map[string]string

	// share adds or replaces files in the ConfigMap of defaults.
	share := func(files pairs) {
		GinkgoHelper()
		put(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "defaults"}}, func(cm *corev1.ConfigMap) {
			if cm.Data == nil {
				cm.Data = pairs{}
			}
			maps.Copy(cm.Data, files)
		})
	}
	const all = "{name: defaults, key: all.yaml}"

	It("follow each file, let a section move into a layer, and agree with convert", func() {
		c := newCluster()
		files := pairs{
			"all.yaml":  "labels: {dns: 'on', keda: 'on'}\nannotations: {repo: 'https://git.fleet.test'}\n",
			"prod.yaml": "labels: {policy: 'on'}\nconfig: {replicas: 3}\n",
			"own.yaml":  "labels: {env: prod, keda: null}\n",
		}
		c.provideInventory(files["own.yaml"] + "workloads: {mesh: deployed}\n")
		c.provideToken(firstToken)
		c.declare(withInventory, withSpec("inventoryRef: {labelsAt: labels, annotationsAt: annotations, defaults: ["+
			all+", {name: defaults, keyFrom: env}]}"))
		Expect(c.reports(v1alpha1.ReasonInventoryInvalid)).To(ContainSubstring("defaults does not exist"))
		Expect(registrations()).To(BeEmpty())

		share(files)
		c.becomesReady()
		labels := pairs{"env": "prod", "dns": "on", "policy": "on", "workloads.mesh": "deployed"}
		Expect(c.labels()).To(Equal(labels))

		By("keeping a section that has left the own file, until a layer has it")
		c.provideInventory(files["own.yaml"])
		Expect(c.reports(v1alpha1.ReasonInventoryInvalid)).To(ContainSubstring("no workloads section"))
		Expect(c.labels()).To(Equal(labels))
		files["prod.yaml"] += "workloads: {mesh: deployed}\n"
		share(files)
		c.becomesReady()
		Expect(c.labels()).To(Equal(labels))
		forgetRequests()
		c.settle()
		Expect(secretWrites()).To(BeEmpty())

		By("converting the same files")
		dir := GinkgoT().TempDir()
		files["kubeconfig"] = "{clusters: [{name: a, cluster: {server: '" + c.server + "'}}], users: [{name: a, user: {token: t}}], " +
			"contexts: [{name: a, context: {cluster: a, user: a}}]}"
		for name, text := range files {
			Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
		}
		convert := command("convert", "kubeconfig", "--name="+c.name, "--inventory=own.yaml", "--inventory-defaults=all.yaml",
			"--inventory-defaults=prod.yaml", "--inventory-labels-at=labels", "--inventory-annotations-at=annotations")
		convert.Dir = dir
		var converted corev1.Secret
		Expect(yaml.UnmarshalStrict([]byte(execute(convert).Stdout), &converted)).To(Succeed())
		delete(converted.Labels, secretTypeLabel)
		Expect(converted.Labels).To(Equal(labels))
		Expect(converted.Annotations).To(Equal(pairs{"repo": "https://git.fleet.test", "config.replicas": "3"}))
		Expect(c.annotations()).To(Equal(converted.Annotations))
	})

	inOwnFile := func(c *cluster, env string) { c.provideInventory("themes: {env: " + env + "}") }
	inMetadata := func(c *cluster, env string) { c.patch("metadata: {labels: {themes.env: " + env + "}}") }
	inSpec := func(c *cluster, env string) { c.patch("spec: {labels: {themes.env: " + env + "}}") }
	DescribeTable("lose nothing to a typo in the value that picks one, while a rotation goes on",
		func(setEnv func(*cluster, string), optional string) {
			share(pairs{"prod.yaml": "workloads: {dns: deployed}", "dev.yaml": "themes: {debug: 'on'}"})
			c := newCluster()
			c.provideInventory("{}")
			c.provideToken(firstToken)
			c.declare(withInventory, withSpec("inventoryRef: {defaults: [{name: defaults, keyFrom: themes.env, optional: "+optional+"}]}"))
			setEnv(c, "prod")
			c.settle()
			c.becomesReady()
			labels := pairs{"themes.env": "prod", "workloads.dns": "deployed"}
			Expect(c.labels()).To(Equal(labels))

			setEnv(c, "prd")
			Expect(c.reports(v1alpha1.ReasonInventoryInvalid)).To(And(ContainSubstring("prd.yaml"), ContainSubstring("dev.yaml")))
			c.provideToken("second-token")
			Eventually(c.token).Should(Equal("second-token"))
			Expect(c.labels()).To(Equal(labels))

			By("dropping the label")
			setEnv(c, "null")
			Eventually(c.reports).WithArguments(v1alpha1.ReasonInventoryInvalid).Should(ContainSubstring("no label"))
			Expect(c.labels()).To(Equal(labels))

			By("deleting the Secret, which does not come back without the layer")
			remove(c.secret())
			c.settle()
			Expect(registrations()).To(BeEmpty())

			setEnv(c, "dev")
			c.becomesReady()
			Expect(c.labels()).To(Equal(pairs{"themes.env": "dev", "themes.debug": "on"}))
		},
		Entry("in the own file", inOwnFile, "false"),
		Entry("in the own file, for an optional layer", inOwnFile, "true"),
		Entry("in metadata.labels", inMetadata, "false"),
		Entry("in spec.labels, for an optional layer", inSpec, "true"),
	)

	It("are held for every cluster when one edit drops a selected label", func() {
		installArgoCRDs()
		createDeployingSet("dns", "{matchLabels: {workloads.dns: deployed}}")
		startGuardingOperator("--removal-budget=", "--removal-delay=30s")
		share(pairs{"all.yaml": "workloads: {dns: deployed}"})
		var fleet []*cluster
		for range 12 {
			c := newCluster()
			c.provideToken(firstToken)
			c.declare(withSpec("inventoryRef: {defaults: [" + all + "]}"))
			fleet = append(fleet, c)
		}
		for _, c := range fleet {
			c.becomesReady()
		}

		share(pairs{"all.yaml": "workloads: {keda: deployed}"})
		for _, c := range fleet {
			c.reports(v1alpha1.ReasonRemovalHeld)
			Expect(c.labels()).To(Equal(pairs{"workloads.dns": "deployed", "workloads.keda": "deployed"}))
		}

		share(pairs{"all.yaml": "workloads: {dns: deployed}"})
		for _, c := range fleet {
			c.becomesReady()
			Expect(c.labels()).To(Equal(pairs{"workloads.dns": "deployed"}))
		}
	})
})
