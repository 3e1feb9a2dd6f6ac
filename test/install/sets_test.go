package install_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// newSet returns a set of the preset ClusterAPI, with each change applied to its spec.
func newSet(namespace string, changes ...string) *v1alpha1.FleetClusterSet {
	GinkgoHelper()
	set := &v1alpha1.FleetClusterSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "set-" + rand.String(5)}}
	set.Spec.Source.Preset = "ClusterAPI"
	for _, change := range changes {
		Expect(yaml.UnmarshalStrict([]byte(change), &set.Spec)).To(Succeed())
	}
	return set
}

func rule(verb, group, resource string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{verb}, APIGroups: []string{group}, Resources: []string{resource}}
}

func (h *hub) newSetAuthor(user, namespace string, rules ...rbacv1.PolicyRule) author {
	GinkgoHelper()
	for _, each := range append(rules, rule("*", v1alpha1.GroupVersion.Group, "fleetclustersets")) {
		h.grant(user, namespace, each)
	}
	return author{Client: h.clientFor(user)}
}

var _ = Describe("For FleetClusterSets", Ordered, ContinueOnFailure, func() {
	const inventory = `{source: {preset: Inventory}, selector: {}, template: {spec: {project: shop, secretRef: {name: kubeconfig, namespace: %q}}}}`
	var (
		h                        *hub
		reader, outsider, tenant author
		getSecrets, listClusters = rule("get", "", "secrets"), rule("list", "cluster.x-k8s.io", "clusters")
	)
	inShop := func(change string) *v1alpha1.FleetClusterSet {
		return newSet("shop", "template: {spec: {project: shop}}", change)
	}

	BeforeAll(func() {
		h = startHub("team", "shop", "infra", "fleet")
		h.install("fleetcluster", chart, onLoopback+"policies: {tenantLimits: true}\nproducers: {presets: [VCluster]}")
		h.kubectl("annotate", "namespace", "shop",
			"fleetcluster.dev/allowed-projects=shop",
			"fleetcluster.dev/allowed-label-keys=env,shop.example.com/*",
			"fleetcluster.dev/allowed-auth=source,serviceAccount",
			"fleetcluster.dev/allowed-argocd-namespaces=argocd-teams")
		h.kubectl("label", "namespace", "shop", "fleetcluster.dev/tenant=true")

		oneSecret := getSecrets
		oneSecret.ResourceNames = []string{"kubeconfig"}
		reader = h.newSetAuthor("reader", "team", getSecrets, listClusters)
		outsider = h.newSetAuthor("outsider", "team", oneSecret, listClusters)
		tenant = h.newSetAuthor("tenant", "shop", rule("*", "*", "*"))
		Eventually(outsider.tryCreate).WithArguments(newSet("team")).Should(beRefused("outsider must be able to get all Secrets in team;"))
		Eventually(tenant.tryCreate).WithArguments(newSet("shop")).Should(beRefused("allowed-projects: [shop]"))
	})

	Context("the source-access policy", func() {
		It("asks for both permissions in every namespace, given a namespaceSelector", func() {
			wide := newSet("team", "namespaceSelector: {matchLabels: {a: b}}")
			Expect(reader.tryCreate(newSet("team"))).To(Succeed())
			Expect(reader.tryCreate(wide)).To(beRefused("get all Secrets in every namespace"))

			admin := h.newSetAuthor("platform", "team")
			h.grant("platform", "", getSecrets)
			Expect(admin.tryCreate(wide)).To(beRefused("list clusters.cluster.x-k8s.io in every namespace"))
			h.grant("platform", "", listClusters)
			Expect(admin.tryCreate(wide)).To(Succeed())
		})

		DescribeTable("asks for list on a kind that the set names", func(apiVersion, kind, resource string) {
			set := newSet("team", fmt.Sprintf("source: {preset: Crossplane, apiVersion: %s, kind: %s}", apiVersion, kind))
			Expect(reader.tryCreate(set)).To(beRefused("reader must be able to list " + resource + " in team;"))
			plural, group, _ := strings.Cut(resource, ".")
			h.grant("reader", "team", rule("list", group, plural))
			Expect(reader.tryCreate(set)).To(Succeed())
		},
			Entry(nil, "example.com/v1", "XCluster", "xclusters.example.com"),
			Entry(nil, "example.com/v1", "Colony", "colonies.example.com"),
			Entry(nil, "example.com/v1", "Gateway", "gateways.example.com"),
			Entry(nil, "example.com/v1", "EKS", "ekses.example.com"),
			Entry(nil, "v1", "Pod", "pods"),
		)

		It("asks about the namespace that an inventory's template takes Secrets from", func() {
			Expect(reader.tryCreate(newSet("team", "{source: {preset: Secret}, selector: {}}"))).To(beRefused("list secrets in team"))
			Expect(reader.tryCreate(newSet("team", fmt.Sprintf(inventory, "team")))).To(beRefused("list configmaps in team"))
			h.grant("reader", "team", rule("list", "", "configmaps"))
			Expect(reader.tryCreate(newSet("team", fmt.Sprintf(inventory, "infra")))).To(beRefused("Secrets in team and infra;"))
			h.grant("reader", "infra", getSecrets)
			Expect(reader.tryCreate(newSet("team", fmt.Sprintf(inventory, "infra")))).To(Succeed())
			Expect(reader.tryCreate(newSet("team", fmt.Sprintf(inventory, "{{.name}}")))).To(beRefused("every namespace"))
		})

		It("asks about each namespace that an override takes Secrets from, and about all if there are more than four", func() {
			taking := func(namespaces ...string) *v1alpha1.FleetClusterSet {
				templates := []string{"{}", "{spec: {secretRef: null}}", "{spec: {secretRef: {namespace: null}}}"}
				for _, namespace := range namespaces {
					templates = append(templates, fmt.Sprintf("{spec: {secretRef: {namespace: %q}}}", namespace))
				}
				return newSet("team", fmt.Sprintf(inventory, "team"), overriding(templates...))
			}
			user := h.newSetAuthor("excepting", "team", getSecrets, rule("list", "", "configmaps"))
			var named []string
			for _, namespace := range []string{"infra", "shop", "fleet", argocd} {
				named = append(named, namespace, "team", namespace)
				Expect(user.tryCreate(taking(named...))).To(beRefused(" and " + namespace + ";"))
				h.grant("excepting", namespace, getSecrets)
				Expect(user.tryCreate(taking(named...))).To(Succeed())
			}
			Expect(user.tryCreate(taking(append(named, "default")...))).To(beRefused("every namespace, as the templates name more than four;"))
			Expect(user.tryCreate(taking("{{.name}}"))).To(beRefused("every namespace;"))

			former := taking("default")
			Expect(h.Create(ctx, former)).To(Succeed())
			Expect(user.tryChange(former, "spec: {overrides: null}")).To(beRefused("Secrets in team and default;"))
			Expect(h.Delete(ctx, former)).To(Succeed())
		})

		It("does not take permission for one Secret as enough for annotationsFrom", func() {
			const template = "{spec: {annotationsFrom: [{secretRef: {name: kubeconfig}, keys: [a]}]}}"
			for _, change := range []string{"template: " + template, overriding(template), "annotationsFrom: {vpc: .status.vpc}"} {
				Expect(outsider.tryCreate(newSet("team", change))).To(beRefused("get all Secrets in team;"))
				Expect(reader.tryCreate(newSet("team", change))).To(Succeed())
			}
		})

		It("judges a change of spec by the former reach too, and blocks no other change", func() {
			wide := newSet("team", "namespaceSelector: {}")
			Expect(h.Create(ctx, wide)).To(Succeed())
			Expect(reader.tryChange(wide, "spec: {namespaceSelector: null}")).To(beRefused("every namespace"))
			Expect(outsider.tryChange(wide, "spec: {template: {spec: {connection: {server: 'https://other.example.com'}}}}")).To(beRefused("get all Secrets"))
			Expect(outsider.tryChange(wide, "metadata: {labels: {a: b}, finalizers: [example.com/hold]}")).To(Succeed())
			Expect(outsider.Delete(ctx, wide)).To(Succeed())
		})
	})

	Context("the tenant-limits policy", func() {
		DescribeTable("admits", func(change string) { Expect(tenant.tryCreate(inShop(change))).To(Succeed()) },
			Entry("its own namespace as the project", "template: {spec: {project: '{{.namespace}}'}}"),
			Entry("listed keys and narrower globs", "{copyLabels: [env, shop.example.com/a*], labelsFrom: {shop.example.com/region: .spec.region}}"),
			Entry("a template within the lists", `template: {metadata: {labels: {env: prod}},
  spec: {project: shop, labels: {env: prod}, auth: {serviceAccount: {}}, argocdNamespace: argocd-teams}}`),
			Entry("overrides within the lists", overriding("{}", "{spec: {protected: true}}", "{metadata: {labels: {env: prod}}}",
				"{spec: {project: '{{.namespace}}', labels: {env: prod}, auth: {serviceAccount: {}}, argocdNamespace: argocd-teams}}")),
			Entry("overrides that unset what may be left out", overriding(
				"{spec: {auth: null, inCluster: null, labels: null, argocdNamespace: null, inventoryRef: null}}",
				"{spec: {auth: {gcp: null, serviceAccount: {}}, labels: {env: null}}}")),
		)

		DescribeTable("refuses", func(change, message string) { Expect(tenant.tryCreate(inShop(change))).To(beRefused(message)) },
			Entry("another project", "template: {spec: {project: platform}}", "project must be set"),
			Entry("a project that an object's name chooses", "template: {spec: {project: '{{.name}}'}}", "project must be set"),
			Entry("another auth mode", "template: {spec: {project: shop, auth: {gcp: {}}}}", "auth mode is gcp"),
			Entry("Argo CD's own cluster", "template: {spec: {project: shop, inCluster: true}}", "auth mode is inCluster"),
			Entry("another Argo CD", "template: {spec: {project: shop, argocdNamespace: other}}", "allowed-argocd-namespaces: [argocd-teams]"),
			Entry("another key in the template's metadata", "template: {metadata: {labels: {tier: gold}}}", "remove the label tier "),
			Entry("another key in the template's spec", "template: {spec: {project: shop, labels: {tier: gold}}}", "remove the label tier "),
			Entry("a key that an object's name chooses", "template: {metadata: {labels: {'{{.name}}': x}}}", "remove the label {{.name}} "),
			Entry("a wider glob", "copyLabels: [env*]", "remove the label env* "),
			Entry("another key in labelsFrom", "labelsFrom: {tier: .spec.tier}", "remove the label tier "),
			Entry("the preset Inventory", fmt.Sprintf(inventory, "shop"), "themes.* and workloads.*"),
			Entry("an inventory's glob", "template: {spec: {project: shop, inventoryRef: {name: i, labels: ['tier*']}}}", "remove the label tier*"),
			Entry("an inventoryRef", "template: {spec: {project: shop, inventoryRef: {name: '{{.name}}'}}}", "themes.* and workloads.*"),
		)

		DescribeTable("refuses an override with", func(template, message string) {
			Expect(tenant.tryCreate(inShop(overriding("{}", template, "{spec: {project: shop}}")))).To(beRefused(message))
		},
			Entry("another project", "{spec: {project: platform}}", "no override may unset it or give another"),
			Entry("a null project", "{spec: {project: null}}", "no override may unset it"),
			Entry("an empty project", "{spec: {project: ''}}", "no override may unset it"),
			Entry("another auth mode", "{spec: {auth: {serviceAccount: {}, none: {}}}}", "auth mode is none"),
			Entry("Argo CD's own cluster", "{spec: {inCluster: true}}", "auth mode is inCluster"),
			Entry("another Argo CD", "{spec: {argocdNamespace: other}}", "allowed-argocd-namespaces: [argocd-teams]"),
			Entry("another key in its metadata", "{metadata: {labels: {env: prod, tier: gold}}}", "remove the label tier "),
			Entry("another key in its spec", "{spec: {labels: {tier: gold}}}", "remove the label tier "),
			Entry("an inventory's glob", "{spec: {inventoryRef: {labels: ['tier*']}}}", "remove the label tier*"),
			Entry("defaults", "{spec: {inventoryRef: {defaults: [{name: all}]}}}", "themes.* and workloads.*"),
		)

		It("needs the project in the template, as an object may match no override", func() {
			Expect(tenant.tryCreate(newSet("shop", overriding("{spec: {project: shop}}")))).To(beRefused("project must be set"))
		})

		It("refuses an override that falls back to a source that is not allowed, and labelsAt without *", func() {
			h.kubectl("create", "namespace", "strict")
			h.kubectl("annotate", "namespace", "strict", "fleetcluster.dev/allowed-projects=*",
				"fleetcluster.dev/allowed-auth=serviceAccount,inCluster", "fleetcluster.dev/allowed-label-keys=themes.*,workloads.*")
			h.kubectl("label", "namespace", "strict", "fleetcluster.dev/tenant=true")
			user := h.newSetAuthor("tenant", "strict", rule("*", "*", "*"))
			try := func(change string) error {
				return user.tryCreate(newSet("strict", "template: {spec: {auth: {serviceAccount: {}}}}", change))
			}
			for _, spec := range []string{"auth: null", "auth: {serviceAccount: null}", "inCluster: false"} {
				Eventually(try).WithArguments(overriding("{spec: {" + spec + "}}")).Should(beRefused("auth mode is source"))
			}
			Expect(try(overriding("{spec: {project: null, inventoryRef: {name: i, labels: null, labelsAt: null}}}"))).To(Succeed())

			const labelsAt = "{spec: {inCluster: true, inventoryRef: {name: i, labelsAt: themes}}}"
			Expect(try("template: " + labelsAt)).To(beRefused("remove inventoryRef.labelsAt"))
			Expect(try(overriding(labelsAt))).To(beRefused("remove inventoryRef.labelsAt"))
			h.kubectl("annotate", "--overwrite", "namespace", "strict", "fleetcluster.dev/allowed-label-keys=*")
			Eventually(try).WithArguments(overriding(labelsAt)).Should(Succeed())
		})

		It("judges a change of spec", func() {
			set := inShop("{}")
			Expect(tenant.Create(ctx, set)).To(Succeed())
			Expect(tenant.tryChange(set, "spec: {copyLabels: ['*']}")).To(beRefused("remove the label * "))
			Expect(tenant.Delete(ctx, set)).To(Succeed())
		})
	})

	Context("read access", func() {
		// overlay builds a kustomization that has one component.
		overlay := func(component, rest string) manifest {
			dir := must(filepath.EvalSymlinks(GinkgoT().TempDir()))
			path := must(filepath.Rel(dir, inRepository("config/producers/"+component)))
			Expect(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("components: ["+path+"]\n"+rest), 0o600)).To(Succeed())
			return parse(h.kubectl("kustomize", dir))
		}
		granted := func(values, kind string) (rules []rbacv1.PolicyRule) {
			for _, role := range render(values).all(kind) {
				if role.GetName() == "fleetcluster-producers" {
					rules = append(rules, as[rbacv1.ClusterRole](&role).Rules...)
				}
			}
			return rules
		}

		It("is to each preset's own kind, in the chart, in its component and in the policy", func() {
			presets := strings.Fields(h.kubectl("get", "crd/fleetclustersets.fleetcluster.dev",
				"--output=jsonpath={.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.source.properties.preset.enum[*]}"))
			Expect(presets).To(ContainElement("ClusterAPI"))
			stranger := h.newSetAuthor("stranger", "team", getSecrets)
			for _, preset := range presets {
				if preset == "Crossplane" || preset == "Secret" || preset == "Inventory" {
					continue
				}
				set := newSet("team", "source: {preset: "+preset+"}")
				source := must(discovery.New(set, registration.Rules{})).Source
				want := rule("list", source.Group, strings.ToLower(source.Kind)+"s")
				want.Verbs = append(want.Verbs, "watch")

				Expect(granted("producers: {presets: ["+preset+"]}", "ClusterRole")).To(ConsistOf(want))
				component := overlay(strings.ToLower(preset), "")
				Expect(as[rbacv1.ClusterRole](component.only("ClusterRole")).Rules).To(ConsistOf(want))
				Expect(as[rbacv1.ClusterRoleBinding](component.only("ClusterRoleBinding")).RoleRef.Name).To(Equal(component.only("ClusterRole").GetName()))
				Expect(stranger.tryCreate(set)).To(beRefused("list " + strings.TrimSuffix(want.Resources[0]+"."+source.Group, ".") + " in team"))
			}
		})

		It("is to the kinds that the user names, and to none unasked", func() {
			want := rbacv1.PolicyRule{APIGroups: []string{"example.com"}, Resources: []string{"clusters"}, Verbs: []string{"list", "watch"}}
			const values = "producers: {resources: [{apiGroups: [example.com], resources: [clusters]}]}\n"
			Expect(granted("", "ClusterRole")).To(BeEmpty())
			Expect(granted(values, "ClusterRole")).To(ConsistOf(want))

			By("following the comment in Crossplane's component")
			patches := "patches:\n"
			for line := range strings.Lines(read(inRepository("config/producers/crossplane/kustomization.yaml"))) {
				if strings.HasPrefix(line, "#   ") {
					patches += line[1:]
				}
			}
			Expect(as[rbacv1.ClusterRole](overlay("crossplane", patches).only("ClusterRole")).Rules).To(ConsistOf(want))

			By("keeping a namespace-scoped release to Roles")
			Expect(granted(values+"watchNamespaces: [a, b]", "Role")).To(ConsistOf(want, want))
			Expect(template(values + "watchNamespaces: [a, b]")).NotTo(Or(ContainSubstring("kind: ClusterRole"), ContainSubstring("customresourcedefinitions")))
		})
	})

	It("the installed operator finds a cluster and deletes it, under both policies", func() {
		// The cluster goes on answering, so only a set that does not probe deletes it.
		deployment := h.deployment("fleetcluster")
		pod := deployment.Spec.Template.Spec
		pod.Containers[0].Args = append(pod.Containers[0].Args, "--probe-interval=0", "--gone-after=1s")
		h.runPod(deployment.Namespace, pod, testenv.OperatorOptions{})
		fc := newFleetCluster("shop")
		fc.Spec.SecretRef.Name = "vc-" + fc.Name
		h.provideSource(fc)
		h.kubectl("create", "service", "clusterip", fc.Name, "--namespace=shop", "--clusterip=None")
		h.kubectl("label", "service", fc.Name, "--namespace=shop", "vcluster.loft.sh/service=true")
		set := inShop("{source: {preset: VCluster}, template: {spec: {project: shop, secretRef: {key: kubeconfig}}}}")
		Expect(tenant.Create(ctx, set)).To(Succeed())
		status := func() v1alpha1.FleetClusterSetStatus {
			Expect(h.Get(ctx, set.Key(), set)).To(Succeed())
			return set.Status
		}
		Eventually(status).Should(HaveField("Ready", BeEquivalentTo(1)))

		h.kubectl("delete", "service", fc.Name, "--namespace=shop")
		Eventually(h.kubectl).WithArguments("get", "fleetclusters", "--namespace=shop", "--output=name").Should(BeEmpty())
	})
})
