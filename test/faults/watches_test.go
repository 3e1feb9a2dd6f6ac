package faults

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// stall is how long a stalled watch holds its events back, so that one cache lags behind the others.
const stall = 400 * time.Millisecond

// expiredEvent is the API server's answer to a version that it has forgotten. Asking it for version 1 would not do:
// a young server still has that, and replays all of history.
const expiredEvent = `{"type": "ERROR", "object": {"kind": "Status", "apiVersion": "v1", "status": "Failure",
	"message": "too old resource version", "reason": "Expired", "code": 410}}`

// watches are the operator's, by path.
type watches struct {
	mu     sync.Mutex
	byPath map[string]*stream
}

type stream struct {
	// cut ends the watch. It is nil while none is open.
	cut          context.CancelFunc
	expire       bool
	stalledUntil time.Time
	// stallsNext makes a stall begin with the next event. On a busy machine, one that began at once would often meet none.
	stallsNext bool
}

// disturb injects a fault into the nth of the open watches, counting round.
func (ws *watches) disturb(n int, kind fault) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(ws.byPath)), func(path string) bool { return ws.byPath[path].cut == nil })
	if len(paths) == 0 {
		return
	}
	s := ws.byPath[paths[n%len(paths)]]
	if kind == watchStalled {
		s.stallsNext = true
		return
	}
	s.expire = kind == watchExpired
	s.cut()
}

// flowing reports whether every watch is open, and none is stalled.
func (ws *watches) flowing() bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for path, s := range ws.byPath {
		// A watch on Argo CD's kinds is reopened only when it is needed.
		if s.cut == nil && !strings.Contains(path, "argoproj.io") || time.Now().Before(s.stalledUntil) {
			return false
		}
	}
	return true
}

// open notes a new watch, and returns whether it is to expire.
func (ws *watches) open(path string, cut context.CancelFunc) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.byPath == nil {
		ws.byPath = map[string]*stream{}
	}
	last := ws.byPath[path]
	ws.byPath[path] = &stream{cut: cut}
	return last != nil && last.expire
}

// close notes the end of a watch. It must come before the operator learns of it, and opens the next.
func (ws *watches) close(path string) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.byPath[path].cut = nil
}

// delay returns how long to hold an event back.
func (ws *watches) delay(path string) time.Duration {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	s := ws.byPath[path]
	if s.stallsNext {
		s.stallsNext, s.stalledUntil = false, time.Now().Add(stall)
	}
	return time.Until(s.stalledUntil)
}

// relayWatch counts a fault only when it has taken effect.
func (p *proxy) relayWatch(w http.ResponseWriter, r request) {
	ctx, cut := context.WithCancel(r.Context())
	defer cut()
	expire := p.watches.open(r.URL.Path, cut)
	defer p.watches.close(r.URL.Path)
	if expire && !r.URL.Query().Has("sendInitialEvents") {
		p.tally.faults.add(watchExpired)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, expiredEvent) // The operator may have been killed.
		return
	}
	response, err := p.upstream.send(ctx, r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer response.Body.Close()
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)

	buffer := make([]byte, 32<<10)
	for err == nil && http.NewResponseController(w).Flush() == nil {
		var n int
		n, err = response.Body.Read(buffer)
		if n == 0 {
			continue
		}
		if delay := p.watches.delay(r.URL.Path); delay > 0 {
			p.tally.faults.add(watchStalled)
			select {
			case <-time.After(delay):
			case <-ctx.Done():
			}
		}
		_, _ = w.Write(buffer[:n]) // If it fails, so does the next flush.
	}
	if ctx.Err() != nil && r.Context().Err() == nil {
		p.tally.faults.add(watchCut)
	}
}
