package install_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("The source-access policy", Ordered, ContinueOnFailure, func() {
	const unreadable = "outsider must be able to get Secret team/kubeconfig"
	var (
		h                *hub
		reader, outsider author
		existing         *v1alpha1.FleetCluster
	)
	getSecrets := func(names ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: names, Verbs: []string{"get"}}
	}

	BeforeAll(func() {
		h = startHub("team", "infra")
		h.install("second", chart, "")
		reader, outsider = h.newAuthor("reader", "team"), h.newAuthor("outsider", "team")
		h.grant("reader", "team", getSecrets("kubeconfig"))
		h.grant("reader", "infra", getSecrets("shared"))
		h.grant("outsider", "team", getSecrets("own"))
		Eventually(outsider.tryCreate).WithArguments(newFleetCluster("team")).Should(beRefused(unreadable))

		existing = newFleetCluster("team")
		existing.Spec.Project = "shop"
		Expect(reader.Create(ctx, existing)).To(Succeed())
	})

	It("asks about a source in the namespace that it is in", func() {
		fc := newFleetCluster("team")
		fc.Spec.SecretRef.Namespace = "infra"
		Expect(reader.tryCreate(fc)).To(beRefused("reader must be able to get Secret infra/kubeconfig"))
		fc.Spec.SecretRef.Name = "shared"
		Expect(reader.tryCreate(fc)).To(Succeed())
	})

	It("admits a FleetCluster without a source, but not the adding of one", func() {
		fc := newFleetCluster("team")
		fc.Spec = v1alpha1.FleetClusterSpec{InCluster: true}
		Expect(outsider.Create(ctx, fc)).To(Succeed())
		Expect(outsider.tryChange(fc, "spec: {inCluster: null, secretRef: {name: kubeconfig}}")).To(beRefused(unreadable))
	})

	DescribeTable("leaves to those who can read the source", func(change string) {
		Expect(outsider.tryChange(existing, change)).To(beRefused(unreadable))
		Expect(reader.tryChange(existing, change)).To(Succeed())
	},
		Entry("the server", "spec: {connection: {server: 'https://other.example.com'}}"),
		Entry("a proxy", "spec: {connection: {proxyURL: 'https://proxy.example.com'}}"),
		Entry("the key", "spec: {secretRef: {key: admin}}"),
		Entry("the context", "spec: {context: admin}"),
		Entry("auth", "spec: {auth: {serviceAccount: {}}}"),
		Entry("the project", "spec: {project: other}"),
		Entry("dropping the project", "spec: {project: null}"),
		Entry("the namespaces", "spec: {namespaces: [kube-system]}"),
		Entry("cluster resources", "spec: {clusterResources: true}"),
		Entry("annotations, which a Secret replicator obeys", "spec: {annotations: {c: d}}"),
		Entry("an inventory, which gives annotations", "spec: {inventoryRef: {name: inventory}}"),
		Entry("dropping the source", "spec: {secretRef: null, inCluster: true}"),
	)

	It("needs both Secrets for a change of source", func() {
		const change = "spec: {secretRef: {name: own}}"
		for _, readerOfOne := range []author{reader, outsider} {
			Expect(readerOfOne.tryChange(existing, change)).To(beRefused("get Secret team/own and the former source, team/kubeconfig;"))
		}
		Expect(reader.tryChange(existing, "spec: {secretRef: {namespace: infra, name: shared}}")).To(Succeed())
	})

	It("asks about each Secret in annotationsFrom, now or before the change", func() {
		fc := newFleetCluster("team")
		fc.Spec = v1alpha1.FleetClusterSpec{InCluster: true, AnnotationsFrom: fromSecrets("own")}
		fc.Spec.AnnotationsFrom = append(fc.Spec.AnnotationsFrom, v1alpha1.AnnotationsSource{ConfigMapRef: &v1alpha1.LocalReference{Name: "any"}})
		Expect(reader.tryCreate(fc)).To(beRefused("reader must be able to get Secret team/own, which annotationsFrom names;"))
		Expect(outsider.Create(ctx, fc)).To(Succeed())

		Expect(reader.tryChange(fc, "spec: {project: other}")).To(beRefused("get Secret team/own,"))
		Expect(reader.tryChange(fc, "spec: {annotationsFrom: null}")).To(beRefused("team/own, which annotationsFrom named before;"))
		Expect(outsider.tryChange(fc, "spec: {annotationsFrom: null}")).To(Succeed())
		reader.canWindDown(fc)
	})

	It("asks about 8 of those by name, and about all Secrets if there are more", func() {
		names := numbered(16, "outputs-%d")
		h.grant("reader", "team", getSecrets(names...))
		fc := newFleetCluster("team")
		fc.Spec.AnnotationsFrom = fromSecrets(names[:8]...)
		Expect(reader.Create(ctx, fc)).To(Succeed())
		Expect(reader.tryChange(fc, "spec: {project: other}")).To(Succeed())

		for i := range names {
			other := newFleetCluster("team")
			other.Spec.AnnotationsFrom = append(fromSecrets(names[:i]...), fromSecrets("own")...)
			if i < 8 {
				Expect(reader.tryCreate(other)).To(beRefused("get Secret team/own,"))
			} else {
				Expect(reader.tryCreate(other)).To(beRefused("get all Secrets in team, as annotationsFrom names more than 8, up to own;"))
			}
		}
	})

	It("leaves a label that picks a file of defaults to those who can read the source", func() {
		fc := newFleetCluster("team")
		fc.Labels = map[string]string{"env": "dev"}
		fc.Spec.InventoryRef = &v1alpha1.InventoryReference{Defaults: &[]v1alpha1.InventoryLayer{{Name: "all"}, {Name: "envs", KeyFrom: "env"}}}
		Expect(reader.Create(ctx, fc)).To(Succeed())

		for _, change := range []string{"metadata: {labels: {env: prod}}", "metadata: {labels: null}", "spec: {labels: {env: prod}}"} {
			Expect(outsider.tryChange(fc, change)).To(beRefused(unreadable))
			Expect(reader.tryChange(fc, change)).To(Succeed())
		}
		Expect(outsider.tryChange(fc, "{metadata: {labels: {a: b}}, spec: {labels: {c: d}}}")).To(Succeed())
	})

	It("lets any author change what does not move the credential", func() {
		Expect(outsider.tryChange(existing, `
metadata: {labels: {env: prod}}
spec: {labels: {a: b}, shard: 1, rotation: {minInterval: 1h}}
`)).To(Succeed())
	})

	It("never blocks finalizers, status, protection, a drain, a deletion, or the end of a hold", func() { outsider.canWindDown(existing) })
})
