package faults

import (
	"sync"
	"time"
)

// traffic is what the proxy can tell of the operator's progress.
type traffic struct {
	mu     sync.Mutex
	latest time.Time
	// next is closed by the next request.
	next chan struct{}
	// pastStartUp is set by the first request about a cluster.
	pastStartUp bool
	wrote       string
	// unretried are the clusters whose latest request met a fault.
	unretried map[*cluster]bool
}

func (t *traffic) begin(r request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latest = time.Now()
	t.pastStartUp = t.pastStartUp || r.cluster != nil
	if t.wrote == "" && r.isWrite() {
		t.wrote = r.String()
	}
	delete(t.unretried, r.cluster)
	if t.next != nil {
		close(t.next)
		t.next = nil
	}
}

func (t *traffic) failed(c *cluster) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unretried == nil {
		t.unretried = map[*cluster]bool{}
	}
	t.unretried[c] = true
}

func (t *traffic) owesRetry(c *cluster) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.unretried[c]
}

func (t *traffic) working() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pastStartUp
}

func (t *traffic) firstWrite() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.wrote
}

func (t *traffic) silence() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.latest)
}

// awaitRequests returns after that many more requests, or when the time is up.
func (t *traffic) awaitRequests(count int, limit time.Duration) {
	deadline := time.After(limit)
	for range count {
		t.mu.Lock()
		if t.next == nil {
			t.next = make(chan struct{})
		}
		next := t.next
		t.mu.Unlock()
		select {
		case <-next:
		case <-deadline:
			return
		}
	}
}
