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
	// lastLookLimit is how long the last looks may go on after the deadline.
	lastLookLimit = 30 * time.Second
)

// outlook is what one look means for a wait.
type outlook int

const (
	outlookOpen outlook = iota
	outlookSettled
	outlookBlocked
)

func outlookOf(result Result, err error) outlook {
	switch {
	case err != nil:
		return outlookOpen
	case !result.HasProblem():
		return outlookSettled
	case result.BlockedBy() != "":
		return outlookBlocked
	default:
		return outlookOpen
	}
}

// Wait looks until there is no problem, a person is needed, or the time is up, and returns the last look.
// In between, it says what is lacking. It waits for a FleetCluster that does not exist yet, and through errors once a look has worked.
//
// A look reads one kind after another, and can miss a change that passes between them. So it takes two in a row to settle or block.
func Wait(
	ctx context.Context, limit time.Duration, look func(context.Context) (Result, error), lacking func(string),
) (Result, error) {
	deadline := time.Now().Add(limit)
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(lastLookLimit))
	defer cancel()

	hasWorked := false
	last := outlookOpen
	for backoff := firstPause; ; backoff = min(backoff*3/2, longestPause) {
		began := time.Now()
		result, err := look(ctx)
		hasWorked = hasWorked || err == nil || errors.Is(err, errNoSuchCluster)
		outlook := outlookOf(result, err)
		isLate := !time.Now().Before(deadline)
		pause := max(backoff, pausePerLook*time.Since(began))
		switch {
		case !hasWorked, isLate && outlook != outlookSettled, outlook != outlookOpen && outlook == last:
			return result, err
		case err != nil:
			lacking(err.Error())
		case result.NeedsPermission():
			return result, nil
		case outlook != outlookOpen:
			pause = firstPause
		default:
			lacking(result.Lacking())
		}
		last = outlook

		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}
