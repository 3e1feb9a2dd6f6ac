package cli

import "testing"

func TestPlanCannotSeeWhatAPolicyHasKept(t *testing.T) {
	keeping := func(policy string) string {
		return set{more: "syncPolicy: {applicationsSync: " + policy + "}"}.String()
	}
	const says = "any Application that its applicationsSync has kept"
	fleet := argoCDSettings("") + labelled("a", `dns: "on"`)
	expectEach(t, map[string]change{
		"the policy is lifted": {both: fleet, before: keeping("create-update"), after: set{}.String(), code: cannotTell, says: says},
		"the set is deleted":   {both: fleet, before: keeping("create-only"), code: deletes, says: says},
		"the policy keeps on":  {both: fleet, before: keeping("create-only"), after: keeping("create-update"), code: changes},
		"the policy was never in force": {
			both:   argoCDSettings("applicationsetcontroller.policy: sync") + labelled("a", `dns: "on"`),
			before: keeping("create-update"), after: set{}.String(), code: changes,
		},
	})
}

func TestPlanShowsNoEmptyLineAsAValue(t *testing.T) {
	expectEach(t, map[string]change{
		"only a line break is added": {
			both: labelled("a", `dns: "on"`), before: set{path: "p"}.String(), after: set{path: "p\n"}.String(),
			code: changes, says: "path changes only in its line breaks",
		},
	})
}
