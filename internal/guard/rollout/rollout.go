// Package rollout lets the updates of an ApplicationSet reach a fleet a few clusters at a time, and stops them at the
// first that turns out badly. It knows no client and no clock.
//
// An update is a change of a cluster's labels or annotations that alters what an automatically synced Application renders.
// A Check tells how one is going on its cluster, and the Ledger whose turn it is.
package rollout

import (
	"time"

	"fleetcluster.dev/fleetcluster/internal/guard/budget"
)

// Budget is what the operator's flags say.
type Budget struct {
	// Limit is how many updates of one ApplicationSet may be in flight. Without one, no update waits.
	Limit budget.Limit
	// Timeout is how long an update may take to settle.
	Timeout time.Duration
}
