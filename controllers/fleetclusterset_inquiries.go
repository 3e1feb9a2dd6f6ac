package controllers

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/discovery"
)

const (
	// fateLifetime is how often a missing object is read again, since no watch shows one that is not selected.
	fateLifetime = time.Minute
	// probeLifetime is how old a probe may be when it leads to a deletion.
	probeLifetime = 10 * time.Second
)

// inquiries keep a set, which is reconciled whenever any of its clusters changes, from asking the same of the hub and of
// a cluster again and again. A restart only makes it ask anew.
type inquiries struct {
	mu    sync.Mutex
	all   map[inquiryKey]*inquiry
	swept time.Time
}

// inquiryKey has the set, so that only one reconcile at a time uses an inquiry.
type inquiryKey struct {
	set          types.NamespacedName
	fleetCluster types.UID
}

// inquiry is what has been asked about one FleetCluster whose object is missing.
type inquiry struct {
	used time.Time

	// fate and err hold until a time, and while the FleetCluster and the deletion are as in state.
	fate  discovery.Fate
	err   error
	state string
	until time.Time

	// probeAsked is when a probe was asked for, and probeAwaited when that was last looked for.
	probeAsked, probeAwaited time.Time
}

func (i *inquiries) about(missing discovery.Missing) *inquiry {
	i.mu.Lock()
	defer i.mu.Unlock()
	now := time.Now()
	if now.Sub(i.swept) > fateLifetime {
		maps.DeleteFunc(i.all, func(_ inquiryKey, each *inquiry) bool { return now.Sub(each.used) > fateLifetime })
		i.swept = now
	}
	if i.all == nil {
		i.all = map[inquiryKey]*inquiry{}
	}
	set, _ := discovery.SetOf(missing.FleetCluster)
	key := inquiryKey{set, missing.FleetCluster.UID}
	if i.all[key] == nil {
		i.all[key] = &inquiry{}
	}
	i.all[key].used = now
	return i.all[key]
}

func stateOf(missing discovery.Missing) string {
	if missing.Deletion == nil {
		return missing.FleetCluster.ResourceVersion
	}
	return fmt.Sprint(missing.FleetCluster.ResourceVersion, missing.Deletion.At)
}

func (i *inquiry) knownFate(missing discovery.Missing, read func() (discovery.Fate, error)) (discovery.Fate, error) {
	if i.state == stateOf(missing) && time.Now().Before(i.until) {
		return i.fate, i.err
	}
	return i.freshFate(missing, read)
}

func (i *inquiry) freshFate(missing discovery.Missing, read func() (discovery.Fate, error)) (discovery.Fate, error) {
	lifetime := fateLifetime
	i.fate, i.err = read()
	if i.err != nil || i.fate == discovery.FateCRDDeleting {
		lifetime = sourceRetry
	}
	i.state, i.until = stateOf(missing), time.Now().Add(lifetime)
	return i.fate, i.err
}

// probeNotBefore stays the same from one look to the next, unless the probe may have ended too long ago.
func (i *inquiry) probeNotBefore() time.Time {
	now := time.Now()
	if now.Sub(i.probeAwaited) > probeLifetime {
		i.probeAsked = now
	}
	i.probeAwaited = now
	return i.probeAsked
}

func (i *inquiry) endProbe() { i.probeAwaited = time.Time{} }
