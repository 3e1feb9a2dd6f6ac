package remote

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

const (
	// secondOpinion is the pause before a silence that is old enough, but unconfirmed, is probed again.
	secondOpinion = 5 * time.Second
	// freshFor is how long after its end a probe may lead to a deletion.
	freshFor = 10 * time.Second
)

// liveness tells a cluster that has gone from one that is down for a while, and from a hub that has lost its network.
// It knows no client and no clock.
type liveness struct {
	goneAfter time.Duration

	mu       sync.Mutex
	clusters map[types.NamespacedName]*replies
	// answered counts the clusters that have ever answered, and silent those of them whose last probe found nobody.
	answered, silent int
}

// replies is what one cluster's probes have found.
type replies struct {
	check.History
	state check.Liveness
	// probedAt is when the last finished probe began, and answeredAt when the last that got an answer did.
	probedAt, answeredAt time.Time
	// askedAt is set while someone waits for a probe that begins no earlier, and freshUntil once that has ended.
	askedAt, freshUntil time.Time
}

func newLiveness(goneAfter time.Duration) *liveness {
	return &liveness{goneAfter: goneAfter, clusters: map[types.NamespacedName]*replies{}}
}

// follow starts from a history, unless its server is followed already. The zero history stops following.
func (l *liveness) follow(fc types.NamespacedName, history check.History) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if old := l.clusters[fc]; old != nil {
		if old.Server == history.Server {
			return
		}
		l.count(old, -1)
		delete(l.clusters, fc)
	}
	if history.Server != "" {
		l.clusters[fc] = &replies{History: history, state: check.LivenessPending}
		l.count(l.clusters[fc], 1)
	}
}

func (l *liveness) count(cluster *replies, by int) {
	if cluster.Answered {
		l.answered += by
	}
	if cluster.state == check.LivenessSilent || cluster.state == check.LivenessGone {
		l.silent += by
	}
}

// of returns what is known of a cluster.
func (l *liveness) of(fc types.NamespacedName) (check.History, check.Liveness) {
	l.mu.Lock()
	defer l.mu.Unlock()
	cluster := l.clusters[fc]
	if cluster == nil {
		return check.History{}, check.LivenessNotProbed
	}
	return cluster.History, cluster.state
}

// since is Pending until a probe that began at notBefore or later has ended.
func (l *liveness) since(fc types.NamespacedName, notBefore time.Time) (state check.Liveness, needsProbe bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	cluster := l.clusters[fc]
	switch {
	case cluster == nil:
		return check.LivenessNotProbed, false
	case cluster.probedAt.Before(notBefore):
		return check.LivenessPending, cluster.ask(notBefore)
	default:
		return cluster.state, false
	}
}

// fresh is Pending until a probe that began after the first call has ended. It gives that result once.
func (l *liveness) fresh(fc types.NamespacedName, now time.Time) (state check.Liveness, needsProbe bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	cluster := l.clusters[fc]
	switch {
	case cluster == nil:
		return check.LivenessNotProbed, false
	case now.Before(cluster.freshUntil):
		cluster.freshUntil = time.Time{}
		return cluster.state, false
	default:
		return check.LivenessPending, cluster.ask(now)
	}
}

// ask makes news of the next probe that begins at notBefore or later. It is false if one has been asked for already.
func (r *replies) ask(notBefore time.Time) bool {
	if !r.askedAt.IsZero() {
		return false
	}
	r.askedAt = notBefore
	return true
}

// note takes the result of a probe. It returns whether there is news, and when the next probe could bring some, or zero.
func (l *liveness) note(
	fc types.NamespacedName, server string, result connection.ProbeResult, began, ended time.Time,
) (news bool, next time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	cluster := l.clusters[fc]
	if cluster == nil || cluster.Server != server {
		return false, time.Time{}
	}
	before := *cluster
	l.count(cluster, -1)
	switch {
	case result.Answered():
		cluster.state = check.LivenessAnswers
		cluster.Answered = true
		cluster.answeredAt = began
		cluster.SilentSince = time.Time{}
	case !cluster.Answered:
		cluster.state = check.LivenessNeverAnswered
	case !result.Silent(), 2*l.silent > l.answered:
		// The fault is the hub's, so this silence does not count, even once the others are back.
		cluster.state = check.LivenessSilent
		cluster.SilentSince = time.Time{}
	default:
		next = l.noteSilence(cluster, began)
	}
	l.count(cluster, 1)
	cluster.probedAt = began

	changed := cluster.state != before.state || cluster.History != before.History
	if changed {
		cluster.freshUntil = time.Time{}
	}
	awaited := !cluster.askedAt.IsZero() && !began.Before(cluster.askedAt)
	if awaited {
		cluster.askedAt = time.Time{}
		cluster.freshUntil = ended.Add(freshFor)
	}
	first := before.state == check.LivenessPending // That is news to the job already.
	return awaited || changed && !first, next
}

func (l *liveness) noteSilence(cluster *replies, now time.Time) (next time.Time) {
	if cluster.SilentSince.IsZero() {
		cluster.SilentSince = now
	}
	// After a restart, one probe is not enough: the other clusters may not be followed yet.
	first := cluster.state == check.LivenessPending
	cluster.state = check.LivenessSilent
	due := cluster.SilentSince.Add(l.goneAfter)
	switch {
	case now.Before(due):
		return due
	case first:
		return now.Add(secondOpinion)
	case l.othersAnsweredSince(cluster.SilentSince):
		cluster.state = check.LivenessGone
	}
	return time.Time{}
}

// othersAnsweredSince takes a cluster that has not been heard from for a silent one. The one in question is not counted.
func (l *liveness) othersAnsweredSince(since time.Time) bool {
	heard := 0
	for _, other := range l.clusters {
		if other.state == check.LivenessAnswers && other.answeredAt.After(since) {
			heard++
		}
	}
	return 2*heard >= l.answered
}
