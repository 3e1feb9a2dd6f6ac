package controllers_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// eventNotes returns the texts of the cluster's events, one to a line.
func (c *cluster) eventNotes() string {
	GinkgoHelper()
	var events eventsv1.EventList
	Expect(k8s.List(ctx, &events, client.InNamespace(c.namespace), client.MatchingFields{"regarding.name": c.name})).To(Succeed())
	var notes []string
	for _, event := range events.Items {
		notes = append(notes, event.Note)
	}
	return strings.Join(notes, "\n")
}

func (c *cluster) tells(clause string, args ...any) {
	GinkgoHelper()
	Eventually(c.eventNotes).Should(ContainSubstring(clause, args...))
	c.settle()
}

var _ = Describe("The event of a write", func() {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }
	putConfigMap := func(name, key, value string) {
		put(&corev1.ConfigMap{ObjectMeta: named(name)}, func(cm *corev1.ConfigMap) { cm.Data = map[string]string{key: value} })
	}
	putRole := func(value string) {
		put(&corev1.Secret{ObjectMeta: named("terraform")}, func(s *corev1.Secret) { s.Data = secretData{"role": []byte(value)} })
	}
	const fromSecret = "annotationsFrom: [{secretRef: {name: terraform}, keys: [role]}]"

	It("names each key, its values, and the file, output or field that gave it", func() {
		c := newCluster()
		c.provideInventory("themes: {env: dev, tier: gold}")
		putConfigMap("defaults", "all.yaml", "workloads: {dns: v1}")
		putConfigMap("network", "vpc", "vpc-1")
		c.register(withInventory, withSpec("annotationsFrom: [{configMapRef: {name: network}}]"))
		c.patch("spec: {inventoryRef: {defaults: [{name: defaults, key: all.yaml}]}}")
		c.tells(`added label workloads.dns="v1" (from layer defaults/all.yaml)`)

		c.provideInventory("themes: {env: prod}")
		c.tells(`: removed label themes.tier="gold" (no longer in any file of inventoryRef); `+
			`changed label themes.env from "dev" to "prod" (from inventory %s/cluster.yaml)`, c.inventory().Name)
		putConfigMap("network", "vpc", "vpc-2")
		c.tells(`changed annotation vpc from "vpc-1" to "vpc-2" (from ConfigMap network)`)
		c.patch(`{metadata: {labels: {ring: one}}, spec: {labels: {team: a}, annotations: {note: "two\nlines"}}}`)
		c.tells(`added label ring="one" (from metadata.labels); added label team="a" (from spec.labels); ` +
			`added annotation note="two\nlines" (from spec.annotations)`)
	})

	It("tells a set's template from a copied label, and from a label that a person added", func() {
		capiKind.install()
		c := newCluster()
		object := c.producedByCAPI("metadata: {labels: {env: dev}}")
		set := createSet(capiSource, "copyLabels: [env]", "template: {metadata: {labels: {ring: one}}}")
		c.isDiscovered()

		patch(object, "metadata: {labels: {env: prod}}")
		c.tells(`changed label env from "dev" to "prod" (from the object, by the set's copyLabels)`)
		patch(set.get(), "spec: {template: {metadata: {labels: {ring: two}}}}")
		c.tells(`changed label ring from "one" to "two" (from the set's template)`)
		c.patch("metadata: {labels: {owner: me}}")
		c.tells(`added label owner="me" (from metadata.labels, by hand)`)
	})

	DescribeTable("tells of an edit that it undoes", func(flag string) {
		startOperator(flag)
		c := registeredCluster(withSpec("labels: {env: prod, ring: one}, annotations: {owner: platform}"))
		c.tamper(func(s *corev1.Secret) {
			s.Labels["env"] = "dev"
			delete(s.Labels, "ring")
			s.Annotations["owner"] = "me"
		})
		c.tells(`changed label env from "dev" to "prod" (undoing an edit of the Secret; from spec.labels); ` +
			`added label ring="one" (undoing an edit of the Secret; from spec.labels); ` +
			`changed annotation owner from "me" to "platform" (undoing an edit of the Secret; from spec.annotations)`)

		c.patch("spec: {annotations: {owner: shop}}")
		c.tells(`changed annotation owner from "platform" to "shop" (from spec.annotations)`)
	},
		Entry(nil, "--update-budget=10%"), Entry(nil, "--update-budget=off"),
	)

	It("takes neither an update that has waited for its turn, nor a drain, nor its end for an edit", func() {
		installArgoCRDs()
		web := createAddon("web")
		first, rest := web.startsRolling("v2", web.runsOn(2))
		web.deploy(first)
		c := rest[0]
		c.tells(`changed label workloads.web from "v1" to "v2" (from `)
		web.deploy(c)

		c.update(draining())
		c.tells(`removed label workloads.web="v2" (by the drain)`)
		remove(web.generated[c].object)
		c.patch("spec: {drain: null}")
		c.tells(`added label workloads.web="v2" (from `)
		Expect(c.eventNotes()).NotTo(ContainSubstring("undoing"))
	})

	It("shows no value that came from a Secret, or that may have", func() {
		c := registeredCluster(withSpec("annotations: {role: first}"))
		putRole("priv1")
		c.patch("spec: {annotations: null, " + fromSecret + "}")
		c.tells(`to (hidden) (from Secret terraform)`)
		putRole("priv2")
		c.tells(`changed annotation role from (hidden) to (hidden) (from Secret terraform)`)

		By("moving the key to the spec while the operator is down")
		stopOperator()
		c.patch("spec: {annotations: {role: second}, annotationsFrom: null}")
		startOperator()
		c.tells(`changed annotation role from (hidden) to`)

		By("doing so once the record and status have both been lost")
		c.patch("spec: {annotations: null, " + fromSecret + "}")
		Eventually(c.annotations).Should(HaveKeyWithValue("role", "priv2"))
		stopOperator()
		c.tamper(func(s *corev1.Secret) { delete(s.Annotations, v1alpha1.RecordAnnotation) })
		kubectl("patch", "fleetcluster", c.name, "--namespace="+c.namespace, "--subresource=status", "--type=merge", `--patch={"status":{"outputs":null}}`)
		c.patch("spec: {annotations: {role: third}, annotationsFrom: null}")
		startOperator()
		c.tells(`changed annotation role from (hidden) to "third"`)

		By("pasting the cluster's token over it")
		c.tamper(func(s *corev1.Secret) { s.Annotations["role"] = firstToken })
		c.tells(`changed annotation role from (hidden) to "third" (undoing`)
		Eventually(c.annotations).Should(HaveKeyWithValue("role", "third"))
		c.settle()
		Expect(c.eventNotes() + operatorLog()).NotTo(Or(MatchRegexp("priv[12]"), ContainSubstring(firstToken)))
	})

	It("is several where many keys change, none of which is folded into another", func() {
		c := registeredCluster()
		many := specLabels{}
		for i := range 60 {
			many[fmt.Sprintf("example.com/key-%d", i)] = "on"
		}
		c.update(withLabels(many))
		Eventually(func() int { return strings.Count(c.eventNotes(), "added label example.com/key-") }).Should(Equal(len(many)))
	})
})
