package appcache

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestWhenAWatchHasCaughtUp(t *testing.T) {
	now := time.Now()
	for name, test := range map[string]struct {
		progress
		missing  int
		caughtUp bool
	}{
		"at the live version":                      {progress{version: "100", lastEvent: now}, 0, true},
		"past it, with fewer objects by now":       {progress{version: "1000", lastEvent: now}, 1, true},
		"quiet while other kinds are written":      {progress{version: "99", lastEvent: now.Add(-quietTime)}, 0, true},
		"quiet, with an object missing":            {progress{version: "99", lastEvent: now.Add(-time.Hour)}, 1, false},
		"in a backlog that leaves the count as is": {progress{version: "99", lastEvent: now}, 0, false},
	} {
		NewWithT(t).Expect(test.progress.caughtUp("100", test.missing, now)).To(Equal(test.caughtUp), name)
	}
}
