package controllers_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// deployingSet is the manifest of a set that makes the Application NAME-CLUSTER for each cluster that its generator gives.
// fields are the rest of its spec.
func deployingSet(name, generator, fields string) string {
	const spec = `{generators: [%s], template: {metadata: {name: "%s-{{name}}"}, spec: {destination: {server: "{{server}}"}}}, %s}`
	return fmt.Sprintf(argoObject, "ApplicationSet", name, "", fmt.Sprintf(spec, generator, name, fields))
}

// createDeployingSet creates such a set for the clusters that a selector matches.
func createDeployingSet(name, selector string, edits ...argoEdit) client.Object {
	GinkgoHelper()
	return createEdited(edits, "%s", deployingSet(name, "{clusters: {selector: "+selector+"}}", ""))
}

// generatedBy creates the Application that such a set would.
func (c *cluster) generatedBy(set client.Object, edits ...argoEdit) client.Object {
	GinkgoHelper()
	return createApplication(c.byServer(), set, append(edits, func(u *unstructured.Unstructured) { u.SetName(set.GetName() + "-" + c.name) })...)
}

// startGuardingOperator starts an operator that may hold removals. The spec's clusters are orphaned at its end, which no guard holds.
func startGuardingOperator(flags ...string) {
	GinkgoHelper()
	startOperator(flags...)
	DeferCleanup(func() {
		var all v1alpha1.FleetClusterList
		Expect(k8s.List(ctx, &all)).To(Succeed())
		for _, fc := range all.Items {
			Expect(client.IgnoreNotFound(modify(fc.Key(), orphaning))).To(Succeed())
		}
	})
}

// stalls waits for the condition Stalled, and returns its message.
func (c *cluster) stalls() (message string) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		stalled := meta.FindStatusCondition(c.get().Status.Conditions, v1alpha1.ConditionStalled)
		g.Expect(stalled).NotTo(BeNil())
		message = stalled.Message
	}).Should(Succeed())
	return message
}

func (c *cluster) approve() {
	GinkgoHelper()
	Expect(run("approve", c.name)).Error().NotTo(HaveOccurred())
}

func protected(fc *v1alpha1.FleetCluster) { fc.Spec.Protected = true }
