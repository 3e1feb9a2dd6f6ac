// Package check describes the work that needs a connection to a fleet cluster. A decision asks for such work and reads
// its results as plain data; remote.Monitor carries it out.
package check

import (
	"crypto/sha256"
	"encoding/json"
	"time"

	"fleetcluster.dev/fleetcluster/internal/connection"
)

// Requests is all that should be running for one FleetCluster. Whatever is nil is stopped.
type Requests struct {
	Probe          *Probe
	Rotation       *Rotation
	Setup          *AccountSetup
	AccountRemoval *AccountRemoval
	// History is where the Probe starts from, unless its server is being probed already.
	History History
}

// Results holds the latest result of each kind for one FleetCluster.
type Results struct {
	// Probing is false under --probe-interval=0, when no Probe or Rotation is ever answered.
	Probing        bool
	Probe          Result[connection.ProbeResult]
	Rotation       Result[RotationResult]
	Setup          Result[SetupResult]
	AccountRemoval Result[RemovalResult]
	// History and Liveness are those of the server that is probed. They are zero if none is.
	History  History
	Liveness Liveness
}

// Request is one piece of work.
type Request interface {
	// Subject identifies what is asked. A result answers only requests with the same subject.
	Subject() Subject
}

// Subject is a hash, as what it stands for holds credentials.
type Subject [sha256.Size]byte

func subjectOf[T any](value T) Subject {
	encoded, _ := json.Marshal(value) // Callers pass plain data.
	return sha256.Sum256(encoded)
}

// Result is how far a request has come.
type Result[R any] struct {
	Subject Subject
	Done    bool
	Value   R
	// PendingSince is when the cluster was first asked, however often the request has changed since. It is zero until then.
	PendingSince time.Time
}

// For returns the answer to a request, if this is it.
func (r Result[R]) For(request Request) (value R, done bool) {
	if !r.Done || r.Subject != request.Subject() {
		return value, false
	}
	return r.Value, true
}

// PendingFor returns how long the FleetCluster has been waiting for a result.
func (r Result[R]) PendingFor(now time.Time) time.Duration {
	if r.Done || r.PendingSince.IsZero() {
		return 0
	}
	return now.Sub(r.PendingSince)
}

// Probe tries the connection that Argo CD holds, at intervals.
type Probe connection.Target

// Subject implements Request.
func (p Probe) Subject() Subject { return subjectOf(p) }

// Rotation tries the connection that Argo CD holds and the one that would replace it, at intervals.
type Rotation struct {
	Present, New connection.Target
}

// Subject implements Request.
func (r Rotation) Subject() Subject { return subjectOf(r) }

// RotationResult is what the cluster answered to each.
type RotationResult struct {
	Present, New connection.ProbeResult
}
