package discovery_test

import (
	"encoding/json"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

func FuzzSet(f *testing.F) {
	asJSON := func(fields string) []byte {
		data, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
		NewWithT(f).Expect(err).NotTo(HaveOccurred())
		return data
	}
	object := asJSON(`metadata: {labels: {env: prod}, annotations: {note: a}}, data: {eu.yaml: ''},
		spec: {version: v1.34.1+k3s1, pools: [{size: 3, spot: true}, {size: 1.5}, null], writeConnectionSecretToRef: {name: details}},
		status: {controlPlaneReady: true, ` + accessProviders + ", " + conditionIs("Ready", "True") + "}")
	for _, source := range []string{
		"preset: ClusterAPI", "preset: ClusterProfile", "preset: K3k", "preset: Secret", "preset: Inventory", crossplane,
		"apiVersion: example.com/v1, kind: Site, secretNamePath: '{.metadata.name}-admin', secretNamespacePath: .spec.at, readyPath: .spec.version, readyValue: Up",
	} {
		spec := asJSON("source: {" + source + `}, selector: {matchLabels: {env: prod}}, namespaceSelector: {}, copyLabels: ['e*'], copyAnnotations: ['n?te'],
			labelsFrom: {version: .spec.version}, template: {metadata: {labels: {team: '{{.namespace}}'}}, spec: {name: '{{ .name }}', auth: {gcp: {}}}},
			annotationsFrom: {pools: .spec.pools}, overrides: [
			  {selector: {matchLabels: {env: prod}}, template: {metadata: {name: '{{.name}}-2'}, spec: {name: null, protected: true, auth: {none: {}}}}},
			  {selector: {}, template: {spec: {expendable: true, connection: {server: 'https://a.test'}, inventoryRef: {defaults: [{name: a, keyFrom: env}]}}}}]`)
		for _, path := range []string{".spec.pools[0].size", "{.spec.pools[-3:2:1].size}", `{.spec.pools[?(@.size>2)].spot}-{"a"}`, "$.metadata.labels['env']"} {
			f.Add(spec, path, object)
		}
	}
	f.Fuzz(func(t *testing.T, specJSON []byte, path string, objectJSON []byte) {
		var spec v1alpha1.FleetClusterSetSpec
		var object unstructured.Unstructured
		if json.Unmarshal(specJSON, &spec) != nil || utiljson.Unmarshal(objectJSON, &object.Object) != nil {
			t.Skip("the API server stores only JSON")
		}
		if spec.LabelsFrom == nil {
			spec.LabelsFrom = map[string]v1alpha1.JSONPath{}
		}
		spec.LabelsFrom["fuzzed"] = v1alpha1.JSONPath(path)
		if spec.AnnotationsFrom != nil {
			spec.AnnotationsFrom["fuzzed"] = v1alpha1.JSONPath(path)
		}
		object.SetNamespace("fleet")
		object.SetName("prod")

		g := NewWithT(t)
		limit := 16<<20 + 1000*(len(specJSON)+len(path)+len(objectJSON))
		g.Expect(allocatedBy(func() { checkInvariants(g, spec, &object) })).To(BeNumerically("<", limit))
	})
}

// checkInvariants holds for any set and object: each fault is a short Problem, and what is written needs no second write.
func checkInvariants(g Gomega, spec v1alpha1.FleetClusterSetSpec, object *unstructured.Unstructured) {
	const longestMessage = 1024 // What status.problems can hold.
	set, err := checkSpec(spec)
	if err != nil {
		g.Expect(problem.Reason(err)).To(Equal(v1alpha1.ReasonSpecInvalid))
		g.Expect(len(err.Error())).To(BeNumerically("<=", longestMessage))
		return
	}
	clusters := set.Read(object)
	for _, c := range clusters {
		if len(c.Object.Key) > 253 {
			return // No ConfigMap has such a key.
		}
	}
	decision := set.Decide(observe(clusters))
	for _, each := range decision.Problems {
		g.Expect(each.Reason).To(BeElementOf(v1alpha1.ReasonSpecInvalid, v1alpha1.ReasonConflict, v1alpha1.ReasonValueMissing, v1alpha1.ReasonValueInvalid))
		g.Expect(len(each.Message)).To(BeNumerically("<=", longestMessage))
	}
	var written []*v1alpha1.FleetCluster
	for _, fc := range decision.Writes {
		written = append(written, fc.FleetCluster)
		owner, _ := discovery.SetOf(fc)
		g.Expect(owner).To(Equal(set.Key()))
		g.Expect(fc.Namespace).To(Equal(object.GetNamespace()), "an object cannot choose another namespace")
	}
	again := observe(clusters, written...)
	g.Expect(set.Decide(again).Writes).To(BeEmpty())
	g.Expect(set.Missing(again)).To(BeEmpty())
}

// allocatedBy counts garbage too, so it stands for time as well, and is the same on a busy machine.
func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// Anyone who may edit a FleetCluster can put anything in its set's record.
func FuzzSetRecord(f *testing.F) {
	const spec = "{source: {preset: ClusterAPI}, copyLabels: [env], template: {spec: {project: platform, labels: {tier: gold}}}}"
	var setSpec v1alpha1.FleetClusterSetSpec
	NewWithT(f).Expect(yaml.UnmarshalStrict([]byte(spec), &setSpec)).To(Succeed())
	set, err := checkSpec(setSpec)
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	object := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"controlPlaneReady": true}}}
	object.SetNamespace("fleet")
	object.SetName("prod")
	object.SetLabels(map[string]string{"env": "prod"})
	clusters := set.Read(object)
	made := set.Decide(observe(clusters)).Writes[0].FleetCluster

	f.Add(made.Annotations[v1alpha1.SetRecordAnnotation])
	f.Add(`{"labels": ["env", "old"], "annotations": ["note"], "outlives": true}`)
	f.Fuzz(func(t *testing.T, record string) {
		g := NewWithT(t)
		fc := made.DeepCopy()
		fc.Annotations[v1alpha1.SetRecordAnnotation] = record
		for _, write := range set.Decide(observe(clusters, fc)).Writes {
			fc = write.FleetCluster
		}
		g.Expect(fc.Spec).To(Equal(made.Spec), "no record takes away what the set gives")
		g.Expect(fc.Labels).To(Equal(made.Labels))
		g.Expect(set.Decide(observe(clusters, fc)).Writes).To(BeEmpty())
	})
}
