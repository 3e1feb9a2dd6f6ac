package glob_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/glob"
)

func TestMatches(t *testing.T) {
	for _, tc := range []struct {
		glob, key                   string
		matches, withExplicitPrefix bool
	}{
		{"*", "tier", true, true},
		{"*", "example.com/tier", true, false},
		{"team*", "team.example.com/tier", true, false},
		{"example.com?tier", "example.com/tier", true, false},
		{"*/tier", "example.com/tier", true, true},
		{"*/tier", "tier", false, false},
		{"example.com/*", "example.com/tier", true, true},
		{"example.com/*", "team.example.com/tier", false, false},
		{"zone-[a-c]", "zone-b", true, true},
		{"zone-[", "zone-[", false, false},
	} {
		t.Run(tc.glob+" on "+tc.key, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(glob.Matches(tc.key, tc.glob)).To(Equal(tc.matches))
			g.Expect(glob.MatchesExplicitPrefix(tc.key, tc.glob)).To(Equal(tc.withExplicitPrefix))
		})
	}
}
