package plan

import (
	"cmp"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// changedSafeguards returns the changes to a FleetCluster that its Secret does not show, and that decide how safe it is.
func changedSafeguards(before, after v1alpha1.FleetClusterSpec) []report.FieldChange {
	var changes []report.FieldChange
	add := func(field, was, is string) {
		if was != is {
			changes = append(changes, report.FieldChange{Field: field, Before: unlessEmpty(was), After: unlessEmpty(is)})
		}
	}
	policyOf := func(spec v1alpha1.FleetClusterSpec) string {
		return string(cmp.Or(spec.DeletionPolicy, v1alpha1.DeletionPolicyDelete))
	}
	add("spec.deletionPolicy", policyOf(before), policyOf(after))
	add("spec.expendable", ifTrue(before.Expendable), ifTrue(after.Expendable))
	add("spec.protected", ifTrue(before.Protected), ifTrue(after.Protected))
	add("spec.suspend", ifTrue(before.Suspend), ifTrue(after.Suspend))
	add("spec.waves", spellWaves(before.Waves), spellWaves(after.Waves))
	return changes
}

// spellWaves sorts each wave's globs, as their order has no meaning.
func spellWaves(waves []v1alpha1.Wave) string {
	spelt := make([]string, len(waves))
	for i, wave := range waves {
		spelt[i] = "[" + strings.Join(distinct(wave.Labels), ", ") + "]"
	}
	return strings.Join(spelt, ", ")
}
