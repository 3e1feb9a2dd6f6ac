package rollout

import "slices"

// giveTurns starts all that may start in some rollouts, and in those that share a request with them.
func (l *Ledger) giveTurns(names ...string) {
	for due := slices.Clone(names); len(due) > 0; due = due[1:] {
		s := l.sets[due[0]]
		for s != nil {
			next := l.next(s)
			if next == nil {
				break
			}
			l.setTurn(next, InTurn)
			due = append(due, next.Sets...)
		}
	}
}

// next returns the request that may start now, or nil. Among the well clusters, none passes one that waits for room.
// The others go once some update has settled well, or if no better cluster waits.
func (l *Ledger) next(s *set) *request {
	if s.gathering || s.stored > 0 || s.heldBy() != nil && s.reverts == 0 {
		return nil
	}
	var blocked *request
	for _, queue := range s.queues {
		var head *request
		queue.Ascend(func(r *request) bool {
			if !l.isHeld(r) {
				head = r
			}
			return head == nil
		})
		if head == nil {
			continue
		}
		mayPass := blocked == nil || s.settledFor(head) > 0 && head.Rank <= blocked.Rank
		if mayPass && l.hasRoomFor(head) {
			return head
		}
		if blocked == nil {
			blocked = head
		}
	}
	return nil
}

func (l *Ledger) isHeld(r *request) bool {
	return slices.ContainsFunc(r.Sets, func(name string) bool { return l.sets[name].holderOf(r) != nil })
}

func (l *Ledger) hasRoomFor(r *request) bool {
	return !slices.ContainsFunc(r.Sets, func(name string) bool { return !l.sets[name].hasRoomFor(r) })
}

// skipTheQueue gives a request, which can be nil, a turn if it need not wait for one.
func (l *Ledger) skipTheQueue(r *request) {
	if r == nil || r.turn != NoTurn {
		return
	}
	hasFailed := slices.ContainsFunc(r.Sets, func(name string) bool { return l.sets[name].failures[r.cluster] != nil })
	staysFirst := !slices.ContainsFunc(r.Sets, func(name string) bool { return !l.sets[name].staysFirst(r.cluster) })
	if r.IsExempt || hasFailed || staysFirst {
		l.setTurn(r, OutOfTurn)
	}
}

// takeBackTurns is for when what they rested on no longer holds. An update that is being written still counts as in flight.
func (l *Ledger) takeBackTurns(s *set) {
	var given []*request
	for _, m := range s.members {
		if m.hasTurn() && m.request.turn == InTurn {
			given = append(given, m.request)
		}
	}
	for _, r := range given {
		l.setTurn(r, NoTurn)
	}
}

func (l *Ledger) setTurn(r *request, turn Turn) {
	var members []*member
	for _, name := range r.Sets {
		m := l.sets[name].members[r.cluster]
		l.sets[name].remove(m)
		members = append(members, m)
	}
	r.turn = turn
	for i, name := range r.Sets {
		l.sets[name].add(members[i])
	}
	l.woken.Insert(r.cluster)
}

// hasRoomFor reports whether a request could start, if nothing held it and it were next.
func (s *set) hasRoomFor(r *request) bool {
	inFlight := s.inFlight + s.superseded[r.Change]
	if r.Reverts {
		inFlight -= s.failedInFlight
	}
	settled := s.settledFor(r)
	switch {
	case s.gathering || s.stored > 0:
		return false
	case r.Health.isChecked():
		return inFlight < min(s.limit, 1+settled) && !s.isOnTrial(r) && !s.exceedsBudget(r)
	case settled == 0 && inFlight > 0:
		return false
	default:
		// These have room of their own, so that they block no other. It is bounded, as a whole fleet can be unwell at once.
		return s.uncheckedInFlight < max(1+settled, min(s.limit, 1+s.unchecked))
	}
}

// isOnTrial reports whether a request's values are in flight, and have yet to settle anywhere. One commit can bring several versions.
func (s *set) isOnTrial(r *request) bool {
	hasSettled := s.settledWith[r.Change]+s.settledOutOfTurn[r.Change] > 0
	return !r.Reverts && !hasSettled && s.inFlightWith[r.Change]+s.superseded[r.Change] > 0
}

// exceedsBudget also counts the clusters that are still in flight with an older change. A revert does not wait for those.
func (s *set) exceedsBudget(r *request) bool {
	m := s.members[r.cluster]
	keepsItsPlace := m.isSuperseded() && m.isChecked()
	return !r.Reverts && !keepsItsPlace && s.inFlight+s.allSuperseded >= s.limit
}

// staysFirst reports whether a cluster in flight has a further change, and so have all others that are in flight.
func (s *set) staysFirst(cluster string) bool {
	m := s.members[cluster]
	return m.isSuperseded() && m.isChecked() && s.inFlight == 0 && s.stored == 0 && s.heldBy() == nil
}
