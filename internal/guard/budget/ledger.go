package budget

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Ledger is the removals of one Argo CD, by FleetCluster. Those that a person has approved are not in it.
// It keeps its counts up to date, so that a commit to the whole fleet costs the same for each cluster.
type Ledger struct {
	budget Budget
	// spent has when each cluster last had a removal. None is older than oldest.
	spent  map[string]time.Time
	oldest time.Time
	asked  map[string]*entry
	// counted are the clusters in spent or asked. pending are those in asked that are neither over budget nor let through.
	counted, pending sets.Set[string]
}

type entry struct {
	Request
	since time.Time
	// letThrough is whether it is in spent. earlier is the cluster's time there before that, or zero.
	letThrough bool
	earlier    time.Time
}

// Request is a removal that a FleetCluster is waiting with.
type Request struct {
	// Change identifies what would be removed. Another change starts the delay again.
	Change string
	// OverBudget lasts until the removal is withdrawn. Another leader may have found it so.
	OverBudget bool
}

// Standing is where a FleetCluster's request stands. It is zero if there is none.
type Standing struct {
	Request
	// ReadyAt is when its delay ends.
	ReadyAt time.Time
}

// Allows reports whether a change may spend the budget, and then be carried out.
func (s Standing) Allows(change string, now time.Time) bool {
	return s.Change == change && !s.OverBudget && !now.Before(s.ReadyAt)
}

// NewLedger returns a ledger in which nothing has been asked for.
func NewLedger(budget Budget, spent map[string]time.Time) *Ledger {
	l := &Ledger{budget: budget, spent: map[string]time.Time{}, asked: map[string]*entry{}, counted: sets.KeySet(spent), pending: sets.New[string]()}
	maps.Copy(l.spent, spent)
	return l
}

// Spent returns when each cluster last had a removal. That must be stored before the removal is carried out.
func (l *Ledger) Spent() map[string]time.Time {
	return maps.Clone(l.spent)
}

// Standing returns where a FleetCluster's request stands.
func (l *Ledger) Standing(fc string) Standing {
	e := l.asked[fc]
	if e == nil {
		return Standing{}
	}
	return Standing{Request: e.Request, ReadyAt: e.since.Add(l.budget.Delay)}
}

// Request adds or replaces a FleetCluster's request. If that exceeds the budget for a fleet of so many clusters,
// all that are pending are over budget. It returns those that are newly so.
func (l *Ledger) Request(fc string, request Request, clusters int, now time.Time) (overBudget []string) {
	last := l.Standing(fc)
	if l.asked[fc] == nil || last.Change != request.Change {
		l.asked[fc] = &entry{since: now}
	}
	l.asked[fc].Request = Request{Change: request.Change, OverBudget: request.OverBudget || last.OverBudget}
	l.recount(fc)

	l.expire(now)
	if len(l.counted) <= l.budget.Limit.Of(clusters) {
		return nil
	}
	overBudget = l.pending.UnsortedList()
	for _, each := range overBudget {
		l.asked[each].OverBudget = true
	}
	l.pending = sets.New[string]()
	return overBudget
}

// Withdraw ends a FleetCluster's request, as it was approved, reverted or carried out.
func (l *Ledger) Withdraw(fc string) {
	delete(l.asked, fc)
	l.recount(fc)
}

// Spend counts a removal that is about to be carried out, and reports whether it may be.
func (l *Ledger) Spend(fc, change string, now time.Time) bool {
	if !l.Standing(fc).Allows(change, now) {
		return false
	}
	e := l.asked[fc]
	if !e.letThrough {
		e.earlier = l.spent[fc]
	}
	e.letThrough = true
	l.setSpent(fc, now)
	return true
}

// Refund takes back what a removal spent that was not carried out, and reports whether it had. The request stays.
func (l *Ledger) Refund(fc string) bool {
	e := l.asked[fc]
	if e == nil || !e.letThrough {
		return false
	}
	e.letThrough = false
	l.setSpent(fc, e.earlier)
	return true
}

// setSpent takes the zero time for never.
func (l *Ledger) setSpent(fc string, at time.Time) {
	if at.IsZero() {
		delete(l.spent, fc)
	} else {
		l.spent[fc] = at
	}
	if !at.IsZero() && at.Before(l.oldest) {
		l.oldest = at
	}
	l.recount(fc)
}

// expire forgets the removals that have left the window.
func (l *Ledger) expire(now time.Time) {
	if l.budget.Counts(l.oldest, now) {
		return
	}
	l.oldest = now
	for fc, at := range l.spent {
		if !l.budget.Counts(at, now) {
			at = time.Time{}
		}
		l.setSpent(fc, at)
	}
}

func (l *Ledger) recount(fc string) {
	l.counted.Delete(fc)
	l.pending.Delete(fc)
	e := l.asked[fc]
	if _, hasSpent := l.spent[fc]; hasSpent || e != nil {
		l.counted.Insert(fc)
	}
	if e != nil && !e.OverBudget && !e.letThrough {
		l.pending.Insert(fc)
	}
}
