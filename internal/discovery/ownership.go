package discovery

import (
	"maps"
	"slices"
)

// merge brings what a set gives into a FleetCluster that others may edit too. The set owns only what it gives.
type merge struct {
	// have is the FleetCluster as it is, and give what the set gives now.
	have, give fields
	// gave has the digest of each field that the set gave before.
	gave map[string]string
	// unchanged are the fields about which the set says nothing new. They keep their value and their owner.
	unchanged []string
}

// merged is the result of a merge.
type merged struct {
	fields fields
	// gave is for lastApplied.
	gave map[string]string
	// undone are the fields in which the set has overruled someone.
	undone []string
}

// safeguards stay a person's, even if the set comes to give them too, so that the set never lifts them.
var safeguards = []string{"spec.suspend", "spec.protected", "spec.drain.active", "spec.drain.keepLabels"}

// alternatives exclude each other in the CRD, so the one that a set gives displaces the others.
var alternatives = [][]string{
	{"spec.auth.aws", "spec.auth.gcp", "spec.auth.azure", "spec.auth.serviceAccount", "spec.auth.none"},
	{"spec.connection.caData", "spec.connection.insecureSkipTLSVerify"},
	{"spec.connection.proxyURL", "spec.connection.noProxy"},
	{"spec.protected", "spec.expendable"},
}

// leave makes the set say nothing new about a field.
func (m *merge) leave(name string) {
	m.unchanged = append(m.unchanged, name)
	delete(m.give, name)
}

// leaveAllUnder is leave for whole parts of the spec.
func (m *merge) leaveAllUnder(parents ...string) {
	for _, parent := range parents {
		for _, name := range slices.Concat(m.have.under(parent), m.give.under(parent)) {
			m.leave(name)
		}
	}
}

// isOthers reports whether the FleetCluster has a value that the set did not give.
func (m *merge) isOthers(name string) bool {
	return m.have.has(name) && m.have.digest(name) != m.gave[name]
}

func (m *merge) result() merged {
	m.yieldToPeople()
	r := merged{fields: maps.Clone(m.have), gave: map[string]string{}}
	for name, digest := range m.gave {
		switch {
		case slices.Contains(m.unchanged, name):
			r.gave[name] = digest
		case !m.isOthers(name):
			delete(r.fields, name)
		}
	}
	for _, name := range m.displaced() {
		delete(r.fields, name)
		if m.isOthers(name) {
			r.undone = append(r.undone, name)
		}
	}
	for name, given := range m.give {
		r.fields[name] = given
		r.gave[name] = m.give.digest(name)
		had := m.have.digest(name)
		if had != r.gave[name] && had != m.gave[name] {
			r.undone = append(r.undone, name)
		}
	}
	slices.Sort(r.undone)
	return r
}

// yieldToPeople drops from what the set gives whatever would weaken a person's safeguard, or move the hub's registration.
func (m *merge) yieldToPeople() {
	maps.DeleteFunc(m.give, func(name string, _ field) bool { return isUnder(name, safeguards...) && m.isOthers(name) })
	if m.isOthers("spec.protected") {
		delete(m.give, "spec.expendable")
	}
	if m.have.isOn("spec.inCluster") {
		maps.DeleteFunc(m.give, func(name string, _ field) bool {
			return isUnder(name, "spec.secretRef", "spec.context", "spec.connection", "spec.auth")
		})
	}
}

// displaced returns the fields that cannot stay beside those that the set gives.
func (m *merge) displaced() []string {
	var names []string
	for _, group := range alternatives {
		if !slices.ContainsFunc(group, m.give.isOn) {
			continue
		}
		for _, name := range group {
			if m.have.isOn(name) && !m.give.has(name) {
				names = append(names, m.have.under(name)...)
			}
		}
	}
	// The name that a set gives means nothing in another namespace.
	if m.give.has("spec.secretRef.name") && !m.give.has("spec.secretRef.namespace") {
		names = append(names, m.have.under("spec.secretRef.namespace")...)
	}
	return names
}
