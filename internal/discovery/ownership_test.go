package discovery_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

const initialized = "status: {controlPlaneReady: true}"

// reconciled returns a FleetCluster after a set with this template spec has seen it, and checks that it then stays so.
func reconciled(t *testing.T, template string, fc *v1alpha1.FleetCluster) discovery.Write {
	t.Helper()
	set := newSet(t, "source: {preset: ClusterAPI}, template: {spec: {"+template+"}}")
	clusters := read(t, set, initialized)
	write := discovery.Write{FleetCluster: fc}
	decision := set.Decide(observe(clusters, fc))
	if len(decision.Writes) > 0 {
		write = decision.Writes[0]
	}
	NewWithT(t).Expect(set.Decide(observe(clusters, write.FleetCluster)).Writes).To(BeEmpty())
	return write
}

func handedOver(t *testing.T, spec string) *v1alpha1.FleetCluster {
	t.Helper()
	return parse[*v1alpha1.FleetCluster](t, "{metadata: {namespace: fleet, name: prod, annotations: {fleetcluster.dev/set: fleet/all}}, spec: {"+spec+"}, status: {name: prod}}")
}

func TestASetOwnsOnlyWhatItGives(t *testing.T) {
	const source = "secretRef: {name: prod-kubeconfig, key: value}, "
	// after is the spec under the template, and emptied that once the template gives nothing.
	for name, test := range map[string]struct {
		person, template, after, emptied string
		undone                           []string
	}{
		"keys of a map": {
			person: "labels: {a.b/c: d}", template: "labels: {a: b}, shard: 0", after: "labels: {a: b, a.b/c: d}, shard: 0", emptied: "labels: {a.b/c: d}",
		},
		"a value that differs": {person: "project: mine", template: "project: ours", after: "project: ours", undone: []string{"spec.project"}},
		"waves, which are one field": {
			person: "waves: [{labels: [a]}]", template: "waves: [{labels: [b]}, {labels: [a]}]", after: "waves: [{labels: [b]}, {labels: [a]}]", undone: []string{"spec.waves"},
		},
		"safeguards that the template gives too": {
			person:   "suspend: true, protected: true, drain: {active: true, keepLabels: [a, b]}",
			template: "suspend: true, protected: true, drain: {active: true, keepLabels: [b, c]}",
			after:    "suspend: true, protected: true, drain: {active: true, keepLabels: [a, b, c]}",
			emptied:  "suspend: true, protected: true, drain: {active: true, keepLabels: [a, b]}",
		},
		"a person's protection": {person: "protected: true", template: "expendable: true", after: "protected: true", emptied: "protected: true"},
		"the set's protection":  {person: "expendable: true", template: "protected: true", after: "protected: true", undone: []string{"spec.expendable"}},
		"another login": {
			person: "auth: {gcp: {}}", template: "auth: {serviceAccount: {}}", after: "auth: {serviceAccount: {}}", undone: []string{"spec.auth.gcp"},
		},
		"the same login": {
			person: "auth: {serviceAccount: {name: a}}", template: "auth: {serviceAccount: {tokenLifetime: 1h}}",
			after: "auth: {serviceAccount: {name: a, tokenLifetime: 1h}}", emptied: "auth: {serviceAccount: {name: a}}",
		},
		"another proxy": {
			person: "connection: {noProxy: true, caData: Y2E=}", template: "connection: {proxyURL: 'http://proxy.test'}",
			after: "connection: {proxyURL: 'http://proxy.test', caData: Y2E=}", emptied: "connection: {caData: Y2E=}", undone: []string{"spec.connection.noProxy"},
		},
		"fields that cannot change": {
			person: "name: prod, argocdNamespace: argocd", template: "name: other",
			after: "name: prod, argocdNamespace: argocd", emptied: "name: prod, argocdNamespace: argocd",
		},
		"the default Argo CD, spelt out": {template: "argocdNamespace: argocd"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			write := reconciled(t, test.template, handedOver(t, source+test.person))
			g.Expect(write.Spec).To(Equal(parse[v1alpha1.FleetClusterSpec](t, "{"+source+test.after+"}")))
			g.Expect(write.Undone).To(Equal(test.undone))

			write = reconciled(t, "", write.FleetCluster)
			g.Expect(write.Spec).To(Equal(parse[v1alpha1.FleetClusterSpec](t, "{"+source+test.emptied+"}")))
			g.Expect(write.Undone).To(BeEmpty())
		})
	}
}

func TestAnApprovalOutlastsTheWritesOfASet(t *testing.T) {
	fc := reconciled(t, "labels: {version: a}", handedOver(t, "")).FleetCluster
	fc.Annotations[v1alpha1.ApproveRemovalAnnotation] = "first,second"

	NewWithT(t).Expect(reconciled(t, "labels: {version: b}", fc).FleetCluster).To(And(
		HaveField("Spec.Labels", HaveKeyWithValue("version", BeEquivalentTo("b"))),
		HaveField("Annotations", HaveKeyWithValue(v1alpha1.ApproveRemovalAnnotation, "first,second")),
	))
}

func TestAHandedOverSource(t *testing.T) {
	g := NewWithT(t)
	g.Expect(reconciled(t, "auth: {serviceAccount: {}}", handedOver(t, "inCluster: true")).Spec).To(Equal(v1alpha1.FleetClusterSpec{InCluster: true}))
	g.Expect(reconciled(t, "", handedOver(t, "secretRef: {namespace: other, name: a}")).Spec.SecretRef).
		To(Equal(&v1alpha1.SecretReference{Name: "prod-kubeconfig", Key: "value"}))
}

func TestAnOldRecordWithNoManagedFieldsLosesNothing(t *testing.T) {
	g := NewWithT(t)
	fc := handedOver(t, "secretRef: {name: prod-kubeconfig, key: value}, project: a, shard: 1")
	record, err := json.Marshal(parse[map[string]any](t, "object: {kind: Cluster.cluster.x-k8s.io, namespace: fleet, name: prod}"))
	g.Expect(err).NotTo(HaveOccurred())
	fc.Labels, fc.Annotations[v1alpha1.SetRecordAnnotation] = map[string]string{v1alpha1.SetLabel: "all"}, string(record)

	write := reconciled(t, "project: a", fc)
	g.Expect(write.Spec).To(Equal(fc.Spec))
	g.Expect(reconciled(t, "", write.FleetCluster).Spec).To(And(HaveField("Project", BeEmpty()), HaveField("Shard", HaveValue(BeEquivalentTo(1)))))
}
