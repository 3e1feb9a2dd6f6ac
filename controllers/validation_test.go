package controllers_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

var _ = Describe("The CRD", core, func() {
	const (
		source = "secretRef: {name: source}, "
		arn    = "arn:aws:eks:eu-west-1:123456789012:cluster/prod_eu-1"
	)
	tryCreate := func(kind, spec string) error {
		object := &unstructured.Unstructured{}
		Expect(yaml.Unmarshal(fmt.Appendf(nil,
			"{apiVersion: fleetcluster.dev/v1alpha1, kind: %s, metadata: {name: a, namespace: %s}, spec: {%s}}",
			kind, namespace, spec), object)).To(Succeed())
		return k8s.Create(ctx, object, client.DryRunAll)
	}
	outputs := func(entries string) string { return source + "annotationsFrom: [" + entries + "]" }
	inventoryRef := func(fields string) string { return source + "inventoryRef: {" + fields + "}" }
	waves := func(entries string) string { return source + "waves: [" + entries + "]" }
	withoutCredential := func(server string) string { return "auth: {none: {}}, connection: {server: '" + server + "'}" }

	It("admits outputs, defaults, waves, and a server without a credential", func() {
		for _, spec := range []string{
			outputs("{configMapRef: {name: a}}, {configMapRef: {name: a}, prefix: aws_, optional: true}"),
			outputs("{secretRef: {name: a}, keys: [dns_role_arn], prefix: example.com/}, {configMapRef: {name: a}, prefix: example.com/a-}"),
			inventoryRef("defaults: [{name: a}, {name: a, key: all.yaml}, {name: a, keyFrom: example.com/env, optional: true}]"),
			inventoryRef("name: a, key: a.yaml, defaults: [], labelsAt: metadata.labels, annotationsAt: add_ons"),
			waves("{labels: [workloads.cilium]}, {labels: ['example.com/dns_?', 'workloads.*']}, {labels: ['*']}"),
			waves(strings.Repeat("{labels: [a]}, ", 16)),
			withoutCredential("https://proxy.test"),
			withoutCredential(arn),
			withoutCredential("arn:aws-us-gov:eks:us-gov-west-1:123456789012:cluster/prod"),
			source + "auth: {none: {}}",
		} {
			Expect(tryCreate("FleetCluster", spec)).To(Succeed(), spec)
		}
	})

	DescribeTable("refuses",
		func(spec, message string) {
			Expect(tryCreate("FleetCluster", spec)).To(MatchError(ContainSubstring(message)))
		},
		Entry("no source", "", "set secretRef"),
		Entry("a source without a name", "secretRef: {key: value}", "spec.secretRef.name"),
		Entry("inCluster with a source", source+"inCluster: true", "remove secretRef"),
		Entry("inCluster with a connection", "inCluster: true, connection: {tlsServerName: a}", "remove secretRef"),
		Entry("the secret-type label", source+"labels: {argocd.argoproj.io/secret-type: repository}", "set by the operator"),
		Entry("a label of the operator's", source+"labels: {fleetcluster.dev/a: b}", "set by the operator"),
		Entry("an annotation of the operator's", source+"annotations: {fleetcluster.dev/owner: a/b}", "set by the operator"),
		Entry("a value that no label can hold", source+"labels: {env: not a label}", "spec.labels.env"),
		Entry("a server that is not https", source+"connection: {server: 'http://a.test'}", "spec.connection.server"),
		Entry("a password in the server", source+"connection: {server: 'https://a:b@a.test'}", "spec.connection.server"),
		Entry("a password in the proxy", source+"connection: {proxyURL: 'http://a:b@a.test'}", "spec.connection.proxyURL"),
		Entry("a CA with verification off", source+"connection: {caData: YQ==, insecureSkipTLSVerify: true}", "exclude each other"),
		Entry("a negative shard", source+"shard: -1", "spec.shard"),
		Entry("a glob among the namespaces", source+"namespaces: ['team-*']", "spec.namespaces[0]"),
		Entry("a namespace twice", source+"namespaces: [web, web]", "Duplicate"),
		Entry("an unknown deletion policy", source+"deletionPolicy: Retain", "spec.deletionPolicy"),
		Entry("outputs from nowhere", outputs("{prefix: a}"), "set one of configMapRef and secretRef"),
		Entry("outputs from both kinds", outputs("{configMapRef: {name: a}, secretRef: {name: a}, keys: [a]}"), "set one of"),
		Entry("all of a Secret as outputs", outputs("{secretRef: {name: a}}"), "name the keys"),
		Entry("an empty list of keys", outputs("{secretRef: {name: a}, keys: []}"), "spec.annotationsFrom[0].keys"),
		Entry("a prefix that no key can have", outputs("{configMapRef: {name: a}, prefix: a/b/}"), "spec.annotationsFrom[0].prefix"),
		Entry("an inventory without a file", inventoryRef("defaults: []"), "set name, or defaults"),
		Entry("an inventory's key without its name", inventoryRef("key: a, defaults: [{name: a}]"), "set name, or remove key"),
		Entry("a layer with key and keyFrom", inventoryRef("defaults: [{name: a, key: a, keyFrom: a}]"), "exclude each other"),
		Entry("a path that is not dotted", inventoryRef("name: a, labelsAt: .labels"), "spec.inventoryRef.labelsAt"),
		Entry("a wave without labels", waves("{}"), "spec.waves[0].labels: Required"),
		Entry("a wave with an empty list", waves("{labels: [a]}, {labels: []}"), "spec.waves[1].labels"),
		Entry("a value in a wave, which takes keys", waves("{labels: [env=prod]}"), "spec.waves[0].labels[0]"),
		Entry("a key twice in a wave", waves("{labels: [a, a]}"), "Duplicate"),
		Entry("too many waves", waves(strings.Repeat("{labels: [a]}, ", 17)), "at most 16"),
		Entry("no credential and no server", "auth: {none: {}}", "connection.server"),
		Entry("no credential beside a login", source+"auth: {none: {}, gcp: {}}", "spec.auth"),
		Entry("an ARN with a source's credential", source+"connection: {server: '"+arn+"'}", "set auth: {none: {}}"),
		Entry("an ARN with a cloud login", "auth: {aws: {}}, connection: {server: '"+arn+"'}", "set auth: {none: {}}"),
		Entry("the ARN of a role", withoutCredential("arn:aws:iam::123456789012:role/prod"), "spec.connection.server"),
	)

	It("of a set admits an access provider for ClusterProfiles only, and an override only with a selector", func() {
		const capi = "source: {preset: ClusterAPI}, "
		Expect(tryCreate("FleetClusterSet", "source: {preset: ClusterProfile, accessProvider: a}")).To(Succeed())
		Expect(tryCreate("FleetClusterSet", "source: {preset: ClusterAPI, accessProvider: a}")).
			To(MatchError(ContainSubstring("goes with the preset ClusterProfile")))
		Expect(tryCreate("FleetClusterSet", capi+"overrides: [{selector: {}, template: {spec: {protected: true}}}]")).To(Succeed())
		Expect(tryCreate("FleetClusterSet", capi+"overrides: [{template: {}}]")).
			To(MatchError(ContainSubstring("spec.overrides[0].selector")))
	})

	DescribeTable("refuses to let argocdNamespace be",
		func(from, to string) {
			c := newCluster()
			c.declare(inArgoCD(from))

			Expect(c.tryUpdate(inArgoCD(to))).To(MatchError(ContainSubstring("cannot be changed, added or removed")))
		},
		Entry("changed", firstArgoCD, secondArgoCD),
		Entry("added", "", firstArgoCD),
		Entry("removed", firstArgoCD, ""),
	)
})
