package faults

import (
	"math/rand/v2"
	"sync"
	"time"
)

// fault is something that goes wrong between the operator and the API server.
type fault string

const (
	none              fault = ""
	serverError       fault = "error 500 or 503"
	throttled         fault = "429"
	replyTimedOut     fault = "write stored, answered 504"
	replyLost         fault = "write stored, reply cut"
	watchCut          fault = "watch cut"
	watchExpired      fault = "watch expired (410)"
	watchStalled      fault = "watch stalled"
	killBeforeRequest fault = "SIGKILL before a request"
	killAfterWrite    fault = "SIGKILL after a stored write"
)

var allFaults = []fault{
	serverError, throttled, replyTimedOut, replyLost, watchCut, watchExpired, watchStalled, killBeforeRequest, killAfterWrite,
}

// injector decides the fate of each request. It outlives the operators.
type injector struct {
	mu  sync.Mutex
	rng *rand.Rand
	on  bool
	// kills are planned ones, the next first.
	kills []plannedKill
	// killsAfterUpdates adds some at the moment when a restart could miss an update.
	killsAfterUpdates bool
}

type plannedKill struct {
	kind fault
	// skip is how many requests that would suit it go by first.
	skip int
}

func (i *injector) start() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.on = true
}

func (i *injector) stop() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.on, i.kills, i.killsAfterUpdates = false, nil, false
}

func (i *injector) killAfterUpdates(kills bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.killsAfterUpdates = kills
}

func (i *injector) planKill(kind fault, skip int) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.kills = append(i.kills, plannedKill{kind, skip})
}

// before returns what happens to a request in place of being forwarded.
func (i *injector) before(r request) fault {
	i.mu.Lock()
	defer i.mu.Unlock()
	// A failed list or watch costs a second's back-off, and with it much of an operator's short life.
	odds := 30
	if r.isCollectionRead() {
		odds = 300
	}
	switch {
	case i.killDue(killBeforeRequest):
		return killBeforeRequest
	case !i.on || r.isDiscovery(): // Without discovery the operator exits, as it should.
		return none
	default:
		return i.roll(odds, serverError, throttled)
	}
}

// afterWrite returns what happens to the reply to a write that was stored.
func (i *injector) afterWrite(ofUpdate bool) fault {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case i.killDue(killAfterWrite), ofUpdate && i.killsAfterUpdates && i.rng.IntN(4) == 0:
		return killAfterWrite
	case !i.on:
		return none
	default:
		return i.roll(25, replyTimedOut, replyLost)
	}
}

// windowLeft returns whether time is to pass while the operator is down, and how much of the removals' window that leaves.
func (i *injector) windowLeft() (time.Duration, bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return pick(i.rng, 0, 2*time.Second, time.Minute), i.rng.IntN(2) == 0
}

// roll gives each fault a chance of one in odds.
func (i *injector) roll(odds int, faults ...fault) fault {
	if n := i.rng.IntN(odds); n < len(faults) {
		return faults[n]
	}
	return none
}

func (i *injector) killDue(kind fault) bool {
	if len(i.kills) == 0 || i.kills[0].kind != kind {
		return false
	}
	if i.kills[0].skip--; i.kills[0].skip >= 0 {
		return false
	}
	i.kills = i.kills[1:]
	return true
}
