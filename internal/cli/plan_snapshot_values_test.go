package cli

import (
	"bytes"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"fleetcluster.dev/fleetcluster/internal/cli/plan"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/cli/snapshot"
)

// A set makes the same text of a snapshot's object as of the hub's, if the two are equal down to their types.
func TestASnapshotKeepsEveryTypeOfValue(t *testing.T) {
	g := NewWithT(t)
	onHub := &unstructured.Unstructured{}
	g.Expect(onHub.UnmarshalJSON([]byte(`{"apiVersion": "example.com/v1", "kind": "Site", "metadata": {"name": "a"}, "status": {
		"integers": [0, -7, 111122223333, 9007199254740993, 9223372036854775807, -9223372036854775808],
		"floats": [0.1, -1.5, 1e-7, 1234567.890123, 1e19, 1e21, 18446744073709551616],
		"others": [true, false, null, {}, []],
		"texts": ["2026-05-04T10:00:00Z", "2026-05-04", "012345678901", "1e3", "1_000", "0x1F", "1:20", "on", "~", ".inf", ""]
	}}`))).To(Succeed())

	var file bytes.Buffer
	taken := &plan.Snapshot{TypeMeta: tree.SnapshotType, Whole: true, Manifests: []*unstructured.Unstructured{onHub}}
	g.Expect(snapshot.Write(&file, taken)).To(Succeed())
	g.Expect(plan.ParseSnapshot(file.Bytes())).To(HaveField("Manifests", ConsistOf(Equal(onHub))))
}

func TestPlanReadsANumberFromASnapshot(t *testing.T) {
	reads := func(key string) string {
		return fleetClusterSet("annotationsFrom: {" + key + ": 'iam::{.status.account}'}")
	}
	withStatus := func(account string) []string {
		object := strings.Replace(capiCluster("a", ""), "}}}", "}}, status: {controlPlaneReady: true, account: "+account+"}}", 1)
		return []string{"--snapshot", fileWith(t, snapshotOf(reads("role")+object))}
	}
	expectEach(t, map[string]change{
		"an integer": {
			before: reads("role"), after: reads("arn"), flags: withStatus("111122223333"),
			code: changes, says: `"iam::111122223333"`,
		},
		"one that no hub has": {after: reads("role"), flags: withStatus(".inf"), code: refused, says: "such as .inf"},
	})
}

func TestPlanPredictsAHoldWhateverValuesAreOutOfSight(t *testing.T) {
	const on = `"dns": "on"`
	const held = "the operator would hold this"
	namedByRole := set{appName: "dns-{{metadata.annotations.role}}"}.String()
	hidden := strings.Replace(registered(on, on), "annotations: {", "annotations: {role: (hidden), ", 1)
	onHub := fileWith(t, strings.Replace(snapshotOf(hidden), "dns-{{name}}", "dns-{{metadata.annotations.role}}", 1))
	takesRole := func(labels string) string {
		return fleetCluster("a", "protected: true, labels: {"+labels+"}, annotationsFrom: [{secretRef: {name: outputs}, keys: [role]}]")
	}
	expectEach(t, map[string]change{
		"a snapshot hides it": {
			before: labelled("a", on), after: labelled("a", ""), flags: []string{"--snapshot", onHub, "--removal-budget=0"},
			code: deletes, says: held,
		},
		"no tree has it": {both: namedByRole, before: takesRole(on), after: takesRole(""), code: deletes, says: held},
		"the budget may be fuller": {
			before: labelled("a", on), after: labelled("a", ""), flags: []string{"--snapshot", onHub},
			code: deletes, says: "no recent or waiting removals",
		},
	})
}

func TestARefusalDoesNotCallAClusterUnregistered(t *testing.T) {
	const unchanged = "fleet/a: registration unchanged"
	reads := func(path string) string { return fleetClusterSet("labelsFrom: {vpc: " + path + "}") }
	object := strings.Replace(capiCluster("a", ""), "}}}", "}}, spec: {vpc: one, note: two words}}", 1)
	invalid := fleetCluster("a", "inventoryRef: {defaults: [{name: all, key: a, keyFrom: b}]}")
	expectEach(t, map[string]change{
		"by its set":      {both: object, before: reads(".spec.vpc"), after: reads(".spec.note"), code: refused, says: unchanged},
		"of its spec":     {before: labelled("a", ""), after: invalid, code: refused, says: unchanged},
		"of the set":      {both: object, before: reads(".spec.vpc"), after: reads("'{.spec'"), code: refused, says: "fleet/all: refused"},
		"unless it is so": {both: set{}.String(), after: invalid, code: refused, says: "fleet/a: not registered"},
	})
}
