package faults

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The guard counts removals in a ConfigMap, for its default window. Its default budget is one cluster, of up to ten.
const (
	removalRecord    = "fleetcluster-removals"
	removalRecordKey = "removals.json"
	removalWindow    = time.Hour
)

const windowEnded outcome = "a removal went ahead once the window of another had ended"

// windows is the test's account of the removals that no approval names. A short window would leave the model in doubt
// of when it began. So the window is an hour, and the test backdates the operator's record of it.
type windows struct {
	mu       sync.Mutex
	removals []removal
	// backdatings each begin when the record was edited, and end when all that was in it leaves the window.
	backdatings []span
}

// removal has a span within which the operator spent the budget.
type removal struct {
	cluster *cluster
	span
}

// backdate makes all removals so far leave the window within some time. No operator may be running.
func (w *windows) backdate(ctx context.Context, hub client.Client, left time.Duration) error {
	now := time.Now()
	for _, namespace := range argoCDNamespaces {
		if err := backdateRecord(ctx, hub, namespace, now.Add(left-removalWindow)); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.backdatings = append(w.backdatings, span{now, now.Add(left)})
	return nil
}

func backdateRecord(ctx context.Context, hub client.Client, namespace string, latest time.Time) error {
	var record corev1.ConfigMap
	if err := hub.Get(ctx, types.NamespacedName{Namespace: namespace, Name: removalRecord}, &record); err != nil {
		return client.IgnoreNotFound(err)
	}
	var times map[string]time.Time
	if err := json.Unmarshal([]byte(record.Data[removalRecordKey]), &times); err != nil {
		return err
	}
	for cluster, at := range times {
		if at.After(latest) {
			times[cluster] = latest
		}
	}
	data, err := json.Marshal(times)
	if err != nil {
		return err
	}
	record.Data[removalRecordKey] = string(data)
	return hub.Update(ctx, &record)
}

// mayHaveEnded reports whether a removal can have left the window by some time.
func (w *windows) mayHaveEnded(r removal, by time.Time) bool {
	return slices.ContainsFunc(w.backdatings, func(b span) bool { return b.began.After(r.began) && b.ended.Before(by) })
}

// check enters a removal, and wants no other cluster to have had one within its window.
func (w *windows) check(next removal) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := next.cluster
	for _, other := range w.removals {
		if other.cluster != c && !w.mayHaveEnded(other, next.ended) && !w.mayHaveEnded(next, other.ended) {
			return c.violates(budgetExceeded, "%s had a removal at %s", other.cluster.key, other.ended.Format(historyTime))
		}
	}
	c.fleet.outcomes.add(removalInBudget)
	if slices.ContainsFunc(w.removals, func(other removal) bool { return other.cluster != c }) {
		c.fleet.outcomes.add(windowEnded)
	}
	w.removals = append(w.removals, next)
	return nil
}
