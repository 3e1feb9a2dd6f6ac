package discovery_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

func TestASpecIsRefusedWithItsCause(t *testing.T) {
	const capi = "source: {preset: ClusterAPI}, "
	for spec, message := range map[string]string{
		capi + "selector: {matchExpressions: [{key: a, operator: Near}]}":                            "spec.selector",
		capi + "labelsFrom: {'a b': .spec.a}":                                                        "cannot be the key",
		capi + "labelsFrom: {a: '{.spec'}":                                                           "JSONPath of one field",
		capi + "labelsFrom: {a: '.spec.large.*'}":                                                    "JSONPath of one field",
		capi + "labelsFrom: {a: '{..name}'}":                                                         "JSONPath of one field",
		capi + "labelsFrom: {a: '{ range .a[*]}{.b}{end}'}":                                          "JSONPath of one field",
		capi + `labelsFrom: {a: "{.spec['a','a']['b','b']}"}`:                                        "JSONPath of one field",
		capi + "labelsFrom: {a: '{.a}{.b}{.c}{.d}{.e}{.f}{.g}{.h}{.i}'}":                             "more than 8 fields",
		capi + "template: {spec: {name: '{{.name}'}}":                                                "not closed",
		capi + "template: {spec: {'{{.name}}': platform}}":                                           "unknown field",
		capi + "template: {spec: {Project: platform}}":                                               "unknown field",
		capi + "template: {spec: {secretRef: {namespace: other}}}":                                   "remove secretRef.namespace",
		capi + "template: {metadata: {annotations: {" + v1alpha1.ApproveRemovalAnnotation + ": x}}}": "gives no key under",
		"source: {preset: Inventory}":                                                                "needs a source",
		"source: {preset: Crossplane}":                                                               "needs an apiVersion",
	} {
		_, err := trySet(t, spec)
		NewWithT(t).Expect(err).To(And(MatchError(ContainSubstring(message)), WithTransform(problem.Reason, Equal(v1alpha1.ReasonSpecInvalid))), spec)
	}
}
