package cli

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// snapshotOf returns what "fleetcluster snapshot" would print of a hub with the set dns and other manifests.
func snapshotOf(manifests string) string {
	const finalizer = "finalizers: [snapshot.fleetcluster.dev/do not apply]"
	objects := strings.ReplaceAll(set{}.String()+manifests, "metadata: {namespace", "metadata: {"+finalizer+", namespace")
	return strings.ReplaceAll(objects, "\nmetadata:\n", "\nmetadata:\n  "+finalizer+"\n") + `---
apiVersion: snapshot.fleetcluster.dev/v1alpha1
argoCDs: [{namespace: argocd, applicationSets: [argocd/dns]}]
kind: Snapshot
operators: [{flags: [--watch-namespace=fleet]}]
whole: true
`
}

// registered returns the FleetCluster a, which declares some labels, and its Secret that has been given others.
func registered(declared, given string) string {
	const name = "a"
	record := fmt.Sprintf(`{"spec": {"labels": {%s}}}`, given)
	return labelled(name, declared) + fmt.Sprintf(`status: {name: %[1]s, argocdSecretRef: {namespace: argocd, name: %[1]s}}
---
apiVersion: v1
kind: Secret
metadata:
  namespace: argocd
  name: %[1]s
  labels: {argocd.argoproj.io/secret-type: cluster, %[2]s}
  annotations: {fleetcluster.dev/owner: fleet/%[1]s, fleetcluster.dev/record: %[3]q}
stringData: {name: %[1]s, server: "https://%[1]s.unknown.invalid"}
`, name, given, record)
}

func TestPlanLaysBothTreesOverASnapshot(t *testing.T) {
	const on = `"dns": "on"`
	over := func(manifests string, flags ...string) []string {
		return append(flags, "--snapshot", fileWith(t, snapshotOf(manifests)))
	}
	dns := set{}.String()
	narrowed := set{generator: `{clusters: {selector: {matchLabels: {dns: "on", env: prod}}}}`}.String()
	byVersion := set{generator: `{clusters: {selector: {matchLabels: {argocd.argoproj.io/kubernetes-version: "1.33"}}}}`}.String()
	newerSet := `---
{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetClusterSet, metadata: {namespace: fleet, name: all}, spec: {source: {preset: ClusterAPI}}}
`
	unrelated := configMap("fleet", "unrelated", "")
	elsewhere := strings.Replace(labelled("b", ""), "namespace: fleet", "namespace: other", 1)
	expectEach(t, map[string]change{
		"what only it has is not pruned":  {both: unrelated, flags: over(registered(on, on)), code: noChange, says: "snapshot was written"},
		"what only the base tree had is":  {both: unrelated, before: dns, flags: over(registered(on, on)), code: deletes},
		"a set that only it has":          {before: labelled("a", on), after: labelled("a", ""), flags: over(""), code: deletes},
		"a cluster that only it has":      {before: dns, after: narrowed, flags: over(registered(on, on)), code: deletes},
		"a label that Git has added":      {before: labelled("a", on), after: labelled("a", ""), flags: over(registered("", "")), code: deletes},
		"a label that Git has taken off":  {both: labelled("a", ""), before: dns, after: narrowed, flags: over(registered(on, on)), code: changes},
		"a label whose removal is held":   {both: labelled("a", ""), before: dns, after: narrowed, flags: over(registered("", on)), code: deletes},
		"a label whose value is hidden":   {before: dns, after: narrowed, flags: over(registered("", `"dns": "(hidden)"`)), code: cannotTell},
		"a FleetClusterSet that is newer": {both: newerSet, before: dns, after: narrowed, flags: over(""), code: cannotTell, says: "take a new snapshot"},
		"the version of a newer cluster":  {both: labelled("a", ""), before: byVersion, after: dns, flags: over(""), code: cannotTell, says: "which Argo CD writes"},
		"its flags":                       {both: dns, after: elsewhere, flags: over(""), code: refused, says: "--watch-namespace"},
		"flags that are given, not its":   {both: dns, after: elsewhere, flags: over("", "--argocd-namespace=argocd"), code: changes},
		"a source that has come since it": {before: labelled("a", on), after: labelled("a", ""), flags: over(labelled("a", on)), code: deletes},
	})
}

func TestOtherManifestsInPlaceOfASnapshotAreNotTakenForTheWholeHub(t *testing.T) {
	over := func(manifests string) []string { return []string{"--snapshot", fileWith(t, manifests)} }
	dns, unrelated := set{}.String(), configMap("fleet", "unrelated", "")
	expectEach(t, map[string]change{
		"their cluster":  {both: unrelated, before: dns, flags: over(selected), code: deletes, says: leavesDNS},
		"their set":      {before: selected, after: unselected, flags: over(dns + selected), code: deletes, says: leavesDNS},
		"what they lack": {both: unrelated, before: dns, flags: over(unselected), code: cannotTell, says: "fleetcluster snapshot"},
		"no change":      {both: unrelated, flags: over(dns + selected), code: noChange},
	})
}

func TestPlanRefusesWhatIsNoWholeSnapshot(t *testing.T) {
	whole := snapshotOf(registered("", ""))
	plan := func(snapshot string) result {
		return run(t, snapshot, "plan", "--snapshot", "-", "-f", fileWith(t, set{}.String()))
	}
	NewWithT(t).Expect(plan(whole).stdout).To(ContainSubstring("age is not known"))

	expectRefusal(t, plan(""), "is empty")
	expectRefusal(t, plan("workloads: {}"), "is not a snapshot")
	expectRefusal(t, plan(whole+set{}.String()), "is cut short or damaged")
	expectRefusal(t, plan(whole+"newer: true\n"), "from a later version")
	for length := len(whole) - 2; length > 0; length -= 7 {
		expectRefusal(t, plan(whole[:length]), "write it again")
	}
	expectRefusal(t, run(t, set{}.String(), "plan", "--snapshot=", "-f", "-"), "--snapshot")
	expectRefusal(t, run(t, whole, "plan", "--snapshot", "-", "-f", "-"), "standard input already")
	expectRefusal(t, run(t, whole, "plan", "--base", "-", "-f", fileWith(t, set{}.String())), "give it to --snapshot")
	expectRefusal(t, run(t, whole, "plan", "--snapshot", "-", "-f", t.TempDir()), "nothing that a plan reads")
}
