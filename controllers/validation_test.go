package controllers_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

var _ = Describe("The CRD", core, func() {
	const source = "secretRef: {name: source}, "

	DescribeTable("refuses",
		func(spec, message string) {
			fc := &unstructured.Unstructured{}
			Expect(yaml.Unmarshal(fmt.Appendf(nil,
				"{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetCluster, metadata: {name: a, namespace: %s}, spec: {%s}}",
				namespace, spec), fc)).To(Succeed())

			Expect(k8s.Create(ctx, fc, client.DryRunAll)).To(MatchError(ContainSubstring(message)))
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
	)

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
