package discovery_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

const second = capi + "template: {metadata: {name: '{{.name}}-2'}, spec: {secretRef: {name: '{{.name}}-admin'}}}"

func TestANamedFleetClusterKeepsItsObjectsNameElsewhere(t *testing.T) {
	g, set := NewWithT(t), newSet(t, second)
	fc, problems := seen(t, set, initialized, created(t, set, initialized))
	g.Expect(problems).To(BeEmpty())
	g.Expect(fc.Name).To(Equal("prod-2"))
	g.Expect(fc.Spec).To(Equal(parse[v1alpha1.FleetClusterSpec](t, "{name: prod, secretRef: {name: prod-admin}}")))

	long := "metadata: {namespace: fleet, name: " + strings.Repeat("n", 253) + "}, " + initialized
	g.Expect(set.Decide(observe(read(t, set, long)))).To(onlyReports(v1alpha1.ReasonSpecInvalid, "metadata.name"))
}

func TestAnotherNameMakesNoSecondFleetCluster(t *testing.T) {
	g := NewWithT(t)
	set := newSet(t, second+", overrides: [{"+whenProd+", template: {metadata: {name: other}, spec: {project: a}}}]")
	fc, problems := seen(t, set, inProd, created(t, set, initialized))
	g.Expect(problems).To(ConsistOf(problemOf(v1alpha1.ReasonSpecInvalid, `renamed to "other"`, `give it "prod-2" again`)))
	g.Expect(fc.Spec.Project).To(Equal("a"))

	_, problems = seen(t, newSet(t, capi), initialized, fc)
	g.Expect(problems).To(ConsistOf(problemOf(v1alpha1.ReasonSpecInvalid, `renamed to "prod"`)))

	o := observe(nil, fc)
	last := read(t, set, inProd)[0]
	o.Deletions = map[discovery.ObjectRef]discovery.Deletion{last.Object: {Cluster: last, At: now}}
	g.Expect(set.Missing(o)).To(ConsistOf(HaveField("Deletion", Not(BeNil()))))
}

func TestAFleetClusterIsNotPointedAtAnotherCluster(t *testing.T) {
	g, set := NewWithT(t), newSet(t, capi)
	fc := created(t, newSet(t, second), initialized)
	namesake := read(t, set, "metadata: {namespace: fleet, name: prod-2}, "+initialized)

	g.Expect(set.Decide(observe(namesake, fc))).To(onlyReports(v1alpha1.ReasonConflict, "stands for"))
	g.Expect(set.Missing(observe(namesake, fc))).To(HaveLen(1))

	decision := set.Decide(observe(slices.Concat(namesake, read(t, set, initialized)), fc))
	g.Expect(decision.Writes).To(ConsistOf(HaveField("Spec.SecretRef.Name", "prod-kubeconfig")))
	g.Expect(decision.Found).To(BeEquivalentTo(2))
}

func TestAHandedOverFleetClusterCanHaveAnyName(t *testing.T) {
	g, set := NewWithT(t), newSet(t, capi+"overrides: [{"+whenProd+", template: {metadata: {name: legacy}}}]")
	fc := handedOver(t, "secretRef: {name: a}")
	fc.Name = "legacy"
	fc, problems := seen(t, set, inProd, fc)
	g.Expect(problems).To(BeEmpty())
	g.Expect(fc.Spec).To(Equal(parse[v1alpha1.FleetClusterSpec](t, "{secretRef: {name: prod-kubeconfig, key: value}}")))
}
