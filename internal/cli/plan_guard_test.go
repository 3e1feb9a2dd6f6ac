package cli

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestPlanSaysWhatTheGuardWouldHold(t *testing.T) {
	on, off := labelled("a", `dns: "on"`)+labelled("b", `dns: "on"`), labelled("a", "")+labelled("b", "")
	expectEach(t, map[string]change{
		"past the budget": {both: set{}.String(), before: on, after: off, flags: []string{"--removal-budget=1"}, code: deletes, says: "--removal-budget=1 allows"},
		"with the protection that the same commit drops": {
			both: set{}.String(), before: fleetCluster("a", `protected: true, labels: {dns: "on"}`), after: labelled("a", ""), code: deletes, says: "is protected",
		},
		"with no flag": {both: set{}.String(), before: on, after: off, code: deletes, says: "--removal-budget=10% allows"},
		"preserved":    {both: set{more: "syncPolicy: {preserveResourcesOnDeletion: true}"}.String(), before: on, after: off, code: removes, says: "fleetcluster approve"},
		"expendable only in the same commit": {
			both: set{}.String(), before: labelled("a", `dns: "on"`), after: fleetCluster("a", "expendable: true"), flags: []string{"--removal-budget=0"}, code: deletes, says: "approve",
		},
		"unregistrations": {both: set{}.String(), before: on, flags: []string{"--removal-budget=50%", "--prune"}, code: removes, says: "fleetcluster approve"},
	})
	for _, c := range []change{
		{both: set{}.String(), before: on, after: off, flags: []string{"--removal-budget=off"}, code: deletes},
		{both: labelled("c", ""), before: on, flags: []string{"--prune"}, code: removes},
		{
			both: set{}.String(), before: fleetCluster("a", `expendable: true, labels: {dns: "on"}`), after: fleetCluster("a", "expendable: true"),
			flags: []string{"--removal-budget=0"}, code: deletes,
		},
		{both: set{}.String(), before: on, after: off, flags: []string{"--removal-budget=2"}, code: deletes},
		{both: set{}.String(), before: on, after: labelled("a", `dns: "on", x: "y"`) + labelled("b", `dns: "on"`), flags: []string{"--removal-budget=0"}, code: changes},
	} {
		NewWithT(t).Expect(c.expect(t)).NotTo(ContainSubstring("approve"))
	}
}

func TestPlanOfADrain(t *testing.T) {
	const labels = `labels: {dns: "on", other: x}, `
	expectEach(t, map[string]change{
		"active":          {both: set{}.String(), before: fleetCluster("a", labels), after: fleetCluster("a", labels+"drain: {active: true}"), code: deletes, says: "dns-a"},
		"with its keeper": {both: set{}.String(), before: fleetCluster("a", labels), after: fleetCluster("a", labels+"drain: {active: true, keepLabels: [d*]}"), code: changes, says: "other"},
		"on deletion":     {both: set{}.String(), before: fleetCluster("a", labels+"deletionPolicy: Drain"), flags: []string{"--prune"}, code: deletes, says: "drained first"},
	})
}
