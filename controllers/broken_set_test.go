package controllers_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("A write that breaks an ApplicationSet", Ordered, ContinueOnFailure, func() {
	const selecting = `{clusters: {selector: {matchLabels: {%s: "on"}}}}`
	createSet := func(name, generator, application, path string) {
		const spec = `{goTemplate: true, goTemplateOptions: [missingkey=error], generators: [%s], template: {
			metadata: {name: %q}, spec: {source: {path: %q}, destination: {server: "{{.server}}"}}}}`
		createForSpec(argoObject, "ApplicationSet", name, "", fmt.Sprintf(spec, generator, application, path))
	}
	// createSelectingSet creates a set for the clusters that have its name as a label.
	createSelectingSet := func(name, application, path string) {
		createSet(name, fmt.Sprintf(selecting, name), application, path)
	}
	stoppedByRegion := SatisfyAll(
		ContainSubstring("ApplicationSet argocd/dns no longer generates"),
		ContainSubstring(`"region"`),
		ContainSubstring("correct this cluster's labels"),
	)

	BeforeAll(installArgoCRDs)

	BeforeEach(func() {
		createSelectingSet("dns", "dns-{{.name}}", "{{.metadata.labels.region}}")
	})

	DescribeTable("is told of once, and the registration goes ahead", func(flags ...string) {
		start := func() {
			served := []string{"--argocd-namespace=" + firstArgoCD, "--probe-interval=0"}
			replaceOperator(testenv.OperatorOptions{Flags: append(served, flags...)})
		}
		start()
		sound := registeredCluster(orphaning, withLabels(specLabels{"dns": "on", "region": "eu"}))
		c := registeredCluster(orphaning, withLabels(specLabels{"dns": "on"}))
		Eventually(c.setFailures).Should(ConsistOf(stoppedByRegion))

		start()
		c.provideToken("second-token")
		Eventually(c.token).Should(Equal("second-token"))
		c.update(withLabels(specLabels{"dns": "on", "team": "a"}))
		c.becomesReady()
		// Writes are reviewed in order.
		createSelectingSet("last", "last-{{.name}}", "{{.metadata.labels.region}}")
		last := registeredCluster(orphaning, withLabels(specLabels{"last": "on"}))
		Eventually(last.setFailures).Should(HaveLen(1))
		Expect(c.setFailures()).To(HaveLen(1))
		Expect(sound.setFailures()).To(BeEmpty())
	},
		Entry("with no flag"),
		Entry("with no budget", "--removal-budget=off"),
	)

	It("names each set, for a merge key or a name that is not unique, and for an invalid name", func() {
		byEnv := `{merge: {mergeKeys: [metadata.labels.env], generators: [` + fmt.Sprintf(selecting, "merged") +
			`, {list: {elements: [{metadata.labels.env: dev}]}}]}}`
		createForSpec("%s", deployingSet("merged", byEnv, ""))
		createSelectingSet("fixed", "one-name", "path")
		createSelectingSet("invalid", "app-{{.metadata.labels.team}}", "path")
		first := registeredCluster(withLabels(specLabels{"merged": "on", "fixed": "on", "env": "dev"}))
		c := registeredCluster(withLabels(specLabels{"merged": "on", "fixed": "on", "invalid": "on", "env": "dev", "team": "A_B"}))

		Eventually(c.setFailures).Should(ConsistOf(
			MatchRegexp(`argocd/merged no longer generates.*merge keys`),
			MatchRegexp(`argocd/fixed now generates .*"one-name" twice.*cluster's name`),
			MatchRegexp(`argocd/invalid now generates the invalid .*"app-A_B".*correct`),
		))
		Expect(first.setFailures()).To(BeEmpty())
	})

	It("is told of for a change of labels, an adoption and a return", func() {
		c := registeredCluster(withLabels(specLabels{"dns": "on", "region": "eu"}))
		c.update(withLabels(specLabels{"dns": "on"}))
		Eventually(c.setFailures).Should(ConsistOf(stoppedByRegion))
		c.deleteSecret()
		Eventually(c.setFailures).Should(HaveLen(2))
		c.delete()
		c.disappears()

		adopter := newCluster()
		registerByHand(adopter.name, adopter.server, func(s *corev1.Secret) {
			s.Annotations[v1alpha1.AdoptAnnotation] = adopter.key().String()
		})
		adopter.register(withLabels(specLabels{"dns": "on"}))
		Eventually(adopter.setFailures).Should(ConsistOf(stoppedByRegion))
	})

	It("quotes no copy of the Secret", func() {
		createSelectingSet("nosy", `{{index .metadata.annotations "kapp.k14s.io/original"}}!`, "path")
		c := newCluster()
		registerByHand(c.name, c.server, func(s *corev1.Secret) {
			s.Annotations[v1alpha1.AdoptAnnotation] = c.key().String()
			s.Annotations["kapp.k14s.io/original"] = firstToken
		})
		c.register(withLabels(specLabels{"nosy": "on"}))
		Eventually(c.setFailures).Should(ConsistOf(And(ContainSubstring("nosy"), Not(ContainSubstring(firstToken)))))
	})

	It("holds a change that takes another cluster's Application name, and no registration that does", func() {
		createSelectingSet("fixed", "one-name", "path")
		startGuardingOperator("--removal-budget=0")
		registeredCluster(withLabels(specLabels{"fixed": "on"}))
		c := registeredCluster()
		c.update(withLabels(specLabels{"fixed": "on"}))
		Expect(c.reports(v1alpha1.ReasonRemovalHeld)).To(ContainSubstring("it would generate one-name twice"))

		newcomer := registeredCluster(withLabels(specLabels{"fixed": "on"}))
		Eventually(newcomer.setFailures).Should(HaveLen(1))
		Expect(c.setFailures()).To(BeEmpty())
	})
})

// setFailures returns the text of each warning that the cluster has broken an ApplicationSet. A repeated one appears twice.
func (c *cluster) setFailures() []string {
	GinkgoHelper()
	var list eventsv1.EventList
	ours := client.MatchingFields{
		"regarding.name": c.name, "type": corev1.EventTypeWarning, "reason": v1alpha1.ReasonApplicationSetFailed,
	}
	Expect(k8s.List(ctx, &list, client.InNamespace(c.namespace), ours)).To(Succeed())
	var notes []string
	for _, event := range list.Items {
		notes = append(notes, event.Note)
		if event.Series != nil {
			notes = append(notes, event.Note)
		}
	}
	return notes
}
