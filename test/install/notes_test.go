package install_test

import (
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Helm's notes", Ordered, ContinueOnFailure, func() {
	var h *hub
	notesFor := func(values string) string {
		GinkgoHelper()
		_, notes, found := strings.Cut(h.helm("install", "fleetcluster", chart, "--dry-run=client", valuesFlag(values)), "\nNOTES:\n")
		Expect(found).To(BeTrue())
		return notes
	}

	BeforeAll(func() {
		h = startHub()
		h.kubectl("apply", "--kustomize=config/crd")
		Expect(h.AwaitCRDs(ctx)).To(Succeed())
	})

	DescribeTable("say what is on, and give an example that the hub accepts", func(values string, lines ...string) {
		notes := notesFor(values)
		for _, line := range lines {
			Expect(notes).To(ContainSubstring(line))
		}
		Expect(notes).NotTo(Or(ContainSubstring("<nil>"), ContainSubstring("<no value>"), ContainSubstring("%!")))
		for _, path := range regexp.MustCompile(`(docs|config)/[-\w/]+(\.md)?`).FindAllString(notes, -1) {
			Expect(inRepository(path)).To(BeAnExistingFile())
		}
		Expect(h.ControlPlane.Apply(ctx, regexp.MustCompile(`(?s)   apiVersion:.*?\n\n`).FindString(notes))).To(Succeed())
	},
		Entry("by default", "",
			"beyond 10% of the clusters in 1h.", "then 10% at a time", "every 3m.", "can find Secrets and inventories.", "Policies:    sourceAccess.",
			"nothing alerts you", "kind: FleetCluster\n", "rollout status deployment/fleetcluster\n", "fleetcluster status -A"),
		Entry("with the safeguards off", "{removalBudget: off, updateBudget: off, probeInterval: 0s, policies: {sourceAccess: false}}",
			"not held.", "every cluster at once.", "credential untried.", "none. Unless config/policy/source-access"),
		Entry("with all else on", `
removalBudget: 0
updateBudget: 3
producers: {presets: [ClusterAPI, Kamaji], resources: [{apiGroups: [example.com], resources: [xclusters]}]}
policies: {tenantLimits: true}
monitoring: {dashboard: {enabled: true}}
allow: {insecureTLS: true, inCluster: [fleet]}
extraArgs: [--removal-budget=1]`,
			"each waits for your approval.", "then 3 at a time", "can find ClusterAPI, Kamaji, xclusters, Secrets", "sourceAccess, tenantLimits.",
			"Monitoring:  dashboard.", "allow.inCluster, allow.insecureTLS.", "extraArgs win", "source: {preset: ClusterAPI}"),
		Entry("for vcluster, whose kubeconfig names localhost", "producers: {presets: [VCluster]}", `server: "https://{{.name}}.{{.namespace}}"`),
		Entry("for some namespaces", "{watchNamespaces: [team-a, team-b], crds: {enabled: false}}",
			"from team-a, team-b with", "none. Unless", "kubectl apply -k config/crd", "fleetcluster status -n team-a"),
		Entry("without the newer values, as under --reuse-values", "{removalBudget: null, removalWindow: null, updateBudget: null, producers: null}",
			"beyond 10% of the clusters in 1h.", "then 10% at a time"),
	)
})
