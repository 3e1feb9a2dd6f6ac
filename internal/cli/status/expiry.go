package status

import (
	"time"
)

// overdue reports whether a credential has less than a fifth of its life, and less than 30 days, left.
// Whatever renews it would have done so by then. The alert FleetClusterCredentialExpiring has the same rule.
func overdue(issued, expiry, now time.Time) bool {
	return expiry.Sub(now) < min(expiry.Sub(issued)/5, 30*24*time.Hour)
}
