// Package budget limits how many clusters of one Argo CD may have a removal at once. It knows no client and no clock.
package budget

import (
	"errors"
	"maps"
	"regexp"
	"strconv"
	"time"
)

// Budget is what the operator's flags say.
type Budget struct {
	Limit         Limit
	Window, Delay time.Duration
}

// Limit is a number of clusters, or a percentage. The zero value is no limit. It is a flag's value.
type Limit struct {
	set, percent bool
	value        int
}

var limitPattern = regexp.MustCompile(`^(\d{1,9})(%?)$`)

// DefaultLimit is in force unless a flag says otherwise.
var DefaultLimit = Limit{set: true, percent: true, value: 10}

// off is how no limit is spelt.
const off = "off"

// Set reads N, P% or off. Empty is the default, so that a variable which is left unset turns nothing off.
func (l *Limit) Set(text string) error {
	*l = Limit{}
	switch text {
	case off:
		return nil
	case "":
		*l = DefaultLimit
		return nil
	}
	parts := limitPattern.FindStringSubmatch(text)
	if parts != nil {
		l.value, _ = strconv.Atoi(parts[1]) // The pattern allows only digits.
		l.set, l.percent = true, parts[2] != ""
	}
	if parts == nil || l.percent && l.value > 100 {
		return errors.New("give a number of clusters, such as 3; a percentage up to 100, such as 10%; or off")
	}
	return nil
}

func (l *Limit) String() string {
	switch {
	case !l.set:
		return off
	case l.percent:
		return strconv.Itoa(l.value) + "%"
	default:
		return strconv.Itoa(l.value)
	}
}

// Type implements pflag.Value.
func (*Limit) Type() string { return "N|P%|off" }

// IsSet reports whether there is a limit.
func (l *Limit) IsSet() bool { return l.set }

// Of returns how many of a fleet's clusters may have a removal. A percentage rounds up.
func (l *Limit) Of(clusters int) int {
	if l.percent {
		return (clusters*l.value + 99) / 100
	}
	return l.value
}

// Ledger is the removals of one Argo CD, by FleetCluster. Those that a person has approved are not in it.
type Ledger struct {
	budget Budget
	// Recorded has when each cluster last had a removal. It must be stored before the removal is carried out.
	Recorded map[string]time.Time
	pending  map[string]*pending
}

type pending struct {
	change string
	since  time.Time
	// held lasts until the removal is withdrawn. recorded is whether it has been let through.
	held, recorded bool
	// earlier is when the cluster last had a removal before this one was recorded, or zero.
	earlier time.Time
}

// NewLedger returns a ledger with nothing pending.
func NewLedger(budget Budget, recorded map[string]time.Time) *Ledger {
	l := &Ledger{budget: budget, Recorded: map[string]time.Time{}, pending: map[string]*pending{}}
	maps.Copy(l.Recorded, recorded)
	return l
}

// Request is a removal that a FleetCluster is waiting with.
type Request struct {
	// Change identifies what would be removed. Another change starts the delay again.
	Change string
	// Held is whether it was held before, perhaps by another leader.
	Held bool
}

// Verdict is where a FleetCluster's request stands. It is zero if there is none.
type Verdict struct {
	Request
	// ReadyAt is when its delay ends.
	ReadyAt time.Time
}

// Allows reports whether a change may be recorded, and then carried out.
func (v Verdict) Allows(change string, now time.Time) bool {
	return v.Change == change && !v.Held && !now.Before(v.ReadyAt)
}

// Verdict returns where a FleetCluster's request stands.
func (l *Ledger) Verdict(fc string) Verdict {
	p := l.pending[fc]
	if p == nil {
		return Verdict{}
	}
	return Verdict{Request: Request{Change: p.change, Held: p.held}, ReadyAt: p.since.Add(l.budget.Delay)}
}

// Request adds or replaces a FleetCluster's request. If that exceeds the budget for a fleet of so many clusters,
// all that are pending are held. It returns those that are newly so.
func (l *Ledger) Request(fc string, request Request, clusters int, now time.Time) (held []string) {
	p := l.pending[fc]
	if p == nil || p.change != request.Change {
		p = &pending{change: request.Change, since: now, held: p != nil && p.held}
		l.pending[fc] = p
	}
	p.held = p.held || request.Held

	maps.DeleteFunc(l.Recorded, func(_ string, at time.Time) bool { return now.Sub(at) >= l.budget.Window })
	counted := len(l.Recorded)
	for fc := range l.pending {
		if _, recorded := l.Recorded[fc]; !recorded {
			counted++
		}
	}
	if counted <= l.budget.Limit.Of(clusters) {
		return nil
	}
	for fc, p := range l.pending {
		if !p.held && !p.recorded {
			p.held, held = true, append(held, fc)
		}
	}
	return held
}

// Withdraw ends a FleetCluster's request, as it was approved, reverted or carried out.
func (l *Ledger) Withdraw(fc string) {
	delete(l.pending, fc)
}

// Record counts a removal that is about to be carried out, and reports whether it may be.
func (l *Ledger) Record(fc, change string, now time.Time) bool {
	if !l.Verdict(fc).Allows(change, now) {
		return false
	}
	p := l.pending[fc]
	if !p.recorded {
		p.earlier = l.Recorded[fc]
	}
	p.recorded, l.Recorded[fc] = true, now
	return true
}

// Refund takes back the record of a removal that was not carried out, and reports whether there was one. The request stays.
func (l *Ledger) Refund(fc string) bool {
	p := l.pending[fc]
	if p == nil || !p.recorded {
		return false
	}
	p.recorded = false
	delete(l.Recorded, fc)
	if !p.earlier.IsZero() {
		l.Recorded[fc] = p.earlier
	}
	return true
}
