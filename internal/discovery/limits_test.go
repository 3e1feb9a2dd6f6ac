package discovery_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

func TestALongFaultGivesAShortMessage(t *testing.T) {
	long := strings.Repeat("x", 1000)
	for spec, ending := range map[string]string{
		"template: {spec: {a" + long + ": 1, b" + long + ": 1}}": "give it the fields of a FleetCluster",
		"labelsFrom: {a: '{" + strings.Repeat(`\`, 511) + "'}":   "write it as .spec.region",
		`labelsFrom: {"` + strings.Repeat(`\0`, 320) + `": .a}`:  "choose another",
		"selector: {matchLabels: {a: " + long + "}}":             "",
		"namespaceSelector: {matchLabels: {a: " + long + "}}":    "",
	} {
		_, err := trySet(t, "source: {preset: ClusterAPI}, "+spec)
		g := NewWithT(t)
		g.Expect(problem.Reason(err)).To(Equal(v1alpha1.ReasonSpecInvalid))
		g.Expect(len(err.Error())).To(BeNumerically("<=", 1024))
		g.Expect(err.Error()).To(HaveSuffix(ending))
	}
}

func TestCostlySetsAreRefusedCheaply(t *testing.T) {
	var repeating []string
	for i := range 32 {
		repeating = append(repeating, fmt.Sprintf("l%d: '%s'", i, strings.Repeat("{.a}", 8)))
	}
	object := "metadata: {namespace: fleet, name: " + strings.Repeat("n", 253) + "}, status: {controlPlaneReady: true}, a: " + strings.Repeat("x", 256<<10)
	for name, test := range map[string]struct{ spec, reason, message string }{
		"paths that repeat a large field":     {"labelsFrom: {" + strings.Join(repeating, ", ") + "}", v1alpha1.ReasonValueInvalid, "no label can hold"},
		"annotations that do":                 {"annotationsFrom: {" + strings.Join(repeating, ", ") + "}", v1alpha1.ReasonValueInvalid, "holds 64 KiB"},
		"a template that repeats a long name": {"template: {spec: {name: '" + strings.Repeat("{{.name}}", 50_000) + "'}}", v1alpha1.ReasonSpecInvalid, "larger than 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			set := newSet(t, "source: {preset: ClusterAPI}, "+test.spec)
			var decision discovery.Decision
			allocated := allocatedBy(func() { decision = set.Decide(observe(read(t, set, object))) })

			g := NewWithT(t)
			g.Expect(decision.Problems).To(ConsistOf(problemOf(test.reason, test.message)))
			g.Expect(allocated).To(BeNumerically("<", 48<<20))
		})
	}
}
