package discovery_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

func TestASpecIsRefusedWithItsCause(t *testing.T) {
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
		capi + "template: {spec: {waves: [{label: [a]}]}}":                                           "unknown field",
		capi + "overrides: [{template: {spec: {waves: [a]}}}]":                                       "spec.overrides[0].template",
		capi + "template: {spec: {Project: platform}}":                                               "unknown field",
		capi + "template: {spec: {secretRef: {namespace: other}}}":                                   "remove secretRef.namespace",
		capi + "template: {metadata: {annotations: {" + v1alpha1.ApproveRemovalAnnotation + ": x}}}": "gives no key under",
		"source: {preset: Inventory}":                                                                "needs a source",
		capi + "annotationsFrom: {'a b': .spec.a}":                                                   "cannot be the key",
		capi + "annotationsFrom: {argocd.argoproj.io/tracking-id: .spec.a}":                          "belongs to a tool",
		capi + "annotationsFrom: {a: '{..name}'}":                                                    "spec.annotationsFrom",
		"source: {preset: Secret}, annotationsFrom: {a: .data.a}":                                    "never reads",
		capi + "template: {metadata: {name: '{{.namespace}}-second'}}":                               "the same for all",
		capi + "template: {metadata: {name: '{{.name}}_second'}}":                                    "no FleetCluster can be named",
		capi + "overrides: [{selector: {matchLabels: {a: 'b c'}}}]":                                  "spec.overrides[0].selector",
		capi + "overrides: [{}, {template: {spec: {protect: true}}}]":                                "spec.overrides[1].template: unknown field",
		capi + "overrides: [{template: {spec: {project: '{{.env}}'}}}]":                              "spec.overrides[0].template: {{.env}}",
		capi + "overrides: [{template: {spec: {secretRef: {namespace: other}}}}]":                    "spec.overrides[0].template: remove",
		capi + "overrides: [{template: {spec: {auth: {gcp: {}, none: {}}}}}]":                        "exclude each other",
		"source: {preset: Crossplane}":                                                               "needs an apiVersion",
	} {
		_, err := trySet(t, spec)
		NewWithT(t).Expect(err).To(And(MatchError(ContainSubstring(message)), WithTransform(problem.Reason, Equal(v1alpha1.ReasonSpecInvalid))), spec)
	}
}
