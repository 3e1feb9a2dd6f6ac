package applications

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// shelfLife is how long a cheap snapshot is reused.
	shelfLife = time.Second
	// patience is how long after a list began its callers still wait for it.
	patience = 500 * time.Millisecond
	// A list that took longer than cheap is followed by a rest of restFactor times as long.
	cheap      = 100 * time.Millisecond
	restFactor = 4
	// listTimeout ends a list that hangs.
	listTimeout = 2 * time.Minute
)

// ErrPending means that no snapshot is recent enough yet. Ask again shortly.
var ErrPending = errors.New("the list of Applications has not arrived yet")

// Census shares live snapshots of one Argo CD among all who ask, so that a thousand clusters cost one list.
//
// It lists on demand and holds no watch: Applications matter only while a cluster comes or goes, they change far more
// often than that, and their CRD may be installed after the operator starts.
type Census struct {
	// List takes a snapshot.
	List func(context.Context) (*Snapshot, error)

	mu     sync.Mutex
	latest *count
}

// count is one list. The fields after done are set when it closes.
type count struct {
	began    time.Time
	done     chan struct{}
	ended    time.Time
	snapshot *Snapshot
	err      error
}

// Since returns a recent snapshot that was begun no earlier than notBefore. It blocks only briefly.
func (c *Census) Since(ctx context.Context, notBefore time.Time) (*Snapshot, error) {
	if notBefore.After(time.Now()) {
		return nil, ErrPending
	}
	// The first count may have been under way already; a second one then began after this call did.
	for range 2 {
		latest := c.refresh(ctx, notBefore)
		if !latest.await(ctx) {
			break
		}
		if !latest.began.Before(notBefore) {
			return latest.snapshot, latest.err
		}
	}
	return nil, ErrPending
}

// refresh returns the latest count, after beginning a new one if that is both needed and affordable.
func (c *Census) refresh(ctx context.Context, notBefore time.Time) *count {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest != nil && !c.latest.replaceable(notBefore) {
		return c.latest
	}
	next := &count{began: time.Now(), done: make(chan struct{})}
	c.latest = next
	go func() {
		// The list serves other callers too, so it outlives this one.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), listTimeout)
		defer cancel()
		next.snapshot, next.err = c.List(ctx)
		next.ended = time.Now()
		close(next.done)
	}()
	return next
}

func (c *count) replaceable(notBefore time.Time) bool {
	if !c.finished() {
		return false
	}
	age := time.Since(c.ended)
	if cost := c.ended.Sub(c.began); c.err == nil && cost > cheap && age < restFactor*cost {
		return false
	}
	return c.began.Before(notBefore) || age > shelfLife
}

func (c *count) finished() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *count) await(ctx context.Context) bool {
	select {
	case <-c.done:
	case <-time.After(time.Until(c.began.Add(patience))):
	case <-ctx.Done():
	}
	return c.finished()
}
