package examples_test

import (
	"fmt"

	"github.com/google/go-jsonnet"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

var _ = Describe("The Jsonnet example", func() {
	var vm *jsonnet.VM
	BeforeEach(func() {
		vm = jsonnet.MakeVM()
		vm.Importer(&jsonnet.FileImporter{JPaths: []string{inRepository("examples/jsonnet/lib")}})
	})
	environment := func(name string) string {
		items := must(vm.EvaluateFile(inRepository("examples/jsonnet/environments/" + name + "/main.jsonnet")))
		return fmt.Sprintf(`{"apiVersion": "v1", "kind": "List", "items": %s}`, items)
	}

	DescribeTable("has a library that makes valid FleetClusters",
		func(expression, rest string) {
			manifest := must(vm.EvaluateAnonymousSnippet("test", "local fc = import 'fleetcluster.libsonnet'; "+expression))
			Expect(manifest).To(MatchJSON(must(yaml.YAMLToJSON([]byte("{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetCluster, " + rest + "}")))))
			Expect(validate(manifest)).To(Succeed())
		},
		Entry("from a Secret", `fc.new('fleet', 'a', 's')`,
			`metadata: {namespace: fleet, name: a}, spec: {secretRef: {name: s}}`),
		Entry("for the hub", `fc.inCluster('fleet', 'a') + fc.withNamespaces(['dev'])`,
			`metadata: {namespace: fleet, name: a}, spec: {inCluster: true, namespaces: [dev]}`),
		Entry("with mixins, which add up", `fc.new('fleet', 'a', 's', key='value')
			+ fc.withLabels({env: 'prod'}) + fc.withLabels({region: 'eu'})
			+ fc.withConnection({server: 'https://a.example.com'}) + fc.withConnection({tlsServerName: 'localhost'})
			+ fc.withNamespaces(['web', 'db', 'web'], clusterResources=true)
			+ fc.withInventory('i') + fc.withProject('p') + fc.withDeletionPolicy('Orphan')`,
			`metadata: {namespace: fleet, name: a, labels: {env: prod, region: eu}},
			spec: {secretRef: {name: s, key: value}, connection: {server: "https://a.example.com", tlsServerName: localhost},
			namespaces: [db, web], clusterResources: true, inventoryRef: {name: i}, project: p, deletionPolicy: Orphan}`),
	)

	It("has a valid environment for the hub", func() {
		Expect(validate(environment("hub"))).To(Succeed())
	})

	It("has a valid environment for the arguments that its README shows", func() {
		vm.TLAVar("name", "staging")
		vm.TLACode("labels", `{env: "staging"}`)
		Expect(validate(environment("workloads"))).To(Succeed())
	})
})
