package install_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

var _ = Describe("The tenant-limits policy", Ordered, ContinueOnFailure, func() {
	var (
		h      *hub
		tenant author
		older  *v1alpha1.FleetCluster
	)

	// declare returns a FleetCluster of project shop, with a change.
	declare := func(namespace, change string) *v1alpha1.FleetCluster {
		fc := newFleetCluster(namespace)
		fc.Spec.Project = "shop"
		Expect(yaml.UnmarshalStrict([]byte(change), fc)).To(Succeed())
		return fc
	}
	// newTenant returns a namespace with the given lists, and an author there.
	newTenant := func(limits map[string]string) (string, author) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: "tenant-" + rand.String(5), Labels: map[string]string{"fleetcluster.dev/tenant": "true"},
		}}
		for list, value := range limits {
			metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, "fleetcluster.dev/allowed-"+list, value)
		}
		Expect(h.Create(ctx, namespace)).To(Succeed())
		return namespace.Name, h.newAuthor("tenant", namespace.Name)
	}

	BeforeAll(func() {
		h = startHub("shop", "platform")
		h.install("fleetcluster", chart, "policies: {sourceAccess: false, tenantLimits: true}")
		tenant = h.newAuthor("tenant", "shop")
		older = declare("shop", "{metadata: {labels: {tier: gold}}, spec: {project: platform}}")
		Expect(tenant.Create(ctx, older)).To(Succeed())

		h.kubectl("annotate", "namespace", "shop",
			"fleetcluster.dev/allowed-projects=shop, shop-staging",
			"fleetcluster.dev/allowed-label-keys=env,shop.example.com/*,themes.*",
			"fleetcluster.dev/allowed-auth=source,serviceAccount",
			"fleetcluster.dev/allowed-argocd-namespaces=argocd-teams")
		h.kubectl("label", "namespace", "shop", "fleetcluster.dev/tenant=true")
		Eventually(tenant.tryCreate).WithArguments(newFleetCluster("shop")).Should(beRefused("allowed-projects: [shop, shop-staging]"))
	})

	DescribeTable("admits", func(change string) {
		Expect(tenant.tryCreate(declare("shop", change))).To(Succeed())
	},
		Entry("a listed project", "spec: {project: shop-staging}"),
		Entry("listed label keys", "{metadata: {labels: {env: prod}}, spec: {labels: {shop.example.com/tier: gold}}}"),
		Entry("a listed auth mode", "spec: {auth: {serviceAccount: {}}}"),
		Entry("a listed Argo CD", "spec: {argocdNamespace: argocd-teams}"),
	)

	DescribeTable("refuses", func(change, message string) {
		Expect(tenant.tryCreate(declare("shop", change))).To(beRefused(message))
	},
		Entry("another project", "spec: {project: shop-prod}", "spec.project must be set"),
		Entry("no project, which is every project", "spec: {project: ''}", "spec.project must be set"),
		Entry("another key in metadata.labels", "metadata: {labels: {env: prod, environment: prod}}", "remove the label environment,"),
		Entry("another key in spec.labels", "spec: {labels: {workloads.vault: deployed}}", "remove the label workloads.vault,"),
		Entry("a tool's key in spec.labels, where it is copied", "spec: {labels: {app.kubernetes.io/part-of: x}}", "remove the label app."),
		Entry("cloud authentication", "spec: {auth: {gcp: {}}}", "the auth mode is gcp"),
		Entry("no credential", "spec: {auth: {none: {}}}", "the auth mode is none"),
		Entry("defaults alone, which could give other keys", "spec: {inventoryRef: {defaults: [{name: all}]}}", "remove spec.inventoryRef:"),
		Entry("Argo CD's own cluster", "spec: {secretRef: null, inCluster: true}", "the auth mode is inCluster"),
		Entry("another Argo CD", "spec: {argocdNamespace: argocd}", "leave out spec.argocdNamespace"),
		Entry("an inventory, which could give other keys", "spec: {inventoryRef: {name: inventory}}", "remove spec.inventoryRef"),
	)

	It("checks updates too", func() {
		fc := declare("shop", "{}")
		Expect(tenant.Create(ctx, fc)).To(Succeed())
		Expect(tenant.tryChange(fc, "metadata: {labels: {env: prod}}")).To(Succeed())
		Expect(tenant.tryChange(fc, "metadata: {labels: {tier: gold}}")).To(beRefused("remove the label tier"))
		Expect(tenant.tryChange(fc, "spec: {project: null}")).To(beRefused("spec.project must be set"))
	})

	It("overlooks the keys of metadata.labels that the operator does not copy, but none that only look like them", func() {
		for _, key := range []string{
			"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "app.kubernetes.io/part-of", "argocd.argoproj.io/instance",
			"applications.argoproj.io/app-name", "helm.sh/chart", "kustomize.toolkit.fluxcd.io/name", "tanka.dev/environment",
			"kapp.k14s.io/app", "applyset.kubernetes.io/part-of", "crossplane.io/composite", "cluster.x-k8s.io/cluster-name",
			"clusterctl.cluster.x-k8s.io/move", "fleetcluster.dev/x",
			"app.kubernetes.io/instances", "my.helm.sh/chart", "helm.shop/chart", "toolkit.fluxcd.io/name",
		} {
			fc := declare("shop", fmt.Sprintf("metadata: {labels: {%s: x}}", key))
			if len(registration.Rules{}.CopiedLabels(fc.Labels)) == 0 {
				Expect(tenant.tryCreate(fc)).To(Succeed())
			} else {
				Expect(tenant.tryCreate(fc)).To(beRefused("remove the label " + key))
			}
		}
	})

	It("overlooks the keys that tools add to metadata.labels, which are still copied, but not in spec.labels", func() {
		for _, key := range []string{
			"app.kubernetes.io/name", "app.kubernetes.io/version", "app.kubernetes.io/component", "app.kubernetes.io/created-by",
			"velero.io/backup-name", "velero.io/restore-name", "migration.openshift.io/migrated-by-migplan",
			"configsync.gke.io/declared-version", "objectset.rio.cattle.io/hash", "generate.kyverno.io/policy-name",
			"kots.io/app-slug", "kro.run/instance-id", "skaffold.dev/run-id",
		} {
			fc := declare("shop", fmt.Sprintf("metadata: {labels: {%s: x}}", key))
			Expect(tenant.tryCreate(fc)).To(Succeed())
			Expect(registration.Rules{}.CopiedLabels(fc.Labels)).To(HaveKey(key))
			Expect(tenant.tryCreate(declare("shop", fmt.Sprintf("spec: {labels: {%s: x}}", key)))).To(beRefused("remove the label " + key))
		}
		for _, key := range []string{"app.kubernetes.io/names", "app.kubernetes.io/env", "my.velero.io/env", "velero.io.example.com/env", "velero.io"} {
			Expect(tenant.tryCreate(declare("shop", fmt.Sprintf("metadata: {labels: {%s: x}}", key)))).To(beRefused("remove the label " + key))
		}
	})

	It("admits an inventory where every key that one can give is allowed", func() {
		namespace, user := newTenant(map[string]string{"projects": "shop", "auth": "source", "label-keys": "themes.*,workloads.*"})
		Eventually(user.tryCreate).WithArguments(newFleetCluster(namespace)).Should(beRefused("spec.project"))
		Expect(user.tryCreate(declare(namespace, "spec: {inventoryRef: {name: inventory}}"))).To(Succeed())
		Expect(user.tryCreate(declare(namespace, "spec: {inventoryRef: {defaults: [{name: all}], annotationsAt: values}}"))).To(Succeed())
		Expect(user.tryCreate(declare(namespace, "spec: {inventoryRef: {name: inventory, labelsAt: themes}}"))).
			To(beRefused("remove spec.inventoryRef.labelsAt"))
	})

	It("keeps an inventory's globs within the allowed keys", func() {
		namespace, user := newTenant(map[string]string{"projects": "shop", "auth": "source", "label-keys": "themes.*,workloads.*,tenant,addon-*"})
		picking := func(globs string) error {
			return user.tryCreate(declare(namespace, "spec: {inventoryRef: {name: inventory, labels: ["+globs+"]}}"))
		}
		Eventually(picking).WithArguments("env").Should(beRefused("remove the label env"))
		for _, glob := range []string{"'*'", "tenant*", "'tenan?'", "addon*", "'*addon-'"} {
			Expect(picking("tenant, " + glob)).To(beRefused("remove the label"))
		}
		Expect(picking("tenant, addon-*, 'addon-?x'")).To(Succeed())
	})

	It("allows anything under *", func() {
		namespace, user := newTenant(map[string]string{"projects": "*", "auth": "*", "label-keys": "*", "argocd-namespaces": "*"})
		fc := declare(namespace, "spec: {project: '', auth: {gcp: {}}, labels: {a: b}, inventoryRef: {name: i, labelsAt: l}, argocdNamespace: other}")
		Eventually(user.tryCreate).WithArguments(fc).Should(Succeed())
	})

	It("allows nothing where no list is given", func() {
		namespace, user := newTenant(nil)
		Eventually(user.tryCreate).WithArguments(declare(namespace, "{}")).Should(beRefused("allowed-projects: []"))
	})

	It("leaves other namespaces alone", func() {
		Expect(h.newAuthor("tenant", "platform").tryCreate(newFleetCluster("platform"))).To(Succeed())
	})

	It("lets a FleetCluster that is older than the limits be fixed, but not pointed elsewhere", func() {
		Expect(tenant.tryChange(older, "spec: {secretRef: {name: other}}")).To(beRefused("spec.project"))
		Expect(tenant.tryChange(older, "{metadata: {labels: null}, spec: {project: shop}}")).To(Succeed())
	})

	It("lets a tenant approve its own removal and waits, and leaves a failed update to the fleet's administrators", func() {
		approving := func(ids string) string {
			return fmt.Sprintf("metadata: {annotations: {%s: %q}}", v1alpha1.ApproveRemovalAnnotation, ids)
		}
		Eventually(tenant.tryCreate).WithArguments(declare("shop", approving("failure"))).Should(beRefused("may gain only []"))

		fc := declare("shop", "{}")
		Expect(tenant.Create(ctx, fc)).To(Succeed())
		Expect(yaml.UnmarshalStrict([]byte(`
removal: {id: removal, state: OverBudget}
waits: [{id: wait, step: Rotate, message: why}]
updates:
  - applicationSet: argocd/web
    rolloutSince: "2026-01-01T00:00:00.000000Z"
    waiting: {change: a, heldBy: {id: failure, cluster: platform/dev, results: [{cause: Degraded}], message: why}}
`), &fc.Status)).To(Succeed())
		Expect(h.Status().Update(ctx, fc)).To(Succeed())

		Expect(tenant.tryChange(fc, approving("removal,wait"))).To(Succeed())
		for _, ids := range []string{"failure", "removal,failure", "not-yet-in-status"} {
			Expect(tenant.tryChange(fc, approving(ids))).To(beRefused("may gain only [removal,wait]; leave a failed update to"))
		}

		administrator := h.newAuthor("administrator", "shop")
		h.grant("administrator", "", rbacv1.PolicyRule{
			APIGroups: []string{v1alpha1.GroupVersion.Group}, Resources: []string{"fleetclusters"}, Verbs: []string{"patch"},
		})
		Eventually(administrator.change).WithArguments(fc, approving("failure")).Should(Succeed())
		Expect(tenant.tryChange(fc, "spec: {suspend: true}")).To(Succeed())
		Expect(tenant.tryChange(fc, approving("removal,failure"))).To(Succeed())
		Expect(tenant.tryChange(fc, "metadata: {annotations: null}")).To(Succeed())
	})

	It("never blocks finalizers, status, protection, a drain, a deletion, or the end of a hold", func() { tenant.canWindDown(older) })

	It("is the same by kustomize", func() {
		const kind = "ValidatingAdmissionPolicy"
		specs := func(stream string) (specs []any) {
			for _, object := range parse(stream).all(kind) {
				specs = append(specs, object.Object["spec"])
			}
			return specs
		}
		Expect(specs(h.kubectl("kustomize", "config/policy/tenant-limits"))).To(And(HaveLen(3), ConsistOf(specs(h.helm("get", "manifest", "fleetcluster")))))
	})
})
