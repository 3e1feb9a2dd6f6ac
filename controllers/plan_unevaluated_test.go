package controllers_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("fleetcluster plan, of objects that it does not evaluate", Ordered, ContinueOnFailure, func() {
	const noChange, cannotTell = 0, 4
	const anInventory = "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: inventory}}"
	const clusterLabel = "argocd.argoproj.io/secret-type: cluster"

	planOf := func(manifests string, flags ...string) (int, string) {
		cmd := command(append([]string{"plan", "-f", "-", "-n", namespace, "-o", "json"}, flags...)...)
		cmd.Stdin = strings.NewReader(manifests)
		got := execute(cmd)
		return got.Code, got.Stdout + got.Stderr
	}
	expectPlan := func(manifests string, code int, flags ...string) string {
		GinkgoHelper()
		got, printed := planOf(manifests, flags...)
		Expect(got).To(Equal(code), printed)
		return printed
	}
	maker := func(name, labels string) string {
		const manifest = "{apiVersion: example.com/v1, kind: Maker, metadata: {namespace: %s, name: %s}, spec: {labels: {%s}, keys: [{}]}}"
		return fmt.Sprintf(manifest, namespace, name, labels)
	}
	application := func(name, spec string) string { return fmt.Sprintf(argoObject, "Application", name, "", spec) }

	BeforeAll(func() {
		installArgoCRDs()
		Expect(hub.Apply(ctx, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: makers.example.com},
			spec: {group: example.com, scope: Namespaced, names: {kind: Maker, plural: makers}, versions: [{name: v1, served: true, storage: true,
				schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
					labels: {type: object, additionalProperties: {type: string}},
					keys: {type: array, items: {type: object, properties: {version: {type: integer, default: 1}}}}}}}}}}]}}`)).To(Succeed())
		DeferCleanup(func() { kubectl("delete", "crd/makers.example.com") })
	})

	It("compares one that makes a cluster with the live object, whose defaults are no change", func() {
		applied := maker("a", clusterLabel+", tier: x")
		Expect(expectPlan(applied, cannotTell)).To(ContainSubstring("/a is new"))
		createForSpec("%s", applied)
		// The schema is published a little after the CRD.
		Eventually(func() int {
			code, _ := planOf(applied)
			return code
		}).Should(Equal(noChange))

		Expect(expectPlan(maker("a", clusterLabel), cannotTell)).To(ContainSubstring("/a changes"))
		expectPlan(maker("a", "tier: x"), cannotTell)
		expectPlan(maker("b", "")+anInventory, noChange)
		Expect(expectPlan(maker("b", ""), cannotTell, "--prune")).To(ContainSubstring("/a is pruned"))
	})

	It("prunes only the Applications that came from the same place", func() {
		from := func(parent, name string) string {
			tracked := "metadata: {annotations: {argocd.argoproj.io/tracking-id: '" + parent + ":x'}, "
			return strings.Replace(application(name, "{project: a}"), "metadata: {", tracked, 1)
		}
		createForSpec("%s", from("root", "a"))
		createForSpec("%s", from("other", "b"))
		expectPlan(application("a", "{project: a}"), noChange, "--prune")
		expectPlan(application("a", "{project: b}"), cannotTell)

		createForSpec("%s", from("root", "c"))
		Expect(expectPlan(application("a", "{project: a}"), cannotTell, "--prune")).To(ContainSubstring("argocd/c is pruned"))
	})

	It("asks for a permission only where the object could matter", func() {
		account := testenv.Account{Namespace: namespace, Name: "planner"}
		expectingForbidden = true
		rule := rbacv1.PolicyRule{APIGroups: []string{"*"}, Verbs: []string{"list"}, Resources: []string{"fleetclusters", "secrets"}}
		Expect(hub.Grant(ctx, account.User(), "", rule)).To(Succeed())
		asAccount := loggedInAs(account)

		Expect(expectPlan(maker("a", clusterLabel), cannotTell, asAccount)).To(ContainSubstring("grant the permission to get"))
		expectPlan(maker("a", "")+anInventory, noChange, asAccount)

		createForSpec(`{apiVersion: v1, kind: Secret, metadata: {namespace: argocd, name: made, labels: {%s},
			ownerReferences: [{apiVersion: example.com/v1, kind: Maker, name: a, uid: a}]}}`, clusterLabel)
		expectPlan(maker("a", "")+anInventory, cannotTell, asAccount)
	})
})
