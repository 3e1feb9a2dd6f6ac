package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// tally counts what a run did.
type tally struct {
	began      time.Time
	operations counter[string]
	faults     counter[fault]
	requests   atomic.Int64
	// secretWrites are the operator's.
	secretWrites atomic.Int64
	// whileWorking is how many operations met an operator that was past its start-up.
	whileWorking int
	rests        int
	// resting and restarting are how long no operation was made for those reasons.
	resting, restarting time.Duration
}

func (t *tally) kills() int {
	return t.faults.of(killBeforeRequest) + t.faults.of(killAfterWrite)
}

func (t *tally) String() string {
	return fmt.Sprintf("%d operations, %d of them beside a working operator:\n%s%d faults, %d of them kills:\n%s"+
		"%d requests, %d writes to Argo CD's Secrets, %d rests; %s, of which %s in rests and %s in restarts",
		t.operations.total(), t.whileWorking, &t.operations, t.faults.total(), t.kills(), &t.faults,
		t.requests.Load(), t.secretWrites.Load(), t.rests, time.Since(t.began).Round(time.Second),
		t.resting.Round(time.Second), t.restarting.Round(time.Second))
}

type counter[K ~string] struct {
	mu     sync.Mutex
	counts map[K]int
}

func (c *counter[K]) add(kind K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[K]int{}
	}
	c.counts[kind]++
}

func (c *counter[K]) of(kind K) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counts[kind]
}

func (c *counter[K]) total() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	total := 0
	for _, count := range c.counts {
		total += count
	}
	return total
}

func (c *counter[K]) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var text strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(c.counts)) {
		fmt.Fprintf(&text, "%7d  %s\n", c.counts[kind], kind)
	}
	return text.String()
}
