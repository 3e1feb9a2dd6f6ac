package status

import (
	"context"
	"errors"
	"time"
)

// A look lists all Applications, so the pauses grow, and a large hub is left alone for most of the time.
const (
	firstPause   = time.Second
	longestPause = 15 * time.Second
	// pausePerLook is how many times a pause is at least as long as the look before it.
	pausePerLook = 4
	// lastLookLimit is how long the look that is under way at the deadline may take.
	lastLookLimit = 30 * time.Second
)

// Wait looks until there is no problem, or the time is up, and returns the last look. In between, it says what is lacking.
// It waits for a FleetCluster that does not exist yet, and through errors once a look has worked.
func Wait(
	ctx context.Context, limit time.Duration, look func(context.Context) (Result, error), lacking func(string),
) (Result, error) {
	deadline := time.Now().Add(limit)
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(lastLookLimit))
	defer cancel()

	hasWorked := false
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		began := time.Now()
		result, err := look(ctx)
		hasWorked = hasWorked || err == nil || errors.Is(err, errNoSuchCluster)
		switch {
		case !hasWorked || !time.Now().Before(deadline):
			return result, err
		case err != nil:
			lacking(err.Error())
		case !result.HasProblem() || result.NeedsPermission():
			return result, nil
		default:
			lacking(result.Lacking())
		}

		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(min(max(pause, pausePerLook*time.Since(began)), time.Until(deadline))):
		}
	}
}
